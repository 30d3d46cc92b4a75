"""Writes and watches on a cluster that is slow, crowded, or restored from a backup."""

import itertools
import signal
import time

import pytest

from harness import vitals
from harness.api_proxy import Fault
from harness.kube import CONFIG_MAP, DEPLOYMENT, POD_AUTOSCALER, SKS, SYSTEM, dig
from harness.objects import scaling, serving
from harness.pod_states import Failure
from harness.waiting import eventually

SCALE = "/deployments/.*scale"


@pytest.fixture
def kpad(cluster):
    return cluster.start_kpad(proxied=True)


def test_a_write_may_take_longer_than_a_lease_lasts(kpad, shop):
    app = shop.deploy_asleep()
    kpad.api.inject(Fault("PATCH", SCALE, times=None, delay=17))
    app.load(1)
    kpad.logs("scaled from 0 to 1")
    assert len(kpad.api.writes(SCALE)) == 1


def test_slow_writes_get_through_while_others_keep_changing_the_objects(cluster, kpad, shop):
    app = shop.deploy(scaling(min_scale=1, target_burst_capacity=-1))
    app.enters("Proxy")
    kpad.api.inject(Fault("PATCH", "/podautoscalers/|/serverlessservices/", times=None, delay=1))
    app.annotate(scaling(min_scale=2, target_burst_capacity=0))
    rounds = itertools.count()

    def written_in_spite_of_a_change():
        for kind in (POD_AUTOSCALER, SKS):
            cluster.kube.patch(kind, *app.key, {"metadata": {"labels": {"round": str(next(rounds))}}})
        return app.mode == "Serve" and dig(app.autoscaler.get(), "status", "actualScale") == 2

    eventually(written_in_spite_of_a_change, "the status and the mode")
    assert "min-scale" in app.autoscaler.get()["status"]["annotations"]["autoscaling.knative.dev/reason"]


def test_a_write_after_many_conflicts_still_respects_changed_conditions(kpad, shop):
    app = shop.deploy(scaling(min_scale=1))
    app.autoscaler.shows("Ready", "True")
    kpad.api.silence_watches("/podautoscalers")
    conditions = [*app.autoscaler.get()["status"]["conditions"], {"type": "Foreign", "status": "True"}]
    app.autoscaler.patch({"status": {"conditions": conditions}})
    app.annotate(scaling(min_scale=2))
    eventually(lambda: dig(app.autoscaler.get(), "status", "actualScale") == 2, "the status")
    assert app.autoscaler.condition("Foreign") and 422 in [write.status for write in kpad.api.writes("/podautoscalers")]


def test_a_stuck_scale_down_is_withdrawn_when_the_pods_are_wanted_again(kpad, shop):
    app = shop.deploy(scaling(min_scale=2))
    app.runs(2)
    stuck = kpad.api.inject(Fault("PATCH", SCALE, delay=120))
    app.annotate(scaling(min_scale=1, max_scale=1))
    eventually(lambda: stuck.hits, "the scale-down")
    app.annotate(scaling(min_scale=3, max_scale=3))
    app.reaches(3)
    assert kpad.metric("kpad_api_errors_total", code="0") == 0, "the scale-up waited for a time-out"


def test_stuck_scale_ups_leave_room_for_a_wake_up(cluster, kpad, shop):
    others = [cluster.service(f"other{number}").deploy(scaling(min_scale=1)) for number in range(16)]
    app = shop.deploy_asleep()
    stuck = kpad.api.inject(Fault("PATCH", "/deployments/other", times=None, delay=120))
    for other in others:
        other.annotate(scaling(min_scale=2))
    eventually(lambda: stuck.hits >= 14 and kpad.metric("kpad_queue_depth") >= 2, "the scale-ups to pile up")
    app.load(1)
    app.reaches(1)
    assert kpad.metric("kpad_api_errors_total", code="0") == 0, "the wake-up waited for a time-out"


def test_stuck_deletion_costs_take_few_connections_and_hold_up_no_scale_down(cluster, kpad):
    apps = [cluster.service(f"shop{n}").deploy(scaling(min_scale=8, target_burst_capacity=0)) for n in range(12)]
    for app in apps:
        for pod in app.runs(8)[4:]:
            pod.long_requests = 1
    stuck = kpad.api.inject(Fault("PATCH", "/pods/", times=None, delay=120))
    cluster.configure(max_scale=4)
    for app in apps:
        app.reaches(4)
    assert 0 < stuck.hits <= 4


