# One loop comes back to the same state. The other makes new objects for ever.
# flags: --function skip --param str:1
# complete: no
def skip(text):
    at = 0
    while text[at : at + 1] == "#":  # BUG: hang
        pass
    while text == "*":  # BUG: hang
        at += 1000
    return at
