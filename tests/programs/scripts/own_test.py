# A test in the language itself. Its output and its exit status are part of each test.
# paths: 3
import sys

import anabranch

width = anabranch.symbolic_int("width", 1, 9)
name = anabranch.symbolic_unicode("name", 1)
anabranch.assume(len(name) == 1)
if name == "\u20ac":
    print(name, 10 // (width - 4))  # BUG: exception
    sys.exit(3)
