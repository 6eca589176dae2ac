# A TypeError of the function's own is a bug, also behind a decorator, and a default is no limit.
# flags: --function describe
def traced(function):
    def inner(*arguments, **keywords):
        return function(*arguments, **keywords)

    return inner


@traced
def describe(size: int = 1, *, exact: bool = False):
    return "size " + size if exact and size == 4 else ""  # BUG: exception
