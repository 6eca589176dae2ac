"""Explores a program with angr, and prints its paths. Usage: angr_run.py PROGRAM STDIN_BYTES."""

import importlib
import logging
import sys


def main(program: str, size: int) -> int:
    """Uses angr's defaults, with its own stand-ins for the C library and without loading that."""
    logging.disable(logging.ERROR)
    angr, claripy = map(importlib.import_module, ["angr", "claripy"])
    project = angr.Project(program, auto_load_libs=False)
    stdin = angr.SimFileStream("stdin", content=claripy.BVS("stdin", 8 * size), has_end=True)
    manager = project.factory.simulation_manager(project.factory.entry_state(stdin=stdin))
    manager.run()
    print(f"paths: {len(manager.deadended)}", file=sys.stderr)
    return 1 if manager.errored else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))
