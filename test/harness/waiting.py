"""Waiting on conditions."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Long enough for a way to zero on a busy machine. A passing test never waits this long.
PATIENCE = 45.0
POLL = 0.05


def eventually(probe: Callable[[], T | None], what: str | Callable[[], str], within: float = PATIENCE) -> T:
    """Returns the probe's first true result. `what` completes "waited for ...", and may be computed on failure."""
    deadline = time.monotonic() + within
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {within:g} s for {what() if callable(what) else what}")
        time.sleep(POLL)
    return result


def stays(probe: Callable[[], T], expected: T, seconds: float, what: str) -> None:
    """Fails as soon as the probe gives anything but the expected value."""
    deadline = time.monotonic() + seconds
    while (seen := probe()) == expected:
        if time.monotonic() > deadline:
            return
        time.sleep(POLL)
    raise AssertionError(f"{what} should stay {expected!r} for {seconds:g} s, but is {seen!r}")
