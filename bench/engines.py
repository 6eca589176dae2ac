"""How each engine is run, and how its run is checked to be complete."""

import json
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import WORKLOADS, Case, Figures
from process import BenchError, Command, Finished, measure

# KLEE at its fastest: it writes no statistics, tests or listing, and keeps the solver in process.
KLEE_OPTIONS = (
    "--search=dfs",
    "--output-stats=false",
    "--output-istats=false",
    "--output-source=false",
    "--write-no-tests",
    "--use-forked-solver=false",
)
# Its instructions for Coreutils recommend --optimize, which makes it faster on echo.
KLEE_POSIX_OPTIONS = ("--optimize", "--libc=uclibc", "--posix-runtime")

# KLEE exits with 0 after each of these, though it has left inputs out.
KLEE_LOSSES = re.compile(
    r"KLEE: ERROR.*|halting execution|skipping fork|killing \d+ states|silently concretizing"
)

# All that the workloads use of KLEE's header, whose place depends on how KLEE was installed.
KLEE_HEADER = "void klee_make_symbolic(void *, __SIZE_TYPE__, const char *);\n"


def confined(command: Command, folder: Path) -> Command:
    """KLEE hands some system calls to the host, so it can write only to `folder`, and runs there."""
    return [
        # STP recurses deeply.
        *("prlimit", "--stack=unlimited"),
        *("bwrap", "--unshare-user", "--unshare-net", "--unshare-ipc", "--unshare-pid"),
        *("--as-pid-1", "--die-with-parent", "--cap-drop", "ALL", "--clearenv"),
        *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
        *("--bind", folder, folder, "--chdir", folder, *command),
    ]


@dataclass(frozen=True)
class Explored:
    summary: dict[str, Any]
    cpu_seconds: float
    peak_bytes: int


def is_exhausted(summary: dict[str, Any]) -> bool:
    """Whether every path has ended. Some may have looked for a program or a file that is missing."""
    details = (reason.get("detail", "") for reason in summary["incomplete_because"])
    return all("the engine's machine lacks" in detail for detail in details)


def explore(engine: Path, arguments: Command, seconds: int, folder: Path | None = None) -> Explored:
    """One run on one thread, which may be incomplete or find bugs."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch, "results")
        budget = ["--confirm", "off", "--jobs", "1", "--max-time", f"{seconds}s"]
        finished = measure([engine, "run", *arguments, "-o", folder, *budget], seconds + 120)
        if finished.status != 1:
            finished.expect(0)
        summary = json.loads((folder / "summary.json").read_text())
    return Explored(summary, finished.cpu_seconds, finished.peak_bytes)


@dataclass(frozen=True)
class Anabranch:
    binary: Path
    timeout: float

    def warm_up(self, program: Command) -> None:
        """Caches the compiled program and the C library, as KLEE's are compiled beforehand."""
        explore(self.binary, program, 1)

    def explore(self, program: Command, search: str | None) -> Figures:
        """Explores every path on one thread. A `search` of None is the default one."""
        options = ["--confirm", "off", "--jobs", "1", "--merge", "none"]
        options += ["--search", search] if search else []
        finished, summary = self._run([*program, *options], status=0)
        return Figures(
            finished.cpu_seconds, finished.peak_bytes, summary["paths"], summary["instructions"]
        )

    def start_python(self) -> Figures:
        """CPython's start and an empty function, without the time to load the interpreter."""
        arguments: Command = [WORKLOADS / "empty.py", "--function", "empty", "--jobs", "1"]
        _, summary = self._run([*arguments, "--confirm", "off"], status=0)
        return Figures(summary["seconds"]["explore"], instructions=summary["instructions"])

    def seconds_to_bug(self, program: Command) -> float:
        """The wall time of a run with default options on a program that has a bug."""
        finished, _ = self._run(program, status=1)
        return finished.wall_seconds

    def _run(self, arguments: Command, status: int) -> tuple[Finished, dict[str, Any]]:
        with tempfile.TemporaryDirectory() as scratch:
            results = Path(scratch, "out")
            finished = measure([self.binary, "run", *arguments, "-o", results], self.timeout)
            finished.expect(status)
            try:
                summary = json.loads((results / "summary.json").read_bytes())
            except (OSError, ValueError) as error:
                raise finished.error(f"no readable summary.json ({error})") from error
        if not isinstance(summary, dict) or {"complete", "paths", "instructions"} - summary.keys():
            raise finished.error("summary.json lacks `complete`, `paths` or `instructions`")
        if not is_exhausted(summary):
            raise finished.error(f"incomplete, {json.dumps(summary.get('incomplete_because'))}")
        return finished, summary


