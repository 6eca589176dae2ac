"""Hypothesis's common strategies, as shapes. One that we lack, or an argument that we lack, refuses the tests that use it."""

import _anabranch
from anabranch_shapes import (
    LETTERS,
    Call,
    Constants,
    Record,
    Refusal,
    Run,
    Scalar,
    Shape,
    Tuple,
    Union,
    choose,
    mark,
)
from anabranch_types import Inference, parameters, signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

# A container has at most so many elements beyond its least, and a recursion is at most so deep.
ELEMENTS = 3
DEPTH = 3


class SearchStrategy(Shape):
    def __init__(
        self, make: "Callable[[str], Any]", describe: "Callable[[bool], str]", lacks: str = ""
    ) -> None:
        self.maker, self.describer, self.lacks = make, describe, lacks

    def __class_getitem__(cls, item: object) -> type:
        return cls

    def make(self, name: str, is_inner: bool = True) -> "Any":
        check(self)
        return self.maker(name)

    def describe(self, is_wide: bool) -> str:
        return self.describer(is_wide)

    def derived(self, how: str, make: "Callable[[str], Any]") -> "SearchStrategy":
        return SearchStrategy(make, lambda is_wide: f"{self.describe(is_wide)} {how}", self.lacks)

    def filter(
        self, condition: "Callable[[Any], object]", how: str = "filtered"
    ) -> "SearchStrategy":
        def make(name: str) -> object:
            value = self.make(name)
            _anabranch.assume(condition(value))
            return value

        return self.derived(how, make)

    def map(self, function: "Callable[[Any], object]") -> "SearchStrategy":
        return self.derived("mapped", computed("map", lambda: function(self.make(":"))))

    def flatmap(self, function: "Callable[[Any], Shape]") -> "SearchStrategy":
        return self.derived(
            "mapped", computed("flatmap", lambda: function(self.make(":")).make(":"))
        )

    def __or__(self, other: "SearchStrategy") -> "SearchStrategy":
        return one_of(self, other)


def check(*strategies: Shape) -> None:
    for lack in filter(None, (getattr(it, "lacks", "") for it in strategies)):
        raise Refusal(f"it uses {lack} of Hypothesis, which Anabranch lacks")


def lacking(what: str) -> SearchStrategy:
    return SearchStrategy(str, str, what)


