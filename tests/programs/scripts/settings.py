# Strings, a dict, int() and a regular expression, all native code in the interpreter.
# flags: --function parse_setting --param str:6 --allow ValueError
import re

SCALE = {"k": 1000, "m": 1000000}


def parse_setting(text):
    name, _, value = text.partition("=")
    match = re.fullmatch(r"([0-9]+)([a-z]?)", value)
    if not name or not match:
        raise ValueError(text)
    number = int(match[1])
    if match[2]:
        number *= SCALE[match[2]]  # BUG: exception
    return 10**6 // (number - 37000)  # BUG: exception
