"""The one event loop on which all stand-in servers run, so that tests can be plain sequential code."""

import asyncio
import functools
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


@functools.cache
def loop() -> asyncio.AbstractEventLoop:
    created = asyncio.new_event_loop()
    threading.Thread(target=created.run_forever, name="background", daemon=True).start()
    return created


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs the coroutine on the loop and waits for its result. Not for use on the loop itself."""
    return asyncio.run_coroutine_threadsafe(coroutine, loop()).result(timeout=60)


def call(function: Callable[[], T]) -> T:
    async def wrapper() -> T:
        return function()

    return run(wrapper())


def stop(task: asyncio.Task[None]) -> None:
    """Waits until the task has ended. One cancellation is not enough: a timeout that ends with it swallows it."""

    async def insist() -> None:
        while task.cancel():
            await asyncio.wait([task], timeout=0.1)

    run(insist())
