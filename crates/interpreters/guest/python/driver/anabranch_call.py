"""Finds the functions under test, makes the arguments of one, and runs it to its end."""

import os
import sys

import _anabranch
from anabranch_extensions import StandIn, StandInModule, decorated, reason_of
from anabranch_shapes import Refusal, Run, Scalar, Shape, choose, make_arguments
from anabranch_types import TAKES_ANY_NUMBER, Inference, parameters, signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import ModuleType
    from typing import Any

# The bytes of a fuzz target's input.
FUZZ_BYTES = 16
# The instructions that read a local variable, and those that have two of them in the halves of their byte.
LOADS, PAIRS = ((124,), ()) if sys.version_info < (3, 13) else ((85, 86, 87), (88, 111))
# The calls that read all of them.
READ_ALL = ("locals", "vars", "eval", "exec", "super", "_getframe", "currentframe")


def submodule(package: "Any", name: str) -> "Any":
    __import__(f"{package.__name__}.{name}")
    return sys.modules[f"{package.__name__}.{name}"]


def submodules(package: object) -> "list[str]":
    """Those of a package that are public."""
    names = []
    for folder in getattr(package, "__path__", ()):
        for file in sorted(os.listdir(folder)):
            is_module = file.endswith(".py") or os.path.isfile(f"{folder}/{file}/__init__.py")
            names += [file.removesuffix(".py")] * (is_module and file[0] != "_")
    return [
        name for name in names if name.isidentifier() and name not in ("test", "tests", "conftest")
    ]


def own_functions(home: "Any", module: str, prefix: str = "") -> "Iterator[tuple[str, Any]]":
    """The public functions, constructors, methods and properties of a module or a class."""
    for name, value in list(vars(home).items()):
        if type(value) is StandInModule:
            continue
        if type(value) is StandIn:
            if name[0] != "_" and (value.__module__ == module or (module, name) in decorated):
                yield prefix + name, value
            continue
        value = getattr(value, "fget", None) or getattr(value, "__func__", value)
        origin = getattr(value, "__module__", None) or ""
        # A package offers what it takes from its private modules.
        is_own = origin == module or origin.startswith(f"{module}._")
        first_name = getattr(value, "__name__", name)
        is_alias = (
            first_name != name and first_name[0] != "_" and vars(home).get(first_name) is value
        )
        if (
            name[0] == "_"
            or not is_own
            or is_alias
            or not callable(value)
            or hasattr(value, "__supertype__")
        ):
            continue
        if not isinstance(value, type):
            yield prefix + name, value
        elif not issubclass(value, BaseException) and not prefix.count(".") > 2:
            initializer = getattr(vars(value).get("__init__"), "__code__", None)
            if "__post_init__" in vars(value) or initializer and initializer.co_filename[0] != "<":
                yield prefix + name, value
            yield from own_functions(value, origin, f"{prefix}{name}.")


def all_functions(
    module: "ModuleType", which: str, prefix: str = ""
) -> "Iterator[tuple[str, str]]":
    """The name of each function, and of each module that cannot be loaded, with why it cannot."""
    for name, function in own_functions(module, module.__name__):
        if type(function) is StandIn:
            yield from [(prefix + name, reason_of(function))] * (which == "public")
        elif which == "public" or hasattr(function, "anabranch_strategies"):
            yield prefix + name, ""
    for name in submodules(module) if which == "public" else ():
        try:
            yield from all_functions(submodule(module, name), which, f"{prefix}{name}.")
        except Exception as error:  # noqa: BLE001 (a module may fail in any way)
            yield prefix + name, f"it cannot be loaded: {type(error).__name__}: {error}"


def is_read(function: "Any", name: str) -> bool:
    code = getattr(function, "__code__", None)
    if not code or name not in code.co_varnames or name in code.co_cellvars:
        return True
    index, codes = code.co_varnames.index(name), code.co_code
    return (
        any(
            opcode in LOADS and operand == index or opcode in PAIRS and index in divmod(operand, 16)
            for opcode, operand in zip(codes[::2], codes[1::2], strict=True)
        )
        or len(code.co_varnames) > 255
        or any(it in code.co_names for it in READ_ALL)
    )


class Target:
    """A function under test, with the shapes of its arguments."""

    def __init__(self, module: "ModuleType", title: str, given: "list[str]", depth: int) -> None:
        home: Any = None
        found: Any = module
        for part in title.split("."):
            home, found = found, getattr(found, part, None)
            if part in submodules(home) and part != title.rpartition(".")[2]:
                found = submodule(home, part)
        found = (
            getattr(found, "fget", None) or getattr(found, "attrname", None) and found.func or found
        )
        if not callable(found):
            names = ", ".join(name for name, _ in own_functions(module, module.__name__))
            raise Refusal(f"the script has no function `{title}`; it has {names or 'none at all'}")
        declared = next(
            (vars(it)[part] for it in getattr(home, "__mro__", ()) if part in vars(it)), None
        )
        is_method = declared and not isinstance(declared, (staticmethod, classmethod, type))
        self.title, owner = title, home if is_method else None
        self.function: Any = found
        self.shapes: list[tuple[str, Shape]]
        if hasattr(found, "anabranch_strategies"):
            self.function = found.hypothesis.inner_test
            own = [("(self", Inference(depth).of(owner, {}))] if owner else []
            self.shapes = own + found.anabranch_strategies()
        elif part == "TestOneInput" and not given:
            self.shapes = [("(data", Scalar("bytes", FUZZ_BYTES))]
        else:
            self.shapes = Inference(depth).arguments(found, title, given, owner)

    def bounds(self, is_wide: bool) -> str:
        words = [f"{name.lstrip('(=')}: {shape.describe(is_wide)}" for name, shape in self.shapes]
        declaring, bound = signature(self.function)
        if hasattr(declaring, "__code__"):
            taken = {name[1:] for name, _ in self.shapes}
            words += [
                f"{it}: its default" for it, *_ in parameters(declaring)[bound:] if it not in taken
            ]
        return f"{self.title}({', '.join(words)})"

    def arguments(self, are_recorded: bool) -> "tuple[list[object], dict[str, object]]":
        """A test without choices has recorded each argument as one value."""
        shapes = []
        for name, shape in self.shapes:
            if not isinstance(shape, Run) or name[0] != "*":
                shapes.append((name, shape))
                continue
            recorded = len(getattr(_anabranch, "inputs", ())) - len(self.shapes) + 1
            count = recorded if are_recorded else choose(shape.most + 1)
            shapes += [(f"({name[1:]}[{at}]", shape.element) for at in range(count)]

        # The lengths of many arguments would multiply, so each then forks only where it is read.
        are_several = len(shapes) > 2

        def make(name: str, shape: Shape) -> object:
            if are_recorded:
                return _anabranch.make("", "", 0)
            return (
                shape.make(name, are_several)
                if is_read(self.function, name[1:])
                else shape.simplest(name)
            )

        self.names = [name[1:] for start in "(=" for name, _ in shapes if name[0] == start]
        return make_arguments(shapes, make)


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
