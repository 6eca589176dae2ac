"""Gives one SMT-LIB file to Z3 or Bitwuzla: ask_peer.py PEER FILE SECONDS.

It prints the answer and its seconds as JSON. It runs in a Python that has the peers from PyPI.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path


def z3(script: str, milliseconds: int) -> Callable[[], object]:
    solver = importlib.import_module("z3").SolverFor("QF_BVFP" if "QF_BVFP" in script else "QF_BV")
    solver.set("timeout", milliseconds)
    solver.from_string(script)
    return lambda: solver.check()


def bitwuzla(script: str, milliseconds: int) -> Callable[[], object]:
    module = importlib.import_module("bitwuzla")
    options = module.Options()
    options.set(module.Option.TIME_LIMIT_PER, milliseconds)
    parser = module.Parser(module.TermManager(), options)
    parser.parse(script.replace("(check-sat)", ""), True, False)
    return lambda: parser.bitwuzla().check_sat()


if __name__ == "__main__":
    peer, path, seconds = sys.argv[1:]
    check = {"z3": z3, "bitwuzla": bitwuzla}[peer](Path(path).read_text(), 1000 * int(seconds))
    start = time.perf_counter()
    verdict = check()
    print(json.dumps([str(verdict), time.perf_counter() - start]))
