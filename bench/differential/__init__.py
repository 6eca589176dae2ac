"""Explores generated programs over two symbolic bytes, and compares with all 65,536 native runs.

Options after `--` go to `anabranch run`, which otherwise has `--merge none --tests all --jobs 1`.
Exit status: 0 if every run is complete and right, 1 if not, 2 for wrong usage.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import suite

from . import comparison, oracle, programs
from .comparison import Promises, Results

DEFAULTS = {"--merge": "none", "--tests": "all", "--jobs": "1"}


@dataclass
class Trial:
    seed: int
    faults: list[str] = field(default_factory=list)
    figures: Counter[str] = field(default_factory=Counter)


def value_of(option: str, arguments: list[str]) -> str | None:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    return dict(pairwise(words)).get(option)


def examine(seed: int, folder: Path, options: argparse.Namespace, arguments: list[str]) -> Trial:
    # An optimiser removes branches, and may remove bugs.
    optimised = bool({"-O1", "-O2"} & set(arguments))
    program = programs.generate(seed, may_have_bugs=not optimised)
    (folder / "program.c").write_text(program.text)
    native = oracle.outcomes(folder)
    command = [options.engine, "run", "program.c", "-o", "results", "--confirm=off", *arguments]
    done = suite.run(command, folder, options.timeout)
    if done.status not in (0, 1) and not (done.timed_out and (folder / "results").exists()):
        return Trial(seed, [f"the engine exits with {done.status}: {done.stderr.strip()}"])

    results = Results.read(folder / "results")
    summary = results.summary
    trial = Trial(seed, list(comparison.wrong_claims(results, native)))
    if done.timed_out:
        return Trial(seed, [*trial.faults, f"out of time, after {len(results.tests)} tests"])
    if done.status != bool(summary["bugs"]):
        trial.faults.append(f"exit status {done.status} with {len(summary['bugs'])} bugs")
    forks = value_of("--merge", arguments) == "none" and not summary["merges"] and not optimised
    every_path = forks and value_of("--tests", arguments) == "all"
    promises = Promises(not optimised, every_path, every_path and program.forks_only_at_branches)
    if summary["complete"]:
        trial.faults += comparison.omissions(results, native, promises)
    else:
        trial.faults.append(f"incomplete: {summary['incomplete_because']}")

    trial.figures["Programs with bugs"] = bool(summary["bugs"])
    trial.figures["Programs whose number of paths is compared"] = promises.no_path_twice
    trial.figures["Native paths without a bug"] = len(set(comparison.clean_paths(native)))
    trial.figures["Tests"] = len(results.tests)
    trial.figures["Merges"] = summary["merges"]
    trial.figures.update(f"Bugs: {bug['kind']}" for bug in summary["bugs"])
    return trial


def main(argv: list[str]) -> int:
    parser = suite.parser("differential", __doc__)
    add = parser.add_argument
    add("--count", type=suite.positive, default=200, metavar="N", help="programs (default: 200)")
    add("--first", type=suite.positive, default=1, metavar="SEED", help="(default: 1)")
    kept = suite.TARGET / "bench" / "differential"
    add("--keep", type=Path, default=kept, metavar="DIR", help="for the programs that fail")
    add("arguments", nargs="*", metavar="-- OPTION", help="for `anabranch run`")
    options = parser.parse_args(argv)
    arguments = list(options.arguments)
    for option, value in DEFAULTS.items():
        if value_of(option, arguments) is None:
            arguments += [option, value]

    def attempt(seed: int) -> Trial:
        with tempfile.TemporaryDirectory() as scratch:
            trial = examine(seed, Path(scratch), options, arguments)
            if trial.faults:
                shutil.copytree(scratch, options.keep / str(seed), dirs_exist_ok=True)
        return trial

    seeds = range(options.first, options.first + options.count)
    figures: Counter[str] = Counter()
    failed = []
    for done, trial in enumerate(suite.each(attempt, seeds, options.jobs), 1):
        figures += trial.figures
        if trial.faults:
            failed.append(trial.seed)
        # One of each sort, since a fault often spoils many tests.
        for fault in {fault.split(":")[0]: fault for fault in reversed(trial.faults)}.values():
            suite.say(f"{options.keep / str(trial.seed)}: {fault}")
        if done % 25 == 0:
            suite.say(f"{done} of {len(seeds)}")

    print(f"Seeds {seeds[0]} to {seeds[-1]}, with `{' '.join(arguments)}`.\n")
    print(f"| | Count |\n|---|---:|\n| Programs that agree | {len(seeds) - len(failed)} |")
    print(f"| Programs that do not | {len(failed)} |")
    for name in sorted(figures, key=lambda name: (name.startswith("Bugs"), name)):
        print(f"| {name} | {figures[name]:,} |")
    return 1 if failed else 0
