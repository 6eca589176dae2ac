"""Finds the function under test, makes its arguments as `--param` or its annotations say, and runs it to its end."""

import sys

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


def kind_of(annotation: object) -> "str | None":
    """An annotation in the words of `--param`."""
    return INFERRED.get(getattr(annotation, "__name__", None) or str(annotation))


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
        return unwrapped(function.__init__), 1  # type: ignore[misc]
    return unwrapped(function), int(hasattr(function, "__func__"))


def parameters(function: "Any") -> "list[tuple[str, bool, bool, object]]":
    """For each: its name, whether it is passed by keyword, whether it has a default, and its annotation or None."""
    code, found = function.__code__, []
    count = code.co_argcount
    for index, name in enumerate(code.co_varnames[: count + code.co_kwonlyargcount]):
        optional = name in (function.__kwdefaults__ or ()) or 0 < count - index <= len(
            function.__defaults__ or ()
        )
        found.append((name, index >= count, optional, function.__annotations__.get(name)))
    return found


def choose(callee: object, title: str, given: "list[str]") -> "list[tuple[str, bool, str]]":
    """The name of each argument, whether it is passed by keyword, and its type in the words of `--param`."""
    function, bound = signature(callee)
    code = getattr(function, "__code__", None)
    declared = parameters(function)[bound:] if code else []
    if not code or code.co_flags & TAKES_ANY_NUMBER:
        count = max(code.co_argcount - bound, 0) if code else 0
        if code and not given:
            raise Refusal(f"`{title}` takes any number of arguments; give one --param for each")
        declared[count:count] = [
            (f"argument{at + 1}", False, False, None) for at in range(count, len(given))
        ]
    if len(given) > len(declared):
        names = ", ".join(name for name, *_ in declared)
        raise Refusal(f"`{title}({names})` has fewer parameters than the {len(given)} of --param")
    chosen, has_gap = [], False
    for index, (name, by_keyword, optional, annotation) in enumerate(declared):
        is_given = index < len(given) and given[index] != "auto"
        kind = given[index] if is_given else kind_of(annotation)
        if optional and index >= len(given) and (given or annotation is None):
            has_gap = True
        elif kind:
            chosen.append((name, by_keyword or has_gap, kind))
        else:
            hint = "annotate it as int, bool, float, str or bytes, or give one --param for each parameter"
            raise Refusal(f"cannot tell what `{name}` of `{title}` takes; {hint}")
    return chosen


def is_wrong_call(error: BaseException, callee: object, frames: int) -> bool:
    """Whether the arguments that we made do not bind. The error has so many frames outside the driver."""
    function, _ = signature(callee)
    is_about_it = str(error).startswith(f"{getattr(function, '__qualname__', '')}() ")
    entry, codes = error.__traceback__, []
    while entry:
        codes.append(entry.tb_frame.f_code)
        entry = entry.tb_next
    # Only a decorator that passes everything on may stand between.
    passes_on = all(
        code.co_flags & TAKES_ANY_NUMBER and code is not getattr(function, "__code__", None)
        for code in codes[len(codes) - frames :]
    )
    return type(error) is TypeError and passes_on and (is_about_it or not frames)


async def gather(generator: "Any") -> "list[object]":
    return [item async for item in generator]


def run_to_end(result: "Any") -> object:
    """The body of a generator or a coroutine runs only when its values are asked for."""
    kind = type(result).__name__
    if kind == "generator":
        return list(result)
    if kind not in ("coroutine", "async_generator"):
        return result
    coroutine = result if kind == "coroutine" else gather(result)
    if "asyncio" in sys.modules:
        return event_loop().run_until_complete(coroutine)
    try:
        while True:
            coroutine.send(None)
    except StopIteration as end:
        return end.value


def event_loop() -> "Any":
    """One of asyncio's loops that waits only for time, and so needs no sockets."""
    import time

    class Sleeper:
        @staticmethod
        def select(timeout: "float | None") -> "list[object]":
            if timeout is None:
                _anabranch.leave_out(b"a coroutine waits for something other than time")
                _anabranch.assume(False)
            time.sleep(timeout or 0)
            return []

    loop = sys.modules["asyncio"].BaseEventLoop()
    vars(loop).update(_selector=Sleeper, _process_events=len, _write_to_self=tuple)
    return loop


def make_arguments(
    function: object, title: str, given: "list[str]"
) -> "tuple[list[object], dict[str, object]]":
    chosen = choose(function, title, given)
    words = [f"{name}: {kind}" for name, _, kind in chosen]
    declaring, bound = signature(function)
    if hasattr(declaring, "__code__"):
        taken = {name for name, *_ in chosen}
        others = parameters(declaring)[bound:]
        words += [f"{name}: its default" for name, *_ in others if name not in taken]
    _anabranch.announce(f"{title}({', '.join(words)})".encode())
    values, keywords = [], {}
    for name, by_keyword, param in chosen:
        kind, _, most = param.partition(":")
        value = _anabranch.make(kind, f"{kind}{'=' if by_keyword else '('}{name}", int(most or 0))
        if by_keyword:
            keywords[name] = value
        else:
            values.append(value)
    return values, keywords
