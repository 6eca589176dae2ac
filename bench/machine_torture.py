"""Runs GCC's C torture execution tests, built by `gcc -O2`, natively and under `anabranch exec`.

Exit status: 0 if at least 99% agree of those that pass natively and the rest are incomplete, 1 if
not, 2 for wrong usage.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import agreement
import suite
import torture
from agreement import Group, Program, Verdict

BAR = 0.99
INCOMPLETE = 3


def test(program: Program, options: argparse.Namespace) -> Verdict | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build = ["gcc", "-w", *program.flags, *map(str, program.sources), "-lm", "-oprogram"]
        if suite.run(build, folder, 120).status:
            return None
        expected = suite.run(["./program"], folder, torture.NATIVE_SECONDS)
        if expected.status:
            return None
        command = [options.engine, "exec", f"--jit={options.jit}", "program"]
        ours = suite.run(command, folder, options.timeout)
        varies = suite.run(["./program"], folder, torture.NATIVE_SECONDS).stdout != expected.stdout
    if varies and ours.status == expected.status:
        return Verdict(program.name, Group.AGREES, "in its status; its native output varies")
    if agreement.same(ours, expected):
        return Verdict(program.name, Group.AGREES)
    group = Group.INCOMPLETE if ours.status == INCOMPLETE else Group.DIFFERS
    return Verdict(program.name, group, agreement.complaint(ours))


def main(argv: list[str]) -> int:
    parser = suite.parser("machine_torture", __doc__)
    torture.add_selection(parser)
    options = parser.parse_intermixed_args(argv)
    programs = torture.selected(parser, options, "2")
    verdicts = torture.run_all(lambda program: test(program, options), programs, options.jobs)
    counts = Counter(verdict.group for verdict in verdicts)
    print(f"gcc -O2 passes {len(verdicts)} of {len(programs)} tests natively.\n")
    print(agreement.table(verdicts))
    is_met = counts[Group.AGREES] >= BAR * len(verdicts) and not counts[Group.DIFFERS]
    return 0 if verdicts and is_met else 1
