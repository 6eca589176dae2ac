# Character classes and integers of one digit take short cuts when they are symbolic, and agree with plain tests.
# flags: --function check --param str:1 --param int
import re

WORD, OTHER = re.compile(r"[\w.-]"), re.compile("[^a-f\u0100-\u0101\u0200\u0300\u0400%]")


def check(text, number):
    if text:
        code = ord(text)
        is_word = 48 <= code <= 57 or 65 <= code <= 90 or 97 <= code <= 122 or code in (45, 46, 95)
        assert bool(WORD.match(text)) == is_word
        assert bool(OTHER.match(text)) == (not 97 <= code <= 102 and code != 37)
        assert (text + "\n" + text).count("\n") == (3 if code == 10 else 1)
    elif -40 < number < 40:
        assert (number // 7) * 7 + number % 7 == number == -(-number) == int(str(number))
        assert "%x" % (number & 0xFFFF) != "fffe"  # BUG: exception
