"""The results as Markdown tables, each figure beside its target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

from cases import (
    CONCRETE,
    CONCRETE_RATE,
    LARGE_CONCRETE_SIZE,
    LEAST_SPEEDUP,
    MEAN_SPEEDUP,
    MIB,
    PYTHON_RATE,
    STARTUP_SECONDS,
    Case,
    Figures,
)

ABSENT = "-"


@dataclass(frozen=True)
class Comparison:
    """The medians of one case."""

    case: Case
    depth_first: Figures
    default_search: Figures
    klee: Figures | None


@dataclass
class Results:
    comparisons: list[Comparison] = field(default_factory=list)
    large_concrete: dict[str, Figures] = field(default_factory=dict)
    python: Figures | None = None
    startup: dict[str, float] = field(default_factory=dict)
    failed: list[str] = field(default_factory=list)


def render(results: Results, setting: str) -> str:
    rows = results.comparisons
    parts = [
        setting,
        table(
            "CPU seconds of the whole process, and the speed-up over KLEE",
            ["Benchmark", "KLEE", "Ours, depth-first", "Speed-up", "Default search", "Speed-up"],
            [speed_row(row) for row in rows],
        ),
        speedups(rows),
        table(
            "Paths and peak resident memory, depth-first",
            ["Benchmark", "Our paths", "KLEE's paths", "Our MiB", "KLEE's MiB"],
            [size_row(row) for row in rows],
        ),
        table(
            "Concrete speed",
            ["Program", "Engine", "Million instructions", "Seconds", "Million a second", "Target"],
            concrete_rows(results),
        ),
        table(
            "From command to verdict, with the C library cached and default options",
            ["Small C file", "Wall seconds", "Target"],
            [
                [name, f"{wall:.2f}", verdict(f"under {STARTUP_SECONDS:g}", wall < STARTUP_SECONDS)]
                for name, wall in results.startup.items()
            ],
        ),
        f"**Failed, so not measured: {', '.join(results.failed)}.**" if results.failed else "",
    ]
    return "\n\n".join(part for part in parts if part)


def speed_row(row: Comparison) -> list[str]:
    cells = [row.case.label, f"{row.klee.cpu_seconds:.2f}" if row.klee else ABSENT]
    for ours in (row.depth_first, row.default_search):
        speedup = f"{row.klee.cpu_seconds / ours.cpu_seconds:.1f}x" if row.klee else ABSENT
        cells += [f"{ours.cpu_seconds:.2f}", speedup]
    return cells


def speedups(rows: Sequence[Comparison]) -> str:
    ratios = [
        row.klee.cpu_seconds / row.depth_first.cpu_seconds
        for row in rows
        if row.klee and row.case != CONCRETE
    ]
    if not ratios:
        return ""
    mean, least = geometric_mean(ratios), min(ratios)
    return (
        f"Depth-first, over the {len(ratios)} with symbolic input, the geometric mean is {mean:.1f}x"
        f" ({verdict(f'{MEAN_SPEEDUP}x', mean >= MEAN_SPEEDUP)}), and the least is {least:.1f}x"
        f" ({verdict(f'{LEAST_SPEEDUP}x', least >= LEAST_SPEEDUP)})."
    )


def size_row(row: Comparison) -> list[str]:
    both = (row.depth_first, row.klee)
    return [
        row.case.label,
        *(f"{it.paths:,}" if it else ABSENT for it in both),
        *(f"{it.peak_bytes / MIB:.0f}" if it else ABSENT for it in both),
    ]


def concrete_rows(results: Results) -> list[list[str]]:
    rows = [
        rate_row(CONCRETE.label, "KLEE", row.klee, None)
        for row in results.comparisons
        if row.klee and row.case == CONCRETE
    ]
    if large := results.large_concrete:
        label, ours = Case(CONCRETE.name, LARGE_CONCRETE_SIZE).label, large["ours"]
        native = Figures(large["native"].cpu_seconds, instructions=ours.instructions)
        rows.append(rate_row(label, "Ours", ours, CONCRETE_RATE))
        rows.append(rate_row(label, "Native, `-O0`", native, None))
    if results.python:
        rows.append(rate_row("CPython's start-up", "Ours", results.python, PYTHON_RATE))
    return rows


def rate_row(program: str, engine: str, figures: Figures, target: float | None) -> list[str]:
    rate = figures.instructions / figures.cpu_seconds
    return [
        program,
        engine,
        f"{figures.instructions / 1e6:,.1f}",
        f"{figures.cpu_seconds:.2f}",
        f"{rate / 1e6:,.0f}",
        verdict(f"{target / 1e6:g}", rate >= target) if target else ABSENT,
    ]


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table padded to read well on a terminal too. Without rows it is empty."""
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
        for row in [header, ["-" * width for width in widths], *rows]
    ]
    return "\n".join([f"{title}:", "", *lines])
