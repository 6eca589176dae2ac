"""Gives Anabranch and CrossHair the same time for each of twelve Python functions with a bug.

A bug counts only if its input raises the expected exception on the system interpreter. Exit status:
0 if everything was measured, 2 if not.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import suite
from process import BenchError, Command, measure
from report import table

FAULTY = suite.ROOT / "bench" / "workloads" / "faulty"
# The module of each function, what its bug raises, and the C module that the bug lies behind.
FUNCTIONS = {
    "month_of": ("plain", "IndexError", ""),
    "unit_price": ("plain", "ZeroDivisionError", ""),
    "aspect_ratio": ("plain", "ZeroDivisionError", ""),
    "unescape": ("plain", "IndexError", ""),
    "roman": ("plain", "AssertionError", ""),
    "is_balanced": ("plain", "IndexError", ""),
    "batch_count": ("native", "ZeroDivisionError", "json"),
    "packet_level": ("native", "IndexError", "struct"),
    "size_setting": ("native", "AttributeError", "re"),
    "token_role": ("native", "IndexError", "binascii"),
    "row_total": ("native", "ValueError", "csv"),
    "anniversary": ("native", "ValueError", "datetime"),
}
MISSED = float("inf")


def raises(name: str, call: str) -> bool:
    module, exception, _ = FUNCTIONS[name]
    command = [sys.executable, "-B", "-c", f"from {module} import *; {call}"]
    done = subprocess.run(command, cwd=FAULTY, capture_output=True, text=True, check=False)
    return done.returncode == 1 and done.stderr.splitlines()[-1].startswith(exception)


def ours(options: argparse.Namespace, name: str) -> float:
    """With the bounds that the annotations give."""
    module, exception, _ = FUNCTIONS[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "results")
        command: Command = [
            *(options.engine, "run", FAULTY / f"{module}.py", "--function", name, "-o", folder),
            "--confirm=off",
            *("--jobs", "1", "--stop-on-bug", "--max-time", f"{options.seconds}s", "--no-save"),
        ]
        run = measure(command, options.seconds + 600)
        if run.status == 0:
            return MISSED
        run.expect(1)
        bug = json.loads((folder / "summary.json").read_text())["bugs"][0]
        measure([options.engine, "replay", folder, str(bug["test"])], 120).expect(0)
    if exception not in json.dumps(bug):
        raise BenchError(f"{name} has another bug: {bug}")
    return run.cpu_seconds


def theirs(options: argparse.Namespace, name: str) -> float:
    source = FAULTY / f"{FUNCTIONS[name][0]}.py"
    line = source.read_text().partition(f"def {name}(")[0].count("\n") + 1
    command: Command = [
        *("sh", "-c", 'PYTHONDONTWRITEBYTECODE=1 exec "$@" >&2', "sh", options.crosshair, "check"),
        *(f"{source}:{line}", f"--per_condition_timeout={options.seconds}"),
    ]
    run = measure(command, 10 * options.seconds + 60)
    if run.status == 0:
        return MISSED
    run.expect(1)
    call = re.search(rf"when calling ({name}\(.*\))", run.messages)
    if call and raises(name, call[1]):
        return run.cpu_seconds
    suite.say(f"{name}: CrossHair's report does not repeat: {run.messages.strip()}")
    return MISSED


def main(argv: list[str]) -> int:
    parser = suite.parser("crosshair", __doc__)
    parser.set_defaults(jobs=1)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(FUNCTIONS)} (default: all)")
    add("--crosshair", type=suite.executable, required=True, metavar="PATH", help="its program")
    add("--seconds", type=suite.positive, default=30, help="for each function (default: 30)")
    add("--repeat", type=suite.positive, default=3, help="runs for each median (default: 3)")
    options = parser.parse_args(argv)
    for unknown in set(options.names) - set(FUNCTIONS):
        parser.error(f"no function is named {unknown}: choose from {', '.join(FUNCTIONS)}")
    # The first run may have to build the interpreter.
    ours(options, "unit_price")

    def race(name: str) -> list[float]:
        samples = [(ours(options, name), theirs(options, name)) for _ in range(options.repeat)]
        times = [median(side) for side in zip(*samples, strict=True)]
        suite.say(f"{name}: {times[0]:.2f} s, and {times[1]:.2f} s for CrossHair")
        return times

    names = options.names or list(FUNCTIONS)
    times = list(suite.each(race, names, options.jobs))
    rows = [
        [
            f"`{name}`",
            FUNCTIONS[name][2],
            *("missed" if it == MISSED else f"{it:.1f}" for it in pair),
        ]
        for name, pair in zip(names, times, strict=True)
    ]
    rows.append(
        ["Found", "", *(str(sum(pair[side] != MISSED for pair in times)) for side in (0, 1))]
    )
    title = f"CPU seconds to the bug, of at most {options.seconds}, median of {options.repeat}"
    print(table(title, ["Function", "Behind", "Ours", "CrossHair"], rows))
    return 0
