"""The main job: replicas follow the load, within their bounds."""

import pytest

from harness import installation
from harness.kube import METRIC, SKS
from harness.objects import AUTOSCALING, annotations_of, labels_of, scaling
from harness.pod_states import Failure
from harness.waiting import eventually


def test_from_zero_to_many_and_back(shop):
    app = shop.deploy_asleep(scaling(target=4))
    app.load(18)
    app.runs(5)
    app.autoscaler.shows("Active", "True")
    scales = {"desiredScale": 5, "actualScale": 5}
    eventually(lambda: scales.items() <= app.autoscaler.get()["status"].items(), f"the status to have {scales}")
    app.load(0)
    app.sleeps()
    app.shows("Active", "False", reason="NoTraffic")
    assert max(app.steps) == 5
    assert app.mode == "Proxy"
    assert shop.condition("Ready")["status"] == "True"


def test_a_new_revision_gets_its_serverless_service_metric_and_status(shop):
    app = shop.deploy(scaling(min_scale=1, window="20s", panic_window_percentage=25))
    app.autoscaler.shows("Ready", "True")
    app.shows("Ready", "True", METRIC)
    autoscaler, sks, metric = app.autoscaler.get(), app.get(SKS), app.get(METRIC)

    for child in (sks, metric):
        (owner,) = child["metadata"]["ownerReferences"]
        assert (owner["uid"], owner["controller"]) == (autoscaler["metadata"]["uid"], True)
        assert labels_of(child) == labels_of(autoscaler)
        assert annotations_of(child)[AUTOSCALING + "class"] == "kpa.autoscaling.knative.dev"
    assert sks["spec"]["objectRef"] == autoscaler["spec"]["scaleTargetRef"]
    assert metric["spec"] == {"stableWindow": 20e9, "panicWindow": 5e9, "scrapeTarget": f"{app.name}-private"}

    status = autoscaler["status"]
    assert (status["serviceName"], status["metricsServiceName"]) == (app.name, f"{app.name}-private")
    assert status["observedGeneration"] == autoscaler["metadata"]["generation"]
    assert [each["type"] for each in status["conditions"]] == ["Active", "Ready", "SKSReady", "ScaleTargetInitialized"]


def test_a_deleted_or_edited_child_is_restored(shop):
    app = shop.deploy(scaling(min_scale=1))
    app.awaits(METRIC)
    app.delete(METRIC)
    app.patch({"spec": {"protocolType": "h2c"}}, SKS)
    eventually(lambda: app.get(METRIC), "a new Metric")
    eventually(lambda: app.get(SKS)["spec"]["protocolType"] == "http1", "the ServerlessService to be mended")


def test_rps_is_scraped_and_held_under_max_scale(shop):
    app = shop.deploy(
        scaling(metric="rps", target=10, target_utilization_percentage=100, max_scale=6, target_burst_capacity=0)
    )
    app.load(1, rps=35)
    app.enters("Serve")
    app.reaches(4)
    app.load(1, rps=200)
    app.reaches(6)
    app.holds(6, seconds=3)


def test_container_concurrency_and_utilization_set_the_target(shop):
    app = shop.deploy(scaling(target=50, target_utilization_percentage=50), containerConcurrency=10)
    app.load(19)
    app.reaches(4)
    app.holds(4, seconds=3)


def test_legacy_spellings_apply_unless_the_current_one_is_there(shop):
    legacy = shop.deploy(
        {AUTOSCALING + "minScale": "2", AUTOSCALING + "maxScale": "3"} | scaling(target=1, max_scale=4)
    )
    legacy.reaches(2)
    legacy.load(20)
    legacy.reaches(4)


def test_panic_answers_a_burst_within_a_long_window_and_then_holds(shop):
    app = shop.deploy(scaling(target=4, window="10m", panic_window_percentage=1))
    app.load(30)
    app.reaches(8)
    app.load(1)
    app.holds(8, seconds=5)


def test_the_cluster_rate_limits_bound_each_step(cluster, shop):
    cluster.configure(max_scale_up_rate=2)
    app = shop.deploy(scaling(target=1))
    app.load(7.5)
    app.reaches(8)
    app.load(0.5)
    app.reaches(1)
    assert all(before // 2 <= after <= before * 2 for before, after in zip(app.steps, app.steps[1:], strict=False))


def test_the_weighted_average_reaches_the_same_count(shop):
    app = shop.deploy(scaling(target=4, metric_aggregation_algorithm="weighted-exponential"))
    app.load(11)
    app.reaches(3)


def test_the_activator_is_in_the_path_while_burst_capacity_is_short(shop):
    app = shop.deploy(scaling(target=100, min_scale=3, target_burst_capacity=150, panic_window_percentage=50))
    app.load(10)
    app.enters("Serve")
    assert app.get(SKS)["spec"]["numActivators"] == 5
    app.load(200)
    app.enters("Proxy")


def test_a_revision_is_ready_only_at_its_initial_scale(shop):
    app = shop.deploy(scaling(initial_scale=3), failure=Failure.STARTING, spared=2)
    app.autoscaler.shows("Active", "Unknown", reason="Queued")
    assert app.autoscaler.condition("ScaleTargetInitialized")["status"] == "Unknown"
    app.recover()
    app.shows("Ready", "True")
    assert app.steps[0] == len(app.workload.ready_pods) == 3


def test_another_class_is_left_alone(cluster, shop):
    other = shop.deploy({AUTOSCALING + "class": "hpa.autoscaling.knative.dev"} | scaling(min_scale=3), wait=False)
    other.load(500)
    cluster.service("cart").deploy(scaling(min_scale=2))
    other.holds(1, seconds=2)
    assert "status" not in other.autoscaler.get()
    assert not other.get(SKS) and not other.get(METRIC)


def test_revisions_of_one_name_in_two_namespaces_are_apart(cluster, shop):
    here = shop.deploy(scaling(target=1, min_scale=1))
    there = cluster.service("shop", namespace="other").deploy(scaling(target=1, min_scale=1))
    there.load(2.5)
    there.reaches(3)
    assert here.steps == [1]


@pytest.mark.parametrize("has_scale_subresource", [True, False], ids=["since-1.22", "before-1.22"])
def test_it_scales_under_either_role(cluster, has_scale_subresource):
    account = installation.ACCOUNT if has_scale_subresource else installation.account_before_1_22(cluster.kube)
    kpad = cluster.start_kpad(account=account, proxied=True)
    app = cluster.service("shop").deploy(scaling(min_scale=2))
    app.annotate(scaling(min_scale=3))
    app.reaches(3)
    accepted = [write.path for write in kpad.api.writes("/deployments/") if write.status == 200]
    assert {"/scale" in path for path in accepted} == {has_scale_subresource}
