# A loop over a text gives each letter an object of its own. One from the cache would have a symbolic address.
# flags: --function depth --param str:5
# paths: 63

OPENERS = {"(": ")", "[": "]"}


def depth(text):
    count = 0
    for letter in text:
        if letter in OPENERS:
            count += 1
    return count
