"""Compares `anabranch exec` with native execution on programs that Csmith generates.

Exit status: 0 if all agree, 1 if not, 2 for wrong usage or a missing Csmith.
"""

import shutil
import tempfile
from pathlib import Path

import agreement
import suite
from agreement import Group, Program, Verdict
from process import BenchError

# Csmith's programs need not end. Nearly all that do take a few milliseconds.
NATIVE_SECONDS = 1


def generate(csmith: Path, seed: int) -> Path:
    source = suite.remembered("csmith", [str(csmith.stat().st_mtime_ns)]) / f"{seed}.c"
    if not source.exists():
        source.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            made = suite.run([csmith, "--seed", str(seed)], Path(scratch), 120)
        if made.status:
            raise BenchError(f"csmith failed for the seed {seed}: {made.stderr}")
        suite.store(source, made.stdout)
    return source


def main(argv: list[str]) -> int:
    parser = suite.parser("csmith", __doc__)
    agreement.add_options(parser)
    add = parser.add_argument
    add("--count", type=suite.positive, default=300, metavar="N", help="programs (default: 300)")
    add("--first", type=suite.positive, default=1, metavar="SEED", help="(default: 1)")
    options = parser.parse_args(argv)
    csmith = Path(shutil.which("csmith") or "/usr/bin/csmith")
    header = next((csmith.parent.parent / "include").glob("csmith*/csmith.h"), None)
    if not csmith.exists() or not header:
        parser.error("Csmith or its headers are missing: apt-get install csmith libcsmith-dev")
    flags = [f"-O{options.level}", f"-I{header.parent}"]

    def test(seed: int) -> Verdict | None:
        program = Program(str(seed), [generate(csmith, seed)], flags)
        expected = agreement.native(program, NATIVE_SECONDS)
        if expected.timed_out:
            return None
        if expected.status:
            raise BenchError(f"{program.sources[0]} fails natively, with status {expected.status}")
        verdict = agreement.judge(program, expected, options)
        if verdict.group is not Group.AGREES:
            suite.say(f"{program.sources[0]}: {verdict.group.value}: {verdict.cause}")
        return verdict

    verdicts: list[Verdict] = []
    seeds = range(options.first, options.first)
    while len(verdicts) < options.count:
        seeds = range(seeds.stop, seeds.stop + min(50, options.count - len(verdicts)))
        verdicts += filter(None, suite.each(test, seeds, options.jobs))
        suite.say(f"{len(verdicts)} of {options.count}")

    skipped = seeds.stop - options.first - len(verdicts)
    print(
        f"At -O{options.level}, of the seeds {options.first} to {seeds[-1]}, {skipped} give a"
        f" program that does not end natively in {NATIVE_SECONDS} s, and are skipped.\n"
    )
    print(agreement.table(verdicts))
    return 0 if agreement.count(verdicts, Group.AGREES) == len(verdicts) else 1
