# The annotations give the types, and a parameter without one keeps its default.
# flags: --function price
# lines: all
def price(count: int, member: bool, rate: float, scale=10, *, code: bytes):
    if member and count == -(2**40):
        return count // (rate > 1e300)  # BUG: exception
    if code == b"\xff\x00":
        return [scale][count]  # BUG: exception
    return scale