def __getattr__(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return lambda *arguments, **keywords: lacking(f"`{name}`")


def computed(how: str, compute: "Callable[[], object]") -> "Callable[[str], object]":
    """A test shows the values that such a one is computed from."""

    def make(name: str) -> object:
        mark("(", name, f"<{how}>")
        value = compute()
        mark(")")
        return value

    return make


def of(
    shape: Shape, parts: "Sequence[Shape]" = (), others: "dict[str, object] | None" = None
) -> SearchStrategy:
    """`others` are the arguments that we lack."""
    lacks = [f"the argument `{name}`" for name in others or ()] + [
        getattr(it, "lacks", "") for it in parts
    ]
    return SearchStrategy(
        lambda name: shape.make(name, False), shape.describe, max(lacks, default="")
    )


def within(strategy: SearchStrategy, least: "Any", most: "Any") -> SearchStrategy:
    if least is not None:
        strategy = strategy.filter(lambda value: least <= value, f"from {least}")
    return strategy if most is None else strategy.filter(lambda value: value <= most, f"to {most}")


def integers(min_value: "int | None" = None, max_value: "int | None" = None) -> SearchStrategy:
    fits = (
        min_value is not None
        and max_value is not None
        and -(2**63) <= min_value <= max_value < 2**63
    )
    return within(of(Scalar("int", widens=not fits)), min_value, max_value)


def booleans() -> SearchStrategy:
    return of(Scalar("bool"))


def floats(
    min_value: "float | None" = None, max_value: "float | None" = None, **options: object
) -> SearchStrategy:
    conditions: dict[tuple[str, bool], Callable[[float], bool]] = {
        ("allow_nan", False): lambda it: it == it,  # noqa: PLR0124 (only a NaN differs from itself)
        ("allow_infinity", False): lambda it: abs(it) != float("inf"),
        ("allow_subnormal", False): lambda it: not 0 < abs(it) < 2.2250738585072014e-308,
        ("exclude_min", True): lambda it: it != min_value,
        ("exclude_max", True): lambda it: it != max_value,
    }
    others = {
        key: it
        for key, it in options.items()
        if key not in dict(conditions.keys()) and (key, it) != ("width", 64)
    }
    strategy = within(of(Scalar("float"), others=others), min_value, max_value)
    for (option, value), condition in conditions.items():
        if options.get(option) is value:
            strategy = strategy.filter(condition, f"{option}={value}")
    return strategy


def sized(kind: str, least: int, most: "int | None") -> SearchStrategy:
    most = min(least + LETTERS, least + LETTERS if most is None else most)
    strategy = of(Scalar(kind, most, widens=True))
    return (
        strategy.filter(lambda value: len(value) >= least, f"from {least}") if least else strategy
    )


def binary(*, min_size: int = 0, max_size: "int | None" = None) -> SearchStrategy:
    return sized("bytes", min_size, max_size)


class Characters(SearchStrategy):
    def __init__(self, allows: "Callable[[str], bool]", lacks: str) -> None:
        one = sized("str", 1, 1).filter(allows)
        super().__init__(one.make, one.describe, lacks)
        self.allows = allows


def characters(
    *, min_codepoint: int = 0, max_codepoint: int = 0x10FFFF, codec: str = "utf-8", **others: object
) -> SearchStrategy:
    most = min(max_codepoint, 127) if codec == "ascii" else max_codepoint
    others.update({} if codec in ("ascii", "utf-8") else {"codec": codec})
    return Characters(
        lambda it: (min_codepoint <= ord(it)) & (ord(it) <= most),
        of(Tuple([]), others=others).lacks,
    )


def text(
    alphabet: "Any" = None, *, min_size: int = 0, max_size: "int | None" = None
) -> SearchStrategy:
    strategy = sized("str", min_size, max_size)
    if isinstance(alphabet, Characters):
        strategy.lacks = alphabet.lacks
        return strategy.filter(lambda value: all(map(alphabet.allows, value)))
    if isinstance(alphabet, SearchStrategy):
        return lists(alphabet, min_size=min_size, max_size=max_size).map("".join)
    if alphabet is None:
        return strategy
    letters = "".join(alphabet)
    return strategy.filter(lambda value: all(letter in letters for letter in value))


def just(value: object) -> SearchStrategy:
    return of(Constants([value]))


def none() -> SearchStrategy:
    return just(None)


def nothing() -> SearchStrategy:
    return of(Constants([]))


def sampled_from(values: "Any") -> SearchStrategy:
    return of(Constants(list(values)))


def one_of(*options: "Any") -> SearchStrategy:
    flat = list(options[0] if len(options) == 1 and not isinstance(options[0], Shape) else options)
    return of(Union(flat), flat)


def tuples(*parts: Shape) -> SearchStrategy:
    return of(Tuple(parts), parts)


def container(build: type, element: Shape, least: int, most: "int | None") -> SearchStrategy:
    most = min(least + ELEMENTS, least + ELEMENTS if most is None else most)
    strategy = of(Run(build, element, most, least), [element])
    return (
        strategy.filter(lambda value: len(value) >= least, f"from {least}") if least else strategy
    )


def lists(
    elements: Shape,
    *,
    min_size: int = 0,
    max_size: "int | None" = None,
    unique_by: "Any" = None,
    unique: bool = False,
) -> SearchStrategy:
    strategy = container(list, elements, min_size, max_size)
    keys = unique_by if isinstance(unique_by, tuple) else [unique_by or (lambda it: it)]

    def is_unique(items: "list[object]") -> bool:
        return all(
            key(a) != key(b) for key in keys for at, a in enumerate(items) for b in items[:at]
        )

    return strategy.filter(is_unique, "unique") if unique or unique_by else strategy


def sets(elements: Shape, *, min_size: int = 0, max_size: "int | None" = None) -> SearchStrategy:
    return container(set, elements, min_size, max_size)


def frozensets(
    elements: Shape, *, min_size: int = 0, max_size: "int | None" = None
) -> SearchStrategy:
    return container(frozenset, elements, min_size, max_size)


def dictionaries(
    keys: Shape,
    values: Shape,
    *,
    min_size: int = 0,
    max_size: "int | None" = None,
    **others: object,
) -> SearchStrategy:
    return container(dict, of(Tuple([keys, values]), [keys, values], others), min_size, max_size)


def fixed_dictionaries(
    mapping: "dict[str, Shape]", *, optional: "dict[str, Shape] | None" = None
) -> SearchStrategy:
    fields = {**mapping, **(optional or {})}
    return of(Record(fields, list(optional or ())), list(fields.values()))


def permutations(values: "Sequence[object]") -> SearchStrategy:
    def make(name: str) -> object:
        left = list(values)
        mark("[", name, "list")
        order = [just(left.pop(choose(len(left)))).make(":") for _ in values]
        mark(")")
        return order

    return SearchStrategy(make, lambda _: "any permutation")


def from_type(kind: object) -> SearchStrategy:
    try:
        return of(Inference(DEPTH).of(kind, {}))
    except Refusal:
        return lacking(f"`from_type({kind})`")


def builds(callee: "Any", /, *values: Shape, **named: "Any") -> SearchStrategy:
    declaring, bound = signature(callee)
    declared = (
        parameters(declaring)[bound + len(values) :] if hasattr(declaring, "__code__") else []
    )
    for name in [
        it for it, _, optional in declared if named.get(it, None if optional else ...) is ...
    ]:
        named[name] = from_type(declaring.__annotations__.get(name, name))
    arguments = [("(", it) for it in values] + [(f"={name}", it) for name, it in named.items()]
    return of(Call(callee, arguments), [shape for _, shape in arguments])


def draw(strategy: Shape, label: object = None) -> object:
    return strategy.make(f":{label or 'draw'}")


def composite(function: "Any") -> "Callable[..., SearchStrategy]":
    def strategy(*values: object, **named: object) -> SearchStrategy:
        make = computed(function.__name__, lambda: function(draw, *values, **named))
        return SearchStrategy(
            make, lambda is_wide: f"{function.__name__} of {'wide' if is_wide else 'simple'} values"
        )

    return strategy


def data() -> SearchStrategy:
    make = computed("data", lambda: type("Data", (), {"draw": staticmethod(draw)})())
    return SearchStrategy(
        make, lambda is_wide: f"draws of {'wide' if is_wide else 'simple'} values"
    )


def recursive(
    base: SearchStrategy, extend: "Callable[[Shape], Shape]", *, max_leaves: int = 0
) -> SearchStrategy:
    strategy = base
    for _ in range(DEPTH - 1):
        strategy = one_of(base, extend(strategy))
    return strategy


def deferred(definition: "Callable[[], Shape]") -> SearchStrategy:
    around: list[str] = []

    def make(name: str) -> object:
        _anabranch.assume(len(around) < DEPTH)
        around.append(name)
        value = definition().make(name)
        around.pop()
        return value

    return SearchStrategy(
        make, lambda is_wide: f"{'wide' if is_wide else 'simple'} values, {DEPTH} deep"
    )


DrawFn = DataObject = object
