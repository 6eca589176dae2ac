"""What a generated program does natively, for each of its inputs."""

import struct
from pathlib import Path
from typing import NamedTuple

import suite
from process import BenchError

SOURCE = Path(__file__).with_name("oracle.c")
KINDS = [
    "assertion",
    "abort",
    "division-by-zero",
    "signed-overflow",
    "invalid-shift",
    "out-of-bounds",
    "null-dereference",
    "use-after-free",
    "double-free",
    "invalid-free",
    "overlapping-copy",
    "read-only-write",
]
FLAGS = [
    "-w",
    "-ffp-contract=off",
    "-fuse-ld=lld",
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift",
    "-fno-sanitize-link-runtime",
]


class Outcome(NamedTuple):
    """`struct outcome` in oracle.c."""

    path: int
    output: int
    kinds: int
    line: int
    code: int
    marks: bytes

    def bugs(self) -> list[str]:
        return [kind for bit, kind in enumerate(KINDS) if self.kinds >> bit & 1]

    def describe(self) -> str:
        if self.kinds:
            return f"{' or '.join(self.bugs())} on line {self.line}"
        return f"exit {self.code}"


def digest(output: bytes) -> int:
    hashed = 0
    for byte in output:
        hashed = (hashed + byte + 1) * 0x100000001B3 % 2**64
    return hashed


def outcomes(folder: Path) -> list[Outcome]:
    """Of `program.c` in `folder`, indexed by 256 a + b."""
    done = suite.run([suite.CLANG, *FLAGS, "-I.", SOURCE, "-lm", "-ooracle"], folder, 60)
    if not done.status:
        done = suite.run(["./oracle"], folder, 60)
    if done.status:
        raise BenchError(f"the oracle for {folder} fails with {done.status}:\n{done.stderr}")
    return list(map(Outcome._make, struct.iter_unpack("<QQHHI32s", done.stdout)))
