"""Measures state merging on one thread, and prints Markdown tables.

`scaling` plots the time to exhaust four Coreutils against the length of their arguments.
`overhead` compares `--merge auto` with `--merge none`.
Exit status: 0 if everything was measured, 2 if not.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import engines
import plot
import suite
from cases import CASES, TOOLS
from process import BenchError, Command
from report import table

PARTS = ["scaling", "overhead"]
KINDS = {
    "unmerged": "--merge none",
    "merged with QCE": "--merge static",
    "merged without QCE": "--merge static --qce off",
}
# The longest arguments that are plotted, and lengths that take seconds without merging.
LONGEST = {"echo": 12, "link": 5, "nice": 6, "basename": 8}
COMPARED = {"echo": (4, 5), "link": (1, 2), "nice": (2, 3), "basename": (4, 6)}


def explore(engine: Path, program: Command, options: str, seconds: int) -> engines.Explored:
    return engines.explore(engine, [*program, *options.split()], seconds)


def with_arguments(tool: str, length: int) -> Command:
    return [TOOLS / tool, "--sym-args", "0", "2", str(length)]


def curve(options: argparse.Namespace, tool: str, kind: str) -> list[tuple[float, float]]:
    """The seconds for each length, up to the first that does not finish."""
    explore(options.engine, with_arguments(tool, 1), KINDS[kind], 1)
    points: list[tuple[float, float]] = []
    for length in range(1, LONGEST[tool] + 1):
        run = explore(options.engine, with_arguments(tool, length), KINDS[kind], options.timeout)
        suite.say(
            f"{tool} {length}, {kind}: {run.cpu_seconds:.2f} s, complete: {run.summary['complete']}"
        )
        if not engines.is_exhausted(run.summary):
            break
        points.append((length, run.cpu_seconds))
    return points


def scaling(options: argparse.Namespace) -> str:
    pairs = [(tool, kind) for tool in LONGEST for kind in KINDS]
    charts: dict[str, dict[str, list[tuple[float, float]]]] = {tool: {} for tool in LONGEST}
    curves = suite.each(lambda pair: curve(options, *pair), pairs, options.jobs)
    for (tool, kind), points in zip(pairs, curves, strict=True):
        charts[tool][kind] = points
    plot.panels(options.plot, charts, "N, the length of each argument", "CPU seconds")
    suite.say(f"the plot is {options.plot}")

    rows = []
    for tool, series in charts.items():
        for length in range(1, max(map(len, series.values())) + 1):
            times = [dict(points).get(length) for points in series.values()]
            plain, merged = times[:2]
            gain = "-"
            if merged and length <= len(series["unmerged"]) + 1:
                gain = f"{plain / merged:.1f}x" if plain else f"> {options.timeout / merged:.0f}x"
            rows.append([tool, str(length), *(f"{it:.2f}" if it else "-" for it in times), gain])
    header = ["Tool", "N", *(kind[0].upper() + kind[1:] for kind in KINDS), "Speed-up with QCE"]
    return table(f"CPU seconds to exhaust, of at most {options.timeout}", header, rows)


def overhead(options: argparse.Namespace) -> str:
    programs: dict[str, Command] = {case.label: case.program for case in CASES if not case.is_tool}
    for tool, lengths in COMPARED.items():
        programs |= {f"`{tool}`, N={length}": with_arguments(tool, length) for length in lengths}

    def row(label: str) -> Sequence[str]:
        def once(how: str) -> float:
            run = explore(options.engine, programs[label], f"--merge {how}", 10 * options.timeout)
            if not engines.is_exhausted(run.summary):
                raise BenchError(f"{label} is incomplete with --merge {how}")
            return run.cpu_seconds

        once("auto")
        samples = [(once("none"), once("auto")) for _ in range(options.repeat)]
        plain, auto = (median(sample[side] for sample in samples) for side in (0, 1))
        suite.say(f"{label}: {plain:.2f} s, and {auto:.2f} s with auto")
        return [label, f"{plain:.2f}", f"{auto:.2f}", f"{auto / plain:.2f}"]

    rows = list(suite.each(row, list(programs), options.jobs))
    header = ["Benchmark", "None", "Auto", "Auto over none"]
    return table(f"CPU seconds to exhaust, median of {options.repeat}", header, rows)


def main(argv: list[str]) -> int:
    parser = suite.parser("merging", __doc__)
    parser.set_defaults(jobs=1, timeout=60)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--repeat", type=suite.positive, default=3, help="runs for each median (default: 3)")
    add("--plot", type=Path, default=suite.TARGET / "bench" / "merging.svg", metavar="SVG")
    options = parser.parse_args(argv)
    for unknown in set(options.parts) - set(PARTS):
        parser.error(f"no part is named {unknown}: choose from {', '.join(PARTS)}")
    if not (TOOLS / "echo").exists():
        raise BenchError("Coreutils is not built: run `./x coreutils`")
    measures = {"scaling": scaling, "overhead": overhead}
    for part in options.parts or PARTS:
        print(measures[part](options), end="\n\n", flush=True)
    return 0
