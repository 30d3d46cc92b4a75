"""A scale-down takes idle pods."""

import pytest

from harness.api_proxy import Fault
from harness.objects import AUTOSCALING, DELETION_COST, scaling
from harness.queue_proxy import Answer, Scraping
from harness.waiting import eventually

MARK = AUTOSCALING + "deletion-cost"


@pytest.fixture
def kpad(cluster):
    return cluster.start_kpad(proxied=True)


@pytest.fixture
def app(shop):
    """Five pods. The youngest, which Kubernetes would remove first, has a long request."""
    revision = shop.deploy(scaling(min_scale=5, target_burst_capacity=0))
    revision.runs(5)[-1].long_requests = 1
    return revision


def shrink(app, replicas):
    app.annotate(scaling(min_scale=replicas, max_scale=replicas))
    return app.runs(replicas)


def test_the_busy_pod_survives_and_nothing_is_written_before(kpad, app):
    busy = app.workload.pods[-1]
    app.holds(5, seconds=3)
    assert not kpad.api.writes("/pods/")
    app.annotate(scaling(min_scale=1))
    assert app.runs(1) == [busy]
    annotations = app.pod_annotations(busy)
    assert int(annotations[DELETION_COST]) > 0 and annotations[MARK] == annotations[DELETION_COST]
    assert all(busy.name in write.path for write in kpad.api.writes("/pods/"))


def test_a_stale_cost_is_corrected(app):
    was_busy = app.workload.pods[-1]
    *_, now_busy, _ = shrink(app, 4)
    was_busy.long_requests, now_busy.long_requests = 0, 1
    shrink(app, 3)
    assert now_busy in app.workload.pods and was_busy not in app.workload.pods


def test_another_writers_cost_is_left_alone(kpad, app):
    favourite, *_, busy = app.workload.pods
    for pod, cost in ((favourite, "7"), (busy, "3")):
        app.annotate_pod(pod, {DELETION_COST: cost})
    assert shrink(app, 2) == [favourite, busy]
    assert not kpad.api.writes("/pods/")


@pytest.mark.parametrize("trouble", [{"status": 500}, {"delay": 120}], ids=["refused", "stuck"])
def test_it_scales_although_the_cost_cannot_be_written(kpad, app, trouble):
    fault = kpad.api.inject(Fault("PATCH", "/pods/", times=None, **trouble))
    shrink(app, 1)
    assert fault.hits


def test_it_scales_although_a_mesh_hides_the_pods(kpad, app):
    app.workload.scraping = Scraping(Answer.MESH)
    eventually(lambda: app.workload.service_scrapes, "scrapes through the Service")
    shrink(app, 1)
    assert not kpad.api.writes("/pods/")


def test_a_setting_turns_it_off(cluster, kpad, app):
    cluster.configure(enable_pod_deletion_cost="false")
    kpad.logs("enable-pod-deletion-cost")
    shrink(app, 1)
    assert not kpad.api.writes("/pods/")


def test_at_most_fifty_pods_are_marked_in_a_step(kpad, shop):
    app = shop.deploy(scaling(min_scale=60, target_burst_capacity=0))
    for pod in app.runs(60)[5:]:
        pod.long_requests = 1
    shrink(app, 58)
    (*_, step) = kpad.api.writes("/scale")
    assert 0 < len([write for write in kpad.api.writes("/pods/") if write.at < step.at]) <= 50


def test_a_scale_down_that_waits_in_line_still_happens(cluster, kpad, app):
    kpad.env |= {"KUBE_API_QPS": "0.4", "KUBE_API_BURST": "1"}
    kpad.restart()
    busy = app.workload.pods[-1]
    app.annotate(scaling(window="7s"))
    assert shrink(app, 1) == [busy]
