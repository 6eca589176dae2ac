# Each test's result must be that of the system's Python.
# flags: --function check


def check(a: int):
    return a * -3000000007, a + 2**63, -(2**62) % (a | 1)
