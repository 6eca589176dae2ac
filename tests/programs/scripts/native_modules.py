# The input passes through C modules, and a bug lies behind each.
# flags: --function unpack --param bytes:3 --allow ValueError --allow struct.error
import binascii
import datetime
import struct
import unicodedata
import zlib


def unpack(data):
    kind, number = struct.unpack(">BH", data)
    if kind == 1:
        assert binascii.hexlify(data) != b"01beef"  # BUG: exception
    elif kind == 2:
        assert zlib.adler32(data) != zlib.adler32(b"\2\0\1")  # BUG: exception
    elif kind == 3 and number < 40:
        assert datetime.date(2024, 2, number).day != 29  # BUG: exception
    elif kind == 4 and number < 200:
        assert unicodedata.category(chr(number)) != "Sc"  # BUG: exception
