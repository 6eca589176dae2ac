"""Compares `anabranch exec` with native execution on GCC's C torture execution tests.

Exit status: 0 if at least 98% agree of those that pass natively and rely on neither undefined
behaviour nor assembly, 1 if not, 2 for wrong usage.
"""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

import agreement
import suite
from agreement import Group, Program, Verdict

BAR = 0.98
NATIVE_SECONDS = 10


def program(test: Path, root: Path, level: str) -> Program:
    """Of a test's own options, only those count that the engine takes too."""
    directives = re.findall(r"dg-(?:additional-)?options.*", test.read_text(errors="replace"))
    flags = re.findall(r"(?<![\w-])(?:-std=|-D)[\w=]+", " ".join(directives))
    sources = [test]
    if test.parent.name == "builtins":
        sources += [test.with_name(f"{test.stem}-lib.c"), test.parent / "lib" / "main.c"]
    name = str(test.relative_to(root).with_suffix(""))
    return Program(name, [path for path in sources if path.exists()], [f"-O{level}", *flags])


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="GCC's gcc.c-torture/execute")
    parser.add_argument("only", nargs="*", metavar="TEST", help="such as ieee/inf-1 (default: all)")


def selected(
    parser: argparse.ArgumentParser, options: argparse.Namespace, level: str
) -> list[Program]:
    root = options.path.resolve()
    tests = [test for folder in (".", "ieee", "builtins") for test in (root / folder).glob("*.c")]
    programs = [program(test, root, level) for test in sorted(tests) if test.name[-6:] != "-lib.c"]
    if not programs:
        parser.error(f"{options.path} holds no C files; name the folder gcc.c-torture/execute")
    for unknown in set(options.only) - {each.name for each in programs}:
        parser.error(f"no test is named {unknown}")
    return [each for each in programs if not options.only or each.name in options.only]


def run_all(
    test: Callable[[Program], Verdict | None], programs: list[Program], jobs: int
) -> list[Verdict]:
    verdicts = []
    for done, verdict in enumerate(suite.each(test, programs, jobs), 1):
        if verdict:
            verdicts.append(verdict)
            if verdict.group is not Group.AGREES:
                suite.say(f"{verdict.name}: {verdict.group.value}: {verdict.cause}")
        if done % 100 == 0:
            suite.say(f"{done} of {len(programs)}")
    return verdicts


def main(argv: list[str]) -> int:
    parser = suite.parser("torture", __doc__)
    agreement.add_options(parser)
    add_selection(parser)
    options = parser.parse_intermixed_args(argv)
    programs = selected(parser, options, options.level)

    def test(program: Program) -> Verdict | None:
        expected = agreement.native(program, NATIVE_SECONDS)
        return None if expected.status else agreement.judge(program, expected, options)

    verdicts = run_all(test, programs, options.jobs)
    agreeing = agreement.count(verdicts, Group.AGREES)
    counted = agreeing + agreement.count(verdicts, Group.DIFFERS)
    print(
        f"At -O{options.level}, clang passes {len(verdicts)} of {len(programs)} tests natively.\n"
    )
    print(agreement.table(verdicts))
    if counted:
        print(
            f"\n{agreeing} agree: {agreeing / len(verdicts):.1%} of all, and"
            f" {agreeing / counted:.1%} of the {counted} without undefined behaviour or assembly."
        )
    return 0 if verdicts and agreeing >= BAR * counted else 1
