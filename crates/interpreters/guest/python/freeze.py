"""Writes the C for the modules that CPython carries inside itself. It runs in CPython's source tree."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

FOLDER = Path("Python/frozen_modules")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    freeze = runpy.run_path("Programs/_freeze_module.py")["main"]
    rules = re.findall(
        r"^Python/frozen_modules/(\S+)\.h: (\S+)", Path("Makefile.pre.in").read_text(), re.MULTILINE
    )
    for name, source in rules:
        sys.argv[1:] = [name, source, f"{FOLDER / name}.h"]
        freeze()
    if not Path("Tools/scripts/deepfreeze.py").exists():
        return
    modules = [f"{FOLDER / name}.h:{name}" for name, _ in rules if name != "getpath"]
    command = [
        sys.executable,
        "-B",
        "-S",
        "Tools/scripts/deepfreeze.py",
        *modules,
        "-o",
        "Python/deepfreeze.c",
    ]
    subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
