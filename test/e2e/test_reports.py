"""The report port: the activators' WebSocket, and what else arrives there."""

import math
import time

import pytest

from harness.kpad import REPORT_PORT
from harness.objects import scaling
from harness.waiting import eventually
from harness.wire import Report, Stat, batch

ACTIVATOR_ONLY = scaling(target=4, target_burst_capacity=-1)


def report(app, concurrency, **fields):
    return batch([Report(*app.key, Stat("activator-1", concurrency=concurrency, requests=1, **fields))])


def test_one_report_wakes_a_revision(cluster, shop):
    app = shop.deploy_asleep()
    cluster.activator.link.send(report(app, 1))
    app.reaches(1)


def test_one_batch_wakes_many_revisions(cluster, kpad):
    apps = [cluster.service(f"shop-{number}").deploy_asleep() for number in range(5)]
    cluster.activator.link.send(b"".join(report(app, 1) for app in apps))
    for app in apps:
        app.reaches(1)


def test_a_sleepers_first_burst_starts_a_fresh_window(shop):
    """With panic out of reach, only a window without the idle seconds can show the whole burst."""
    app = shop.deploy_asleep(ACTIVATOR_ONLY | scaling(target=10, window="1h", panic_threshold_percentage=1000))
    app.holds(0, seconds=8)
    app.load(39)
    app.reaches(4, within=15)


def test_probes_and_pings_are_answered(cluster, kpad):
    assert kpad.get(REPORT_PORT, "/anything", {"K-Kubelet-Probe": "autoscaler"}) == (200, "")
    assert kpad.get(REPORT_PORT, "/")[0] == 400
    eventually(lambda: cluster.activator.link.pongs, "a pong")


def test_bad_reports_are_dropped_and_counted_and_the_connection_stays(cluster, kpad, shop):
    app = shop.deploy_asleep()
    link = cluster.activator.link
    stranger = batch([Report("default", "nobody", Stat("activator-1", concurrency=1))])
    bad = [b"\xff\xff\xff", stranger, *(report(app, load) for load in (math.nan, math.inf, -1))]
    for message in [*bad, "text"]:
        link.send(message)
    eventually(lambda: (kpad.metric("kpad_reports_dropped_total") or 0) >= len(bad), "each to be counted")
    app.holds(0, seconds=1)
    link.send(report(app, 1))
    app.reaches(1)
    assert not link.close_codes


@pytest.mark.parametrize(("copies", "bunch"), [(2, 1), (1, 3)], ids=["twice", "bunched"])
def test_repeated_or_bunched_reports_are_not_extra_load(cluster, shop, copies, bunch):
    app = shop.deploy(ACTIVATOR_ONLY)
    app.load(11)
    app.reaches(3)
    cluster.activator.copies, cluster.activator.bunch = copies, bunch
    app.holds(3, seconds=8)


def test_a_senders_wrong_clock_does_not_wipe_the_window(cluster, shop):
    app = shop.deploy(ACTIVATOR_ONLY)
    app.load(11)
    app.reaches(3)
    for offset in (3600, -3600):
        cluster.activator.link.send(report(app, 0.1, timestamp=int(time.time()) + offset))
    app.holds(3, seconds=9)


def test_a_silent_activator_is_not_zero_while_pods_show_proxied_load(cluster, shop):
    app = shop.deploy(scaling(target=4, target_burst_capacity=1000))
    app.load(11)
    app.runs(3)
    cluster.activator.link.redial()
    app.holds(3, seconds=10)


def test_a_silent_activator_is_not_zero_when_it_is_always_in_the_path(cluster, shop):
    app = shop.deploy(scaling(target=4, target_burst_capacity=-1))
    app.load(9)
    app.runs(3)
    cluster.activator.link.redial()
    app.holds(3, seconds=12)


def test_a_waiting_request_wakes_a_revision_that_scales_on_rps(shop):
    app = shop.deploy_asleep(scaling(metric="rps", target=10))
    app.load(2, rps=0)
    app.runs(1)
    app.holds(1, seconds=10)
