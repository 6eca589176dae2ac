# A decorator supplies the first argument, so ours do not bind.
# flags: --function load
# refused: cannot call
import functools


def with_connection(function):
    @functools.wraps(function)
    def inner(*arguments):
        return function(1, *arguments)

    return inner


@with_connection
def load(connection: int, key: int):
    return connection + key
