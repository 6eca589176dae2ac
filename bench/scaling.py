"""Measures what a second thread gains, how well a limit on memory holds, and what a job costs.

Ray runs in a network that has only loopback. Exit status: 0 if everything was measured, 2 if not.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import suite
from cases import MIB, TOOLS, WORKLOADS
from engines import Anabranch
from process import BenchError, Command, Finished, measure
from report import table

PROGRAMS: dict[str, Command] = {
    "`sort.c`, SIZE=8": [WORKLOADS / "sort.c", "-DSIZE=8"],
    "`lexer.c`, SIZE=8": [WORKLOADS / "lexer.c", "-DSIZE=8"],
    "`echo --sym-args 0 2 5`": [(TOOLS / "echo"), "--sym-args", "0", "2", "5"],
}
LEXER = PROGRAMS["`lexer.c`, SIZE=8"]
ISOLATED = "bwrap --dev-bind / / --unshare-net --unshare-pid --proc /proc --die-with-parent"
# So many slots keep the head busy, though they share the cores.
MANY_SLOTS = 12
# How long a job of a cluster runs, in seconds, once all slots are busy.
SLICE = 10


@dataclass(frozen=True)
class Run:
    process: Finished
    summary: dict[str, Any]


def command(options: argparse.Namespace, program: Command, how: str, folder: Path) -> Command:
    sandbox = ISOLATED.split() if "--cluster" in how else []
    return [
        *sandbox,
        options.engine,
        "run",
        *program,
        "-o",
        folder,
        "--merge=none",
        "--confirm=off",
        *how.split(),
    ]


def complete(folder: Path) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads((folder / "summary.json").read_text())
    if not summary["complete"]:
        raise BenchError(f"a run is incomplete: {summary['incomplete_because']}")
    return summary


def explore(options: argparse.Namespace, program: Command, how: str) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        process = measure(command(options, program, how, Path(scratch)), options.timeout)
        process.expect(0)
        return Run(process, complete(Path(scratch)))


def same_paths(*runs: Run) -> str:
    if len(counts := {run.summary["paths"] for run in runs}) > 1:
        raise BenchError(f"the runs disagree on the number of paths: {counts}")
    return f"{counts.pop():,}"


def threads(options: argparse.Namespace, name: str) -> list[str]:
    """Two whole runs at once show the most that this machine's second core can give."""
    program, ones, twos = PROGRAMS[name], [], []
    Anabranch(options.engine, options.timeout).warm_up(program)
    for _ in range(options.repeat):
        ones.append(explore(options, program, "--jobs 1"))
        twos.append(explore(options, program, "--jobs 2"))
    pairs = list(suite.each(lambda how: explore(options, program, how), ["--jobs 1"] * 2, 2))
    one, two, pair = (
        median(it.process.wall_seconds for it in runs) for runs in (ones, twos, pairs)
    )
    ratios = [f"{one / two:.2f}x", f"{2 * one / pair:.2f}x"]
    return [name, same_paths(*ones, *twos), f"{one:.2f}", f"{two:.2f}", *ratios]


def memory(options: argparse.Namespace) -> list[list[str]]:
    program: Command = [WORKLOADS / "lexer.c", "-DSIZE=7"]
    limits = ["--jobs 1", "--jobs 1 --max-memory 200M", "--jobs 2 --max-memory 200M"]
    runs = {how: explore(options, program, f"--search bfs {how}") for how in limits}
    paths = same_paths(*runs.values())
    return [
        [f"`{how}`", paths, f"{run.process.wall_seconds:.1f}", f"{run.process.peak_bytes // MIB:,}"]
        for how, run in runs.items()
    ]


def children(pid: int) -> list[int]:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def head_cost(options: argparse.Namespace) -> float:
    """The CPU seconds of the engine and of Ray's driver for one job, from the first test on."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, samples = Path(scratch), []
        line = command(options, LEXER, f"--cluster local --jobs {MANY_SLOTS}", folder)
        with subprocess.Popen(line, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and not (folder / "summary.json").exists():
                time.sleep(0.1)
                try:
                    if (folder / "tests.jsonl").stat().st_size:
                        engine = children(children(run.pid)[0])[0]
                        samples.append(cpu_seconds(engine) + cpu_seconds(children(engine)[0]))
                except (OSError, IndexError):
                    continue
        if run.returncode != 0 or not samples:
            raise BenchError(f"a run on {MANY_SLOTS} slots of Ray has failed")
        return (samples[-1] - samples[0]) / int(complete(folder)["jobs"]["count"])


def jobs(options: argparse.Namespace) -> None:
    runs = {how: explore(options, LEXER, how) for how in ("--jobs 2", "--cluster local --jobs 2")}
    same_paths(*runs.values())
    rows, cost = [], 0.0
    for how, run in runs.items():
        moved = run.summary["jobs"]
        cost = moved["seconds"] / moved["count"]
        each = [moved["states"] / moved["count"], moved["bytes"] / moved["count"] / 1024]
        figures = [f"{it:,.1f}" for it in (run.summary["seconds"]["explore"], *each, 1000 * cost)]
        rows.append([f"`{how}`", figures[0], f"{moved['count']:,}", *figures[1:]])
    header = ["Run", "Seconds", "Jobs", "States in each", "KiB in each", "Milliseconds for each"]
    print(table("Jobs, on `lexer.c` at SIZE=8", header, rows), end="\n\n")
    head = head_cost(options)
    print(f"With {MANY_SLOTS} slots, the head uses {1000 * head:.1f} ms of CPU for each job.\n")
    rows = []
    for workers in (48, 1000):
        rate = min(workers / (SLICE + cost), 1 / head)
        rows.append([f"{workers:,}", f"{rate * head:.0%}", f"{rate * SLICE:,.0f}x"])
    print(table("An estimate from those costs", ["Workers", "The head is busy", "Speed-up"], rows))


def main(argv: list[str]) -> int:
    parser = suite.parser("scaling", __doc__)
    parser.set_defaults(timeout=600)
    parts = ["threads", "memory", "jobs"]
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--repeat", type=suite.positive, default=3, help="runs for each median")
    options = parser.parse_args(argv)
    for unknown in set(options.parts) - set(parts):
        parser.error(f"no part is named {unknown}: choose from {', '.join(parts)}")
    parts = options.parts or parts
    if "threads" in parts:
        if not (TOOLS / "echo").exists():
            raise BenchError("run `./x coreutils` first")
        header = ["Benchmark", "Paths", "One thread", "Two", "Speed-up", "The machine's limit"]
        rows = [threads(options, name) for name in PROGRAMS]
        print(table("Wall seconds, without merging", header, rows), end="\n\n", flush=True)
    if "memory" in parts:
        header = ["Run", "Paths", "Seconds", "Peak MiB"]
        print(table("`lexer.c` at SIZE=7, breadth-first", header, memory(options)), end="\n\n")
    if "jobs" in parts:
        jobs(options)
    return 0
