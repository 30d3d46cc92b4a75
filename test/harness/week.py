"""Made-up loads of the usual kinds, with pods roughly as Knative's autoscaler gives them."""

import math
import random
from collections.abc import Sequence

from harness.archive import Recorded

INTERVAL = 30
HOUR = 3600 // INTERVAL
DAY = 24 * HOUR


def daily(chance: random.Random, samples: int, night: float, noon: float) -> list[float]:
    """Requests a second, which follow the sun and are fewer on two days of seven."""
    sun = (
        max(0, math.sin(2 * math.pi * (at / DAY - 0.25))) * (0.5 if at // DAY % 7 in (2, 3) else 1)
        for at in range(samples)
    )
    means = ((night + (noon - night) * height) * INTERVAL for height in sun)
    return [max(0, round(chance.gauss(mean, math.sqrt(mean)))) / INTERVAL if mean else 0 for mean in means]


def timer(samples: int, every: int) -> list[float]:
    return [1 / INTERVAL if at % every == 1 else 0 for at in range(samples)]


def scaled(
    service: str, rps: Sequence[float], seconds: float, capacity: int, minimum: int = 0, delay: int = 2, start: int = 8
) -> Recorded:
    """`delay` is in samples, and `start` in seconds."""
    target, chance = capacity * 0.7, random.Random(service)
    wanted = [max(minimum, math.ceil((a + b) / 2 * seconds / target)) for a, b in zip([0, *rps], rps, strict=False)]
    ordered = [max(wanted[max(0, at - delay) : at + 1]) for at in range(len(rps))]
    # A pod that is quicker than a sample is caught starting only now and then.
    lags = (int(start / INTERVAL + chance.random()) for _ in ordered)
    ready = [min(ordered[max(0, at - lag) : at + 1]) for at, lag in enumerate(lags)]
    starting = [all_pods - ready_pods for all_pods, ready_pods in zip(ordered, ready, strict=True)]
    return Recorded(service, ready, rps, seconds, target, starting=starting)
