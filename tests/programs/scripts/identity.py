# Small integers and single characters are shared objects natively, so `is` can tell them.
# flags: --function same --param int --param str:1
# paths: 3
FIVE, LETTER = 5, "x"


def same(number, text):
    if number is FIVE:
        if text is LETTER:
            raise RuntimeError  # BUG: exception
        return 1
    assert number != 5
    return 0
