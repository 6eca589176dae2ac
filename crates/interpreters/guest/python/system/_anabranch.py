"""What the engine's module `_anabranch` does, for one recorded test on the system interpreter."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TypeVar

    Value = TypeVar("Value")

MISFIT = 125

# The test's inputs that are still to be made. Replay and exported tests fill it.
inputs: "list[object]" = []


def refuse(message: bytes) -> "NoReturn":
    os.write(2, b"\nanabranch: " + message.rsplit(b"\n", 1)[-1] + b"\n")
    sys.exit(MISFIT)


def make(kind: str, label: str, most: int) -> "Any":
    value: Any = (
        inputs.pop(0) if inputs else refuse(b"the script makes more inputs than the test has")
    )
    if kind == "widening":
        return value % 8 == 7
    return value % most if kind in ("choice", "limit") else value


def shorten(items: "list[Value]", limit: int) -> "list[Value]":
    return items[:limit]


def entry() -> int:
    """A replay names its function."""
    refuse(b"the test does not say which function it calls")


def assume(condition: object) -> None:
    if not condition:
        refuse(b"an assumption is false")


def is_symbolic(value: object) -> bool:
    return False


def is_under_test(file: bytes) -> bool:
    return False


def concretize(value: "Value") -> "Value":
    return value


def upper_bound(value: int) -> int:
    return value


def result(outcome: bytes) -> None:
    os.write(2, b"\nanabranch-outcome: " + outcome + b"\n")


def ignore(anything: object) -> None:
    """Only the engine needs to know."""


trace = mark = conclude = announce = leave_out = ignore
