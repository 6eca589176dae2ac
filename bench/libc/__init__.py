"""Explores the most used functions of our C library on small symbolic arguments, and replays on glibc.

The calls are in calls.h. The native program runs only through `anabranch replay`.
Exit status: 0 if every test repeats, 1 if not.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import suite
from process import measure

SOURCE = Path(__file__).with_name("calls.c")
# The arguments take 27 bytes, and each choice two more.
STDIN = "39"


def thin(tests: Path, most: int) -> int:
    """Keeps about `most` tests, spread evenly, and tells how many."""
    lines = tests.read_text().splitlines(keepends=True)
    kept = lines[:: len(lines) // most + 1]
    tests.write_text("".join(kept))
    return len(kept)


def main(argv: list[str]) -> int:
    parser = suite.parser("libc", __doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument("--seconds", type=suite.positive, default=2, help="for each case")
    parser.add_argument("--tests", type=suite.positive, default=400, help="the most of each case")
    options = parser.parse_args(argv)
    known = re.findall(r"^CASE\((\w+),", SOURCE.with_suffix(".h").read_text(), re.MULTILINE)
    for name in set(options.cases) - set(known):
        parser.error(f"calls.h has no case {name}")

    with tempfile.TemporaryDirectory() as scratch:
        native = Path(scratch, "native")
        build = [str(suite.CLANG), "-w", "-fno-builtin", str(SOURCE), "-lm", "-o", str(native)]
        measure(build, options.timeout).expect(0)

        def compare(name: str) -> tuple[int, list[str]]:
            folder = Path(scratch, name)
            budget = f"--max-time={options.seconds}s --jobs=1 --no-save --confirm=off"
            search = f"--tests=all --merge=none --sym-stdin={STDIN}"
            run = [options.engine, "run", SOURCE, "-o", folder, *budget.split(), *search.split()]
            explored = measure([*run, "--", name], options.timeout)
            if explored.status not in (0, 1):
                raise explored.error(f"exit status {explored.status}")
            summary = json.loads((folder / "summary.json").read_text())
            faults = [f"{bug['kind']}: {bug['message']}" for bug in summary["bugs"]]
            count = thin(folder / "tests.jsonl", options.tests)
            replay = [options.engine, "replay", folder, "--binary", native]
            said = subprocess.run(replay, capture_output=True, errors="replace", check=False)
            faults += [line for line in said.stdout.splitlines() if re.match(r"test \d", line)][:3]
            faults += [said.stderr.strip()] if said.returncode > 1 else []
            return count, [f"{name}: {fault}" for fault in faults or ["no test"] * (count == 0)]

        tests, differing = 0, 0
        for count, faults in suite.each(compare, options.cases or known, options.jobs):
            tests, differing = tests + count, differing + bool(faults)
            for fault in faults:
                print(fault, flush=True)
    print(
        f"{len(options.cases or known)} cases, {tests:,} tests; {differing} cases differ from glibc."
    )
    return int(differing > 0)
