"""Measures what one real input adds to the exploration of a program that reads stdin.

PROGRAM is built by `anabranch cc`. Without the corpus, stdin has as many symbolic bytes as INPUT.
Exit status: 0 if everything was measured, 2 if not.
"""

import json
import tempfile
from pathlib import Path

import suite
from cases import MIB
from process import Command, measure
from report import table


def main(argv: list[str]) -> int:
    parser = suite.parser("corpus", __doc__)
    parser.set_defaults(jobs=1, timeout=60)
    parser.add_argument("program", type=Path, metavar="PROGRAM")
    parser.add_argument("input", type=Path, metavar="INPUT")
    options = parser.parse_args(argv)
    if not options.input.is_file():
        parser.error(f"{options.input} is not a file")
    seeded: Command = ["--corpus", options.input]
    bare: Command = ["--sym-stdin", str(options.input.stat().st_size)]
    kinds: dict[str, Command] = {
        "`--mode dart --corpus`": ["--mode", "dart", *seeded],
        "`--mode dart`, no corpus": ["--mode", "dart", *bare],
        "`--corpus`": seeded,
        "No corpus": bare,
        "The input alone": [*seeded, "--keep-concrete", "0-"],
    }

    def row(kind: str) -> list[str]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "results")
            budget = ["--confirm", "off", "--jobs", "1", "--max-time", f"{options.timeout}s"]
            command = [options.engine, "run", options.program, "-o", folder, *budget, *kinds[kind]]
            run = measure(command, options.timeout + 120)
            if run.status not in (0, 1):
                raise run.error(f"exit status {run.status}")
            summary = json.loads((folder / "summary.json").read_text())
        figures = [summary["coverage"]["lines"], summary["paths"], run.peak_bytes // MIB]
        return [kind, *(f"{figure:,}" for figure in figures)]

    rows = list(suite.each(row, list(kinds), options.jobs))
    print(table(f"After {options.timeout} s", ["Run", "Lines covered", "Paths", "Peak MiB"], rows))
    return 0
