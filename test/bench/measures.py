"""The measurements. Each gives figures by name, and the name ends in the unit."""

import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from ctypes import c_double

from bench import peers
from bench.api_server import Requests, Wakes
from bench.autoscaler import Autoscaler
from bench.fleet import Fleet, deployment_name, is_awake
from bench.originals import NAMESPACE
from harness.control_plane import ControlPlane
from harness.kube import CONFIG_MAP, DEPLOYMENT, SYSTEM, Kube, dig
from harness.waiting import eventually

Figures = dict[str, float]

SINGLES, BURST = 15, 200
STEADY_SECONDS, QUIET_SECONDS, LONGEST_SETTLING = 20, 5, 120
CHURN_BATCH = 250


def sleepers(size: int) -> list[int]:
    """The revisions that the wake-ups use."""
    return [number for number in range(size) if not is_awake(number)][: SINGLES + BURST]


def settle(kube: Kube) -> None:
    """Waits until the writes have stopped, or it is plain that they will not."""
    deadline, before = time.monotonic() + LONGEST_SETTLING, -1.0
    while (writes := Requests(kube).writes()) != before and time.monotonic() < deadline:
        before = writes
        time.sleep(QUIET_SECONDS)


def steady(kube: Kube, autoscaler: Autoscaler, scrapes: c_double) -> Figures:
    def totals() -> Figures:
        return {
            "writes_per_s": Requests(kube).writes(),
            "cpu_percent": 100 * autoscaler.cpu_seconds(),
            "scrapes_per_s": scrapes.value,
        }

    before, began = totals(), time.monotonic()
    time.sleep(STEADY_SECONDS)
    return {name: (total - before[name]) / (time.monotonic() - began) for name, total in totals().items()}


def steady_with_delay(kube: Kube, autoscaler: Autoscaler, scrapes: c_double) -> Figures:
    """Each revision that is awake then has a stored summary."""
    kube.patch(CONFIG_MAP, SYSTEM, "config-autoscaler", {"data": {"scale-down-delay": "1h"}})
    settle(kube)
    figures = steady(kube, autoscaler, scrapes)
    return {"writes_with_delay_per_s": figures["writes_per_s"], "cpu_with_delay_percent": figures["cpu_percent"]}


def wake_times(kube: Kube, numbers: Sequence[int], wake: Callable[[Sequence[int]], object]) -> Figures:
    """From the call of `wake` until a watch shows the new scale: the median of single ones, and the last of many."""
    with closing(Wakes(kube)) as wakes:

        def timed(some: Sequence[int], patience: float) -> float:
            time.sleep(0.3)
            began = time.monotonic()
            wake(some)
            return wakes.last_of(some, patience) - began

        return {
            "single_wake_ms": 1000 * statistics.median(timed([number], 6) for number in numbers[:SINGLES]),
            "burst_wake_s": timed(numbers[SINGLES:], 60),
        }


def api_server_alone(kube: Kube, numbers: Sequence[int]) -> Figures:
    """The least that a wake-up can take: the patch, with no autoscaler."""

    def scale(number: int) -> None:
        kube.patch(DEPLOYMENT, NAMESPACE, deployment_name(number), {"spec": {"replicas": 1}}, "scale")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: kube.get(DEPLOYMENT, NAMESPACE, deployment_name(number)), numbers))  # Connects.
        return wake_times(kube, numbers, lambda some: list(pool.map(scale, some)))


def wakes(kube: Kube, autoscaler: Autoscaler, numbers: Sequence[int]) -> Figures:
    # Knative's autoscaler is slower to wake a revision that it has had no report of since it started.
    autoscaler.report(numbers, 0)
    time.sleep(QUIET_SECONDS)
    return wake_times(kube, numbers, lambda some: autoscaler.report(some, 1))


def stalls(plane: ControlPlane) -> Figures:
    def change_config() -> None:
        plane.kube.patch(CONFIG_MAP, SYSTEM, "config-autoscaler", {"data": {"scale-down-delay": "30s"}})

    def has_relisted() -> bool:
        time.sleep(QUIET_SECONDS)  # The API server's metrics are costly to make.
        return Requests(plane.kube).all_listed_and_watched()

    def force_relist() -> None:
        """A restarted API server has no history, so every watch from an older version gets 410."""
        plane.stop_api_server()
        plane.start_api_server()
        eventually(has_relisted, "the new lists", 900)

    figures = {}
    for name, disturb in (("config_change_stall_ms", change_config), ("relist_stall_ms", force_relist)):
        settle(plane.kube)
        with peers.running(peers.time_probes) as slowest:
            eventually(lambda: slowest.value, "the first probe")
            disturb()
            settle(plane.kube)
        figures[name] = 1000 * slowest.value
    return figures


def churn(kube: Kube, fleet: Fleet, autoscaler: Autoscaler, numbers: range) -> Figures:
    """Memory before, after the first batch of revisions has come and gone, and after the last."""

    def wakes_up(number: int) -> bool:
        autoscaler.report([number], 1)
        return bool(dig(kube.get(DEPLOYMENT, NAMESPACE, deployment_name(number)), "spec", "replicas"))

    def come_and_go(batch: range) -> None:
        fleet.add(batch)
        last_sleeper = max(number for number in batch if not is_awake(number))
        eventually(lambda: wakes_up(last_sleeper), "the autoscaler to have seen the whole batch", 120)
        autoscaler.report(batch, 0)
        fleet.remove(batch)

    def settled_memory() -> float:
        settle(kube)
        return autoscaler.memory_mib()

    figures = {"before_churn_mib": settled_memory()}
    for start in numbers[::CHURN_BATCH]:
        come_and_go(range(start, start + CHURN_BATCH))
        if start == numbers.start:
            figures["after_first_batch_mib"] = settled_memory()
    return figures | {"after_churn_mib": settled_memory()}
