"""Runs each of the Coreutils to its end at small sizes, which gives times and exact path counts."""

import argparse
from dataclasses import dataclass
from math import exp, log
from pathlib import Path
from statistics import geometric_mean, median

import plot
import suite
from cases import TOOLS
from engines import Explored, explore, is_exhausted
from process import Command

# The most arguments, and the length of each and of stdin.
SIZES = [(1, 1), (2, 1), (1, 2), (1, 3), (2, 2), (2, 3), (2, 4)]
SECONDS = 2
"""For each run without merging. One with merging gets five times as long."""


@dataclass(frozen=True)
class Ladder:
    counts: list[list[float]]
    """For each size at which both end: the merged run's estimate of its paths, and their number."""
    seconds: list[float]
    """Unmerged and merged, at the size that takes longest unmerged. Empty if it ends at none."""


def climb(engine: Path, tool: str) -> Ladder:
    def run(size: tuple[int, int], seconds: int, *options: str) -> Explored:
        count, length = map(str, size)
        symbolic = ["--sym-args", "0", count, length, "--sym-stdin", length]
        arguments: Command = [TOOLS / tool, *symbolic, "--no-save", *options]
        return explore(engine, arguments, seconds)

    counts, times = [], {}
    for size in SIZES:
        plain = run(size, SECONDS, "--merge", "none")
        if not is_exhausted(plain.summary):
            break
        times[size] = plain.summary["seconds"]["explore"]
        merged = run(size, SECONDS, "--scouts", "off").summary
        if is_exhausted(merged):
            counts.append([merged["paths_estimate"] or merged["paths"], plain.summary["paths"]])
    suite.say(f"{tool}: ends at {len(times)} sizes")
    if not times:
        return Ladder(counts, [])
    size = max(times, key=times.__getitem__)
    return Ladder(counts, [times[size], run(size, 5 * SECONDS).summary["seconds"]["explore"]])


def ladders(options: argparse.Namespace, tools: list[str]) -> dict[str, Ladder]:
    def ladder(tool: str) -> Ladder:
        key = [tool, repr((SIZES, SECONDS))]
        return suite.kept(Ladder, options.engine, key, lambda: climb(options.engine, tool))

    return dict(zip(tools, suite.each(ladder, tools, options.jobs), strict=True))


def scatter(ladders: dict[str, Ladder], folder: Path) -> str:
    points = {tool: (it.seconds[0], it.seconds[1]) for tool, it in ladders.items() if it.seconds}
    if not points:
        return "No tool ends at any size."
    plot.scatter(folder / "exhaustion.svg", points, "Seconds unmerged", "Seconds merged")
    gains = {tool: plain / merged for tool, (plain, merged) in points.items()}
    worst, best = min(gains, key=gains.__getitem__), max(gains, key=gains.__getitem__)
    return (
        f"{len(points)} tools end at some size. Merging is faster on"
        f" {sum(gain > 1 for gain in gains.values())}. Its speed-up has a geometric mean of"
        f" {geometric_mean(gains.values()):.2f}x, from {gains[worst]:.2f}x for {worst} to"
        f" {gains[best]:.1f}x for {best}."
    )


def exponent(counts: list[list[float]]) -> float:
    """The c that fits paths = estimate^c best, by least squares on the logarithms."""
    logs = [(log(max(estimate, 1)), log(max(paths, 1))) for estimate, paths in counts]
    squares = sum(x * x for x, _ in logs)
    return min(1.0, sum(x * y for x, y in logs) / squares) if squares else 1.0


class Calibration:
    """A merged state's estimate counts paths that no input takes, and more of them as it grows."""

    def __init__(self, ladders: dict[str, Ladder]) -> None:
        self.counts = {tool: sorted(it.counts) for tool, it in ladders.items() if it.counts}
        self.exponents = {tool: exponent(counts) for tool, counts in self.counts.items()}

    def paths(self, tool: str, estimate: float) -> float:
        """A tool that has no exact count gets the least exponent of the others."""
        least = min(self.exponents.values(), default=1.0)
        return float(max(estimate, 1) ** self.exponents.get(tool, least))

    def report(self) -> str:
        """With the error at each tool's largest count, of a fit to its others."""
        errors = [
            exp(abs(exponent(counts[:-1]) * log(counts[-1][0]) - log(counts[-1][1])))
            for counts in self.counts.values()
            if len(counts) > 1
        ]
        if not errors:
            return "There are too few exact counts to judge the estimate by."
        exponents, every = (
            self.exponents.values(),
            [it for own in self.counts.values() for it in own],
        )
        return (
            f"The estimate is calibrated on {len(every)} exact counts of {len(self.counts)} tools, of up"
            f" to {max(paths for _, paths in every):,.0f} paths. The exponent lies between"
            f" {min(exponents):.2f} and {max(exponents):.2f}, with a median of {median(exponents):.2f}."
            f" A tool's largest count, predicted from its others, is off by a factor of"
            f" {median(errors):.1f} in the median and {max(errors):.1f} at worst."
        )
