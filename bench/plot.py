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


def by_name(
    path: Path,
    names: Sequence[str],
    series: Mapping[str, Sequence[float]],
    y_label: str,
    is_logarithmic: bool,
) -> None:
    """A point of each series above each of many names."""
    columns = [
        f"'-' using 0:2:xtic(1) with points pt {shape} ps 0.6 lc '{colour}' title '{title}'"
        for title, shape, colour in zip(series, (7, 2), COLOURS[1:], strict=False)
    ]
    script = [
        "set terminal svg size 1400,440 font 'sans,13' background 'white' noenhanced",
        "set grid; set border 3; set tics nomirror; set key bottom right",
        f"set xtics rotate by 90 right font 'sans,11'; set xrange [-1:{len(names)}]",
        "set logscale y; set format y '%g'" if is_logarithmic else "set yrange [0:102]",
        f"set ylabel '{y_label}'",
        "plot " + ", ".join(columns),
    ]
    for values in series.values():
        script += [*(f'"{name}" {value}' for name, value in zip(names, values, strict=True)), "e"]
    draw(path, script)


def scatter(
    path: Path, points: Mapping[str, tuple[float, float]], x_label: str, y_label: str
) -> None:
    """With logarithmic axes and their diagonal. The points that lie furthest from it are named."""
    order = sorted(points, key=lambda name: points[name][0] / points[name][1])
    values = [value for point in points.values() for value in point]
    bounds = f"[{min(values) / 2}:{max(values) * 2}]"
    script = [
        "set terminal svg size 620,600 font 'sans,13' background 'white' noenhanced",
        "set logscale xy; set grid; set border 3; set tics nomirror; unset key",
        f"set xrange {bounds}; set yrange {bounds}; set xlabel '{x_label}'; set ylabel '{y_label}'",
        *(
            f"set label '{name}' at {points[name][0]},{points[name][1]} offset 0.6,0 font 'sans,10'"
            for name in dict.fromkeys(order[:3] + order[-3:])
        ),
        f"plot x lc '{COLOURS[0]}', '-' with points pt 7 ps 0.6 lc '{COLOURS[1]}'",
        *(f"{x} {y}" for x, y in points.values()),
        "e",
    ]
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
