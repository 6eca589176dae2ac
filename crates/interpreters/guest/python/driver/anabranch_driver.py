"""Runs a script, or calls one of its functions, and reports how that ends. Replay runs it on the system interpreter.

Its words are NAME=VALUE, then `--` and the script's arguments. It imports little, since every run pays for that.
"""

import gc
import os
import site
import sys
from _json import encode_basestring_ascii
from importlib.machinery import SourceFileLoader

import _anabranch
import anabranch_extensions as extensions
from anabranch_call import Target, all_functions, is_wrong_call, run_to_end
from anabranch_shapes import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import NoReturn

LONGEST_TEXT = 4096
# The entry with which the command asks for the list of functions.
LISTING = 2**32 - 1
HEX_DIGITS = "0123456789abcdef"
# The starts of the names of the files that no traceback shows.
OURS = (__file__, extensions.__file__, "<frozen importlib")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace").replace(b"\0", b"\\0")


def quoted(text: str) -> str:
    text = text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "..."
    return encode_basestring_ascii(text.encode("utf-8", "backslashreplace").decode())


def spelled(spell: "type[str] | None", value: object) -> str:
    """The value's `str` or `repr`, without the addresses that differ from run to run."""
    try:
        first, *rest = (spell or repr)(value).split(" at 0x")
    except Exception:  # noqa: BLE001 (the script's own method may raise anything)
        return f"<{type(value).__name__}>"
    return first + "".join(part.lstrip(HEX_DIGITS) for part in rest)


def is_named(kind: type, name: str) -> bool:
    """A name may have its package before it, as in `json.JSONDecodeError` and `csv.Error`."""
    package, _, last = name.rpartition(".")
    homes = (kind.__module__.partition(".")[0].lstrip("_"), kind.__qualname__.partition(".")[0], "")
    return kind.__name__ == last and package.partition(".")[0].lstrip("_") in homes


def stack(error: BaseException) -> "list[tuple[str, str, int]]":
    """The function, the file and the line of each frame, outermost first."""
    frames, entry = [], error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if not code.co_filename.startswith(OURS):
            name = getattr(code, "co_qualname", code.co_name)
            frames.append((name, code.co_filename, entry.tb_lineno or 0))
        entry = entry.tb_next
    return frames


def raised(error: BaseException, allowed: "list[str]") -> str:
    kind, text = type(error), spelled(str, error)
    is_bug = not any(is_named(base, name) for base in kind.__mro__ for name in allowed)
    message = f"{kind.__name__}: {text}" if text else kind.__name__
    fields = f'"kind":"exception","type":{quoted(kind.__name__)},"message":{quoted(message)}'
    if not is_bug:
        return f'{{"bug":false,{fields}}}'
    frames = (
        f'{{"function":{quoted(name)},"file":{quoted(file)},"line":{line}}}'
        for name, file, line in stack(error)
    )
    return (
        f'{{"bug":true,{fields},"file":"","line":0,"stack":[{",".join(reversed(list(frames)))}]}}'
    )


def observed(names: "list[str]", arguments: "list[object]") -> str:
    """What the call has left in the arguments that it can change, as a test's `observed`."""
    parts = []
    for name, value in zip(names, arguments, strict=True):
        if type(value).__repr__ is object.__repr__ and hasattr(value, "__dict__"):
            value = vars(value)
        if isinstance(value, (list, dict, bytearray)) or hasattr(value, "__dataclass_fields__"):
            text = quoted(spelled(None, value))
            parts.append(
                f'{{"name":{quoted(name)},"type":"composite","form":"constant","of":{text}}}'
            )
    return ",".join(parts)


def choose_target(module: "ModuleType", words: "dict[str, list[str]]") -> Target:
    """In a run of several functions, all that comes before the choice runs once."""

    def target(title: str) -> Target:
        return Target(module, title, words["param"], int(words["depth"][0]))

    if words["function"]:
        return target(words["function"][0])
    _anabranch.trace(True)
    found = list(all_functions(module, words["all"][0]))
    _anabranch.trace(False)
    index = _anabranch.entry()
    if index != LISTING:
        return target(found[index][0])
    lines = []
    for title, why in found:
        try:
            why or target(title)
        except Refusal as error:
            why = str(error)
        lines.append(f"[{quoted(title)},{quoted(why)}]")
    _anabranch.announce(f"[{','.join(lines)}]".encode())
    _anabranch.make("bool", "", 0)
    _anabranch.assume(False)
    raise AssertionError


def exited(code: object) -> str:
    status = 0 if code is None else code & 255 if isinstance(code, int) else 1
    return f'{{"bug":false,"kind":"exit","code":{status}}}'


def finish(outcome: str) -> "NoReturn":
    for stream in (sys.stdout, sys.__stdout__):
        if stream is not None and not getattr(stream, "closed", True):
            stream.flush()
    _anabranch.result(outcome.encode())
    os._exit(0)


