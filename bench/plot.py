"""Charts as SVG, drawn by gnuplot."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from process import BenchError

Series = Mapping[str, Sequence[tuple[float, float]]]
"""The points of each line, by its name."""

COLOURS = ("#777777", "#0072b2", "#e69f00", "#009e73")


def panels(path: Path, charts: Mapping[str, Series], x_label: str, y_label: str) -> None:
    """One chart for each title, two to a row, with a logarithmic vertical axis."""
    rows = (len(charts) + 1) // 2
    script = [
        f"set terminal svg size 900,{320 * rows} font 'sans,13' background 'white' noenhanced",
        f"set multiplot layout {rows},2",
        "set logscale y; set grid; set border 3; set tics nomirror; set key bottom right",
        f"set xlabel '{x_label}'; set ylabel '{y_label}'",
    ]
    for title, series in charts.items():
        drawn = [
            (name, colour, points)
            for (name, points), colour in zip(series.items(), COLOURS, strict=False)
            if points
        ]
        lines = [
            f"'-' with linespoints lw 2 pt 7 ps 0.6 lc '{colour}' title '{name}'"
            for name, colour, _ in drawn
        ]
        script += [f"set title '{title}'", "plot " + ", ".join(lines)]
        for _, _, points in drawn:
            script += [*(f"{x} {y}" for x, y in points), "e"]
    draw(path, script)


def bars(
    path: Path,
    legend: Sequence[str],
    charts: Mapping[str, tuple[Mapping[str, Sequence[float]], bool]],
) -> None:
    """One chart for each title, with a group of bars for each name, and whether it is logarithmic."""
    script = [
        f"set terminal svg size 1200,{320 * len(charts)} font 'sans,13' background 'white' noenhanced",
        f"set multiplot layout {len(charts)},1",
        "set style data histogram; set style fill solid; set grid y; set border 3; set tics nomirror",
        "set key outside right",
    ]
    for title, (groups, is_logarithmic) in charts.items():
        scale = "set logscale y; set yrange [0.8:*]"
        script += [scale if is_logarithmic else "unset logscale y; set yrange [0:100]"]
        columns = [
            f"'-' using 2:xtic(1) lc '{colour}' title '{name}'"
            for name, colour in zip(legend, COLOURS, strict=False)
        ]
        script += [f"set title '{title}'", "plot " + ", ".join(columns)]
        for index in range(len(legend)):
            script += [*(f"{name} {values[index]}" for name, values in groups.items()), "e"]
    draw(path, script)


def draw(path: Path, script: Sequence[str]) -> None:
    try:
        done = subprocess.run(
            ["gnuplot"], input="\n".join(script), text=True, capture_output=True, check=False
        )
    except OSError as error:
        raise BenchError(f"cannot run gnuplot: {error.strerror}") from error
    if done.returncode != 0:
        raise BenchError(f"gnuplot failed: {done.stderr.strip()}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(done.stdout)
