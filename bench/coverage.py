"""Explores each of the Coreutils with and without merging, and counts covered lines natively.

With --klee it compares eight of them with KLEE instead, by KLEE's own measure. The figures of each
tool are kept for the engine that made them, so a suite that was interrupted goes on. Exit status: 0
if everything was measured, 2 if not.
"""

import argparse
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import exhaustion
import gcov
import plot
import suite
from cases import TOOLS
from coreutils import SYMBOLIC
from engines import Klee, explore
from process import BenchError, Command, measure
from report import table, verdict

MEAN_PERCENT = 80
KINDS = {"Merged": "auto", "Unmerged": "none"}
BESIDE_KLEE = ["base64", "basename", "cat", "cut", "echo", "expand", "od", "tr"]


@dataclass(frozen=True)
class Covered:
    percent: float
    paths: int
    unmerged: int
    """The paths that never merged."""
    estimate: float
    is_complete: bool
    seconds: float
    peak_bytes: int


def results_of(options: argparse.Namespace, tool: str, merge: str) -> Path:
    return suite.TARGET / "bench" / "coverage" / f"{merge}-{options.seconds}s" / tool


def cover(options: argparse.Namespace, tool: str, merge: str) -> Covered:
    def afresh() -> Covered:
        folder = results_of(options, tool, merge)
        shutil.rmtree(folder, ignore_errors=True)
        arguments: Command = [TOOLS / tool, *SYMBOLIC.split(), "--merge", merge, "--no-save"]
        run = explore(options.engine, arguments, options.seconds, folder)
        summary, percent = run.summary, gcov.lines_of(options.engine, tool, folder).percent
        suite.say(f"{tool}, --merge {merge}: {percent:.1f}%")
        counts = {it["name"]: it["count"] for it in summary.get("merging", [])}
        return Covered(
            percent,
            summary["paths"],
            counts.get("scouted-paths", 0),
            summary["paths_estimate"] or summary["paths"],
            summary["complete"],
            summary["seconds"]["explore"],
            run.peak_bytes,
        )

    return suite.kept(Covered, options.engine, [tool, merge, str(options.seconds)], afresh)


def lines(found: dict[str, dict[str, Covered]], folder: Path) -> str:
    order = sorted(found, key=lambda tool: found[tool]["Merged"].percent)
    percents = {kind: [found[tool][kind].percent for tool in order] for kind in KINDS}
    plot.by_name(folder / "coverage.svg", order, percents, "Lines covered, %", False)
    rows = []
    for kind, values in percents.items():
        runs = [it[kind] for it in found.values()]
        rows.append(
            [
                kind,
                f"{mean(values):.1f}%",
                verdict(f"{MEAN_PERCENT}%", mean(values) >= MEAN_PERCENT),
                f"{median(values):.1f}%",
                str(sum(run.is_complete for run in runs)),
                f"{max(run.seconds for run in runs):.1f}",
                f"{max(run.peak_bytes for run in runs) >> 20:,}",
            ]
        )
    header = ["Run", "Mean", "Target", "Median", "Complete", "Longest, s", "Largest, MiB"]
    worst = [
        [tool, *(f"{found[tool][kind].percent:.1f}%" for kind in KINDS)] for tool in order[:10]
    ]
    summary = table(f"Lines covered, over {len(found)} tools", header, rows)
    return f"{summary}\n\n{table('The worst ten', ['Tool', *KINDS], worst)}"


