"""What each write is conditional on, and how fast writes may follow each other."""

import time

import pytest

from harness.kube import DEPLOYMENT, EVENT
from harness.objects import scaling
from harness.waiting import eventually


@pytest.fixture
def kpad(cluster):
    return cluster.start_kpad(proxied=True)


def scale(app, *counts):
    for replicas in counts:
        app.annotate(scaling(min_scale=replicas, max_scale=replicas))
        app.reaches(replicas)


def test_a_replicas_first_scale_up_needs_the_version_that_it_saw(kpad, shop):
    """Its cache may be behind the last owner's writes, and the scale-up would then remove pods."""
    scale(shop.deploy(scaling(min_scale=1)), 2)
    assert "resourceVersion" in kpad.api.writes("/scale")[0].body["metadata"]


def test_a_later_scale_up_needs_only_the_same_deployment(cluster, kpad, shop):
    app = shop.deploy(scaling(min_scale=1))
    scale(app, 2, 3)
    uid = cluster.kube.get(DEPLOYMENT, "default", f"{app.name}-deployment")["metadata"]["uid"]
    assert kpad.api.writes("/scale")[-1].body["metadata"] == {"uid": uid}


def test_an_event_that_has_expired_is_made_again_when_it_repeats(cluster, shop):
    app = shop.deploy(scaling(min_scale=1, max_scale=1))
    scale(app, 2, 1)
    app.autoscaler.gets_event("ScaledDown")
    cluster.kube.delete(EVENT, "default")
    eventually(lambda: not app.autoscaler.events(), "the Events to go")
    scale(app, 2)
    assert app.autoscaler.gets_event("ScaledUp")["count"] == 2


def test_kube_api_qps_spaces_the_writes(cluster):
    kpad = cluster.start_kpad("--kube-api-qps=1", "--kube-api-burst=1", proxied=True)
    began = time.monotonic()
    cluster.service("shop").deploy(scaling(min_scale=2))
    writes = kpad.api.writes("/scale|knative.dev")
    assert len(writes) >= 3 and writes[-1].at - began >= len(writes) - 1
