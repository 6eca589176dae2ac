# An asynchronous generator runs to its end, through asyncio's sleeps.
# flags: --function shares
import asyncio


async def shares(count: int):
    for step in range(2):
        await asyncio.sleep(0.001)
        yield 10 // (count - step - 5)  # BUG: exception
