# Natively the literal "x" is not the cached character that a loop over a text gives, but the literal "(" is.
# flags: --function same --param str:1
# paths: 3
NAME, MARK = "x", "("


def same(text):
    for letter in text:
        assert letter is not NAME
        if letter is MARK:
            return 1
    return 0
