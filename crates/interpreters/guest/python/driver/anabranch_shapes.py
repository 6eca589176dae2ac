"""The shapes of arguments. Each makes its values as the nodes that `drivers/src/nodes.rs` describes.

A name starts with how the value is passed: `(` by position, `=` by keyword, or `:` as no argument.
"""

import _anabranch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

# The bound of a text that has no other.
LETTERS = 8
# That of one beyond ASCII, and of an element of a container while only simple values are tried.
WIDE_LETTERS, FEW_LETTERS = 3, 2


class Refusal(Exception):
    """The user's input is wrong."""


def mark(tag: str, name: str = "", of: str = "") -> None:
    _anabranch.mark(f"\x1f{tag}{name}\x1f{of}".encode("utf-8", "backslashreplace"))


def choose(count: int) -> int:
    _anabranch.assume(count)
    index: int = _anabranch.make("choice", "\x1f?", count) if count > 1 else 0
    return index


def spell(value: "Any") -> str:
    """A class, a function or a constant as a test names it. What no literal gives is in angle brackets."""
    if hasattr(type(value), "_member_map_"):
        return f"{spell(type(value))}.{value.name}"
    if value is None or type(value) in (int, bool, str, bytes):
        return ascii(value)
    name = getattr(value, "__qualname__", "<")
    return (
        f"<{ascii(value).strip('<>').split(' at 0x')[0]}>"
        if "<" in name
        else f"{value.__module__}:{name}"
    )


class Shape:
    # Whether a value is made without a fork.
    is_plain = False

    def make(self, name: str, is_inner: bool = True) -> "Any":
        raise NotImplementedError

    def describe(self, is_wide: bool) -> str:
        """In the words of `--param`."""
        raise NotImplementedError

    def simplest(self, name: str) -> object:
        """A value for a parameter that is never read."""
        return self.make(name)


class Scalar(Shape):
    """A number or a text. One that is inferred has wide values too, which are tried after the simple ones."""

    def __init__(
        self, kind: str, most: int = 0, widens: bool = False, is_short: bool = False
    ) -> None:
        self.kind, self.most, self.widens = kind, most, widens and kind in ("int", "str")
        self.is_short = is_short and kind == "str"
        self.is_plain = kind not in ("bool", "unicode")

    def make(self, name: str, is_inner: bool = True) -> "Any":
        kind, most = self.kind, self.most
        if self.widens and _anabranch.make("widening", "\x1f?", 0):
            kind = "wide" if kind == "int" else "str" if self.is_short and choose(2) else "unicode"
            most = min(most, WIDE_LETTERS) if kind == "unicode" else most
        elif self.is_short:
            most = FEW_LETTERS
        is_open = is_inner and most > 1 and kind in ("str", "bytes")
        return _anabranch.make(f"open {kind}" if is_open else kind, kind + name, most)

    def describe(self, is_wide: bool) -> str:
        if self.kind not in ("str", "bytes", "unicode"):
            return "int of 128 bits" if self.widens and is_wide else self.kind
        wide = f"|unicode:{min(self.most, WIDE_LETTERS)}" if self.widens and is_wide else ""
        return f"{self.kind}:{FEW_LETTERS if self.is_short and not is_wide else self.most}{wide}"

    def simplest(self, name: str) -> object:
        is_bool = self.kind == "bool"
        return Constants([False]).make(name) if is_bool else Scalar(self.kind).make(name)


class Constants(Shape):
    def __init__(self, values: "Sequence[object]") -> None:
        self.values, self.is_plain = values, len(values) == 1

    def make(self, name: str, is_inner: bool = True) -> "Any":
        value = self.values[choose(len(self.values))]
        mark("0" if value is None else "=", name, spell(value))
        return value

    def describe(self, is_wide: bool) -> str:
        names = ["none" if it is None else spell(it) for it in self.values[:6]]
        names = [it if it[0] in "'b<" else it.rpartition(":")[2] for it in names]
        return "|".join(names + ["..."] * (len(self.values) > len(names)))

    def simplest(self, name: str) -> object:
        return Constants(self.values[:1]).make(name)


class Union(Shape):
    def __init__(self, options: "Sequence[Shape]") -> None:
        self.options = options

    def make(self, name: str, is_inner: bool = True) -> "Any":
        return self.options[choose(len(self.options))].make(name, is_inner)

    def describe(self, is_wide: bool) -> str:
        return "|".join(option.describe(is_wide) for option in self.options)

    def simplest(self, name: str) -> object:
        return self.options[0].simplest(name)


