"""The benchmarks that both engines explore to the end, and their targets."""

from dataclasses import dataclass
from pathlib import Path

from suite import ROOT, TARGET

WORKLOADS = ROOT / "bench" / "workloads"
TOOLS = TARGET / "coreutils" / "bin"
MIB = 2**20

CONCRETE_RATE = 300e6
PYTHON_RATE = 150e6
LEAST_SPEEDUP = 5
MEAN_SPEEDUP = 15
STARTUP_SECONDS = 1.0

# At the size that KLEE can run, start-up would be much of our time on concrete.c.
LARGE_CONCRETE_SIZE = 80


@dataclass(frozen=True)
class Figures:
    """What a complete exploration cost and covered."""

    cpu_seconds: float
    peak_bytes: float = 0
    paths: int = 1
    instructions: int = 0


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    """The SIZE of a workload, or the length of a tool's arguments."""
    is_tool: bool = False

    @property
    def source(self) -> Path:
        return WORKLOADS / f"{self.name}.c"

    @property
    def symbolic_arguments(self) -> list[str]:
        return ["--sym-args", "0", "2", str(self.size)]

    @property
    def program(self) -> list[str | Path]:
        """As `anabranch run` takes it."""
        if self.is_tool:
            return [TOOLS / self.name, *self.symbolic_arguments]
        return [self.source, f"-DSIZE={self.size}"]

    @property
    def label(self) -> str:
        if self.is_tool:
            return f"`{self.name}`, N={self.size}"
        return f"`{self.name}.c`, SIZE={self.size}"


CONCRETE = Case("concrete", 4)
CASES = (
    CONCRETE,
    Case("sort", 7),
    Case("lexer", 6),
    Case("tables", 6),
    Case("numbers", 8),
    Case("echo", 4, is_tool=True),
    Case("basename", 4, is_tool=True),
    Case("nice", 2, is_tool=True),
    Case("link", 1, is_tool=True),
)
