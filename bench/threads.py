"""Explores the classic concurrent programs, right and broken, at growing sizes.

A right one must be proved, and a broken one must give its bug.

Exit status: 0 if each does, 2 if not.
"""

import suite
from cases import WORKLOADS
from engines import explore
from process import BenchError
from report import table

SIZES = {
    "counter": [2, 3, 4],
    "philosophers": [3, 5, 7],
    "buffer": [2, 4, 6],
    "stack": [2, 3],
    "peterson": [1, 2, 3, 4],
}


def main(argv: list[str]) -> int:
    options = suite.parser("threads", __doc__).parse_args(argv)

    def row(name: str, size: int) -> list[str]:
        program = [str(WORKLOADS / "threads" / f"{name}.c"), f"-DSIZE={size}"]
        right = explore(options.engine, [*program, "-DBROKEN=0"], 600).summary
        broken = explore(options.engine, [*program, "-DBROKEN=1", "--stop-on-bug"], 600).summary
        if right["bugs"] or not right["complete"] or not broken["bugs"]:
            raise BenchError(f"{name}.c has a wrong verdict at size {size}")
        figures = [
            text
            for it in (right, broken)
            for text in (f"{it['paths']:,}", f"{it['seconds']['explore']:.2f}")
        ]
        return [name, str(size), *figures, broken["bugs"][0]["kind"]]

    header = [
        "Program",
        "Size",
        "Right: schedules",
        "Seconds",
        "Broken: schedules",
        "Seconds",
        "Bug",
    ]
    print(
        table(
            "Schedules",
            header,
            [row(name, size) for name, sizes in SIZES.items() for size in sizes],
        )
    )
    return 0
