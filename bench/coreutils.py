"""Explores each of the Coreutils for a while, replays its tests, and tabulates what went wrong.

The tools run natively only through `anabranch replay`, in its sandbox.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import suite
from process import BenchError, measure

SYMBOLIC = "--sym-args 0 1 10 --sym-args 0 2 2 --sym-files 1 8 --sym-stdin 8"
OVERRUN_SECONDS = 5.0
"""How far past its budget an exploration may go before that is a fault."""
MOST_BYTES = 4 << 30
PATIENCE_SECONDS = 600.0
"""For building a tool's native program and repeating all its tests."""


@dataclass
class Result:
    """What became of one tool."""

    name: str
    seconds: float = 0.0
    peak_bytes: int = 0
    paths: int = 0
    lines: int = 0
    tests: int = 0
    repeated: int = 0
    faults: list[str] = field(default_factory=list)
    incomplete: set[str] = field(default_factory=set)
    bugs: list[str] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def row(self) -> str:
        return (
            f"{self.name:10} {self.seconds:7.1f} {self.peak_bytes >> 20:6} {self.paths:7}"
            f" {self.lines:6} {self.tests:6} {self.repeated:8} {len(self.bugs):4}"
            f" {len(self.faults):6}"
        )


HEADER = "tool       seconds    MiB   paths  lines  tests repeated bugs faults"


def explore(options: argparse.Namespace, tool: Path, folder: Path, result: Result) -> bool:
    """Tells whether the run left results."""
    seconds, budget = options.seconds, f"{options.seconds}s"
    command: list[str | Path] = [options.engine, "run", tool, "-o", folder, "--max-time", budget]
    try:
        run = measure(
            [*command, "--jobs=1", "--confirm=off", *SYMBOLIC.split()], seconds + options.timeout
        )
    except BenchError as error:
        result.faults.append(str(error).splitlines()[0])
        return False
    result.peak_bytes = run.peak_bytes
    if run.status not in (0, 1):
        last_words = run.messages.strip().splitlines()[-3:]
        result.faults.append(" ".join([f"exit status {run.status}:", *last_words]))
        return False

    summary = json.loads((folder / "summary.json").read_text())
    result.seconds = summary["seconds"]["explore"]
    result.paths, result.tests = summary["paths"], summary["tests"]
    result.lines = summary["coverage"]["lines"]
    for reason in summary["incomplete_because"]:
        what = reason.get("detail", "").split(", at ")[0] if reason["reason"] != "max-time" else ""
        result.incomplete.add(f"{reason['reason']}: {what}" if what else reason["reason"])
    for bug in summary["bugs"]:
        result.bugs.append(f"{bug['kind']} at {bug['file']}:{bug['line']}, test {bug['test']}")
    if result.seconds > seconds + OVERRUN_SECONDS:
        result.faults.append(f"explored for {result.seconds:.1f} s")
    if result.peak_bytes > MOST_BYTES:
        result.faults.append(f"took {result.peak_bytes >> 20} MiB")
    return True


def replay(anabranch: Path, folder: Path, result: Result) -> None:
    command: list[str | Path] = [anabranch, "replay", folder]
    try:
        run = subprocess.run(
            command, capture_output=True, errors="replace", timeout=PATIENCE_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        result.faults.append(f"the replay took more than {PATIENCE_SECONDS:g} s")
        return
    total = re.search(r"^([\d,]+) of .* repeated natively", run.stdout, re.MULTILINE)
    if run.returncode not in (0, 1) or total is None:
        result.faults.append(f"the replay exited with {run.returncode}: {run.stderr.strip()}")
        return
    result.repeated = int(total[1].replace(",", ""))
    result.disagreements = [line for line in run.stdout.splitlines() if "does not repeat" in line]


def report(results: list[Result]) -> None:
    def section(title: str, lines: list[str]) -> None:
        print(f"\n{title}:", *(lines or ["none"]), sep="\n  ")

    reasons = Counter(reason for result in results for reason in result.incomplete)
    section(
        "Why runs are incomplete",
        [
            f"{reason} ({count} tools)"
            if count > 8
            else f"{reason} ({' '.join(r.name for r in results if reason in r.incomplete)})"
            for reason, count in reasons.most_common()
        ],
    )
    section("Bugs", [f"{r.name}: {bug}" for r in results for bug in r.bugs])
    section("Disagreements", [f"{r.name}: {line}" for r in results for line in r.disagreements[:3]])
    section("Faults", [f"{r.name}: {fault}" for r in results for fault in r.faults])
    print(
        f"\n{len(results)} tools, {sum(bool(r.faults) for r in results)} with faults;"
        f" {sum(r.paths for r in results):,} paths; {sum(len(r.bugs) for r in results)} bugs;"
        f" {sum(r.repeated for r in results):,} of {sum(r.tests for r in results):,} tests repeat."
    )


def parser() -> argparse.ArgumentParser:
    options = suite.parser("coreutils", __doc__)
    options.add_argument("tools", nargs="*", metavar="TOOL", help="default: all")
    options.add_argument("--seconds", type=suite.positive, default=10, help="for each tool")
    options.add_argument("--bin", type=Path, default=suite.TARGET / "coreutils/bin", metavar="DIR")
    options.add_argument("--keep", type=Path, metavar="DIR", help="leave the results folders here")
    return options


def main(argv: list[str]) -> int:
    """Exits with 1 if the engine has a fault or a test does not repeat."""
    options = parser().parse_args(argv)
    tools = [options.bin / name for name in options.tools] or sorted(options.bin.glob("*"))
    missing = [tool for tool in tools if not tool.is_file()] if tools else [options.bin]
    if missing:
        print(f"{missing[0]} does not exist; run ./x coreutils", file=sys.stderr)
        return 2

    results = []
    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch:

        def try_out(tool: Path) -> Result:
            result, folder = Result(tool.name), (options.keep or Path(scratch)) / tool.name
            if explore(options, tool, folder, result):
                replay(options.engine, folder, result)
            return result

        for result in suite.each(try_out, tools, options.jobs):
            results.append(result)
            print(result.row(), flush=True)
    report(results)
    return int(any(result.faults or result.disagreements for result in results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
