# The hashes of texts differ from run to run.
# flags: --function pick
# incomplete: order
def pick(flag: bool):
    return len(next(iter({"a", "bb"}))) if flag else 0
