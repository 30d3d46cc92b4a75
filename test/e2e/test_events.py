"""Events tell those who cannot exec why the scale changed."""

from harness.api_proxy import Fault
from harness.objects import scaling
from harness.waiting import eventually


def test_waking_scaling_and_sleeping_each_give_their_reason(cluster, shop):
    app = shop.deploy_asleep(scaling(target=4))
    app.load(1)
    app.runs(1)
    app.load(18)
    app.runs(5)
    app.load(0)
    app.sleeps()
    events = {reason: app.autoscaler.gets_event(reason) for reason in ("Waking", "ScaledUp", "ScaledDown", "Sleeping")}
    assert {(event["type"], event["source"]["component"]) for event in events.values()} == {("Normal", "kpad")}
    assert "target of 4" in events["ScaledUp"]["message"]
    assert events["Waking"]["message"] in cluster.plane.kubectl("describe", "podautoscaler", app.name)


def test_events_are_aggregated_and_limited(shop):
    app = shop.deploy(scaling(min_scale=1, max_scale=1))
    for replicas in [2, 1] * 20:
        app.annotate(scaling(min_scale=replicas, max_scale=replicas))
        app.reaches(replicas)
    eventually(lambda: any(event["count"] > 1 for event in app.autoscaler.events()), "an Event to be repeated")
    events = app.autoscaler.events()
    assert len(events) <= 12 and 2 <= sum(event["count"] for event in events) < 40


def test_a_scale_write_goes_first_and_never_waits_for_an_event(cluster):
    kpad = cluster.start_kpad(proxied=True)
    stuck = kpad.api.inject(Fault("POST", "/events", times=None, delay=120))
    app = cluster.service("shop").deploy_asleep()
    for replicas in (1, 2, 3):
        app.annotate(scaling(min_scale=replicas))
        app.reaches(replicas)
    eventually(lambda: stuck.hits, "an Event")
    assert "/scale" in kpad.api.writes("/scale|/events")[0].path
