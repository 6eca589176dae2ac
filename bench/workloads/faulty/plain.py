"""Functions in plain Python with one bug each. `post: True` asks CrossHair to check a function."""

MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
NUMERALS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
CLOSERS = {"(": ")", "[": "]"}


def month_of(year: int, day: int) -> int:
    """The last day of a leap year is in no month.

    post: True
    """
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not 1 <= day <= 365 + is_leap:
        return -1
    month = 0
    while day > MONTH_DAYS[month]:
        day -= MONTH_DAYS[month]
        month += 1
    return month


def unit_price(total: int, items: int, returned: int) -> int:
    """A large order that all comes back, with its free item, has no items to divide by.

    post: True
    """
    if total < 0 or items <= 0 or returned < 0:
        return 0
    free = 1 if total > 10_000 and items >= 12 else 0
    if returned >= items + 2 * free:
        return 0
    return total // (items + free - returned)


def aspect_ratio(text: str) -> int:
    """A height of 00 gets past the check for 0.

    post: True
    """
    width, colon, height = text.partition(":")
    if not (colon and text.isascii() and width.isdigit() and height.isdigit()) or height == "0":
        return 0
    return 100 * int(width) // int(height)


def unescape(text: str) -> str:
    """An escape at the end of a quoted text has no letter.

    post: True
    """
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        return text
    body, letters, at = text[1:-1], [], 0
    while at < len(body):
        if body[at] == "\\":
            at += 1
        letters.append(body[at])
        at += 1
    return "".join(letters)


def roman(text: str) -> int:
    """Two small numerals before a large one count as less than their parts allow.

    post: True
    """
    if not text or any(letter not in NUMERALS for letter in text):
        return 0
    values = [NUMERALS[letter] for letter in text]
    total = sum(-value if value < max(values[at:]) else value for at, value in enumerate(values))
    assert total > 0
    return total


def is_balanced(text: str) -> bool:
    """After one matched pair, a stray closer finds the stack empty.

    post: True
    """
    stack, opened = [], 0
    for letter in text:
        if letter in CLOSERS:
            stack.append(CLOSERS[letter])
            opened += 1
        elif letter in ")]" and (opened == 0 or stack.pop() != letter):
            return False
    return not stack
