#!/usr/bin/env python3
"""Measures Anabranch against KLEE and prints Markdown tables.

Exit status: 0 if everything was measured (even if a target was missed), 1 if a run failed or was
incomplete, 2 for wrong usage.

The suites of correctness have their own options: `./x bench SUITE --help`, where SUITE is
coreutils, csmith, differential, install, interpreters, libc, machine_torture, quickjs or torture. So
have the other measurements: corpus, coverage, crosshair, failures, growth, jazzer, machine_coreutils,
machine_workloads, merging, queries, race, scaling, scripts, threads, tuning and uninitialized.
"""

import argparse
import importlib
import os
import platform
import re
import secrets
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median

from cases import CASES, CONCRETE, LARGE_CONCRETE_SIZE, MIB, TOOLS, WORKLOADS, Case, Figures
from engines import Anabranch, Klee
from process import BenchError, measure
from report import Comparison, Results, render
from suite import CLANG, ROOT, executable, say

NAMES = [*(case.name for case in CASES), "python", "startup"]
# Each is a module with a function `main(argv)`.
SUITES = [
    "coreutils",
    "corpus",
    "coverage",
    "crosshair",
    "csmith",
    "differential",
    "failures",
    "growth",
    "install",
    "interpreters",
    "jazzer",
    "quickjs",
    "libc",
    "machine_coreutils",
    "machine_torture",
    "machine_workloads",
    "merging",
    "race",
    "queries",
    "scaling",
    "scripts",
    "threads",
    "torture",
    "tuning",
    "uninitialized",
]


def alternate(
    name: str, runs: Mapping[str, Callable[[], Figures]], repeat: int
) -> dict[str, Figures]:
    """The median of each run. They take turns, so that a change of load falls on all alike."""
    samples: dict[str, list[Figures]] = {label: [] for label in runs}
    for turn in range(1, repeat + 1):
        for label, run in runs.items():
            sample = run()
            samples[label].append(sample)
            say(
                f"{name} {turn}/{repeat}, {label}: {sample.cpu_seconds:.2f} s, "
                f"{sample.peak_bytes / MIB:.0f} MiB, paths: {sample.paths:,}"
            )
    return {
        label: Figures(
            median(sample.cpu_seconds for sample in taken),
            median(sample.peak_bytes for sample in taken),
            round(median(sample.paths for sample in taken)),
            round(median(sample.instructions for sample in taken)),
        )
        for label, taken in samples.items()
    }


def compare(case: Case, ours: Anabranch, klee: Klee | None, repeat: int) -> Comparison:
    if case.is_tool and not (TOOLS / case.name).exists():
        raise BenchError("Coreutils is not built: run `./x coreutils`")
    ours.warm_up(case.program)
    with tempfile.TemporaryDirectory() as scratch:
        runs = {"depth-first": partial(ours.explore, case.program, "dfs")}
        if klee and (klee_program := klee.prepare(case, Path(scratch))):
            runs["KLEE"] = partial(klee.explore, klee_program)
        runs["default search"] = partial(ours.explore, case.program, None)
        medians = alternate(case.name, runs, repeat)
    return Comparison(case, medians["depth-first"], medians["default search"], medians.get("KLEE"))


def large_concrete(ours: Anabranch, repeat: int) -> dict[str, Figures]:
    case = Case(CONCRETE.name, LARGE_CONCRETE_SIZE)
    ours.warm_up(case.program)
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "native")
        measure([CLANG, "-O0", *case.program, "-o", program], ours.timeout).expect(0)
        runs: dict[str, Callable[[], Figures]] = {
            "ours": partial(ours.explore, case.program, "dfs"),
            "native": lambda: Figures(measure([program], ours.timeout).cpu_seconds),
        }
        return alternate(case.name, runs, repeat)


def python(ours: Anabranch, repeat: int) -> Figures:
    ours.start_python()
    return alternate("python", {"start-up": ours.start_python}, repeat)["start-up"]


def startup(ours: Anabranch, repeat: int) -> dict[str, float]:
    template = WORKLOADS / "startup.c"
    ours.warm_up([template])
    first, again = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for turn in range(1, repeat + 1):
            source = Path(scratch, f"startup{turn}.c")
            source.write_text(f"#define SALT {secrets.randbits(63)}\n{template.read_text()}")
            first.append(ours.seconds_to_bug([source]))
            again.append(ours.seconds_to_bug([source]))
            say(f"startup {turn}/{repeat}: {first[-1]:.2f} s, then {again[-1]:.2f} s")
    return {"Never seen before": median(first), "Repeated": median(again)}


def run_all(names: list[str], ours: Anabranch, klee: Klee | None, repeat: int) -> Results:
    """A benchmark that fails does not stop the others."""
    cases = {case.name: case for case in CASES}
    results = Results()
    for name in names:
        try:
            if name == "startup":
                results.startup = startup(ours, repeat)
            elif name == "python":
                results.python = python(ours, repeat)
            else:
                results.comparisons.append(compare(cases[name], ours, klee, repeat))
            if name == "concrete":
                results.large_concrete = large_concrete(ours, repeat)
        except BenchError as error:
            say(f"error: {name}: {error}")
            results.failed.append(name)
    return results


def setting(klee: Klee | None, repeat: int) -> str:
    """What a reader needs to know to weigh the figures."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"load {os.getloadavg()[0]:.1f} at the start. Median of {repeat}. "
        "Ours explores with `--jobs 1 --merge none`, from a warm cache."
        + (f" Beside it: {klee.version}." if klee else "")
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    add("--klee", type=executable, metavar="PATH", help="a KLEE to measure side by side")
    add("--klee-tools", type=Path, metavar="DIR", help="Coreutils 9.1 as NAME.bc for that KLEE")
    add(
        "--engine",
        type=executable,
        default=str(ROOT / "target" / "release" / "anabranch"),
        metavar="PATH",
        help="the Anabranch to measure (default: the one that `./x build` makes)",
    )
    add("--repeat", type=int, default=3, metavar="N", help="runs for each median (default: 3)")
    add("--timeout", type=int, default=600, metavar="SECONDS", help="for one run (default: 600)")
    options = parser.parse_args()
    for name in options.names:
        if name not in NAMES:
            parser.error(f"no benchmark is named {name}: choose from {', '.join(NAMES)}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    if not 1 <= options.timeout <= 86_400:
        parser.error("--timeout must be between 1 and 86400")
    if options.klee_tools and not options.klee:
        parser.error("--klee-tools needs --klee")
    return options


def run_suite(name: str, argv: list[str]) -> int:
    try:
        return int(importlib.import_module(name).main(argv))
    except BenchError as error:
        say(f"error: {error}")
        return 2


def main() -> int:
    if len(sys.argv) > 1 and sys.argv[1] in SUITES:
        return run_suite(sys.argv[1], sys.argv[2:])
    options = parse_arguments()
    try:
        klee = Klee(options.klee, options.klee_tools, options.timeout) if options.klee else None
    except BenchError as error:
        say(f"error: {error}")
        return 2
    ours = Anabranch(options.engine, options.timeout)
    heading = setting(klee, options.repeat)
    results = run_all(list(dict.fromkeys(options.names or NAMES)), ours, klee, options.repeat)
    print(render(results, heading))
    return 1 if results.failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
