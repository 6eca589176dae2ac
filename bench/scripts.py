"""Explores real Python and Lua packages in four configurations, and repeats the tests of the last.

Exit status: 0 if everything was measured and each of those tests repeats, 1 if one does not, 2 if
something could not be measured.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import plot
import suite
from process import BenchError, Command, measure
from report import table

HARNESSES = suite.ROOT / "bench" / "workloads" / "scripts"
HOME = suite.TARGET / "bench" / "scripts"
FROM_PYPI = ["simplejson==4.3.0", "unicodecsv==0.14.1", "xlrd==1.2.0"]
# Debian has markdown only for Lua 5.1.
LUA_PATH = "/usr/share/lua/5.4/?.lua;/usr/share/lua/5.1/?.lua"

PACKAGES = {
    "argparse": ("try_argparse.py", ["str:3"] * 4),
    "configparser": ("try_configparser.py", ["str:10"]),
    "html.parser": ("try_html.py", ["str:15"]),
    "simplejson": ("try_simplejson.py", ["str:15"]),
    "unicodecsv": ("try_unicodecsv.py", ["bytes:5"]),
    "xlrd": ("try_xlrd.py", ["bytes:20"]),
    "cliargs": ("try_cliargs.lua", ["str:4"] * 3),
    "dkjson": ("try_dkjson.lua", ["str:10"]),
    "markdown": ("try_markdown.lua", ["str:10"]),
}
CONFIGURATIONS = {
    "Neither": "--search random-state --interpreter-opts off",
    "CUPA": "--interpreter-opts off",
    "Changes": "--search random-state",
    "Both": "",
}


@dataclass(frozen=True)
class Result:
    paths: int
    lines: int
    lines_total: int
    tests: int


def install() -> None:
    """Without compiled extensions, so that the engine and a replay run the same code."""
    packages = HOME / "packages"
    if not packages.exists():
        draft = HOME / "draft"
        command = [sys.executable, "-m", "pip", "install", "-q", "--upgrade", f"--target={draft}"]
        if subprocess.run([*command, *FROM_PYPI], check=False).returncode != 0:
            raise BenchError(f"pip cannot install {', '.join(FROM_PYPI)}")
        for extension in draft.rglob("*.so"):
            extension.unlink()
        draft.rename(packages)
    os.environ.update(PYTHONPATH=str(packages), LUA_PATH=LUA_PATH)


def folder_of(package: str, configuration: str) -> Path:
    return HOME / "results" / f"{package}-{configuration.lower()}"


def explore(options: argparse.Namespace, package: str, configuration: str) -> Result:
    (harness, params), folder = PACKAGES[package], folder_of(package, configuration)
    command: Command = [
        *(options.engine, "run", HARNESSES / harness, "-o", folder, "--function", "run"),
        *(f"--param={param}" for param in params),
        "--confirm=off",
        *("--cover", package, "--jobs", "1", "--max-time", f"{options.seconds}s", "--no-save"),
        *CONFIGURATIONS[configuration].split(),
    ]
    if not (options.go_on and (folder / "summary.json").exists()):
        shutil.rmtree(folder, ignore_errors=True)
        run = measure(command, options.seconds + 900)
        if run.status not in (0, 1):
            (folder / "summary.json").unlink(missing_ok=True)
            raise run.error(f"exit status {run.status}")
    summary = json.loads((folder / "summary.json").read_text())
    coverage = summary["coverage"]
    result = Result(
        summary["high_level_paths"], coverage["lines"], coverage["lines_total"], summary["tests"]
    )
    suite.say(f"{package}, {configuration}: {result.paths:,} paths, {result.lines:,} lines")
    return result


def repeated(options: argparse.Namespace, package: str) -> int:
    command = [options.engine, "replay", folder_of(package, "Both")]
    said = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    found = re.search(r"^([\d,]+) of .* repeated natively", said.stdout, re.MULTILINE)
    if not found:
        raise BenchError(f"cannot replay {package}: {said.stderr.strip()}")
    return int(found[1].replace(",", ""))


def main(argv: list[str]) -> int:
    parser = suite.parser("scripts", __doc__)
    add = parser.add_argument
    add("packages", nargs="*", metavar="NAME", help=f"any of {', '.join(PACKAGES)} (default: all)")
    add("--seconds", type=suite.positive, default=120, help="for each run (default: 120)")
    add("--go-on", action="store_true", help="keep the runs that an earlier call has finished")
    add("--plot", type=Path, default=suite.TARGET / "bench" / "scripts.svg", metavar="SVG")
    options = parser.parse_args(argv)
    for unknown in set(options.packages) - set(PACKAGES):
        parser.error(f"no package is named {unknown}: choose from {', '.join(PACKAGES)}")
    packages = options.packages or list(PACKAGES)
    install()

    runs = [(package, configuration) for package in packages for configuration in CONFIGURATIONS]
    measured = suite.each(lambda run: explore(options, *run), runs, options.jobs)
    results = dict(zip(runs, measured, strict=True))
    paths = {it: [results[it, how].paths for how in CONFIGURATIONS] for it in packages}
    lines = {it: [results[it, how].lines for how in CONFIGURATIONS] for it in packages}
    totals = {it: max(results[it, how].lines_total for how in CONFIGURATIONS) for it in packages}
    shares = {it: [100 * count / totals[it] for count in lines[it]] for it in packages}
    plot.bars(
        options.plot,
        list(CONFIGURATIONS),
        {"High-level paths": (paths, True), "Lines covered, %": (shares, False)},
    )

    rows = [[it, *(f"{count:,}" for count in (*lines[it], totals[it]))] for it in packages]
    title = f"Lines that the tests of {options.seconds} s cover"
    print(table(title, ["Package", *CONFIGURATIONS, "Of"], rows), end="\n\n", flush=True)
    repeats = {it: repeated(options, it) for it in packages}
    rows = [[it, *(f"{count:,}" for count in (*paths[it], repeats[it]))] for it in packages]
    print(table("High-level paths", ["Package", *CONFIGURATIONS, "Tests that repeat"], rows))
    return int(any(repeats[it] != results[it, "Both"].tests for it in packages))
