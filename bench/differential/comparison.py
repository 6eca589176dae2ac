"""Holds the results of an exploration against the outcomes of all inputs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .oracle import Outcome, digest


@dataclass(frozen=True)
class Promises:
    """What the engine's options lead one to expect of a complete run, beyond its bugs."""

    every_block: bool
    every_path: bool
    no_path_twice: bool


@dataclass(frozen=True)
class Results:
    summary: dict[str, Any]
    tests: list[dict[str, Any]]

    @staticmethod
    def read(folder: Path) -> "Results":
        """A run that was killed has no summary, and may have been writing its last test."""
        *lines, _ = (folder / "tests.jsonl").read_text().split("\n")
        path = folder / "summary.json"
        summary = json.loads(path.read_text()) if path.exists() else {"bugs": []}
        return Results(summary, [json.loads(line) for line in lines])


def input_of(test: dict[str, Any]) -> int:
    return int(test["inputs"][0]["hex"], 16)


def wrong_claims(results: Results, native: Sequence[Outcome]) -> Iterator[str]:
    """What the engine says that is false. This holds for incomplete runs too."""
    for test in results.tests:
        claim, truth = test["outcome"], native[input_of(test)]
        name = f"test {test['id']} (input {input_of(test):04x})"
        if claim["bug"]:
            if claim["kind"] not in truth.bugs() or claim["line"] != truth.line:
                said = f"{claim['kind']} on line {claim['line']}"
                yield f"false bug: {name} claims {said}, but gives {truth.describe()}"
        elif truth.kinds or claim.get("code") != truth.code:
            yield f"wrong outcome: {name} claims exit {claim.get('code')}, not {truth.describe()}"
        elif digest(bytes.fromhex(test.get("stdout", ""))) != truth.output:
            yield f"wrong output: {name}"
    claims = {test["id"]: test["outcome"] for test in results.tests}
    for bug in results.summary["bugs"]:
        claim = claims.get(bug["test"], {})
        if (claim.get("kind"), claim.get("line")) != (bug["kind"], bug["line"]):
            yield f"bug without a test: {bug['kind']} on line {bug['line']}"


def marks(outcomes: Iterable[Outcome]) -> int:
    reached = 0
    for each in {outcome.marks for outcome in outcomes}:
        reached |= int.from_bytes(each, "little")
    return reached


def clean_paths(outcomes: Iterable[Outcome]) -> list[int]:
    return [outcome.path for outcome in outcomes if not outcome.kinds]


def omissions(results: Results, native: Sequence[Outcome], promises: Promises) -> Iterator[str]:
    """What a complete run should have found."""
    found = {(bug["kind"], bug["line"]) for bug in results.summary["bugs"]}
    examples = {(each.kinds, each.line): index for index, each in enumerate(native) if each.kinds}
    for index in examples.values():
        if not any((kind, native[index].line) in found for kind in native[index].bugs()):
            yield f"missed bug: {native[index].describe()}, for the input {index:04x}"

    tested = [native[input_of(test)] for test in results.tests]
    # A bug has one test, so the blocks that only lead to it may have none.
    missed = marks(outcome for outcome in native if not outcome.kinds) & ~marks(tested)
    if promises.every_block and missed:
        yield f"missed block: no test reaches MARK({missed.bit_length() - 1})"
    paths, tested_paths = set(clean_paths(native)), clean_paths(tested)
    if promises.every_path and (untested := paths - set(tested_paths)):
        index = next(i for i, each in enumerate(native) if each.path in untested and not each.kinds)
        yield f"missed path: {len(untested)} of {len(paths)}, as that of the input {index:04x}"
    if promises.no_path_twice and len(tested_paths) > len(paths):
        yield f"too many paths: {len(tested_paths)} end without a bug, not {len(paths)}"
