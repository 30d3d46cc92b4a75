"""Many revisions of many busy pods lose a quarter of them at once."""

import time

from bench.api_server import Requests
from bench.autoscaler import Autoscaler
from bench.fleet import Fleet, deployment_name, is_awake, revision_name
from bench.measures import Figures, settle
from bench.originals import NAMESPACE
from harness.control_plane import PORT
from harness.kube import CONFIG_MAP, DEPLOYMENT, REVISION, SYSTEM, Kube
from harness.objects import scaling
from harness.waiting import eventually

REVISIONS, PODS, PODS_AFTER = 100, 50, 37


def mass_scale_down(kube: Kube, fleet: Fleet, autoscaler: Autoscaler, size: int) -> Figures:
    numbers = [number for number in range(size) if is_awake(number)][:REVISIONS]
    bounds = {"metadata": {"annotations": scaling(min_scale=PODS, max_scale=None, target=1000)}}
    for number in numbers:
        kube.patch(REVISION, NAMESPACE, revision_name(number), bounds)
        fleet.grow(number, PODS)
    settle(kube)
    assert all(
        kube.request("GET", DEPLOYMENT.path(NAMESPACE, deployment_name(n)))["spec"]["replicas"] == PODS for n in numbers
    )

    lines, writes, began = autoscaler.count_log_lines(f"to {PODS_AFTER}:"), Requests(kube).writes(), time.monotonic()
    connections = []

    def all_scaled() -> bool:
        connections.append(autoscaler.connections_to(PORT))
        return autoscaler.count_log_lines(f"to {PODS_AFTER}:") - lines >= len(numbers)

    kube.patch(CONFIG_MAP, SYSTEM, "config-autoscaler", {"data": {"max-scale": str(PODS_AFTER)}})
    eventually(all_scaled, "every scale-down", 300)
    return {
        "scale_down_s": time.monotonic() - began,
        "scale_down_connections": max(connections),
        "scale_down_writes": Requests(kube).writes() - writes,
    }
