"""Explores each of the Coreutils with one failing call, and counts covered lines natively.

The figures of each tool are kept for the engine that made them, so a suite that was interrupted
goes on. Exit status: 0 if everything was measured, 2 if not.
"""

import tempfile
from pathlib import Path
from statistics import mean, median

import gcov
import suite
from cases import TOOLS
from coreutils import SYMBOLIC
from engines import explore
from process import Command
from report import table, verdict

MEAN_PERCENT = 88


def main(argv: list[str]) -> int:
    parser = suite.parser("failures", __doc__)
    parser.add_argument("tools", nargs="*", metavar="TOOL", help="default: all")
    parser.add_argument(
        "--seconds", type=suite.positive, default=30, help="for each run (default: 30)"
    )
    options = parser.parse_args(argv)
    tools = gcov.built_tools(options.tools)

    def cover(tool: str) -> gcov.Lines:
        arguments: Command = [TOOLS / tool, *SYMBOLIC.split(), "--max-fail", "1", "--no-save"]
        with tempfile.TemporaryDirectory() as scratch:
            explore(options.engine, arguments, options.seconds, Path(scratch, "results"))
            lines = gcov.lines_of(options.engine, tool, Path(scratch, "results"))
        suite.say(f"{tool}: {lines.percent:.1f}%")
        return lines

    def percent(tool: str) -> float:
        key = ["failures", tool, str(options.seconds)]
        return suite.kept(gcov.Lines, options.engine, key, lambda: cover(tool)).percent

    found = dict(zip(tools, suite.each(percent, tools, options.jobs), strict=True))
    average, middle = mean(found.values()), median(found.values())
    row = [
        f"{average:.1f}%",
        verdict(f"{MEAN_PERCENT}%", average >= MEAN_PERCENT),
        f"{middle:.1f}%",
    ]
    print(
        table(f"Lines covered, over {len(found)} tools", ["Mean", "Target", "Median"], [row]),
        end="\n\n",
    )
    worst = [[tool, f"{found[tool]:.1f}%"] for tool in sorted(found, key=found.__getitem__)[:10]]
    print(table("The worst ten", ["Tool", "Lines"], worst))
    return 0
