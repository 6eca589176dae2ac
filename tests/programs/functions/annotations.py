# Each kind of annotation.
# flags: --all-functions
import enum
import functools
from dataclasses import dataclass
from typing import Literal, NamedTuple, Optional, TypedDict


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Point(NamedTuple):
    x: bool
    colour: Colour


class Options(TypedDict, total=False):
    mode: Literal["fast", "slow"]


@dataclass
class Chain:
    next: Optional["Chain"] = None


class Counter:
    def __init__(self, step: bool):
        if not step:
            raise ValueError("no step")  # BUG: exception
        self.total = 0

    def add(self, *flags: bool):
        self.total += len(flags)
        return [0, 1, 2][self.total]  # BUG: exception


def _logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


@_logged
def paint(point: Point, options: Options):
    if point.x and point.colour is Colour.BLUE:
        return options["mode"]  # BUG: exception
    return None


def length(chain: Chain | None, unused: list[str]):
    assert not (chain and chain.next and chain.next.next)  # BUG: exception


def mark(seen: set[bool], flags: dict[bool, tuple[bool, ...]]):
    flags[True] = (len(seen) == 2,)
