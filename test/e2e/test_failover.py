"""A wake-up needs no leader, and a revision's history outlives Leases and processes."""

import json
import signal
import time
from datetime import datetime

import pytest

from harness.api_proxy import Fault
from harness.kube import LEASE, POD_AUTOSCALER, SYSTEM, dig
from harness.objects import scaling, serving
from harness.pod_states import Failure
from harness.waiting import eventually, stays

SUMMARY = "autoscaling.knative.dev/summary"
WORKLOADS = "/namespaces/default/"
WINDOW = 6


def leader_and_standby(cluster):
    """The Lease outlasts the test, and the activator is attached to the standby."""
    cluster.configure("config-leader-election", lease_duration="1h")
    leader = cluster.start_kpad()
    leader.logs("gained bucket")
    standby = cluster.start_kpad(proxied=True)
    cluster.activator.link.redial(standby.report_url)
    eventually(lambda: cluster.activator.link.connected_to == standby.report_url, "the activator to move")
    return leader, standby


def summary_of(app):
    return json.loads(dig(app.autoscaler.get(), "status", "annotations", SUMMARY, default="{}"))


def idle_under_a_delay(shop, delay="1h"):
    """Returns the revision, and the end of the delay that keeps its three pods."""
    app = shop.deploy(scaling(target=1, scale_down_delay=delay))
    app.load(3)
    app.runs(3)
    app.load(0)
    eventually(lambda: "lastPod" in summary_of(app), "the load to leave the summary")
    pods, until = summary_of(app)["scaleDownDelay"]["holds"][0]
    assert pods == 3
    return app, datetime.fromisoformat(until).timestamp()


def explained(kpad, app):
    return json.loads(kpad.explain("-o", "json", str(app)).stdout)["revisions"][0]


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "frozen"])
def test_a_standby_wakes_a_revision_and_does_no_more(cluster, fate):
    leader, standby = leader_and_standby(cluster)
    app = cluster.service("shop").deploy_asleep(scaling(target=1, activation_scale=2))
    cluster.callback(leader.kill)
    leader.signal(fate)
    app.load(9)
    app.reaches(2)
    standby.logs("scaled from 0 to 2", "has not woken it")
    app.holds(2, seconds=2)
    app.load(0)
    app.holds(2, seconds=2)
    assert len(standby.api.writes()) - len(standby.api.writes("/events")) == 1
    assert cluster.holder() == leader.identity


def test_a_standby_respects_pins_maximums_and_revisions_that_were_given_up(cluster):
    leader, _ = leader_and_standby(cluster)
    pinned, capped = cluster.service("pinned"), cluster.service("capped")
    off, small = pinned.deploy_asleep(), capped.deploy_asleep(scaling(activation_scale=3))
    broken = cluster.service("broken").deploy(serving(progress_deadline="1s"), failure=Failure.IMAGE_PULL)
    broken.autoscaler.shows("Active", "False")
    broken.reaches(0)
    leader.kill()
    pinned.annotate(serving(service_pinned_scale=0))
    capped.annotate(serving(service_max_scale=2))
    for app in (off, broken, small):
        app.load(5)
    small.reaches(2)
    stays(lambda: (off.replicas, broken.replicas), (0, 0), 3, "the replicas")


def test_a_standby_that_has_missed_a_pin_does_not_undo_it(cluster):
    _, standby = leader_and_standby(cluster)
    shop = cluster.service("shop")
    app = shop.deploy_asleep()
    standby.api.silence_watches()
    shop.annotate(serving(service_pinned_scale=0))
    app.autoscaler.shows("ScalePinned", "True")
    app.load(1)
    eventually(lambda: any(each.path.endswith(app.name) for each in standby.api.exchanges), "the standby's check")
    app.holds(0, seconds=2)


def test_an_owner_that_hears_no_report_keeps_the_pod_that_a_standby_woke(cluster):
    cluster.start_kpad(env={"POD_IP": cluster.plane.subnet.allocate()}).logs("gained bucket")
    standby = cluster.start_kpad()
    cluster.activator.link.redial(standby.report_url)
    app = cluster.service("shop").deploy_asleep(start_delay=2)
    app.load(1)
    app.runs(1)
    assert app.steps[app.steps.index(1) :] == [1]