class Klee:
    def __init__(self, binary: Path, tools: Path | None, timeout: float) -> None:
        self.binary = binary
        self.tools = tools
        self.timeout = timeout
        try:
            banner = subprocess.run(
                [binary, "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
                check=False,
            ).stdout.decode(errors="replace")
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BenchError(f"cannot run {binary}: {error}") from error
        release = re.search(r"KLEE \S+", banner)
        llvm = re.search(r"LLVM version (\d+)", banner)
        if not release or not llvm:
            raise BenchError(f"{binary} is not KLEE: give --klee the path of the `klee` program")
        self.llvm = llvm[1]
        build = re.search(r"Build mode: (.*)", banner)
        self.version = f"{release[0]} on LLVM {self.llvm}" + (f", {build[1]}" if build else "")

    def tool(self, name: str) -> Command:
        if not self.tools or not (self.tools / f"{name}.bc").is_file():
            raise BenchError(f"the folder of --klee-tools must have {name}.bc")
        return [*KLEE_POSIX_OPTIONS, self.tools.absolute() / f"{name}.bc"]

    def prepare(self, case: Case, scratch: Path) -> Command | None:
        """The arguments that explore `case`, or None for a tool whose bitcode was not given."""
        if case.is_tool:
            return [*self.tool(case.name), *case.symbolic_arguments] if self.tools else None
        (scratch / "klee").mkdir()
        (scratch / "klee" / "klee.h").write_text(KLEE_HEADER)
        plain, promoted = scratch / "plain.bc", scratch / f"{case.name}.bc"
        # Without the last flag, -O0 marks every function so that mem2reg skips it.
        flags = ["-c", "-emit-llvm", f"-DSIZE={case.size}", "-O0", "-Xclang", "-disable-O0-optnone"]
        steps: list[Command] = [
            [f"clang-{self.llvm}", *flags, "-I", scratch, case.source, "-o", plain],
            [f"opt-{self.llvm}", "-passes=mem2reg", plain, "-o", promoted],
        ]
        for step in steps:
            measure(step, self.timeout).expect(0)
        return [promoted]

    def covers(self, arguments: Command, source: str, scratch: Path) -> list[bool]:
        """Whether a run executes each of the instructions of `src/SOURCE.c`."""
        shutil.rmtree(scratch / "out", ignore_errors=True)
        options = ["--write-no-tests", "--use-forked-solver=false", "--use-call-paths=false"]
        command: Command = [self.binary, *options, f"--output-dir={scratch}/out", *arguments]
        finished = measure(confined(command, scratch), self.timeout)
        finished.expect(0)
        column, is_own, covered = 0, False, []
        for line in (scratch / "out" / "run.istats").read_text(errors="replace").splitlines():
            if line.startswith("events:"):
                # After the lines of the listing and of the source.
                column = 2 + line.split()[1:].index("Icov")
            elif line.startswith("fl="):
                is_own = line.endswith(f"src/{source}.c")
            elif is_own and line[:1].isdigit():
                covered.append(int(line.split()[column]) > 0)
        if not covered:
            raise finished.error(f"KLEE knows no instruction of src/{source}.c; build it with -g")
        return covered

    def explore(self, program: Command) -> Figures:
        with tempfile.TemporaryDirectory() as scratch:
            command: Command = [self.binary, *KLEE_OPTIONS, f"--output-dir={scratch}/out", *program]
            finished = measure(confined(command, Path(scratch)), self.timeout)
        finished.expect(0)
        totals = dict(re.findall(r"KLEE: done: ([a-z ]+) = (\d+)", finished.messages))
        if {"completed paths", "total instructions"} - totals.keys():
            raise finished.error("KLEE printed no totals")
        if loss := KLEE_LOSSES.search(finished.messages):
            raise finished.error(f"incomplete, {loss[0]}")
        if cut_short := int(totals.get("partially completed paths", 0)):
            raise finished.error(f"incomplete, {cut_short} paths were cut short")
        return Figures(
            finished.cpu_seconds,
            finished.peak_bytes,
            int(totals["completed paths"]),
            int(totals["total instructions"]),
        )
