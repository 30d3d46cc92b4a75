"""min-scale follows the Routes, whatever the labeler does."""

import re

import pytest

from harness import objects
from harness.objects import SERVING, labels_of, scaling, serving
from harness.pod_states import Failure
from harness.waiting import eventually


def routing_state(app):
    return labels_of(app.get())[SERVING + "routingState"]


@pytest.mark.parametrize(("percent", "tag"), [(100, None), (0, None), (0, "old")], ids=["traffic", "no-traffic", "tag"])
def test_a_route_gives_the_minimum_before_the_labeler_does(cluster, shop, percent, tag):
    old, new = shop.deploy_asleep(), shop.deploy_asleep()
    eventually(lambda: old.autoscaler.get()["spec"]["reachability"] == "Unreachable", "the labeler to let go")
    old.annotate(scaling(min_scale=3))
    old.holds(0, seconds=1)
    with cluster.world.paused("labeler", "routes"):
        shop.route([objects.target(old.name, percent, tag), objects.target(new.name, 100 - percent)])
        old.reaches(3)
        assert routing_state(old) == "reserve"


def test_the_minimum_holds_from_pending_through_a_route_until_that_is_deleted(cluster, kpad):
    app = cluster.configuration("shop").deploy(scaling(min_scale=3))
    app.holds(3, seconds=9)
    assert routing_state(app) == "pending"
    route = cluster.route("front", objects.latest("shop"))
    route.shows("Ready", "True")
    app.holds(3, seconds=2)
    route.delete()
    app.reaches(0)


def test_a_wrong_label_does_not_take_the_minimum_of_a_routed_revision(cluster, shop):
    app = shop.deploy(scaling(min_scale=3))
    with cluster.world.paused("labeler"):
        app.patch({"metadata": {"labels": serving(routingState="reserve")}})
        app.holds(3, seconds=10)
        assert app.autoscaler.get()["spec"]["reachability"] == "Unreachable"


def test_the_minimum_of_a_started_revision_holds_while_its_pods_fail(cluster, shop):
    app = shop.deploy(scaling(min_scale=3) | serving(progress_deadline="3s"))
    cluster.configure(activation_timeout_buffer="1s")
    app.fail(Failure.CRASH_LOOP)
    app.shows("Ready", "False")
    app.holds(3, seconds=10)


def test_a_revision_that_times_out_stays_at_zero_unless_some_pods_are_ready(cluster, kpad):
    cluster.configure(activation_timeout_buffer="1s")
    settings = scaling(min_scale=3) | serving(progress_deadline="3s")
    hopeless = cluster.service("none").deploy(settings, failure=Failure.NOT_READY)
    hopeful = cluster.service("some").deploy(settings, failure=Failure.NOT_READY, spared=1)
    hopeless.reaches(0)
    hopeless.shows("Ready", "False", reason="ProgressDeadlineExceeded")
    hopeless.holds(0, seconds=6)
    assert hopeful.steps == [1, 3]


def test_an_unclaimed_revision_gets_one_event_and_a_setting_ends_its_hold(cluster, kpad):
    app = cluster.configuration("shop").deploy(scaling(min_scale=2) | serving(progress_deadline="3s"))
    app.autoscaler.gets_event("Unclaimed")
    app.holds(2, seconds=4)
    assert [event["count"] for event in app.autoscaler.events("Unclaimed")] == [1]
    cluster.configure(pending_min_scale_period="2s")
    app.reaches(0)


def test_routing_and_the_autoscalers_spec_are_never_written(cluster):
    kpad = cluster.start_kpad(proxied=True)
    shop = cluster.service("shop")
    shop.annotate(serving(service_min_scale=2, service_max_scale=5))
    old = shop.deploy(scaling(min_scale=1))
    broken = shop.deploy(failure=Failure.IMAGE_PULL)
    broken.shows("ActivationHealthy", "False")
    shop.deploy()
    for app in (broken, old):
        app.reaches(0)

    assert not kpad.api.writes("/routes")
    writes = kpad.api.writes("/serving.knative.dev/|/podautoscalers")
    assert writes and all(re.search(r"/status(\?|$)", write.path) for write in writes)
    assert not any(re.search("routingState|dev/routes", str(write.body)) for write in kpad.api.writes())