def test_a_lapsed_lease_stops_the_writing_but_not_the_measuring(cluster):
    cluster.configure("config-leader-election", lease_duration="8s", renew_deadline="4s", retry_period="500ms")
    kpad = cluster.start_kpad(proxied=True)
    app = cluster.service("shop").deploy(scaling(target=1, max_scale_down_rate=100))
    app.load(3)
    app.runs(3)
    kpad.api.inject(Fault(path="/leases", times=None, status=500))
    kpad.logs("lost bucket")
    lapsed = time.monotonic()
    app.load(1)
    eventually(lambda: explained(kpad, app)["plannedReplicas"] == 1, "a plan for the new load")
    assert not kpad.api.writes(WORKLOADS, since=lapsed)
    kpad.api.heal()
    eventually(lambda: app.replicas == 1, "the scale-down")
    assert not kpad.log(rule="restart")


def test_restarts_do_not_lengthen_a_delay(kpad, shop):
    app, ends = idle_under_a_delay(shop, "20s")
    deadline = ends + 20  # A delay that started afresh, even once, would end later.
    while app.replicas == 3:
        assert time.time() < deadline
        kpad.restart()
        restarted = time.monotonic()
        eventually(lambda at=restarted: app.replicas < 3 or time.monotonic() > at + WINDOW - 1, "a part of a window")
    assert time.time() >= ends


def test_a_standby_goes_on_with_the_delay_of_a_killed_leader(cluster):
    cluster.configure("config-leader-election", lease_duration="8s", renew_deadline="6s", retry_period="500ms")
    leader = cluster.start_kpad()
    app, _ = idle_under_a_delay(cluster.service("shop"))
    standby = cluster.start_kpad()
    leader.kill()
    standby.logs("gained bucket")
    eventually(lambda: explained(standby, app)["load"]["known"], "the first samples")
    rules = {each["rule"]: each["pods"] for each in explained(standby, app)["rules"]}
    assert rules["scale-down-delay"] == 3 and "restart" not in rules


def test_a_summary_that_cannot_be_trusted_gives_the_safe_hold(cluster, kpad, shop):
    app, _ = idle_under_a_delay(shop)
    good = summary_of(app)
    an_hour_ago = {"metadata": {"labels": {"kpad/held-at": str(int(time.time()) - 3600)}}}
    cases = {
        "not JSON": json.dumps(good)[:-9],
        "version 2": json.dumps(good | {"version": 2}),
        "unmeasured": json.dumps(good),
    }
    for cause, text in cases.items():
        kpad.stop()
        cluster.kube.patch(POD_AUTOSCALER, *app.key, {"status": {"annotations": {SUMMARY: text}}}, "status")
        cluster.kube.patch(LEASE, SYSTEM, "autoscaler-bucket-00-of-01", an_hour_ago)
        eventually(lambda text=text: text in app.autoscaler.get()["status"]["annotations"].values(), "the edit")
        kpad.start()
        kpad.logs("summary is not used", cause)
        eventually(lambda: "unknownLoad" in json.dumps(app.autoscaler.get()), "a new summary")
    assert summary_of(app)["unknownLoad"]["holds"][0][0] == app.replicas == 3


def test_a_wait_goal_remembers_across_a_restart(cluster, kpad, shop):
    app = shop.deploy_asleep(scaling(wait_goal="99% within 1s"), containerConcurrency=1, start_delay=3)
    app.load(1)
    eventually(lambda: "start" in summary_of(app).get("waitGoal", {}), "the start time to be stored")
    kpad.stop()
    taught = summary_of(app)
    taught["waitGoal"]["start"] = [77, 0]
    cluster.kube.patch(POD_AUTOSCALER, *app.key, {"status": {"annotations": {SUMMARY: json.dumps(taught)}}}, "status")
    kpad.start()
    eventually(lambda: summary_of(app)["written"] != taught["written"], "the next summary")
    assert summary_of(app)["waitGoal"]["start"][0] > 20