def refuse(error: BaseException) -> "NoReturn":
    """Shows the interpreter's own message."""
    _anabranch.trace(False)
    if isinstance(error, Refusal):
        _anabranch.refuse(encoded(str(error)))
    import traceback

    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(OURS)]
    text = "".join(report.format()).replace(
        "anabranch_extensions.MissingExtension", "ModuleNotFoundError"
    )
    _anabranch.refuse(encoded(f"the script cannot be loaded:\n{text.rstrip()}"))


def is_failure_to_load(error: BaseException) -> bool:
    is_import = (
        isinstance(error, ImportError)
        or isinstance(error, SyntaxError)
        and os.path.isfile(error.filename or "")
    )
    return is_import and all(
        name == "<module>" or file == __file__ for name, file, _ in stack(error)
    )


def set_arguments(concrete: "list[str]", groups: "list[str]") -> None:
    """Symbolic arguments are made when the script first looks at them, so that its imports run before any fork."""

    def look_up(name: str) -> "list[str]":
        if name != "argv":
            raise AttributeError(f"module 'sys' has no attribute {name!r}")
        _anabranch.trace(False)
        for least, most, length in (map(int, group.split(",")) for group in groups):
            for index in range(most):
                if index >= least and not _anabranch.make("bool", "more:", 0):
                    break
                concrete.append(os.fsdecode(_anabranch.make("argument", "argument:", length)))
        sys.argv = concrete
        _anabranch.trace(True)
        return concrete

    sys.argv = concrete
    if groups:
        del sys.argv
        vars(sys)["__getattr__"] = look_up


def load(name: str, path: str, package: str) -> "ModuleType":
    if package:
        __import__(package)
    if getattr(sys.modules.get(name), "__file__", None) == path:
        return sys.modules[name]
    loader, module = SourceFileLoader(name, path), type(sys)(name)
    vars(module).update(__file__=path, __loader__=loader, __package__=package or None)
    if name != "__main__" and path.endswith("/__init__.py"):
        vars(module).update(__package__=name, __path__=[os.path.dirname(path)])
    if name == "__main__" or name not in sys.modules:
        sys.modules[name] = module
    loader.exec_module(module)
    return module


def main() -> None:
    end = sys.argv.index("--")
    words: dict[str, list[str]] = {
        key: [] for key in ("function", "all", "param", "allow", "arguments", "recorded")
    }
    for word in sys.argv[1:end]:
        key, _, value = word.partition("=")
        words.setdefault(key, []).append(value)
    [path], [name] = words["file"], words["module"]
    sys.path[:0] = words["root"]
    set_arguments([path, *sys.argv[end + 1 :]], words["arguments"])
    site.setquit()
    if "_anabranch" in sys.builtin_module_names:
        extensions.install()
    package = name.rpartition(".")[0]

    # Our `atheris` and `hypothesis` take the place of those that are installed.
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "harnesses"))
    has_call, has_loaded = bool(words["function"] or words["all"]), False
    extensions.is_loading[0] = has_call
    try:
        _anabranch.trace(True)
        module = load(name if has_call else "__main__", path, package)
        _anabranch.trace(False)
        if has_call:
            target = choose_target(module, words)
            function = target.function
            # A collection then visits only what a path has made, and so copies little.
            gc.freeze()
            _anabranch.announce(
                encoded("\n".join(dict.fromkeys(map(target.bounds, (False, True)))))
            )
            values, keywords = target.arguments(bool(words["recorded"]))
            has_loaded, extensions.is_loading[0] = True, False
            _anabranch.trace(True)
            result = run_to_end(function(*values, **keywords))
            _anabranch.trace(False)
        elif "atexit" in sys.modules:
            sys.modules["atexit"]._run_exitfuncs()
    except BaseException as error:  # noqa: BLE001 (each way to end is an outcome)
        _anabranch.trace(False)
        if not has_loaded and (has_call or is_failure_to_load(error)):
            refuse(error)
        if isinstance(error, Refusal):
            refuse(error)
        if has_loaded and is_wrong_call(error, function, len(stack(error))):
            refuse(Refusal(f"cannot call `{target.title}` so: {error}; give its --param"))
        if lack := extensions.lack_behind(error, [file for _, file, _ in stack(error)]):
            extensions.end_path(lack)
        _anabranch.conclude(type(error).__qualname__)
        finish(
            exited(error.code) if isinstance(error, SystemExit) else raised(error, words["allow"])
        )
    _anabranch.conclude("")
    if not has_loaded:
        finish(exited(0))
    after = observed(target.names, [*values, *keywords.values()])
    finish(
        f'{{"bug":false,"kind":"return","repr":{quoted(spelled(None, result))},"observed":[{after}]}}'
    )
