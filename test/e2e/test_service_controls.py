"""A Service's ceiling, schedule and pin."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import yaml

from harness import manual, objects
from harness.kube import ROUTE, dig
from harness.objects import AUTOSCALING, scaling, serving
from harness.waiting import eventually

ONE_REQUEST_A_POD = scaling(target=1)


def half_and_half(shop, **settings):
    blue, green = shop.deploy_asleep(ONE_REQUEST_A_POD), shop.deploy_asleep(ONE_REQUEST_A_POD)
    shop.route({blue: 50, green: 50})
    shop.annotate(serving(**settings))
    eventually(lambda: len(dig(shop.get(ROUTE), "status", "traffic", default=[])) == 2, "the split")
    return blue, green


def window(start, end, bounds, zone="Asia/Kolkata"):
    """A daily window from `start` to `end` hours from now."""
    times = (datetime.now(ZoneInfo(zone)) + timedelta(hours=hours) for hours in (start, end))
    return "Mon-Sun {:%H:%M}-{:%H:%M} {} {}".format(*times, zone, bounds)


def test_the_manuals_service_runs_between_its_bounds(shop):
    app = shop.deploy_asleep(ONE_REQUEST_A_POD)
    service = yaml.safe_load(manual.example("settings.md", "yaml", "Bounds for a whole Service"))
    shop.annotate(objects.annotations_of(service))
    app.runs(4)
    app.load(50)
    app.reaches(20)
    app.holds(20, seconds=2)


def test_the_ceiling_lends_what_one_revision_does_not_need(kpad, shop):
    blue, green = half_and_half(shop, service_max_scale=6)
    green.load(0.5)
    green.runs(1)
    blue.load(9.5)
    blue.runs(5)
    kpad.logs("scaled from", "service-max-scale", to=5)
    assert "service-max-scale" in kpad.explain(str(blue)).stdout

    def demand():
        return dig(blue.autoscaler.get(), "status", "annotations", AUTOSCALING + "demand")

    eventually(lambda: demand() == "10", "the unclamped demand to be published")
    green.load(9.5)
    green.reaches(3)
    blue.reaches(3)
    shop.annotate(serving(service_max_scale=None))
    blue.reaches(10)
    eventually(lambda: demand() is None, "the demand to be withdrawn")


def test_a_revision_with_load_gets_a_pod_even_above_the_ceiling(shop):
    apps = half_and_half(shop, service_max_scale=1)
    for app in apps:
        app.load(5)
    for app in apps:
        app.runs(1)
        app.holds(1, seconds=2)


def test_the_ceiling_holds_across_buckets(cluster):
    cluster.configure("config-leader-election", buckets=2)
    replicas = [cluster.start_kpad(), cluster.start_kpad()]
    eventually(lambda: [each.metric("kpad_leases_held") for each in replicas] == [1, 1], "a bucket for each replica")
    shop = cluster.service("shop")
    by_owner = {}
    while len(by_owner) < 2:
        app = shop.deploy_asleep(ONE_REQUEST_A_POD)
        (owner,) = (each for each in replicas if each.metric("kn_revision_pods_count", kn_revision_name=app.name) == 0)
        by_owner[owner] = app
    blue, green = by_owner.values()
    shop.route({blue: 50, green: 50})
    shop.annotate(serving(service_max_scale=6))
    green.load(0.5)
    green.runs(1)
    blue.load(9.5)
    blue.runs(5)
    green.load(9.5)
    green.reaches(3)
    blue.reaches(3)


@pytest.mark.parametrize("control", [{"service_max_scale": 1}, {"service_pinned_scale": 0}], ids=["ceiling", "pin"])
def test_no_ceiling_or_pin_fails_a_starting_revision(shop, control):
    shop.annotate(serving(**control))
    app = shop.deploy(scaling(initial_scale=3, min_scale=3), start_delay=2)
    app.reaches(*control.values())
    assert app.condition("Ready")["status"] == "True"


def test_the_first_matching_window_replaces_the_minimum(kpad, shop):
    app = shop.deploy_asleep()
    schedule = [window(1, 2, "min=9"), window(-1, 1, "max=8", "UTC"), window(-1, 1, "min=3"), window(-2, 2, "min=5")]
    shop.annotate(serving(service_min_scale=1, service_scale_schedule="; ".join(schedule)))
    app.reaches(3)
    kpad.logs("scaled from", "service-scale-schedule", to=3)
    kpad.restart()
    app.holds(3, seconds=2)
    shop.annotate(serving(service_scale_schedule=window(1, 2, "min=9")))
    app.reaches(1)


def test_a_window_across_midnight_sets_the_maximum(shop):
    app = shop.deploy(ONE_REQUEST_A_POD)
    shop.annotate(serving(service_scale_schedule=window(-1, 22, "max=2", "Europe/Berlin")))
    app.load(10)
    app.reaches(2)
    app.holds(2, seconds=3)


def test_a_pin_beats_load_and_bounds_and_is_shown(kpad, shop):
    blue, green = half_and_half(shop, service_pinned_scale=4, service_min_scale=8)
    blue.annotate(scaling(max_scale=1))
    green.load(20)
    for app in (blue, green):
        app.reaches(2)
    green.holds(2, seconds=3)
    for holder in (blue.autoscaler, shop):
        holder.shows("ScalePinned", "True", severity="Info")
    kpad.logs("scaled from", "service-pinned-scale")

    shop.annotate(serving(service_pinned_scale=None))
    blue.reaches(1)
    for holder in (blue.autoscaler, shop):
        holder.loses("ScalePinned")


def test_a_pin_at_zero_stops_a_busy_service_behind_the_activator(shop):
    app = shop.deploy(scaling(min_scale=2, target_burst_capacity=0))
    app.load(5)
    shop.annotate(serving(service_pinned_scale=0))
    app.reaches(0)
    app.holds(0, seconds=3)
    assert app.mode == "Proxy" and shop.condition("Ready")["status"] == "True"
    shop.annotate(serving(service_pinned_scale=None))
    app.runs(2)


def test_a_pin_with_an_end_lifts_itself(shop):
    app = shop.deploy(scaling(min_scale=1, max_scale=1))
    shop.annotate(serving(service_pinned_scale=f"3 until {objects.timestamp(offset=3600)}"))
    app.reaches(3)
    end = objects.timestamp(offset=4)
    shop.annotate(serving(service_pinned_scale=f"3 until {end}"))
    app.reaches(1)
    assert objects.timestamp() >= end
    shop.loses("ScalePinned")


@pytest.mark.parametrize(
    "control",
    [
        {"service_max_scale": "-1"},
        {"service_scale_schedule": "Mon-Sun 00:00-23:59 Mars/Olympus min=3"},
        {"service_pinned_scale": "3 until teatime"},
    ],
    ids=["ceiling", "schedule", "pin"],
)
def test_a_bad_value_is_ignored_with_an_event(shop, control):
    app = shop.deploy(scaling(min_scale=1))
    shop.annotate(serving(**control))
    (key,) = serving(**control)
    assert key.partition("/")[2] in shop.gets_event("InvalidAnnotation")["message"]
    assert app.steps == [1]
