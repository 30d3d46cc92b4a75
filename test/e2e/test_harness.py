"""What the other tests rely on in their stand-ins."""

import asyncio
import contextlib

from harness import background


def test_a_stand_in_stops_even_if_it_misses_a_cancellation():
    async def serve():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    task = background.call(lambda: asyncio.create_task(serve()))
    background.stop(task)
    assert task.cancelled()
