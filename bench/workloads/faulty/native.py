"""Functions with one bug each, which lies behind a module that is written in C."""

import binascii
import csv
import datetime
import json
import re
import struct

SETTING = re.compile(r"([a-z]+)=(\d+)(k|m)?;")
LEVELS = ["low", "normal", "high"]


def batch_count(text: str) -> int:
    """A batch size of 0 is not refused.

    post: True
    """
    try:
        request = json.loads(text)
    except ValueError:
        return 0
    if not isinstance(request, dict) or not isinstance(request.get("n"), int):
        return 0
    return 1000 // request["n"]


def packet_level(packet: bytes) -> str:
    """The level has two bits, and there are three names.

    post: True
    """
    if len(packet) != 8:
        return ""
    magic, length, flags = struct.unpack(">HIH", packet)
    if magic != 0xCAFE or length != 1500:
        return ""
    return LEVELS[flags >> 7 & 3]


def size_setting(text: str) -> int:
    """The unit is optional.

    post: True
    """
    found = SETTING.fullmatch(text)
    if not found:
        return 0
    return int(found[2]) << (10 if found[3].lower() == "k" else 20)


def token_role(token: str) -> int:
    """A token for `adm` need not have a number.

    post: True
    """
    try:
        plain = binascii.a2b_base64(token)
    except ValueError:
        return 0
    return plain[4] if plain.startswith(b"adm:") else 0


def row_total(line: str) -> int:
    """A quoted comma counts as a separator.

    post: True
    """
    if line.count(",") != 2 or "\n" in line or "\r" in line or "\0" in line:
        return 0
    name, count, price = next(csv.reader([line]))
    return len(name) + len(count) + len(price)


def anniversary(year: int, month: int, day: int) -> int:
    """The 29th of February has none in the next year.

    post: True
    """
    if not (1900 <= year <= 2100 and 1 <= month <= 12 and 1 <= day <= 31):
        return 0
    try:
        date = datetime.date(year, month, day)
    except ValueError:
        return 0
    return date.replace(year=year + 1).year
