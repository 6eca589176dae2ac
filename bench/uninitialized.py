"""Measures what the check of uninitialised memory costs, on the workloads and on fresh buffers.

Exit status: 0 if everything was measured, 2 if not.
"""

import suite
from cases import WORKLOADS
from engines import explore
from report import table

PROGRAMS = ["fresh", "concrete", "heap", "input", "lexer", "numbers", "sort", "tables"]


def main(argv: list[str]) -> int:
    parser = suite.parser("uninitialized", __doc__)
    parser.add_argument("--repeat", type=suite.positive, default=7, help="the least of so many")
    options = parser.parse_args(argv)

    def row(name: str) -> list[str]:
        def seconds(*flags: str) -> float:
            program = [str(WORKLOADS / f"{name}.c"), "--merge", "none", *flags]
            return float(explore(options.engine, program, 600).summary["seconds"]["explore"])

        turns = [(seconds("--no-check=uninitialized"), seconds()) for _ in range(options.repeat)]
        without, with_it = (min(column) for column in zip(*turns, strict=True))
        return [name, f"{without:.3f}", f"{with_it:.3f}", f"{with_it / without:.2f}"]

    header = ["Program", "Without the check", "With it", "Ratio"]
    print(table("Seconds of exploration", header, [row(name) for name in PROGRAMS]))
    return 0
