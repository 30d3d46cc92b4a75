"""kpad --dry-run judges another autoscaler's work, with read-only rights."""

import json

import pytest

from harness import installation
from harness.kube import DEPLOYMENT
from harness.objects import scaling
from harness.pod_states import Failure
from harness.waiting import eventually, stays


@pytest.fixture
def observer(cluster):
    return cluster.start_kpad("--dry-run", account=installation.read_only_account(cluster.kube), proxied=True)


def test_it_logs_and_counts_where_it_would_differ_and_writes_nothing(cluster, kpad, shop, observer):
    app = shop.deploy(scaling(target=4, min_scale=1, target_burst_capacity=1000))
    kpad.stop()
    app.load(11)
    line = observer.logs("would scale", to=3)
    assert (line["knative.dev/key"], line["from"]) == (str(app), 1) and "concurrency" in line["reason"]
    assert observer.metric("kpad_dry_run_differences_total", rule=line["rule"]) >= 1
    stays(lambda: len(observer.log("would scale", to=3)), 1, 4, "the lines about one difference")

    assert app.steps == [1] and cluster.holder() == ""
    assert not observer.api.writes()
    assert not [exchange for exchange in observer.api.exchanges if exchange.status == 403]


def test_it_is_silent_where_it_agrees(cluster, kpad, shop):
    app = shop.deploy(scaling(target=4))
    app.load(11)
    app.runs(3)
    observer = cluster.start_kpad("--dry-run")
    stays(lambda: observer.log("would scale"), [], 9, "the differences")

    kpad.stop()
    cluster.kube.patch(DEPLOYMENT, "default", f"{app.name}-deployment", {"spec": {"replicas": 1}})
    observer.logs("would scale", to=3)


def test_pods_for_requests_that_wait_in_the_activator_are_no_saving(cluster, kpad, shop):
    app = shop.deploy(scaling(min_scale=1, target_burst_capacity=-1), containerConcurrency=1)
    observer = cluster.start_kpad("--dry-run")

    def verdict():
        return json.loads(observer.explain("--verdict", "-o", "json").stdout)["verdict"]

    eventually(lambda: verdict()["agreed"], "an agreement")
    kpad.stop()
    app.fail(Failure.STARTING, spared=1)
    cluster.kube.patch(DEPLOYMENT, "default", f"{app.name}-deployment", {"spec": {"replicas": 9}})
    eventually(lambda: verdict().get("setApart", {}).get("decisions", 0) >= 4, "the difference to be set apart")
    assert not verdict()["differences"] and "no saving" in observer.explain("--verdict").stdout
