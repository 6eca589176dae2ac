# These do not depend on a set's order.
# flags: --function span
def span(number: int):
    numbers = {number, 3, 8}
    return max(numbers) - min(numbers) > 9, len(sorted({"a", "b"})), list({1, 2})