def path_ratios(found: dict[str, dict[str, Covered]], options: argparse.Namespace) -> str:
    """A tool that ends without merging is left out: there is nothing more to explore."""
    ladders = exhaustion.ladders(options, list(found))
    fit, ratios = exhaustion.Calibration(ladders), {}
    for tool, runs in found.items():
        merged, unmerged = runs["Merged"], runs["Unmerged"]
        if not unmerged.is_complete:
            # The unmerged executor and merged states may end on the same paths, so the two are not added.
            paths = max(merged.unmerged, fit.paths(tool, merged.estimate - merged.unmerged))
            ratios[tool] = max(paths, 1) / max(unmerged.paths, 1)
    parts = [exhaustion.scatter(ladders, options.plots), fit.report()]
    if ratios:
        order = sorted(ratios, key=ratios.__getitem__)
        series = {"Merged over unmerged": [ratios[tool] for tool in order]}
        plot.by_name(options.plots / "paths.svg", order, series, "Ratio of paths", True)
        parts.append(
            f"The ratio of paths, over the {len(ratios)} tools that do not end without merging: the"
            f" median is {median(ratios.values()):.2g}, {sum(it > 10 for it in ratios.values())} are"
            f" above 10, and {sum(it < 1 for it in ratios.values())} are below 1."
        )
    return "\n\n".join(parts)


def beside_klee(options: argparse.Namespace, klee: Klee) -> str:
    """KLEE counts for both: it runs our tests as it has run its own paths."""

    def both(tool: str) -> tuple[float, float]:
        cover(options, tool, "auto")
        results, source = results_of(options, tool, "auto"), "basenc" if tool == "base64" else tool
        with tempfile.TemporaryDirectory() as scratch:
            tests = Path(scratch, "tests")
            export: Command = [options.engine, "export", results, "--format", "ktest", "-o", tests]
            measure(export, 60).expect(0)
            replays = []
            # KLEE 3.2 goes wrong after the first of several tests in one process.
            for test in sorted(tests.glob("*.ktest")):
                arguments: Command = [f"--replay-ktest-file={test}", *klee.tool(tool)]
                try:
                    replays.append(klee.covers(arguments, source, Path(scratch)))
                except BenchError:
                    # A huge allocation is enough to crash it.
                    suite.say(f"{tool}: KLEE fails on our {test.name}, so that covers nothing")
            if not replays:
                raise BenchError(f"KLEE runs none of our tests of {tool}")
            ours = 100 * mean(any(runs) for runs in zip(*replays, strict=True))
        with tempfile.TemporaryDirectory() as scratch:
            budget = [f"--max-time={options.seconds}s", "--dump-states-on-halt=false"]
            theirs = 100 * mean(
                klee.covers([*budget, *klee.tool(tool), *SYMBOLIC.split()], source, Path(scratch))
            )
        suite.say(f"{tool}: {ours:.1f}%, and {theirs:.1f}% for KLEE")
        return ours, theirs

    tools = options.tools or BESIDE_KLEE
    sides = zip(
        ["Ours", "KLEE"], zip(*suite.each(both, tools, options.jobs), strict=True), strict=True
    )
    rows = [[name, *(f"{it:.1f}" for it in [*side, mean(side)])] for name, side in sides]
    return table(
        "Per cent of the LLVM instructions of each tool's own file", ["", *tools, "Mean"], rows
    )


def main(argv: list[str]) -> int:
    parser = suite.parser("coverage", __doc__)
    add = parser.add_argument
    add("tools", nargs="*", metavar="TOOL", help="default: all")
    add("--seconds", type=suite.positive, default=30, help="for each run (default: 30)")
    add(
        "--plots",
        type=Path,
        default=suite.TARGET / "bench",
        metavar="DIR",
        help="for the SVG files",
    )
    add("--klee", type=suite.executable, metavar="PATH", help="a KLEE to measure side by side")
    add("--klee-tools", type=Path, metavar="DIR", help="Coreutils 9.1 as NAME.bc for that KLEE")
    options = parser.parse_args(argv)
    tools = gcov.built_tools(options.tools)
    if options.klee:
        print(beside_klee(options, Klee(options.klee, options.klee_tools, 10 * options.timeout)))
        return 0

    pairs = [(tool, kind) for kind in KINDS for tool in tools]
    runs = suite.each(lambda pair: cover(options, pair[0], KINDS[pair[1]]), pairs, options.jobs)
    found: dict[str, dict[str, Covered]] = {tool: {} for tool in tools}
    for (tool, kind), run in zip(pairs, runs, strict=True):
        found[tool][kind] = run
    print(lines(found, options.plots), end="\n\n", flush=True)
    print(path_ratios(found, options))
    return 0
