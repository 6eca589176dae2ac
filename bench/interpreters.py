"""Runs CPython's own tests under `anabranch exec` and on the system interpreter, and compares.

ANABRANCH_PYTHON chooses the version, which is 3.11 or 3.13.
Exit status: 0 if each test has the same result in both, 1 if not, 2 if they could not be run.
"""

import argparse
import os
import re
import shlex
import subprocess
import tarfile
from pathlib import Path

import suite
from process import BenchError, Command
from report import table

# The engine takes the same one.
SYSTEM = os.environ.setdefault("ANABRANCH_PYTHON", "/usr/bin/python3")
VERSION = subprocess.getoutput(f"{shlex.quote(SYSTEM)} -V").split()[-1].rpartition(".")[0]
HOME = suite.TARGET / "bench" / "interpreters" / VERSION
MODULES = {
    "json": ["test_json"],
    "re": ["test_re"],
    "struct": ["test_struct"],
    "csv": ["test_csv"],
    "configparser": ["test_configparser"],
    "argparse": ["test_argparse"],
    "str": ["test_unicode" if VERSION == "3.11" else "test_str"],
    "dict": ["test_dict"],
    "int": ["test_int", "test_long"],
}
# Work takes no time on the engine's clock. In 3.11 these tests notice that, and skip themselves.
MEASURES_SPEED = "test_denial_of_service_prevented"

# It prints a line for each test. The system interpreter has modules that only CPython's tests use.
RUNNER = """
import os, sys, unittest
for name in ("_testcapi", "_testinternalcapi", "_testlimitedcapi", "_testbuffer", "ctypes"):
    sys.modules[name] = None

class Result(unittest.TestResult):
    def counts(self):
        return len(self.errors) + len(self.failures), len(self.skipped)

    def startTest(self, test):
        super().startTest(test)
        self.before = self.counts()

    def stopTest(self, test):
        failed, skipped = (now > then for now, then in zip(self.counts(), self.before))
        verdict = "failed" if failed else "skipped" if skipped else "passed"
        os.write(1, f"\\nverdict {test.id()} {verdict}\\n".encode())

result = Result()
unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]).run(result)
for test, text in result.errors + result.failures:
    print(test.id(), text, file=sys.stderr)
"""


def unpack(engine: Path) -> None:
    if not (HOME / "test").exists():
        fetched = suite.run([engine, "source", f"python{VERSION}"], suite.ROOT, 600)
        if fetched.status != 0:
            raise BenchError(fetched.stderr.strip())
        with tarfile.open(fetched.stdout.decode().strip()) as tarball:
            members = [it for it in tarball if "/Lib/test/" in it.name]
            tarball.extractall(HOME / "draft", members)
        [tests] = HOME.glob("draft/*/Lib/test")
        # Some of its files have wrong syntax on purpose.
        subprocess.run([SYSTEM, "-m", "compileall", "-qq", "-j0", tests], check=False)
        tests.rename(HOME / "test")
    (HOME / "runner.py").write_text(RUNNER)


def verdicts(command: Command, options: argparse.Namespace, log: Path) -> dict[str, str]:
    run = suite.run(command, HOME, options.timeout)
    log.write_text(run.stderr)
    lines = re.findall(r"^verdict (\S+) (\w+)$", run.stdout.decode(errors="replace"), re.MULTILINE)
    return dict(lines)


def main(argv: list[str]) -> int:
    parser = suite.parser("interpreters", __doc__)
    parser.set_defaults(timeout=3600)
    parser.add_argument("modules", nargs="*", metavar="NAME", help=f"any of {', '.join(MODULES)}")
    options = parser.parse_args(argv)
    for unknown in set(options.modules) - set(MODULES):
        parser.error(f"no module is named {unknown}: choose from {', '.join(MODULES)}")
    unpack(options.engine)

    def compare(module: str) -> list[str]:
        names = [f"test.{name}" for name in MODULES[module]]
        system = [SYSTEM, "-B", "-Xutf8", "runner.py", *names]
        native = verdicts(system, options, HOME / f"{module}.system.log")
        engine = [options.engine, "exec", f"--jit={options.jit}", "runner.py", "--", *names]
        ours = verdicts(engine, options, HOME / f"{module}.log")
        if not native:
            raise BenchError(f"the tests of {module} do not run natively: see {HOME}")
        ours.update((test, "skipped") for test in list(ours) if MEASURES_SPEED in test)
        unequal = [test for test in native if ours.get(test) != native[test]]
        # Some tests skip themselves under root, or on the engine's clock.
        differing = [it for it in unequal if {native[it], ours.get(it)} != {"passed", "skipped"}]
        for test in (differing or unequal)[:20]:
            suite.say(f"{test}: {native[test]} natively, and {ours.get(test, 'not run')} here")
        passed = sum(verdict == "passed" for verdict in native.values())
        suite.say(f"{module}: {len(differing)} of {len(native)} differ")
        counts = [len(native), passed, len(unequal) - len(differing), len(differing)]
        return [module, *(f"{count:,}" for count in counts)]

    rows = list(suite.each(compare, options.modules or list(MODULES), options.jobs))
    header = ["Module", "Tests", "Pass natively", "Skipped on one side", "Differ"]
    print(table("CPython's tests", header, rows))
    return int(any(row[-1] != "0" for row in rows))
