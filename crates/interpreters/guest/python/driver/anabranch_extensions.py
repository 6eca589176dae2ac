"""Compiled extensions that our interpreter cannot load.

Such an import first fails as if the extension were missing, so that a package can fall back on pure Python. If the error would
end the code under test, the module that this has asked for becomes a stand-in, and only a path that uses that ends.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader

import _anabranch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FrameType, ModuleType
    from typing import Any, NoReturn
else:
    ModuleType = type(sys)

# The extensions that the system interpreter has on Linux and ours lacks, and whose absence a module puts up with.
FEATURES = ("_ssl", "_bz2", "_lzma", "_uuid", "_ctypes", "readline")
OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor"
# What cannot be done with a value that is not known.
USES = (
    "bool len iter next contains setitem delitem str format bytes int float complex index round abs neg pos "
    "invert lt le gt ge enter aenter aiter await fspath instancecheck subclasscheck setattr reversed"
)

# For each file that has tried to import one of the `FEATURES`, which.
importers: "dict[str, str]" = {}
# The extensions that were missed since the code under test began the import that is under way, if one is.
missed: "list[list[str]]" = []
# Whether the script's imports and definitions are running, which may pass stand-ins around.
is_loading = [False]
# The module and the name of each function that a stand-in has decorated.
decorated: "set[tuple[str, str]]" = set()


class MissingExtension(ModuleNotFoundError):
    """Natively the import would work."""


def lack(name: str) -> str:
    if name == "_sqlite3":
        return "`sqlite3` is only built in for code that names it; add --cover sqlite3"
    if name in sys.stdlib_module_names:
        return f"`{name}` is a compiled extension that Anabranch's Python lacks"
    return f"`{name}` is a compiled extension, which Anabranch cannot run"


def leave_out(reason: str) -> None:
    _anabranch.leave_out(reason.encode("utf-8", "backslashreplace"))


def end_path(reason: str) -> "NoReturn":
    leave_out(reason)
    _anabranch.assume(False)
    raise AssertionError


class StandIn(type):
    """An unknown value. It is a class of exceptions, so that annotations, bases and `except` can name it."""

    def __getattribute__(cls, name: str) -> "Any":
        is_special = name.startswith("__") and name not in ("__version__", "__all__")
        if is_special and (is_loading[0] or name != "__class__"):
            return type.__getattribute__(cls, name)
        return derive(cls)

    def __call__(cls, *arguments: object, **keywords: object) -> "Any":
        # The real call could change an object that the caller has a name for.
        mutable = {id(it) for it in (*arguments, *keywords.values()) if type(it).__hash__ is None}
        caller = sys._getframe(1)
        if mutable & set(map(id, (*caller.f_locals.values(), *caller.f_globals.values()))):
            use(cls)
        functions: list[Any] = [it for it in arguments if type(it) is type(use)]
        decorated.update((it.__module__, it.__name__) for it in functions)
        return derive(cls)

    def __getitem__(cls, key: object) -> "Any":
        return derive(cls)

    def __or__(cls, other: object) -> "Any":
        return derive(cls)

    def __ror__(cls, other: object) -> "Any":
        return derive(cls)

    def __eq__(cls, other: object) -> bool:
        return derive(cls) is other

    def __hash__(cls) -> int:
        return id(derive(cls))

    def __repr__(cls) -> str:
        return str(derive(cls).__doc__)


def reason_of(value: "Any") -> str:
    return str(type.__getattribute__(value, "__anabranch_reason__"))


def use(value: "Any", *others: object) -> "NoReturn":
    end_path(reason_of(value))


def derive(value: "Any") -> "Any":
    return value if is_loading[0] else use(value)


class StandInModule(ModuleType):
    def __getattr__(self, name: str) -> "Any":
        if name.startswith("__") and name not in ("__version__", "__all__"):
            raise AttributeError(name)
        return use(self.__anabranch__) if name == "__all__" else self.__anabranch__


def make_stand_in(module: "ModuleType", reason: str) -> None:
    if "__len__" not in vars(StandIn):
        for name in USES.split():
            setattr(StandIn, f"__{name}__", use)
        for name in OPERATORS.split():
            setattr(StandIn, f"__{name}__", lambda value, *others: derive(value))
            setattr(StandIn, f"__r{name}__", lambda value, *others: derive(value))
    for name in [it for it in sys.modules if it.startswith(f"{module.__name__}.")]:
        del sys.modules[name]
    kept = {name: vars(module).get(name) for name in ("__name__", "__spec__")}
    value = StandIn("StandIn", (BaseException,), {"__anabranch_reason__": reason})
    vars(module).clear()
    vars(module).update(kept, __path__=[], __anabranch__=value)
    module.__class__ = StandInModule


class StandInLoader:
    def __init__(self, reason: str) -> None:
        self.reason = reason

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        make_stand_in(module, self.reason)


def stand_in_spec(name: str, reason: str) -> ModuleSpec:
    loader: Any = StandInLoader(reason)
    return ModuleSpec(name, loader)


def importer() -> "FrameType | None":
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith((__file__, "<frozen importlib")):
        frame = frame.f_back
    return frame


def is_under_test(frame: "FrameType | None") -> bool:
    return frame is not None and _anabranch.is_under_test(os.fsencode(frame.f_code.co_filename))


def has_handler(frame: "FrameType") -> bool:
    """Each entry of the table has four numbers, in groups of six bits. The first two are the range."""
    numbers, number = [], 0
    for byte in frame.f_code.co_exceptiontable:
        number = number << 6 | byte & 63
        if not byte & 64:
            numbers.append(2 * number)
            number = 0
    ranges = zip(numbers[::4], numbers[1::4], strict=True)
    return any(start <= frame.f_lasti < start + length for start, length in ranges)


def would_end_script() -> bool:
    """Whether the code under test has begun this import, and is not ready for an error."""
    frame = importer()
    if not is_under_test(frame):
        return False
    while frame and not (is_under_test(frame) and has_handler(frame)):
        frame = frame.f_back
    return frame is None


def miss(name: str) -> ModuleSpec:
    if would_end_script():
        return stand_in_spec(name, lack(name))
    if name in FEATURES and (frame := importer()):
        importers[frame.f_code.co_filename] = name
    if missed:
        missed[-1].append(name)
    elif name not in sys.stdlib_module_names:
        leave_out(lack(name))
    # With its name, `from package import name` would put another error in its place.
    raise MissingExtension(lack(name), name=None if "." in name else name)


def find_extension(name: str, path: "Sequence[str] | None") -> "ModuleSpec | None":
    """A module that is there, but only as machine code."""
    package, _, last = name.rpartition(".")
    if isinstance(parent := sys.modules.get(package), StandInModule):
        return stand_in_spec(name, parent.__anabranch__.__anabranch_reason__)
    if name == "_hashlib":
        file = os.path.join(os.path.dirname(__file__), "anabranch_hashlib.py")
        return ModuleSpec(name, SourceFileLoader(name, file))
    if name in sys.stdlib_module_names:
        # These are for other systems.
        absent = ("nt", "msvcrt", "winreg", "winsound", "_winapi", "_overlapped", "_scproxy")
        return None if name in (*absent, "_wmi") else miss(name)
    for folder in filter(os.path.isdir, sys.path if path is None else path):
        if any(it.startswith(f"{last}.") and it.endswith(".so") for it in os.listdir(folder)):
            return miss(name)
    return None


def exec_module(loader: SourceFileLoader, module: "ModuleType") -> None:
    execute = super(SourceFileLoader, loader).exec_module
    is_library = not _anabranch.is_under_test(os.fsencode(loader.path))
    if missed or not is_library or not would_end_script():
        execute(module)
        return
    missed.append([])
    try:
        execute(module)
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, MissingExtension):
            cause = cause.__cause__ or cause.__context__
        if not cause:
            raise
        make_stand_in(module, f"`{module.__name__}` was used, and {cause}")
        missed[-1].clear()
    finally:
        for name in missed.pop():
            if name not in sys.stdlib_module_names:
                leave_out(lack(name))


def create_extension(loader: ExtensionFileLoader, spec: ModuleSpec) -> "Any":
    try:
        return sys.modules["_imp"].create_dynamic(spec)
    except ImportError as error:
        if "`anabranch cc`" not in str(error):
            raise
    spec.loader = miss(spec.name).loader
    return None


def install() -> None:
    find_source = PathFinder.find_spec

    def find_spec(
        fullname: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        # An extension comes before a folder of its name without `__init__.py`, such as that of its stubs.
        spec = find_source(fullname, path, target)
        return spec if spec and spec.origin else find_extension(fullname, path) or spec

    PathFinder.find_spec = find_spec  # type: ignore[method-assign]
    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign,assignment]
    ExtensionFileLoader.create_module = create_extension  # type: ignore[method-assign,assignment]


def lack_behind(error: BaseException, files: "list[str]") -> "str | None":
    """What our interpreter lacks, if that may be the cause of an exception that has passed these files."""
    if isinstance(error, MissingExtension):
        return str(error)
    if isinstance(error, TypeError) and "StandIn" in str(error):
        return "a value of a compiled extension was used, which Anabranch cannot run"
    # A module of the standard library does without an extension that is missing, and then offers less.
    files = files[-1:]
    if isinstance(error, AttributeError):
        files = [str(getattr(getattr(error, "obj", None), "__file__", ""))]
    elif isinstance(error, ImportError):
        files.append(error.path or "")
    return next((lack(importers[file]) for file in files if file in importers), None)