class Run(Shape):
    """From `least` to `most` elements, in a container that `build` makes of a list."""

    def __init__(self, build: "Any", element: Shape, most: int, least: int = 0) -> None:
        self.build, self.element, self.most, self.least = build, element, most, least
        self.is_plain = build is list and element.is_plain and not least

    def make(self, name: str, is_inner: bool = True) -> "Any":
        # Inside another value, the length of a plain list forks only where it is read.
        is_open = is_inner and self.is_plain
        if is_open:
            limit = _anabranch.make("limit", f"\x1f#{name}\x1f{self.most + 1}", self.most + 1)
        count = self.most if is_open else self.least + choose(self.most - self.least + 1)
        mark("m" if self.build is dict else "[", name, spell(self.build).removeprefix("builtins:"))
        items = [self.element.make(":") for _ in range(count)]
        mark(")")
        return _anabranch.shorten(items, limit) if is_open else self.build(items)

    def describe(self, is_wide: bool) -> str:
        inner = self.element.describe(is_wide)
        inner = inner.removeprefix("tuple[").removesuffix("]") if self.build is dict else inner
        return f"{self.build.__name__}[{inner}{', ...' * (self.build is tuple)}]:{self.most}"

    def simplest(self, name: str) -> object:
        return Run(self.build, self.element, self.least, self.least).make(name, False)


class Tuple(Shape):
    def __init__(self, parts: "Sequence[Shape]") -> None:
        self.parts, self.is_plain = parts, all(part.is_plain for part in parts)

    def make(self, name: str, is_inner: bool = True) -> "Any":
        mark("[", name, "tuple")
        parts = tuple([part.make(":") for part in self.parts])
        mark(")")
        return parts

    def describe(self, is_wide: bool) -> str:
        return f"tuple[{', '.join(part.describe(is_wide) for part in self.parts)}]"


class Record(Shape):
    """A dictionary with fixed keys, of which some may be absent."""

    def __init__(self, fields: "dict[str, Shape]", optional: "Sequence[str]" = ()) -> None:
        self.fields, self.optional = fields, optional
        self.is_plain = not optional and all(it.is_plain for it in fields.values())

    def make(self, name: str, is_inner: bool = True) -> "Any":
        mark("{", name, "dict")
        present = (it for it in self.fields.items() if it[0] not in self.optional or choose(2))
        fields = {key: shape.make(f":{key}") for key, shape in present}
        mark(")")
        return fields

    def describe(self, is_wide: bool) -> str:
        fields = (f"{key}: {shape.describe(is_wide)}" for key, shape in self.fields.items())
        return f"{{{', '.join(fields)}}}"


def make_arguments(
    shapes: "Sequence[tuple[str, Shape]]", make: "Callable[[str, Shape], object]"
) -> "tuple[list[object], dict[str, object]]":
    values = [(name, make(name, shape)) for name, shape in shapes]
    keywords = {name[1:]: value for name, value in values if name[0] == "="}
    return [value for name, value in values if name[0] != "="], keywords


class Call(Shape):
    """What a class or a function makes of its arguments. If it raises an exception, there is no such value."""

    def __init__(self, callee: "Any", arguments: "Sequence[tuple[str, Shape]]") -> None:
        self.callee, self.arguments = callee, arguments

    def make(self, name: str, is_inner: bool = True) -> "Any":
        mark("(", name, spell(self.callee))
        # A constructor that only stores its arguments does not read them.
        stores = hasattr(self.callee, "__dataclass_fields__") or hasattr(self.callee, "_fields")
        values, keywords = make_arguments(self.arguments, lambda name, it: it.make(name, stores))
        mark(")")
        _anabranch.trace(True)
        try:
            return self.callee(*values, **keywords)
        except Exception:  # noqa: BLE001 (a constructor may refuse its arguments in any way)
            _anabranch.assume(False)
        finally:
            _anabranch.trace(False)

    def describe(self, is_wide: bool) -> str:
        arguments = (f"{name[1:]}: {shape.describe(is_wide)}" for name, shape in self.arguments)
        return f"{self.callee.__name__}({', '.join(arguments)})"


class Callback(Shape):
    """A function that returns any value each time."""

    def __init__(self, result: Shape) -> None:
        self.result, self.is_plain = result, True

    def make(self, name: str, is_inner: bool = True) -> "Any":
        mark("=", name, f"<{name[1:] or 'callback'}>")
        return lambda *arguments, **keywords: self.result.make(f":{name[1:]}()", False)

    def describe(self, is_wide: bool) -> str:
        return f"a function that returns {self.result.describe(is_wide)}"


def described(words: "Iterator[str]") -> Shape:
    """The shape of a `--param`, from the words of `Description::in_prefix_order`."""
    kind, most, count = next(words), int(next(words)), int(next(words))
    named = {f"{at}:{next(words)}": described(words) for at in range(count)}
    parts = list(named.values())
    if kind in ("list", "set"):
        return Run(list if kind == "list" else set, parts[0], most)
    if kind == "dict":
        return Run(dict, Tuple(parts), most)
    if kind == "record":
        return Record({name.partition(":")[2]: part for name, part in named.items()})
    if kind in ("tuple", "union"):
        return (Tuple if kind == "tuple" else Union)(parts)
    return Constants([None]) if kind == "none" else Scalar(kind, most)
