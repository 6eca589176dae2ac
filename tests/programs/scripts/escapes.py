# The `repr` of a symbolic text agrees with that of the pure-Python form, for every input.
# flags: --function check --param str:2 --param bytes:1
SHORT = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}


def spell(codes):
    quote = '"' if 39 in codes and 34 not in codes else "'"
    parts = []
    for code in codes:
        letter = chr(code)
        if letter == quote or letter in SHORT:
            parts.append(SHORT.get(letter, "\\" + letter))
        else:
            parts.append(letter if 32 <= code < 127 else "\\x%02x" % code)
    return quote + "".join(parts) + quote


def check(text, data):
    if data:
        assert repr(data) == "b" + spell(list(data))
    else:
        assert repr(text) == spell([ord(letter) for letter in text])
