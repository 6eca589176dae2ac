"""Races the default run against libFuzzer or AFL++ on real libraries, with one core each.

It counts the branches that each tool's inputs cover on one native build. The fuzzers have
AddressSanitizer, and AFL++ has CmpLog too. `--measure runs` counts the inputs that `--mode fuzz`
and libFuzzer run, and `--measure bug` gives the seconds to the first bug. bench/targets.py says
what a TARGET is. Exit status: 0 if everything was measured, 2 if not.
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import suite
from process import BenchError
from report import table
from targets import Target, call

NO_CHECKS_OF_THE_HOST = [
    "AFL_NO_AFFINITY",
    "AFL_SKIP_CPUFREQ",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
]


@dataclass(frozen=True)
class Race:
    target: Target
    options: argparse.Namespace
    folder: Path

    def seeds(self) -> list[Path]:
        return [self.target.seeds] if self.options.start == "seeds" else []

    def ours(self, extra: Sequence[str]) -> dict[str, Any]:
        """Returns the summary. Its time leaves out compiling, as the fuzzers' does."""
        results, seeds = self.folder / "results", [f"--corpus={it}" for it in self.seeds()]
        limits = ["--jobs=1", "--confirm=off", f"--max-time={self.options.timeout}s"]
        command = [self.options.engine, "run", *self.target.arguments, *seeds, *limits, *extra]
        messages = call([*command, "-o", results], self.target.root)
        if not (results / "summary.json").exists():
            raise BenchError(f"{self.target.name} has no results:\n{messages[-2000:]}")
        return dict(json.loads((results / "summary.json").read_text()))

    def libfuzzer(self, seconds: float, stops_at_bug: bool = False) -> tuple[float, int]:
        """Returns the seconds that it has run, and the inputs."""
        program = self.target.build(self.folder / "fuzzer", ["-O2", "-fsanitize=address"])
        (self.folder / "theirs").mkdir()
        start, runs = time.monotonic(), 0
        # It ends at each crash.
        while (left := round(start + seconds - time.monotonic())) > 0:
            flags = [
                f"-max_total_time={left}",
                "-timeout=2",
                "-detect_leaks=0",
                "-print_final_stats=1",
            ]
            log = call([program, *flags, "theirs", *self.seeds()], self.folder)
            runs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
            if stops_at_bug and "ERROR: AddressSanitizer" in log:
                break
        return time.monotonic() - start, runs

    def afl(self, seconds: float) -> Path:
        plain, logging = (
            self.target.build(self.folder / name, ["-O2"], "afl-clang-fast", {name: "1"})
            for name in ("AFL_USE_ASAN", "AFL_LLVM_CMPLOG")
        )
        (self.folder / "blank").mkdir()
        (self.folder / "blank" / "newline").write_text("\n")
        start = [*self.seeds(), self.folder / "blank"][0]
        command = ["afl-fuzz", f"-V{round(seconds)}", f"-i{start}", "-oafl", f"-c{logging}", "--"]
        log = call([*command, plain], self.folder, dict.fromkeys(NO_CHECKS_OF_THE_HOST, "1"))
        if not (self.folder / "afl" / "default" / "queue").is_dir():
            raise BenchError(f"AFL++ has no queue:\n{log[-2000:]}")
        return self.folder / "afl" / "default" / "queue"

    def branches(self) -> tuple[float, float]:
        self.ours([])
        ours, theirs = self.folder / "ours", self.folder / "theirs"
        call([self.options.engine, "export", "results", "--format=corpus", "-o", ours], self.folder)
        seconds = self.options.timeout * self.options.peer_times
        if self.options.peer == "afl":
            theirs = self.afl(seconds)
        else:
            self.libfuzzer(seconds)
        counting = self.target.build_counting(self.folder / "counting")
        first, second = (
            self.target.branches(
                counting, [*self.seeds(), inputs], self.folder / f"{inputs.name}.counts"
            )
            for inputs in (ours, theirs)
        )
        return first, second

    def runs(self) -> tuple[float, float]:
        executors = self.ours(["--mode=fuzz"])["executors"]
        return sum(it["runs"] for it in executors), self.libfuzzer(self.options.timeout)[1]

    def bug(self) -> tuple[float, float]:
        """A tool that finds none has all its time. Only the checks that libFuzzer has too are on."""
        others = "uninitialized,signed-overflow,invalid-shift,invalid-value"
        summary = self.ours(["--stop-on-bug", f"--no-check={others}"])
        for bug in summary["bugs"]:
            suite.say(f"{self.target.name}: {bug['kind']} at {bug['file']}:{bug['line']}")
        ours = summary["seconds"]["explore"] if summary["bugs"] else self.options.timeout
        return ours, self.libfuzzer(self.options.timeout, stops_at_bug=True)[0]


def main(argv: list[str]) -> int:
    parser = suite.parser("race", __doc__)
    parser.set_defaults(jobs=1, timeout=60)
    add = parser.add_argument
    add("sources", type=Path, metavar="SOURCES", help="has a folder for each Debian source package")
    add("targets", type=Path, nargs="+", metavar="TARGET")
    add("--measure", choices=["branches", "runs", "bug"], default="branches")
    add("--start", choices=["seeds", "nothing"], default="seeds")
    add("--peer", choices=["libfuzzer", "afl"], default="libfuzzer")
    add(
        "--peer-times",
        type=suite.positive,
        default=1,
        metavar="N",
        help="gives it N times our time",
    )
    options = parser.parse_args(argv)
    if options.peer == "afl" and options.measure != "branches":
        parser.error("AFL++ is raced only for branches")

    def race(target: Target) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as scratch:
            one = Race(target, options, Path(scratch))
            figures = {"branches": one.branches, "runs": one.runs, "bug": one.bug}[
                options.measure
            ]()
        suite.say(f"{target.name}: {figures[0]:g} against {figures[1]:g}")
        return figures

    targets = [Target.load(folder, options.sources) for folder in options.targets]
    results = list(suite.each(race, targets, options.jobs))
    digits = 2 if options.measure == "bug" else 0
    rows = [
        [target.name, f"{ours:,.{digits}f}", f"{theirs:,.{digits}f}", f"{ours / theirs:.2f}"]
        for target, (ours, theirs) in zip(targets, results, strict=True)
    ]
    rows.append(["Geometric mean", "", "", f"{geometric_mean(a / b for a, b in results):.2f}"])
    title = f"{options.measure.capitalize()} in {options.timeout} s, from {options.start}"
    print(table(title, ["Library", "Ours", options.peer, "Ratio"], rows))
    return 0
