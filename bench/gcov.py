"""The lines of a tool's own source that its tests cover, counted natively by gcov."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import suite
from cases import TOOLS
from process import BenchError, Command, measure

BUILD = suite.TARGET / "coreutils-gcov"
PATIENCE_SECONDS = 1800.0


@dataclass(frozen=True)
class Lines:
    source: str
    """The file that has the tool's `main`."""
    covered: list[int]
    missed: list[int]

    @property
    def percent(self) -> float:
        return 100 * len(self.covered) / (len(self.covered) + len(self.missed))


def built_tools(chosen: list[str]) -> list[str]:
    """The chosen tools, or else all. Each needs both of its builds."""
    for folder, command in [(TOOLS, "./x coreutils"), (BUILD / "bin", "./x coreutils --gcov")]:
        for tool in chosen or ["echo"]:
            if not (folder / tool).is_file():
                raise BenchError(f"{folder / tool} does not exist: run `{command}`")
    return chosen or sorted(it.name for it in TOOLS.iterdir())


def lines_of(engine: Path, tool: str, results: Path) -> Lines:
    """Replays the tests in the sandbox. One that ends in a signal leaves no counts."""
    with tempfile.TemporaryDirectory() as scratch:
        counts, binary = Path(scratch, "counts"), BUILD / "bin" / tool
        command: Command = [engine, "replay", results, "--binary", binary, "--counts", counts]
        replay = measure(command, PATIENCE_SECONDS)
        # This build has glibc, so some tests print something else. Their lines still count.
        if replay.status != 1:
            replay.expect(0)
        for data in counts.rglob("src/*.gcda"):
            notes = BUILD / "source" / "src" / data.with_suffix(".gcno").name
            data.with_suffix(".gcno").symlink_to(notes)
            if lines := main_file(data):
                return lines
    raise BenchError(f"no test of {tool} has left counts for its `main`")


def main_file(data: Path) -> Lines | None:
    command: Command = ["gcov", "--json-format", "--stdout", data]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"gcov failed on {data.name}: {done.stderr.decode(errors='replace')}")
    for file in json.loads(done.stdout)["files"]:
        if any(function["name"] == "main" for function in file["functions"]):
            every = {line["line_number"] for line in file["lines"]}
            covered = {line["line_number"] for line in file["lines"] if line["count"]}
            return Lines(file["file"], sorted(covered), sorted(every - covered))
    return None
