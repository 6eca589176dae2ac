"""Measures what a path and an instruction cost as a run grows tenfold or more.

Exit status: 0 if everything was measured, 2 if not.
"""

import tempfile
from pathlib import Path
from statistics import median

import suite
from cases import MIB, TOOLS, Case
from engines import Explored, explore
from process import BenchError, Command, measure
from report import table

BY_PATHS = [
    (Case("lexer", 5), Case("lexer", 7)),
    (Case("sort", 7), Case("sort", 9)),
    (Case("echo", 4, is_tool=True), Case("echo", 5, is_tool=True)),
]
BY_INSTRUCTIONS = [
    (Case("input", 10_000), Case("input", 100_000)),
    (Case("heap", 100_000), Case("heap", 1_000_000)),
]


def main(argv: list[str]) -> int:
    parser = suite.parser("growth", __doc__)
    parser.add_argument("--repeat", type=suite.positive, default=3, help="runs for each median")
    options = parser.parse_args(argv)
    if not (TOOLS / "echo").exists():
        raise BenchError("Coreutils is not built: run `./x coreutils`")

    def runs(case: Case) -> list[Explored]:
        with tempfile.TemporaryDirectory() as scratch:
            # Built beforehand, or the peak would be the compiler's.
            program: Command = case.program if case.is_tool else [Path(scratch, case.name)]
            if not case.is_tool:
                measure([options.engine, "cc", *case.program, "-o", *program], 120).expect(0)
            arguments: Command = [*program, "--merge", "none"]
            explore(options.engine, arguments, 1)
            found = [
                explore(options.engine, arguments, options.timeout) for _ in range(options.repeat)
            ]
        if not all(run.summary["complete"] for run in found):
            raise BenchError(f"{case.label} is incomplete (--timeout allows more)")
        return found

    def rows(pairs: list[tuple[Case, Case]], unit: str, per_second: float) -> list[list[str]]:
        made = []
        for case in (case for pair in pairs for case in pair):
            found = runs(case)
            count = found[0].summary[unit]
            seconds = median(run.summary["seconds"]["explore"] for run in found)
            peak = median(run.peak_bytes for run in found)
            figures = [
                f"{seconds / count * per_second:.1f}",
                f"{peak / MIB:.0f}",
                f"{peak / count:,.0f}",
            ]
            made.append([case.label, f"{count:,}", *figures])
        return made

    rest = ["Peak MiB", "Bytes for each"]
    header = ["Benchmark", "Paths", "Microseconds for each", *rest]
    print(table("More paths", header, rows(BY_PATHS, "paths", 1e6)), end="\n\n", flush=True)
    header = ["Benchmark", "Instructions", "Nanoseconds for each", *rest]
    print(table("More input or heap", header, rows(BY_INSTRUCTIONS, "instructions", 1e9)))
    return 0
