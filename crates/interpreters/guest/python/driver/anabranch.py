"""Symbolic values for a test that is written in Python. On the system interpreter they come from a recorded test."""

import _anabranch

__all__ = [
    "assume",
    "concretize",
    "is_symbolic",
    "symbolic_bool",
    "symbolic_bytes",
    "symbolic_float",
    "symbolic_int",
    "symbolic_str",
    "symbolic_unicode",
    "upper_bound",
]

assume = _anabranch.assume
concretize = _anabranch.concretize
is_symbolic = _anabranch.is_symbolic
upper_bound = _anabranch.upper_bound


def symbolic_int(name: str, low: int = -(2**63), high: int = 2**63 - 1) -> int:
    """Any integer of 64 bits from `low` to `high`."""
    value: int = _anabranch.make("int", f"int:{name}", 0)
    assume((low <= value) & (value <= high))
    return value


def symbolic_bool(name: str) -> bool:
    value: bool = _anabranch.make("bool", f"bool:{name}", 0)
    return value


def symbolic_float(name: str) -> float:
    """Any double, NaN and the infinities too."""
    value: float = _anabranch.make("float", f"float:{name}", 0)
    return value


def symbolic_bytes(name: str, most: int) -> bytes:
    value: bytes = _anabranch.make("bytes", f"bytes:{name}", most)
    return value


def symbolic_str(name: str, most: int) -> str:
    """Up to `most` ASCII characters."""
    value: str = _anabranch.make("str", f"str:{name}", most)
    return value


def symbolic_unicode(name: str, most: int) -> str:
    """Up to `most` characters, of all but the surrogates."""
    value: str = _anabranch.make("unicode", f"unicode:{name}", most)
    return value
