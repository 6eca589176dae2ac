# Parses a duration such as "90s" or "2h".
# flags: --function parse_duration --param str:4 --allow ValueError
import re

SECONDS = {"s": 1, "m": 60, "h": 3600}
DURATION = re.compile(r"(\d+)([smhd])")


def parse_duration(text: str) -> int:
    match = DURATION.fullmatch(text.strip())
    if not match:
        raise ValueError("not a duration")
    return int(match[1]) * SECONDS[match[2]]  # BUG: exception
