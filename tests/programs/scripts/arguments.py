# Symbolic arguments come after the concrete ones.
# flags: --sym-args 0 1 2 --sym-stdin 1 -- first
import sys

assert sys.argv[1] == "first"
if sys.argv[2:] == ["-x"]:
    assert sys.stdin.buffer.read() != b"!"  # BUG: exception
print(len(sys.argv))
