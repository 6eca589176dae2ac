"""Explores the workloads, built by `gcc -O1`, beside angr and beside our own run from bitcode.

Each figure is the CPU time of a whole process on one thread. Ours is the median of three runs with
the lifted or compiled program in the cache. angr is stopped at 60 times our time. Exit status: 0 if
everything was measured, 2 if not.
"""

import argparse
import math
import tempfile
from pathlib import Path
from statistics import median

import suite
from cases import CASES, WORKLOADS, Case
from engines import explore
from process import BenchError, Command, measure
from report import table, verdict

LEAST_SPEEDUP = 50
MOST_SLOWDOWN = 5
PATIENCE = 60


def stdin_bytes(case: Case) -> int:
    return {"concrete": 0, "sort": 4 * case.size, "lexer": case.size + 1}.get(case.name, case.size)


def seconds_of(options: argparse.Namespace, arguments: Command) -> list[float]:
    """The first run may have to fill the cache."""
    runs = [explore(options.engine, arguments, options.timeout) for _ in range(4)]
    for run in runs:
        if not run.summary["complete"]:
            raise BenchError(f"{arguments[0]} is incomplete: {run.summary['incomplete_because']}")
    return [runs[0].cpu_seconds, median(run.cpu_seconds for run in runs[1:])]


def beside_angr(python: Path, program: Path, case: Case, ours: float) -> list[str]:
    limit, script = math.ceil(PATIENCE * ours), Path(__file__).with_name("angr_run.py")
    command: Command = [python, "-P", script, program, str(stdin_bytes(case))]
    done = measure(["prlimit", f"--cpu={limit}:{limit}", *command], 20 * limit + 60)
    if done.status >= 0:
        done.expect(0)
    more, ratio = "" if done.status == 0 else "> ", done.cpu_seconds / ours
    speedup = verdict(f"{more}{ratio:.0f}", ratio >= LEAST_SPEEDUP)
    return [f"{more}{done.cpu_seconds:.1f}", speedup]


def row(options: argparse.Namespace, case: Case) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, case.name)
        build: Command = ["gcc", "-O1", "-I", WORKLOADS / "stdin", *case.program, "-o", program]
        measure(build, 60).expect(0)
        stdin = ["--sym-stdin", str(stdin_bytes(case))] if stdin_bytes(case) else []
        first, ours = seconds_of(options, [program, *stdin])
        bitcode = seconds_of(options, case.program)[1]
        cells = [case.label, f"{first:.2f}", f"{ours:.2f}", f"{bitcode:.2f}"]
        cells.append(verdict(f"{ours / bitcode:.1f}", ours <= MOST_SLOWDOWN * bitcode))
        cells += beside_angr(options.python, program, case, ours) if options.python else ["-", "-"]
    suite.say(", ".join(cells))
    return cells


def main(argv: list[str]) -> int:
    parser = suite.parser("machine_workloads", __doc__)
    add = parser.add_argument
    add("--python", type=suite.executable, metavar="PATH", help="a Python that has angr")
    add("only", nargs="*", metavar="WORKLOAD", help="default: all")
    options = parser.parse_args(argv)
    cases = [it for it in CASES if not it.is_tool and it.name in (options.only or [it.name])]
    rows = list(suite.each(lambda case: row(options, case), cases, options.jobs))
    header = ["Workload", "First run", "Binary", "Bitcode", "Slower by", "angr", "Faster by"]
    print(table("Seconds to explore every path", header, rows))
    return 0
