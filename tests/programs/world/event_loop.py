# An event loop runs.
# flags: --function f
import asyncio


async def share(n):
    await asyncio.sleep(0.01)
    return 1 // (n - 7)  # BUG: exception


def f(n: int):
    return asyncio.run(share(n))
