"""Finds the function under test, and makes its arguments as `--param` or its annotations say."""

import _anabranch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

# What an annotation stands for.
INFERRED = {"int": "int", "bool": "bool", "float": "float", "str": "str:8", "bytes": "bytes:8"}
TAKES_ANY_NUMBER = 4


class Refusal(Exception):
    """The user's input is wrong."""


def find_function(module: "ModuleType", name: str) -> "Callable[..., object]":
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if callable(found):
        function: Callable[..., object] = found
        return function
    own = (
        key
        for key, it in vars(module).items()
        if callable(it) and getattr(it, "__module__", "") == module.__name__
    )
    names = ", ".join(own)
    raise Refusal(
        f"the script has no function `{name}`; "
        + (f"it has {names}" if names else "it has none at all")
    )


def parameters(function: "Any") -> "list[tuple[str, bool, bool, str | None]] | None":
    """For each: its name, whether it is passed by keyword, whether it has a default, and what its annotation gives."""
    if isinstance(function, type):
        function, skipped = vars(function).get("__init__"), 1
    else:
        skipped = int(hasattr(function, "__func__"))
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", None)
    if code is None or code.co_flags & TAKES_ANY_NUMBER:
        return None
    count, found = code.co_argcount, []
    for index, name in enumerate(code.co_varnames[: count + code.co_kwonlyargcount]):
        by_keyword = index >= count
        optional = name in (function.__kwdefaults__ or ()) or 0 < count - index <= len(
            function.__defaults__ or ()
        )
        annotation = function.__annotations__.get(name)
        found.append(
            (
                name,
                by_keyword,
                optional,
                INFERRED.get(getattr(annotation, "__name__", None) or str(annotation)),
            )
        )
    return found[skipped:]


def choose(function: object, title: str, given: "list[str]") -> "list[tuple[str, bool, str]]":
    """The name of each argument, whether it is passed by keyword, and its type in the words of `--param`."""
    declared = parameters(function)
    if declared is None:
        declared = [
            (f"argument{number}", False, False, None) for number in range(1, len(given) + 1)
        ]
    if len(given) > len(declared):
        names = ", ".join(name for name, *_ in declared)
        raise Refusal(f"`{title}({names})` has fewer parameters than the {len(given)} of --param")
    chosen, has_gap = [], False
    for index, (name, by_keyword, optional, inferred) in enumerate(declared):
        kind = given[index] if index < len(given) and given[index] != "auto" else inferred
        if optional and index >= len(given) and (given or not kind):
            has_gap = True
        elif kind:
            chosen.append((name, by_keyword or has_gap, kind))
        else:
            cure = "annotate it as int, bool, float, str or bytes, or give one --param for each parameter"
            raise Refusal(f"cannot tell what `{name}` of `{title}` takes; {cure}")
    return chosen


def make_arguments(
    function: object, title: str, given: "list[str]"
) -> "tuple[list[object], dict[str, object]]":
    chosen = choose(function, title, given)
    _anabranch.announce(
        f"{title}({', '.join(f'{name}: {kind}' for name, _, kind in chosen)})".encode()
    )
    values, keywords = [], {}
    for name, by_keyword, param in chosen:
        kind, _, most = param.partition(":")
        value = _anabranch.make(kind, f"{kind}{'=' if by_keyword else '('}{name}", int(most or 0))
        if by_keyword:
            keywords[name] = value
        else:
            values.append(value)
    return values, keywords
