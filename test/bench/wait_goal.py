"""What it costs to have a wait goal on every revision."""

from ctypes import c_double

from bench.autoscaler import Autoscaler
from bench.measures import Figures, settle, steady
from harness.kube import CONFIG_MAP, SYSTEM, Kube


def with_wait_goal(kube: Kube, autoscaler: Autoscaler, scrapes: c_double) -> Figures:
    """The goal is one that the fleet's steady load meets with the pods that it has."""

    def set_goal(goal: str | None) -> None:
        kube.patch(CONFIG_MAP, SYSTEM, "config-autoscaler", {"data": {"wait-goal": goal}})
        settle(kube)

    set_goal("99% within 1s")
    figures = steady(kube, autoscaler, scrapes) | {"peak_memory_mib": autoscaler.memory_mib(peak=True)}
    set_goal(None)
    return {f"goal_{name}": figure for name, figure in figures.items()}
