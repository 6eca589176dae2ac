"""Gives Anabranch and Jazzer.js the same time on six packages from npm, with the same drivers and no seeds.

Istanbul counts the lines that the inputs of each cover on Node. Exit status: 0 if everything was
measured, 2 if not.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import suite
from process import BenchError
from report import table

DRIVERS = suite.ROOT / "bench" / "workloads" / "npm"
PACKAGES = sorted(it.stem for it in DRIVERS.glob("*.cjs"))
COUNTER = suite.ROOT / "bench" / "npm_lines.cjs"
# The fuzzer has up to 4,096 bytes of UTF-8.
PARAM = "str:64|unicode:4"
# Jazzer.js may have loaded the package for itself, without counters. An exception would end its run.
TARGET = """for (const file of Object.keys(require.cache)) delete require.cache[file];
console.warn = () => {};
const { run } = require("./driver.cjs");
exports.fuzz = (data) => { try { run(data.toString()); } catch {} };
"""


def ours(options: argparse.Namespace, name: str, home: Path) -> list[str]:
    command: list[str | Path] = [
        *(options.engine, "run", "driver.cjs", "--function=run", f"--param={PARAM}"),
        *("--cover", name, "--jobs=1", f"--max-time={options.seconds}s", "--tests=new"),
        *("--no-save", "-o", "out"),
    ]
    run = suite.run(command, home, options.seconds + 600)
    if run.status not in (0, 1):
        raise BenchError(f"{name}: {run.stderr.strip()}")
    summary = json.loads((home / "out" / "summary.json").read_text())
    for bug in summary["bugs"]:
        suite.say(f"{name}: {json.dumps(bug)}")
    suite.say(f"{name}: {json.dumps(summary['incomplete_because'])}")
    tests = map(json.loads, (home / "out" / "tests.jsonl").read_text().splitlines())
    return [bytes.fromhex(test["inputs"][0]["hex"]).decode() for test in tests]


def theirs(options: argparse.Namespace, name: str, home: Path) -> list[str]:
    (home / "target.cjs").write_text(TARGET)
    (home / "corpus").mkdir()
    command: list[str | Path] = [
        *(options.modules / ".bin" / "jazzer", "target.cjs", "corpus", "--sync"),
        *("-i", f"/node_modules/{name}/", "-e", "nothing", "--disable_bug_detectors", ".*"),
        *("--", f"-max_total_time={options.seconds}"),
    ]
    run = suite.run(command, home, options.seconds + 600)
    if run.status != 0:
        raise BenchError(f"{name}: Jazzer.js has failed: {run.stderr[-2000:]}")
    return [it.read_bytes().decode(errors="replace") for it in (home / "corpus").iterdir()]


def main(argv: list[str]) -> int:
    parser = suite.parser("jazzer", __doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(PACKAGES)} (default: all)")
    add("--modules", type=Path, required=True, help="a node_modules with those and @jazzer.js/core")
    add("--seconds", type=suite.positive, default=60, help="for each side (default: 60)")
    options = parser.parse_args(argv)
    options.modules = options.modules.resolve()
    for unknown in set(options.names) - set(PACKAGES):
        parser.error(f"no package is named {unknown}: choose from {', '.join(PACKAGES)}")

    def race(name: str) -> list[str]:
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch)
            (home / "node_modules").symlink_to(options.modules)
            driver = shutil.copy(DRIVERS / f"{name}.cjs", home / "driver.cjs")
            count = ["node", str(COUNTER), str(driver), str(options.modules / name)]
            texts = suite.each(lambda side: side(options, name, home), [ours, theirs], options.jobs)
            own, peer = (
                json.loads(subprocess.check_output(count, input=json.dumps(it).encode()))
                for it in list(texts)
            )
        missed = sorted(set(peer["covered"]) - set(own["covered"]))
        suite.say(f"{name}: only Jazzer.js: {' '.join(it.rpartition('/')[2] for it in missed)}")
        figures = [len(own["covered"]), len(peer["covered"]), own["exceptions"], peer["exceptions"]]
        return [name, *map(str, [own["lines"], *figures])]

    rows = [race(name) for name in options.names or PACKAGES]
    header = ["Package", "Lines", "Ours", "Jazzer.js", "Our exceptions", "Its exceptions"]
    print(table(f"Lines covered in {options.seconds} seconds", header, rows))
    return 0
