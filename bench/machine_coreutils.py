"""Explores the system's own binaries of 20 Coreutils, beside the same tools as bitcode.

The tests of each binary are replayed on that binary. Those of both sides are also replayed on a build
with gcov. Exit status: 0 if each test repeats and the binaries cover 90% of the same lines, 1 if
not, 2 for wrong usage.
"""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path

import gcov
import suite
from cases import TOOLS
from coreutils import SYMBOLIC
from engines import explore
from process import measure
from report import table, verdict

BAR = 0.9
CHOSEN = (
    "base64 basename cat comm cut dirname echo expand fold head join nl od paste seq sum tail tr"
    " uniq wc"
)


@dataclass(frozen=True)
class Side:
    lines: list[int]
    bugs: int
    repeats: bool


def side(options: argparse.Namespace, program: Path, name: str) -> Side:
    def afresh() -> Side:
        folder = suite.TARGET / "bench" / "machine-coreutils" / name / program.name
        shutil.rmtree(folder, ignore_errors=True)
        arguments = [str(program), *SYMBOLIC.split(), "--no-save"]
        bugs = explore(options.engine, arguments, options.seconds, folder).summary["bugs"]
        lines = gcov.lines_of(options.engine, program.name, folder).covered
        replay = measure([options.engine, "replay", folder], gcov.PATIENCE_SECONDS)
        suite.say(f"{program}: {len(lines)} lines, {len(bugs)} bugs, replay {replay.status}")
        return Side(lines, len(bugs), replay.status == 0)

    return suite.kept(Side, options.engine, [str(program), str(options.seconds)], afresh)


def main(argv: list[str]) -> int:
    parser = suite.parser("machine_coreutils", __doc__)
    add = parser.add_argument
    add("tools", nargs="*", metavar="TOOL", help="default: 20 that work on text")
    add("--seconds", type=suite.positive, default=30, help="for each run (default: 30)")
    add("--binaries", type=Path, default=Path("/usr/bin"), metavar="DIR", help="of version 9.1")
    options = parser.parse_args(argv)
    tools = gcov.built_tools(options.tools or CHOSEN.split())

    def both(tool: str) -> tuple[Side, Side]:
        binary = side(options, options.binaries / tool, "binary")
        return binary, side(options, TOOLS / tool, "bitcode")

    rows, shared, wanted, is_right = [], 0, 0, True
    for tool, (binary, bitcode) in zip(tools, suite.each(both, tools, options.jobs), strict=True):
        common = len(set(binary.lines) & set(bitcode.lines))
        shared, wanted = shared + common, wanted + len(bitcode.lines)
        is_right &= binary.repeats
        counts = [len(binary.lines), len(bitcode.lines), common, binary.bugs]
        rows.append([tool, *map(str, counts), "yes" if binary.repeats else "**no**"])
    header = ["Tool", "Binary", "Bitcode", "Both", "Bugs", "Tests repeat"]
    print(table("Lines covered", header, rows))
    share = verdict(f"{shared / wanted:.1%}", shared >= BAR * wanted)
    print(f"\nOf the lines that the tests from bitcode cover, those of the binaries cover {share}")
    return 0 if is_right and shared >= BAR * wanted else 1
