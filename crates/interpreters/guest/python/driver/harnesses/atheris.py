"""Atheris's interface. `Fuzz` makes one call on symbolic bytes, and the provider reads them as Atheris's own does."""

import sys

import _anabranch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    Item = TypeVar("Item")

ALL_REMAINING = sys.maxsize
BYTES = 16
LARGEST = sys.float_info.max
SIGNED = [0.0, float("inf"), 5e-324, sys.float_info.min, LARGEST]
SPECIAL = [sign * value for value in SIGNED for sign in (1, -1)]
SPECIAL.insert(4, float("nan"))
enabled_hooks: "set[str]" = set()
targets: "list[Callable[[bytes], object]]" = []


def __getattr__(name: str) -> object:
    if not name.startswith("__"):
        _anabranch.refuse(f"the script uses `atheris.{name}`, which Anabranch lacks".encode())
    raise AttributeError(name)


class instrument_imports:
    """The engine sees all code as it is."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *problem: object) -> None:
        pass


def instrument_func(function: "Item") -> "Item":
    return function


def instrument_all() -> None:
    pass


def Setup(
    arguments: "list[str]", target: "Callable[[bytes], object]", **options: object
) -> "list[str]":
    """Its options are about how a fuzzer searches."""
    targets.append(target)
    return arguments


def Fuzz() -> None:
    """Under `--function` the script is only loaded."""
    if sys._getframe(1).f_globals["__name__"] == "__main__":
        _anabranch.trace(False)
        _anabranch.announce(f"{targets[-1].__name__}(data: bytes:{BYTES})".encode())
        data = _anabranch.make("bytes", "bytes:data", BYTES)
        _anabranch.trace(True)
        targets[-1](data)
        sys.exit(0)


class FuzzedDataProvider:
    """Numbers in a range come from the end of the bytes, and all else from their start."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def remaining_bytes(self) -> int:
        return len(self.data)

    def buffer(self) -> bytes:
        return self.data

    def ConsumeBytes(self, count: int) -> bytes:
        taken, self.data = self.data[:count], self.data[count:]
        return taken

    def ConsumeUInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little")

    def ConsumeInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little", signed=True)

    def ConsumeIntInRange(self, least: int, most: int) -> int:
        if least > most:
            raise ValueError("the least value is greater than the greatest")
        size = ((most - least).bit_length() + 7) // 8
        if size > 8:
            return least + self.ConsumeInt((most - least).bit_length() // 8) % (most - least + 1)
        kept = max(len(self.data) - size, 0)
        self.data, taken = self.data[:kept], self.data[kept:]
        return least + int.from_bytes(taken, "little") % (most - least + 1)

    def ConsumeBool(self) -> bool:
        return self.ConsumeUInt(1) & 1 == 1

    def PickValueInList(self, values: "Sequence[Item]") -> "Item":
        return values[self.ConsumeIntInRange(0, len(values) - 1)]

    def text(self, count: int, has_surrogates: bool) -> str:
        if not count or not self.data:
            return ""
        form = self.ConsumeUInt(1)
        if form & 1:
            return bytes([byte & 127 for byte in self.ConsumeBytes(count)]).decode("ascii")
        width, codes = 2 if form & 2 else 4, []
        taken = self.ConsumeBytes(count * width)
        for start in range(0, len(taken) - width + 1, width):
            code = int.from_bytes(taken[start : start + width], "little") & 0x1FFFFF
            code &= ~0xF0000 if code & 0x100000 else -1
            codes.append(code - 0xD800 if 0xD800 <= code < 0xE000 and not has_surrogates else code)
        return "".join(map(chr, codes))

    def ConsumeUnicode(self, count: int) -> str:
        return self.text(count, True)

    ConsumeString = ConsumeUnicode

    def ConsumeUnicodeNoSurrogates(self, count: int) -> str:
        return self.text(count, False)

    def ConsumeProbability(self) -> float:
        return self.ConsumeUInt(8) / float(2**64 - 1)

    def ConsumeFloatInRange(self, least: float, most: float) -> float:
        span = most - least
        if most > 0 > least and most > least + LARGEST:
            span = most / 2 - least / 2
            least += span if self.ConsumeBool() else 0
        return least + span * self.ConsumeProbability()

    def ConsumeRegularFloat(self) -> float:
        return self.ConsumeFloatInRange(-LARGEST, LARGEST)

    def ConsumeFloat(self) -> float:
        if not self.data:
            return 0.0
        kind, regular = self.ConsumeUInt(1), self.ConsumeRegularFloat()
        return SPECIAL[kind] if kind < len(SPECIAL) else regular


def several(one: str) -> "Callable[..., list[Any]]":
    return lambda self, count, *arguments: [getattr(self, one)(*arguments) for _ in range(count)]


for single, plural in [
    ("Int", "IntList"),
    ("IntInRange", "IntListInRange"),
    ("Float", "FloatList"),
    ("RegularFloat", "RegularFloatList"),
    ("Probability", "ProbabilityList"),
    ("FloatInRange", "FloatListInRange"),
]:
    setattr(FuzzedDataProvider, f"Consume{plural}", several(f"Consume{single}"))
