"""Fuzz targets on real libraries, and their native builds.

A target is a folder with `harness.c` or `harness.cpp`, and a folder `seeds`. Comments at the top of
the harness say how it is built, within the unpacked source of a Debian package:

    // package: NAME           the source is in SOURCES/NAME/*/
    // sources: FILE...        compiled with the harness
    // flags: FLAG...          for the compiler
    // also: NAME FILE...      sources of another package
    // copy: FROM TO...        files that a build would have generated
    // empty: FILE...          the same, with nothing in them
"""

import json
import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from process import BenchError, Command
from suite import CLANG


def call(command: Command, folder: Path, environment: Mapping[str, str] | None = None) -> str:
    """Returns what it has printed, on both streams."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(environment or {})},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    return done.stdout + done.stderr


def source_of(sources: Path, package: str) -> Path:
    for debian in (sources / package).glob("*/debian"):
        return debian.parent.resolve()
    raise BenchError(f"run `apt-get source {package}` in {sources / package}")


@dataclass(frozen=True)
class Target:
    name: str
    harness: Path
    seeds: Path
    root: Path
    arguments: list[str]

    @staticmethod
    def load(folder: Path, sources: Path) -> "Target":
        harnesses = sorted(folder.resolve().glob("harness.c*"))
        if not harnesses:
            raise BenchError(f"{folder} has no harness.c or harness.cpp")
        notes: dict[str, list[str]] = defaultdict(list)
        for line in harnesses[0].read_text().splitlines():
            key, _, words = line.removeprefix("// ").partition(":")
            notes[key] += words.split()
        root = source_of(sources, "".join(notes["package"]))
        for start in range(0, len(notes["copy"]), 2):
            original, copy = (root / name for name in notes["copy"][start : start + 2])
            if not copy.exists():
                shutil.copy(original, copy)
        for name in notes["empty"]:
            (root / name).touch()
        arguments = [str(harnesses[0]), *notes["sources"], *notes["flags"]]
        if notes["also"]:
            other = source_of(sources, notes["also"][0])
            arguments += [f"-I{other}", *(str(other / name) for name in notes["also"][1:])]
        return Target(folder.name, harnesses[0], folder.resolve() / "seeds", root, arguments)

    def build(
        self,
        program: Path,
        flags: Sequence[str],
        compiler: str = str(CLANG),
        environment: Mapping[str, str] | None = None,
    ) -> Path:
        compiler += "++" if self.harness.suffix == ".cpp" else ""
        command = [compiler, "-w", "-fsanitize=fuzzer", *flags, *self.arguments, "-lm"]
        messages = call([*command, "-o", str(program)], self.root, environment)
        if not program.exists():
            raise BenchError(f"cannot build {self.name}:\n{messages[-2000:]}")
        return program

    def build_counting(self, program: Path) -> Path:
        """Its counts reach the disk even if it crashes."""
        counting = ["-fprofile-instr-generate", "-fcoverage-mapping"]
        return self.build(program, ["-O0", *counting, "-mllvm", "-runtime-counter-relocation"])

    def branches(self, counting: Path, inputs: Sequence[Path], folder: Path) -> int:
        """The branches of the library that these folders of inputs cover. `folder` must be new."""
        (folder / "merged").mkdir(parents=True)
        profiles = {"LLVM_PROFILE_FILE": str(folder / "%c%p.profraw"), "TMPDIR": str(folder)}
        call([counting, "-merge=1", "-timeout=5", "merged", *inputs], folder, profiles)
        raw = folder.glob("*.profraw")
        call([CLANG.with_name("llvm-profdata"), "merge", "-o", "profile", *raw], folder)
        export = ["export", "-summary-only", "-instr-profile=profile", str(counting)]
        text = call([CLANG.with_name("llvm-cov"), *export], folder)
        files = json.JSONDecoder().raw_decode(text)[0]["data"][0]["files"]
        library = (file for file in files if Path(file["filename"]) != self.harness)
        return sum(int(file["summary"]["branches"]["covered"]) for file in library)
