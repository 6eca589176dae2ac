"""Infers the shape of each argument from the annotations. It imports `typing` only if the script has done so."""

import sys

from anabranch_shapes import (
    LETTERS,
    Call,
    Callback,
    Constants,
    Record,
    Refusal,
    Run,
    Scalar,
    Shape,
    Tuple,
    Union,
    described,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

TAKES_ANY_NUMBER = 4
SCALARS = {int: 0, bool: 0, float: 0, str: LETTERS, bytes: LETTERS}
# For each container or abstract class, the one that is made, and its most elements where it is no part of another.
RUNS: "dict[str, tuple[type, int]]" = {
    **dict.fromkeys(("list", "Sequence", "MutableSequence", "Iterable", "Collection"), (list, 4)),
    **dict.fromkeys(("set", "Set", "MutableSet"), (set, 3)),
    **dict.fromkeys(("dict", "Mapping", "MutableMapping"), (dict, 2)),
    "frozenset": (frozenset, 3),
    "tuple": (tuple, 4),
}
INNER_ELEMENTS = 2
PROTOCOLS = {
    "SupportsInt": int,
    "SupportsIndex": int,
    "SupportsFloat": float,
    "AnyStr": str,
    "LiteralString": str,
}
# Classes that are written in C, with the types of their constructors' parameters.
BUILT_IN: "dict[str, list[type]]" = {
    "bytearray": [bytes],
    "complex": [float, float],
    "date": [int] * 3,
    "time": [int] * 3,
    "datetime": [int] * 6,
    "timedelta": [int] * 2,
    "Decimal": [int],
    "Fraction": [int] * 2,
    "Path": [str],
}


class Unknown(Refusal):
    """No value of a type can be made."""


class TooDeep(Unknown):
    """A type is nested in itself as often as it may be."""


def unwrapped(function: "Any") -> "Any":
    """The function that a decorator passes its arguments on to, with `functools.wraps` or without."""
    while True:
        code = getattr(function, "__code__", None)
        inner = [getattr(function, "__wrapped__", None)]
        if inner == [None] and code and code.co_flags & TAKES_ANY_NUMBER and not code.co_argcount:
            cells = (cell.cell_contents for cell in function.__closure__ or ())
            inner = [it for it in cells if hasattr(it, "__code__") and it is not function]
        if len(inner) != 1 or inner[0] is None:
            return function
        function = inner[0]


def signature(function: "Any") -> "tuple[Any, int]":
    """The function that declares a callable's parameters, and how many of them are bound already."""
    if isinstance(function, type):
        initializer = function.__init__  # type: ignore[misc]
        return unwrapped(initializer if hasattr(initializer, "__code__") else function.__new__), 1
    return unwrapped(function), int(hasattr(function, "__func__"))


def parameters(function: "Any") -> "list[tuple[str, bool, bool]]":
    """For each: its name, whether it is passed by keyword, and whether it has a default."""
    code, found = function.__code__, []
    count, defaults = code.co_argcount, len(function.__defaults__ or ())
    for index, name in enumerate(code.co_varnames[: count + code.co_kwonlyargcount]):
        optional = name in (function.__kwdefaults__ or ()) or 0 < count - index <= defaults
        found.append((name, index >= count, optional))
    return found


def any_number(function: "Any") -> "str | None":
    """The name of its `*args`."""
    code = function.__code__
    name: str | None = None
    if code.co_flags & TAKES_ANY_NUMBER:
        name = code.co_varnames[code.co_argcount + code.co_kwonlyargcount]
    return name


class UsualNames(dict[str, object]):
    """What a script imports only for its type checker, as far as that is in the standard library."""

    def __init__(self, names: "dict[str, Any]") -> None:
        self.names = names

    def __missing__(self, name: str) -> object:
        if name not in self.names and not hasattr(sys.modules["builtins"], name):
            for module in ("typing", "pathlib", "datetime", "decimal"):
                if hasattr(__import__(module), name):
                    return getattr(sys.modules[module], name)
        raise KeyError(name)


class Inference:
    def __init__(self, depth: int) -> None:
        self.depth = depth
        # The classes and the containers around the value whose shape is inferred.
        self.around: list[object] = []

    def of(self, annotation: "Any", names: "dict[str, Any]") -> Shape:
        """`names` are those that an annotation in quotes may use."""
        text = getattr(annotation, "__forward_arg__", annotation)
        if isinstance(text, str):
            try:
                annotation = eval(text, names, UsualNames(names))
            except Exception as error:  # noqa: BLE001 (an annotation may fail in any way)
                raise Unknown(f"`{text}` cannot be evaluated ({error})") from None
            return self.inside(text, lambda: self.of(annotation, names))
        if type(annotation).__name__ == "StandIn":
            raise Unknown(annotation.__anabranch_reason__)
        if annotation is None or annotation is type(None):
            return Constants([None])
        if isinstance(annotation, type) and annotation in SCALARS:
            return Scalar(annotation.__name__, SCALARS[annotation], True, Run in self.around)
        if hasattr(annotation, "__metadata__"):
            return self.of(annotation.__origin__, names)
        origin = getattr(annotation, "__origin__", annotation)
        name = getattr(origin, "__name__", None) or getattr(origin, "_name", "")
        arguments = getattr(annotation, "__args__", ()) if origin is not annotation else ()
        home = getattr(origin, "__module__", "")
        is_standard = home.partition(".")[0] in sys.stdlib_module_names and home != names.get(
            "__name__"
        )
        kind = type(annotation).__name__
        if kind == "UnionType" or is_standard and name == "Union":
            return self.union(annotation.__args__, names)
        if kind == "NewType":
            return self.of(annotation.__supertype__, names)
        if kind == "TypeVar":
            return self.union(annotation.__constraints__ or [annotation.__bound__ or int], names)
        if is_standard:
            return self.standard(origin, name, arguments, names)
        if isinstance(origin, type):
            return self.inside(origin, lambda: self.instance(origin))
        raise Unknown(f"`{annotation}` is no type that can be made")

    def inside(self, outer: object, infer: "Any") -> Shape:
        if self.around.count(outer) >= self.depth:
            raise TooDeep(f"`{getattr(outer, '__name__', outer)}` always contains itself")
        self.around.append(outer)
        try:
            shape: Shape = infer()
            return shape
        finally:
            self.around.pop()

    def union(self, options: "Sequence[object]", names: "dict[str, Any]") -> Shape:
        """The bounds show which options were left out."""
        shapes, problem = [], None
        for option in sorted(options, key=lambda it: it is not type(None)):
            try:
                shapes.append(self.of(option, names))
            except Unknown as error:
                problem = error
        if problem and not shapes:
            raise problem
        return shapes[0] if len(shapes) == 1 else Union(shapes)

    def standard(
        self, origin: "Any", name: str, arguments: "Any", names: "dict[str, Any]"
    ) -> Shape:
        if name == "Literal":
            return Constants(arguments)
        if name in ("Final", "Required", "NotRequired") and arguments:
            return self.of(arguments[0], names)
        if name in ("Any", "object"):
            return self.union([type(None), int, str], names)
        if name == "Callable" and arguments:
            return Callback(self.of(arguments[-1], names))
        if name in PROTOCOLS:
            return self.of(PROTOCOLS[name], names)
        if name == "tuple" and arguments and arguments[-1] is not ...:
            return Tuple([self.of(argument, names) for argument in arguments])
        if name in RUNS or name == "deque":
            build, most = RUNS.get(name, (origin, RUNS["list"][1]))
            given = [it for it in arguments if it is not ...] or [str, int][build is not dict :]
            most = INNER_ELEMENTS if Run in self.around else most
            try:
                parts = self.inside(Run, lambda: Tuple([self.of(it, names) for it in given]))
            except TooDeep:
                return Run(build, Constants([None]), 0)
            assert isinstance(parts, Tuple)
            element = parts if build is dict else parts.parts[0]
            return Run(build, element, most if element.is_plain else min(most, 3))
        if name in BUILT_IN:
            shapes = [Scalar(it.__name__, SCALARS[it]) for it in BUILT_IN[name]]
            return Call(origin, [("(", shape) for shape in shapes])
        # A class of the standard library has no annotations, and often takes more than its constructor to be of use.
        if hasattr(origin, "_member_map_") or hasattr(origin, "__dataclass_fields__"):
            return self.inside(origin, lambda: self.instance(origin))
        raise Unknown(f"no `{name or origin}` can be made")

    def instance(self, kind: "Any") -> Shape:
        names = vars(sys.modules.get(kind.__module__, sys))
        if hasattr(kind, "_member_map_"):
            return Constants(list(kind))
        if hasattr(kind, "__required_keys__"):
            fields = {key: self.of(it, names) for key, it in kind.__annotations__.items()}
            return Record(fields, sorted(kind.__optional_keys__))
        if hasattr(kind, "_fields") and kind.__annotations__:
            fields = {key: self.of(it, names) for key, it in kind.__annotations__.items()}
            return Call(kind, [(f"={key}", shape) for key, shape in fields.items()])
        if getattr(kind, "__abstractmethods__", None) or getattr(kind, "_is_protocol", False):
            if not kind.__subclasses__():
                raise Unknown(f"`{kind.__name__}` is abstract, and has no subclass")
            return self.union(kind.__subclasses__(), names)
        if not hasattr(signature(kind)[0], "__code__"):
            if kind.__new__ is not object.__new__ and not issubclass(kind, BaseException):
                raise Unknown(f"the constructor of `{kind.__name__}` has no annotations")
            return self.factories(kind) or Call(kind, [])
        arguments = self.arguments(kind, kind.__name__, [], None)
        if hasattr(kind, "__dataclass_fields__"):
            arguments = [(f"={name[1:]}", shape) for name, shape in arguments]
        return Call(kind, arguments)

    def factories(self, kind: "Any") -> "Shape | None":
        """A class without `__init__` may get its attributes from the class methods that return it."""
        calls = []
        for name, method in vars(kind).items():
            result = getattr(getattr(method, "__func__", None), "__annotations__", {}).get("return")
            if name[0] != "_" and str(result).rpartition(".")[2] in (kind.__name__, "Self"):
                factory = getattr(kind, name)
                calls.append(Call(factory, self.arguments(factory, name, [], None)))
        return Union(calls) if calls else None

    def arguments(
        self, callee: object, title: str, given: "list[str]", owner: "type | None"
    ) -> "list[tuple[str, Shape]]":
        """The name and the shape of each argument. Those of `*args` are one, whose name starts with `*`.

        `given` has the words of each `--param`, and `owner` is the class if the first parameter is `self`.
        """
        function, bound = signature(callee)
        has_code = hasattr(function, "__code__")
        declared = parameters(function)[bound:] if has_code else []
        annotations = dict(getattr(function, "__annotations__", {}))
        rest = any_number(function) if has_code else "argument"
        if owner and declared:
            annotations[declared[0][0]] = owner
            given = ["auto,0,0", *given] if 0 < len(given) < len(declared) else given
        count = sum(not by_keyword for _, by_keyword, _ in declared)
        if rest and given:
            declared[count:count] = [
                (f"argument{at + 1}", False, False) for at in range(count, len(given))
            ]
        elif rest and has_code and rest not in annotations and not isinstance(callee, type):
            raise Unknown(
                f"`{title}` takes any number of arguments; annotate them, or give one --param for each"
            )
        if len(given) > len(declared):
            listed = ", ".join(name for name, *_ in declared)
            raise Refusal(
                f"`{title}({listed})` has fewer parameters than the {len(given)} of --param"
            )
        home = sys.modules.get(getattr(callee, "__module__", ""), sys)
        names = {**vars(home), **getattr(function, "__globals__", {})}
        chosen, has_gap = [], False
        for index, (name, by_keyword, optional) in enumerate(declared):
            start = "=" if by_keyword or has_gap else "("
            try:
                if index < len(given) and not given[index].startswith("auto,"):
                    chosen.append((start + name, described(iter(given[index].split(",")))))
                elif name not in annotations or optional and 0 < len(given) <= index:
                    raise Unknown("it has no annotation")
                else:
                    chosen.append((start + name, self.of(annotations[name], names)))
            except Unknown as error:
                has_gap = True
                if isinstance(error, TooDeep) and self.around and not optional:
                    raise
                if not optional or index < len(given):
                    hint = (
                        ""
                        if self.around
                        else "; annotate it, or give one --param for each parameter"
                    )
                    raise Unknown(
                        f"cannot tell what `{name}` of `{title}` takes: {error}{hint}"
                    ) from None
        if rest in annotations and not given and not has_gap:
            chosen.insert(count, (f"*{rest}", Run(tuple, self.of(annotations[rest], names), 3)))
        return chosen
