# Integers of up to 64 bits are divided and subtracted whole, with the signs of the system's Python.
# flags: --function check


def check(a: int, b: int):
    if b == 0:
        return None
    return a // b, a - b
