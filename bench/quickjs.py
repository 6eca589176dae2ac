"""Runs QuickJS's own tests under `anabranch exec`.

Exit status: 0 if all pass, 1 if not, 2 if they could not be run.
"""

import re
import tarfile
import tempfile
from pathlib import Path

import suite
from process import BenchError
from report import table

# `qjs` runs these as scripts, with its own modules as globals.
SCRIPTS = ["bigint", "builtin", "closure", "language", "loop"]
MODULES = ["cyclic_import", "std", "worker"]
# The engine's file system has no `cat` and no `sh` for these two.
STARTS_PROGRAMS = re.compile(r"^test_(popen|os_exec)\(\);", re.MULTILINE)
RUNNER = """import * as std from "qjs:std";
import * as os from "qjs:os";
Object.assign(globalThis, { std, os, print: console.log, scriptArgs: process.argv.slice(1) });
const file = `${import.meta.dirname}/test_${process.argv[2]}.js`;
await (process.argv[3] ? import(file) : std.loadScript(file));
"""


def main(argv: list[str]) -> int:
    options = suite.parser("quickjs", __doc__).parse_args(argv)
    fetched = suite.run([options.engine, "source", "quickjs"], suite.ROOT, 600)
    if fetched.status != 0:
        raise BenchError(fetched.stderr.strip())
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        with tarfile.open(fetched.stdout.decode().strip()) as tarball:
            for member in tarball:
                if re.search(r"/tests/\w+\.js$", member.name) and (
                    file := tarball.extractfile(member)
                ):
                    text = re.sub(r'from "(std|os)"', r'from "qjs:\1"', file.read().decode())
                    (home / Path(member.name).name).write_text(STARTS_PROGRAMS.sub("", text))
        (home / "runner.mjs").write_text(RUNNER)

        def verdict(name: str) -> list[str]:
            words = ["exec", "runner.mjs", "--", name, *["module"] * (name in MODULES)]
            run = suite.run([options.engine, *words], home, options.timeout)
            if run.status != 0:
                suite.say(f"{name}: {run.stderr.strip()}")
            return [f"test_{name}.js", "passes" if run.status == 0 else "fails"]

        rows = list(suite.each(verdict, SCRIPTS + MODULES, options.jobs))
    print(table("QuickJS's tests", ["File", "Result"], rows))
    return int(any(row[1] != "passes" for row in rows))