def test_a_write_that_is_undone_again_and_again_backs_off(cluster, kpad, shop):
    app = shop.deploy(scaling(min_scale=2))
    app.runs(2)
    began = time.monotonic()
    for _ in range(7):
        seen = len(app.steps)
        cluster.kube.patch(DEPLOYMENT, app.namespace, f"{app.name}-deployment", {"spec": {"replicas": 1}})
        eventually(lambda seen=seen: app.steps[seen:] == [1, 2], "kpad to put the minimum back")
    *_, before_last, last = kpad.api.writes(SCALE, since=began)
    assert last.at - before_last.at >= 0.8


@pytest.mark.parametrize("replicas", [1, 2])
def test_slow_scale_ups_do_not_pass_a_services_maximum(cluster, replicas):
    cluster.configure("config-leader-election", buckets=replicas)
    kpads = [cluster.start_kpad(proxied=True) for _ in range(replicas)]
    eventually(lambda: all(each.metric("kpad_leases_held") == 1 for each in kpads), "a bucket for each replica")
    shop = cluster.service("shop")
    apps = [shop.deploy(scaling(target=1, min_scale=1)) for _ in range(4)]
    shop.route(dict.fromkeys(apps, 25))
    shop.annotate(serving(service_max_scale=8))
    for app in apps:
        eventually(lambda app=app: "/demand" in str(app.autoscaler.get()["status"]), "its demand to be published")
        app.runs(1)
    assert all(each.metric("kpad_revisions") for each in kpads)
    for each in kpads:
        each.api.inject(Fault("PATCH", SCALE, times=None, delay=3))
    for app in apps:
        app.load(10)

    def shared_evenly():
        with cluster.world.lock:
            counts = [app.replicas for app in apps]
        assert sum(counts) <= 8, counts
        return counts == [2] * 4

    eventually(shared_evenly, lambda: f"two pods each: {[app.steps for app in apps]}")


def test_a_restored_etcd_is_noticed_by_a_replica_that_missed_the_outage(cluster):
    kpad = cluster.start_kpad()
    app = cluster.service("shop").deploy(scaling(min_scale=1))
    cluster.plane.back_up()
    for number in range(500):
        cluster.kube.patch(CONFIG_MAP, SYSTEM, "config-network", {"data": {"_padding": str(number)}})
    app.annotate(scaling(min_scale=4))
    app.runs(4)
    kpad.signal(signal.SIGSTOP)
    cluster.restore()
    app.annotate(scaling(min_scale=2))
    kpad.signal(signal.SIGCONT)
    with vitals.calm(kpad, lines=40):
        app.runs(2)
        eventually(lambda: app.autoscaler.get()["status"]["actualScale"] == 2, "the status")
    kpad.logs("restore of etcd")


def test_a_lagging_deployment_status_causes_no_list_of_pods(cluster, kpad, shop):
    app = shop.deploy(scaling(min_scale=2))
    app.runs(2)
    since, counts = time.monotonic(), itertools.cycle([1, None])

    def requests(word):
        return [each for each in kpad.api.exchanges if each.at > since and "/pods?" in each.path and word in each.path]

    def lag():
        status = {"status": {"readyReplicas": next(counts), "availableReplicas": None}}
        cluster.kube.patch(DEPLOYMENT, app.namespace, f"{app.name}-deployment", status, "status")
        return requests("watch=")

    with cluster.world.paused("pods"):
        eventually(lag, "kpad to doubt its watch")
    assert not requests("limit=500")


def test_busy_pods_that_turn_unready_stay_until_they_are_idle(kpad, shop):
    app = shop.deploy(scaling(min_scale=3, target_burst_capacity=0))
    *_, busy = app.runs(3)
    busy.long_requests = 1
    app.fail(Failure.NOT_READY, spared=2)
    eventually(lambda: "still have requests" in kpad.explain(str(app)).stdout, "kpad to see its request")
    app.annotate(scaling(min_scale=1))
    app.holds(3, seconds=4)
    busy.long_requests = 0
    app.reaches(1)
