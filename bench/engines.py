"""How each engine is run, and how its run is checked to be complete."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import ECHO_OPTIONS, Case, Figures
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


@dataclass(frozen=True)
class Anabranch:
    binary: Path
    timeout: float

    def warm_up(self, program: Command) -> None:
        """Caches the compiled program and the C library, as KLEE's are compiled beforehand."""
        with tempfile.TemporaryDirectory() as scratch:
            command: Command = [self.binary, "run", *program, "--max-time", "1s", "--jobs", "1"]
            finished = measure([*command, "-o", Path(scratch, "out")], self.timeout)
        if finished.status != 1:
            finished.expect(0)

    def explore(self, program: Command, search: str | None) -> Figures:
        """Explores every path on one thread. A `search` of None is the default one."""
        options = ["--jobs", "1", "--merge", "none", *(["--search", search] if search else [])]
        finished, summary = self._run([*program, *options], status=0)
        return Figures(
            finished.cpu_seconds, finished.peak_bytes, summary["paths"], summary["instructions"]
        )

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
        if not summary["complete"]:
            raise finished.error(f"incomplete, {json.dumps(summary.get('incomplete_because'))}")
        return finished, summary


class Klee:
    def __init__(self, binary: Path, echo: Path | None, timeout: float) -> None:
        self.binary = binary
        self.echo = echo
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

    def prepare(self, case: Case, scratch: Path) -> Command | None:
        """The arguments that explore `case`, or None if it is echo and no bitcode was given."""
        if case.size is None:
            return [*KLEE_POSIX_OPTIONS, self.echo, *ECHO_OPTIONS] if self.echo else None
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

    def explore(self, program: Command) -> Figures:
        with tempfile.TemporaryDirectory() as scratch:
            command: Command = [self.binary, *KLEE_OPTIONS, f"--output-dir={scratch}/out", *program]
            finished = measure(command, self.timeout)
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
