# Before Python 3.12, the literal "x" is not the cached character that a loop over a text gives. The literal "(" always is.
# flags: --function same --param str:1
# paths: 4
import sys

NAME, MARK = "x", "("


def same(text):
    for letter in text:
        if letter == NAME:
            assert (letter is NAME) == (sys.version_info >= (3, 12))
        elif letter is MARK:
            return 1
        else:
            assert letter is not NAME
    return 0
