"""What the suites of correctness share: their options, limited runs, and a store of results."""

import argparse
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from process import BenchError, Command

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
CLANG = Path(os.environ.get("ANABRANCH_LLVM", "/usr/lib/llvm-22"), "bin", "clang")

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    """A process that has ended. Death by signal N is status 128 + N."""

    status: int
    stdout: bytes
    stderr: str

    @property
    def timed_out(self) -> bool:
        return self.status in (128 + signal.SIGXCPU, 128 + signal.SIGKILL)


def run(command: Command, folder: Path, seconds: int) -> Run:
    """Limits CPU time, so that the result does not depend on the machine's load."""
    limited = ["prlimit", f"--cpu={seconds}:{seconds + 1}", "--core=0", *command]
    try:
        done = subprocess.run(
            limited,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20 * seconds + 60,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Run(128 + signal.SIGKILL, b"", "")
    except OSError as error:
        raise BenchError(f"cannot run {command[0]} under prlimit: {error.strerror}") from error
    status = done.returncode if done.returncode >= 0 else 128 - done.returncode
    return Run(status, done.stdout, done.stderr.decode(errors="replace"))


def remembered(cache: str, key: Sequence[str | bytes]) -> Path:
    """The file for a result that depends only on `key`."""
    digest = hashlib.sha256(repr(list(key)).encode()).hexdigest()[:32]
    folder = TARGET / "bench" / cache
    folder.mkdir(parents=True, exist_ok=True)
    return folder / digest


def store(path: Path, contents: bytes) -> None:
    """Leaves no half-written file if the suite is interrupted."""
    draft = path.with_suffix(f".{os.getpid()}.{id(contents)}")
    draft.write_bytes(contents)
    draft.replace(path)


def kept(
    kind: type[Result], engine: Path, key: Sequence[str], make: Callable[[], Result]
) -> Result:
    """A dataclass of figures, which is made once for each build of the engine."""
    path = remembered(
        "figures", [hashlib.sha256(engine.read_bytes()).digest(), kind.__name__, *key]
    )
    if not path.exists():
        store(path, json.dumps(vars(make())).encode())
    return kind(**json.loads(path.read_bytes()))


def each(work: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> Iterator[Result]:
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def executable(text: str) -> Path:
    found = shutil.which(text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text} is not an executable file")
    return Path(found).absolute()


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)


def parser(name: str, description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every suite has."""
    made = argparse.ArgumentParser(prog=f"./x bench {name}", description=description)
    made.add_argument(
        "--engine",
        type=executable,
        default=os.environ.get("ANABRANCH", str(TARGET / "release" / "anabranch")),
        metavar="PATH",
        help="the Anabranch to test (default: the one that `./x build` makes)",
    )
    made.add_argument(
        "--jobs",
        type=positive,
        default=len(os.sched_getaffinity(0)),
        metavar="N",
        help="programs at a time (default: %(default)s)",
    )
    made.add_argument(
        "--timeout",
        type=positive,
        default=120,
        metavar="SECONDS",
        help="CPU time for one run of the engine (default: %(default)s)",
    )
    made.add_argument(
        "--jit",
        choices=["on", "off", "always"],
        default="on",
        help="for the suites that compare `exec` with native runs (default: on)",
    )
    return made
