"""The results as Markdown tables, each figure beside its target."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cases import (
    INSTRUCTIONS_PER_SECOND,
    LARGE_CONCRETE_SIZE,
    MEMORY_ALLOWANCE,
    MIB,
    STARTUP_SECONDS,
    Case,
    Figures,
)

ABSENT = "-"
RECORDED_NOTE = (
    "† Not side by side: recorded for KLEE 3.2 on another machine, or a ratio to such a figure. "
    "The time for echo is only an estimate: that of a slower build, divided by 2.5. "
    "`--klee PATH` and `--klee-echo PATH` measure KLEE here."
)


@dataclass(frozen=True)
class Comparison:
    """The medians of one case."""

    case: Case
    depth_first: Figures
    default_search: Figures
    measured_klee: Figures | None

    @property
    def klee(self) -> Figures:
        return self.measured_klee or self.case.recorded

    def marked(self, cell: str) -> str:
        """Flags a cell that rests on recorded figures."""
        return cell if self.measured_klee else f"{cell} †"


@dataclass
class Results:
    comparisons: list[Comparison] = field(default_factory=list)
    large_concrete: Figures | None = None
    startup: dict[str, float] = field(default_factory=dict)
    failed: list[str] = field(default_factory=list)


def render(results: Results, setting: str) -> str:
    rows = results.comparisons
    parts = [
        setting,
        table(
            "Speed, in CPU seconds of the whole process, depth-first",
            ["Benchmark", "Ours", "KLEE", "Speed-up", "Target", "Our paths", "KLEE's paths"],
            [speed_row(row) for row in rows],
        ),
        table(
            "Peak resident memory, in MiB, depth-first",
            ["Benchmark", "Ours", "KLEE", "Target"],
            [memory_row(row) for row in rows],
        ),
        table(
            "Our default search, against KLEE's depth-first search",
            ["Benchmark", "CPU seconds", "Speed-up", "Paths", "Peak MiB"],
            [default_search_row(row) for row in rows],
        ),
        table(
            "Concrete speed on `concrete.c`, start-up included",
            ["Engine", "SIZE", "Million instructions", "CPU seconds", "Million a second", "Target"],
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
        RECORDED_NOTE if any(row.measured_klee is None for row in rows) else "",
        f"**Failed, so not measured: {', '.join(results.failed)}.**" if results.failed else "",
    ]
    return "\n\n".join(part for part in parts if part)


def speed_row(row: Comparison) -> list[str]:
    speedup = row.klee.cpu_seconds / row.depth_first.cpu_seconds
    target = row.case.speedup_target
    return [
        row.case.label,
        f"{row.depth_first.cpu_seconds:.2f}",
        row.marked(f"{row.klee.cpu_seconds:.2f}"),
        row.marked(f"{speedup:.1f}x"),
        row.marked(verdict(f"{target}x", speedup >= target)) if target else ABSENT,
        f"{row.depth_first.paths:,}",
        row.marked(f"{row.klee.paths:,}"),
    ]


def memory_row(row: Comparison) -> list[str]:
    ours, theirs = row.depth_first.peak_bytes, row.klee.peak_bytes
    if ours is None or theirs is None:
        return [row.case.label, mebibytes(ours), "not recorded", ABSENT]
    limit = theirs + MEMORY_ALLOWANCE
    return [
        row.case.label,
        mebibytes(ours),
        row.marked(mebibytes(theirs)),
        row.marked(verdict(f"at most {mebibytes(limit)}", ours <= limit)),
    ]


def default_search_row(row: Comparison) -> list[str]:
    ours = row.default_search
    return [
        row.case.label,
        f"{ours.cpu_seconds:.2f}",
        row.marked(f"{row.klee.cpu_seconds / ours.cpu_seconds:.1f}x"),
        f"{ours.paths:,}",
        mebibytes(ours.peak_bytes),
    ]


def concrete_rows(results: Results) -> list[list[str]]:
    rows = []
    for row in results.comparisons:
        if row.case.name == "concrete":
            rows.append(rate_row(row.marked("KLEE"), row.case.size, row.klee, None))
            rows.append(rate_row("Ours", row.case.size, row.depth_first, None))
    if large := results.large_concrete:
        rows.append(rate_row("Ours", LARGE_CONCRETE_SIZE, large, INSTRUCTIONS_PER_SECOND))
    return rows


def rate_row(engine: str, size: int | None, figures: Figures, target: float | None) -> list[str]:
    instructions = figures.instructions or 0
    rate = instructions / figures.cpu_seconds
    return [
        engine,
        str(size),
        f"{instructions / 1e6:,.1f}",
        f"{figures.cpu_seconds:.2f}",
        f"{rate / 1e6:.1f}",
        verdict(f"{target / 1e6:g}", rate >= target) if target else ABSENT,
    ]


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def mebibytes(size: float | None) -> str:
    return ABSENT if size is None else f"{size / MIB:.0f}"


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
