"""What it costs to have every revision in one pool."""

from ctypes import c_double

from bench.autoscaler import Autoscaler
from bench.measures import Figures, settle, steady
from harness.kube import CONFIG_MAP, LEASE, SYSTEM, Kube
from harness.waiting import eventually


def with_pool(kube: Kube, autoscaler: Autoscaler, scrapes: c_double, size: int) -> Figures:
    """The pool has room for the fleet's pods, so the figures differ from those before by the pool's work alone."""

    def set_pool(pool: str | None) -> None:
        kube.patch(CONFIG_MAP, SYSTEM, "config-autoscaler", {"data": {"pool.all": pool}})
        settle(kube)

    before = steady(kube, autoscaler, scrapes)
    set_pool(f"{size} pods")
    eventually(lambda: kube.get(LEASE, SYSTEM, "kpad-pool-all"), "the pool's ledger")
    after = steady(kube, autoscaler, scrapes)
    set_pool(None)
    return {"pool_extra_cpu_percent": after["cpu_percent"] - before["cpu_percent"]}
