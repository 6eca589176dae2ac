"""Measures each tuning constant at a quarter of its value and at four times its value.

A tuning constant is one whose line ends with a comment that starts with `// Time at`. A copy of
the engine is built in which an environment variable scales any one of them. Each run that reads
the constant is then timed to its end. `--write` puts the figures into those comments.

Exit status: 0 if everything was measured, 2 if not.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import suite
from cases import TOOLS, WORKLOADS
from process import BenchError, measure
from report import table

HOME = suite.TARGET / "bench" / "tuning"
EXAMPLES = suite.ROOT / "examples"
FACTORS = (0.25, 4.0)
DEFINITION = re.compile(r"^\s*(pub\S* )?const (\w+): (\w+) = .*; (// Time at.*)$", re.MULTILINE)
# A run is given up at this many times its usual time.
SLOWEST = 5
NOISE = 1.3
RUNS = [
    f"{WORKLOADS}/sort.c -DSIZE=7",
    f"{WORKLOADS}/lexer.c -DSIZE=5 --merge none",
    f"{WORKLOADS}/tables.c -DSIZE=8",
    f"{WORKLOADS}/numbers.c -DSIZE=6 --merge static",
    f"{EXAMPLES}/calculator.c --sym-arg 7",
    f"{TOOLS}/echo --sym-args 0 2 12",
    f"{TOOLS}/nice --sym-args 0 2 3",
    f"{TOOLS}/link --sym-args 0 2 2 --merge dynamic",
    f"{TOOLS}/basename --sym-args 0 2 4 --merge dynamic --veritesting on",
    f"{TOOLS}/echo --sym-args 0 2 3 --mode dart",
    f"{WORKLOADS}/lexer.c -DSIZE=4 --mode dart",
    f"{WORKLOADS}/lexer.c -DSIZE=6 --mode bmc --unwind 40",
    f"{WORKLOADS}/numbers.c -DSIZE=6 --mode bmc --unwind 40",
    f"{WORKLOADS}/faulty/plain.py --function unescape --param str:3",
    f"{EXAMPLES}/scripts/version.lua --function is_recent --param str:4",
]


@dataclass(frozen=True)
class Constant:
    file: Path
    """Relative to the root."""
    name: str
    type: str
    is_public: bool

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"

    def scaled_in(self, source: str) -> str:
        """The source with each use of the constant multiplied by its factor."""
        factor = (
            "static FACTOR: std::sync::LazyLock<f64> = std::sync::LazyLock::new(|| { "
            f'eprintln!("reads {self}"); std::env::var("{self}")'
            ".map_or(1.0, |it| it.parse().unwrap()) });"
        )
        use = re.compile(rf'(?<![\w{{"`:])(?<!const )((?:Self::)?{self.name})\b')

        def scaled(found: re.Match[str]) -> str:
            value = f"({found[1]} as f64 * *FACTOR)"
            rounded = value if self.type[0] == "f" else f"{value}.ceil()"
            return f"({{ {factor} {rounded} as {self.type} }})"

        declares = re.compile(r"\s*(pub\S* )?(use|const|//)")
        lines = source.splitlines(keepends=True)
        return "".join(line if declares.match(line) else use.sub(scaled, line) for line in lines)


def sources(root: Path) -> list[Path]:
    return sorted(file.relative_to(root) for file in root.glob("crates/*/src/**/*.rs"))


def constants() -> list[Constant]:
    return [
        Constant(file, name, kind, bool(public))
        for file in sources(suite.ROOT)
        for public, name, kind, _ in DEFINITION.findall((suite.ROOT / file).read_text())
    ]


def build(tuned: list[Constant]) -> Path:
    copy = HOME / "source"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(suite.ROOT, copy, ignore=shutil.ignore_patterns("target", ".git"))
    for file in sources(copy):
        source = original = (copy / file).read_text()
        for constant in tuned:
            is_shadowed = f"const {constant.name}:" in original
            if constant.file == file or (constant.is_public and not is_shadowed):
                source = constant.scaled_in(source)
        if source != original:
            (copy / file).write_text(source)
            # Cargo then builds again only what has changed.
            shutil.copystat(suite.ROOT / file, copy / file)
    command = ["cargo", "build", "--release", "-p", "anabranch", f"--target-dir={HOME}/target"]
    if subprocess.run(command, cwd=copy, check=False).returncode != 0:
        raise BenchError("the copy does not build: is a tuning constant used in a type?")
    return HOME / "target" / "release" / "anabranch"


def explore(engine: Path, run: str, limit: float, *scale: str) -> tuple[float, str]:
    """The seconds of exploration, and what the engine printed."""
    with tempfile.TemporaryDirectory() as scratch:
        options = f"--confirm off --jobs 1 --no-save --max-time {round(1000 * limit)}ms"
        command = ["env", *scale, str(engine), "run", *run.split(), *options.split()]
        finished = measure([*command, "-o", f"{scratch}/out"], 900)
        if finished.status != 1:
            finished.expect(0)
        summary = json.loads(Path(scratch, "out", "summary.json").read_text())
    return summary["seconds"]["explore"], finished.messages


def comment(runs: list[list[float]]) -> str:
    """The geometric mean and the worst of the runs' ratios, for each factor."""
    if not runs:
        return "// Time at other values: unknown, since no measured run reads it."
    columns = zip(*runs, strict=True)
    less, more = (f"{geometric_mean(it):.2f} (worst {max(it):.1f})" for it in columns)
    return f"// Time at 1/4: {less}; at 4x: {more}; {len(runs)} runs."


def write(constant: Constant, text: str) -> None:
    file = suite.ROOT / constant.file
    line = re.compile(rf"(const {constant.name}: .*; )// Time at.*")
    file.write_text(line.sub(lambda found: found[1] + text, file.read_text()))


def main(argv: list[str]) -> int:
    parser = suite.parser("tuning", __doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex for FILE:NAME")
    parser.add_argument("--write", action="store_true", help="put the figures in the source")
    options = parser.parse_args(argv)
    if not TOOLS.exists():
        raise BenchError("Coreutils is not built: run `./x coreutils`")
    tuned = constants()
    engine = build(tuned)
    os.environ["ANABRANCH_HELPERS"] = str(options.engine.parent)

    messages = {run: explore(engine, run, options.timeout)[1] for run in RUNS}

    def ratios(constant: Constant, run: str) -> list[float]:
        """The machine's speed drifts, so the usual time is taken just before the others."""
        usual = explore(engine, run, options.timeout)[0]
        scales = [f"{constant}={factor}" for factor in FACTORS]
        return [explore(engine, run, SLOWEST * usual, scale)[0] / usual for scale in scales]

    def steady_ratios(constant: Constant, run: str) -> list[float]:
        """The median of three, unless the first is close to 1."""
        first = ratios(constant, run)
        if all(1 / NOISE < ratio < NOISE for ratio in first):
            return first
        samples = [first, ratios(constant, run), ratios(constant, run)]
        return [median(column) for column in zip(*samples, strict=True)]

    def row(constant: Constant) -> list[str]:
        runs = [run for run in RUNS if f"reads {constant}\n" in messages[run]]
        text = comment([steady_ratios(constant, run) for run in runs])
        suite.say(f"{constant} {text}")
        return [str(constant), text]

    chosen = [constant for constant in tuned if re.search(options.pattern, str(constant))]
    rows = list(suite.each(row, chosen, options.jobs))
    if options.write:
        for constant, (_, text) in zip(chosen, rows, strict=True):
            write(constant, text)
    print(table("Time of exploration, over the usual", ["Constant", "Result"], rows))
    return 0
