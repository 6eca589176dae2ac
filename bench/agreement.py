"""Holds `anabranch exec` against native execution, and names the cause where they differ."""

import argparse
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from suite import CLANG, Run, remembered, run, store

# What the engine also accepts with a warning.
OLD_C = [
    f"-Wno-error={name}"
    for name in (
        "implicit-function-declaration",
        "implicit-int",
        "int-conversion",
        "incompatible-pointer-types",
        "incompatible-function-pointer-types",
        "return-mismatch",
    )
]
SANITIZERS = [
    "-g",
    "-fsanitize=address,signed-integer-overflow,integer-divide-by-zero,shift,array-bounds",
    "-fsanitize=unreachable",
    "-fsanitize-recover=all",
]
# What a sanitizer says of each kind of bug that a program can survive natively.
FINDINGS = {
    "signed-overflow": r"signed integer overflow|negation of|division of -\d+ by -1",
    "invalid-shift": r"shift exponent|left shift of",
    "division-by-zero": r"division by zero",
    "out-of-bounds": r"out of bounds|buffer-(over|under)flow",
    "use-after-free": r"use-after-",
    "overlapping-copy": r"param-overlap",
    "unreachable": r"unreachable program point",
}
WRAPPING = ("signed-overflow", "invalid-shift")


class Group(Enum):
    AGREES = "Agrees"
    UNDEFINED = "Undefined behaviour"
    ASSEMBLY = "Assembly"
    INCOMPLETE = "Incomplete"
    DIFFERS = "Differs"


@dataclass(frozen=True)
class Program:
    name: str
    sources: Sequence[Path]
    flags: Sequence[str]
    """For clang and for the engine."""

    def key(self) -> list[str | bytes]:
        compiler = str(CLANG.stat().st_mtime_ns)
        return [compiler, *self.flags, *(source.read_bytes() for source in self.sources)]


@dataclass(frozen=True)
class Verdict:
    name: str
    group: Group
    cause: str = ""


def build_and_run(program: Program, flags: Sequence[str], seconds: int) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        clang = [str(CLANG), "-w", "-ffp-contract=off", "-fuse-ld=lld", *OLD_C, *program.flags]
        built = run([*clang, *flags, *program.sources, "-lm", "-onative"], Path(scratch), 120)
        return built if built.status else run(["./native"], Path(scratch), seconds)


def native(program: Program, seconds: int) -> Run:
    """A program that does not compile has the compiler's status."""
    path = remembered("native", [*program.key(), str(seconds)])
    if not path.exists():
        done = build_and_run(program, [], seconds)
        store(path, bytes([done.status]) + done.stdout)
    kept = path.read_bytes()
    return Run(kept[0], kept[1:], "")


def sanitized(program: Program, flags: Sequence[str]) -> str:
    path = remembered("sanitized", [*program.key(), *flags])
    if not path.exists():
        store(path, build_and_run(program, flags, 60).stderr.encode())
    return path.read_text()


def execute(program: Program, options: argparse.Namespace, extra: Sequence[str] = ()) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            options.engine,
            "exec",
            f"--jit={options.jit}",
            *program.flags,
            *extra,
            *program.sources,
        ]
        return run(command, Path(scratch), options.timeout)


def same(ours: Run, expected: Run) -> bool:
    return (ours.status, ours.stdout) == (expected.status, expected.stdout)


def complaint(ours: Run) -> str:
    if ours.timed_out:
        return "out of time"
    said = re.findall(r"^(?:bug\[|error|.*: error:).*", ours.stderr, re.MULTILINE)
    return str(said[0]).split(", at /")[0] if said else f"status {ours.status}, or other output"


def explain(program: Program, ours: Run, expected: Run, options: argparse.Namespace) -> Verdict:
    """Undefined behaviour counts only if a native sanitizer finds the same kind on that line."""
    bug = re.search(r"^bug\[(.*?)\].*\n *--> .*?([^/\s:]+:\d+)", ours.stderr, re.MULTILINE)
    if bug and bug[1] in FINDINGS:
        kind, report = bug[1], sanitized(program, SANITIZERS)
        if re.search(FINDINGS[kind], report) and f"{bug[2]}:" in report:
            if kind not in WRAPPING:
                return Verdict(program.name, Group.UNDEFINED, kind)
            ours = execute(program, options, ["--no-check", ",".join(WRAPPING)])
            if same(ours, expected):
                return Verdict(program.name, Group.UNDEFINED, f"{kind}; agrees with --no-check")
    if ours.status == 3 and "assembly" in complaint(ours):
        return Verdict(program.name, Group.ASSEMBLY, "inline assembly")
    went_astray = ours.status != 3 and (
        not bug or bug[1] in ("abort", "assertion", "uninitialized")
    )
    if went_astray and "use-of-uninitialized" in sanitized(program, ["-fsanitize=memory"]):
        return Verdict(program.name, Group.UNDEFINED, "uninitialized value")
    return Verdict(program.name, Group.DIFFERS, complaint(ours))


def judge(program: Program, expected: Run, options: argparse.Namespace) -> Verdict:
    agreed = remembered("agreed", program.key())
    if options.failed and agreed.exists():
        return Verdict(program.name, Group.AGREES)
    ours = execute(program, options)
    if same(ours, expected):
        agreed.touch()
        return Verdict(program.name, Group.AGREES)
    agreed.unlink(missing_ok=True)
    return explain(program, ours, expected, options)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-O", choices="012", default="0", dest="level", help="(default: 0)")
    parser.add_argument(
        "--failed", action="store_true", help="take the programs that agreed last time as agreeing"
    )


def table(verdicts: Sequence[Verdict]) -> str:
    names: dict[tuple[Group, str], list[str]] = defaultdict(list)
    for verdict in verdicts:
        names[verdict.group, verdict.cause].append(verdict.name)
    rows = ["| Result | Cause | Programs | Which |", "|---|---|---:|---|"]
    for group, cause in sorted(names, key=lambda key: (list(Group).index(key[0]), key[1])):
        listed = names[group, cause]
        which = "" if group is Group.AGREES else ", ".join(listed)
        rows.append(f"| {group.value} | {cause} | {len(listed)} | {which} |")
    return "\n".join(rows)


def count(verdicts: Sequence[Verdict], group: Group) -> int:
    return sum(verdict.group is group for verdict in verdicts)
