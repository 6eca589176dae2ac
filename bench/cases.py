"""The benchmarks, their targets, and the figures recorded for KLEE on another machine."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = ROOT / "bench" / "workloads"
ECHO = ROOT / "target" / "coreutils" / "bin" / "echo"
ECHO_OPTIONS = ("--sym-args", "0", "2", "4")
MIB = 2**20

INSTRUCTIONS_PER_SECOND = 100e6
MEMORY_ALLOWANCE = 100e6
STARTUP_SECONDS = 1.0

# At the size that KLEE can run, start-up would be much of our time on concrete.c.
LARGE_CONCRETE_SIZE = 80


@dataclass(frozen=True)
class Figures:
    """What a complete exploration cost and covered. None stands for a figure never recorded."""

    cpu_seconds: float
    peak_bytes: float | None
    paths: int
    instructions: int | None = None


@dataclass(frozen=True)
class Case:
    """A program that both engines explore to the end."""

    name: str
    size: int | None
    """The SIZE of a workload, or None for echo, which is built beforehand."""
    speedup_target: int | None
    recorded: Figures

    @property
    def source(self) -> Path:
        return WORKLOADS / f"{self.name}.c"

    @property
    def label(self) -> str:
        if self.size is None:
            return f"`{self.name} {' '.join(ECHO_OPTIONS)}`"
        return f"`{self.name}.c`, SIZE={self.size}"


# Recorded with KLEE 3.2 on LLVM 14, a release build with tcmalloc and STP 2.3.3: user CPU time,
# median of three. The time for echo is from a build about 2.5 times slower, and is scaled to match.
CASES = (
    Case("concrete", 4, None, Figures(5.1, 65 * MIB, 1, 37_100_000)),
    Case("sort", 7, 10, Figures(16.6, 99 * MIB, 5_040)),
    Case("lexer", 6, 5, Figures(3.5, 65 * MIB, 118_290)),
    Case("tables", 6, 3, Figures(19.4, 81 * MIB, 365)),
    Case("numbers", 8, 3, Figures(12.0, 80 * MIB, 241)),
    Case("echo", None, 3, Figures(22.9 / 2.5, None, 10_678)),
)
