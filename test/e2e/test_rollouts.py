"""Deploying under load: warm rollouts, budgets, and minimums within a quota."""

import json
import shlex

import yaml

from harness import manual
from harness.handles import split
from harness.kpad import ROOT
from harness.kube import ROUTE, dig
from harness.objects import scaling, serving
from harness.pod_states import Failure
from harness.waiting import eventually


def template_annotations(manifest):
    return dig(yaml.safe_load(manifest), "spec", "template", "metadata", "annotations")


WARM = template_annotations(manual.example("rollouts.md", "yaml")) | scaling(target=1)
CANARY = "A standby"


def example(name):
    return template_annotations((ROOT / "config" / name).read_text())


def busy(service, annotations, pods):
    app = service.deploy(annotations)
    app.load(pods - 0.5)
    app.runs(pods)
    return app


def traffic_of(service):
    return dig(service.get(ROUTE), "status", "traffic", default=[])


def gets_the_traffic(service, app):
    eventually(
        lambda: [each["revisionName"] for each in traffic_of(service)] == [app.name],
        lambda: f"{app} to get the traffic; it went {app.steps}",
    )


def test_a_knative_that_would_not_wait_is_noticed_and_no_old_pod_is_traded(cluster, kpad, shop):
    old = busy(shop, scaling(target=1, min_scale=4), 4)
    old.load(1.5)
    budget = scaling(target=4, min_scale=4, rollout_max_surge=0, rollout_max_unavailable=1)
    new = shop.deploy(budget, failure=Failure.STARTING)
    with cluster.world.paused("revisions"):
        others = [each for each in new.get()["status"]["conditions"] if each["type"] != "ResourcesAvailable"]
        available = {"type": "ResourcesAvailable", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}
        new.patch({"status": {"conditions": [*others, available]}})
        assert "first ready pod" in new.autoscaler.gets_event("KnativeDoesNotWait")["message"]
    assert min(old.steps[old.steps.index(4) :]) >= 3


def test_a_warm_revision_is_ready_only_with_the_pods_for_the_load_in_its_own_target(kpad, shop):
    old = busy(shop, scaling(target=1), 6)
    new = shop.deploy(example("rollout-warm.yaml") | scaling(target=2), failure=Failure.STARTING)
    new.reaches(3)
    new.fail(Failure.STARTING, spared=2)
    eventually(lambda: "Warming: it has 2 ready and needs 3" in kpad.explain(new.name).stdout, "explain's step")
    assert new.condition("Ready")["status"] == "Unknown"

    new.recover()
    gets_the_traffic(shop, new)
    assert "keeps 3 pods" in new.autoscaler.gets_event("RolloutSettling")["message"]
    old.load(0)
    new.holds(3, seconds=2)
    new.sleeps()


def test_a_rollback_orders_the_pods_at_once_when_another_replica_has_the_load(cluster):
    cluster.configure("config-leader-election", buckets=2)
    replicas = [cluster.start_kpad(), cluster.start_kpad()]
    eventually(lambda: [each.metric("kpad_leases_held") for each in replicas] == [1, 1], "a bucket for each replica")
    shop, by_owner = cluster.service("shop"), {}
    while len(by_owner) < 2:
        app = shop.deploy_asleep(WARM)
        (owner,) = (each for each in replicas if each.metric("kn_revision_pods_count", kn_revision_name=app.name) == 0)
        by_owner[owner] = app
    sleeper, latest = by_owner.values()
    gets_the_traffic(shop, latest)
    latest.load(7.5)
    latest.runs(8)

    shop.route({sleeper: 50, latest: 50})
    sleeper.reaches(4)
    assert sleeper.steps == [0, 4]


def test_a_warm_rollout_goes_on_with_the_pods_that_came(shop):
    busy(shop, WARM, 4)
    new = shop.deploy(WARM | serving(progress_deadline="16s"), failure=Failure.STARTING)
    new.reaches(4)
    new.fail(Failure.STARTING, spared=2)
    gets_the_traffic(shop, new)
    event = new.autoscaler.gets_event("RolloutShortOfPods")
    assert event["type"] == "Warning" and "only 2 of 4" in event["message"]
    assert new.steps[:3] == [1, 4, 2]


def test_a_service_minimum_rolls_out_within_a_quota(cluster, shop):
    cluster.world.node.quota = 6
    shop.annotate(serving(service_min_scale=4))
    old = shop.deploy()
    old.runs(4)
    gets_the_traffic(shop, old)
    new = shop.deploy()
    new.runs(4)
    old.reaches(0)
    assert "room for 6 pods" in new.autoscaler.gets_event("PodsRefused")["message"]


def test_the_minimum_does_not_return_to_the_old_revision_when_a_quota_fails_the_one_with_the_traffic(cluster, shop):
    shop.annotate(serving(service_min_scale=2))
    old = shop.deploy()
    gets_the_traffic(shop, old)
    new = shop.deploy(scaling(target=1))
    gets_the_traffic(shop, new)
    old.runs(0)

    cluster.world.node.quota = 4
    new.load(5.5)
    new.shows("Ready", "False", reason="FailedCreate")
    old.holds(0, seconds=2)


def test_two_gpus_roll_two_pods_across_a_restart(cluster, kpad, shop):
    cluster.world.node.quota = 2
    budget = example("rollout-budget.yaml")
    old = shop.deploy(budget)
    gets_the_traffic(shop, old)
    new = shop.deploy(budget, failure=Failure.STARTING)
    old.runs(1)
    eventually(lambda: len(new.workload.pods) == 1, "a new pod in the old one's place")
    kpad.restart()
    eventually(lambda: "MakingWay" in kpad.explain(old.name).stdout, "the new kpad to carry on")

    new.recover()
    gets_the_traffic(shop, new)
    new.runs(2)
    assert old.steps[-3:] == [2, 1, 0]


def test_with_a_rollout_duration_old_pods_leave_only_as_their_share_falls(cluster, shop):
    budget = scaling(min_scale=6, rollout_max_surge=1, rollout_max_unavailable=1)
    shop.annotate(serving(rollout_duration="10m"))
    old = shop.deploy(budget)
    gets_the_traffic(shop, old)
    with cluster.world.paused("routes"):
        new = shop.deploy(budget)
        assert (old.replicas, new.replicas) == (5, 2)
        shop.patch({"status": {"traffic": split({old: 40, new: 60})}}, ROUTE)
        new.runs(5)
        assert old.replicas == 2


def test_the_old_revision_gets_its_pods_back_when_the_new_one_fails(shop):
    budget = scaling(min_scale=3, rollout_max_surge=0, rollout_max_unavailable=1)
    old = shop.deploy(budget)
    gets_the_traffic(shop, old)
    new = shop.deploy(budget, failure=Failure.STARTING)
    old.runs(2)
    new.fail(Failure.CRASH_LOOP)
    old.runs(3)
    new.reaches(0)
    assert new.autoscaler.gets_event("RolloutFailed")["type"] == "Warning"


def test_a_budget_of_nothing_is_ignored_with_an_event(shop):
    app = shop.deploy(scaling(rollout_max_surge=0, rollout_max_unavailable="0%"))
    assert "both 0" in app.autoscaler.gets_event("InvalidAnnotation")["message"]


def test_a_rollout_that_would_break_its_budget_waits_for_a_rollout_duration(kpad, shop):
    budget = scaling(target=1, rollout_max_surge=1, rollout_max_unavailable=0)
    old = busy(shop, budget, 4)
    new = shop.deploy(budget, failure=Failure.STARTING)
    assert 'rollout-max-surge: "4"' in new.autoscaler.gets_event("RolloutBlocked")["message"]
    assert "rollout-duration" in kpad.explain(new.name).stdout
    new.reaches(0)
    eventually(lambda: "no longer blocked" in kpad.explain(new.name).stdout, "explain says what comes next")
    assert old.steps[-1] == max(old.steps) == 4
    new.autoscaler.shows("Ready", "Unknown", reason="RolloutBlocked")
    assert kpad.metric("kpad_rollout_blocked", kn_revision_name=new.name) == 1

    shop.annotate(serving(rollout_duration="10m"))
    new.reaches(1)
    new.autoscaler.shows("Active", "Unknown", reason="Queued")


def test_the_manuals_canary_goes_from_10_to_100_percent_and_back(plane, kpad, shop):
    """Each command of the manual is run with kubectl."""
    manifest = yaml.safe_load(manual.example("rollouts.md", "yaml", CANARY))
    annotations = dig(manifest, "spec", "template", "metadata", "annotations") | scaling(target=1)
    old = busy(shop, annotations, 6)
    shop.route({old: 100})
    canary = shop.deploy(annotations)
    shop.route({old: 90, canary: 10})
    ask, wait, promote, tidy, roll_back = (
        shlex.split(line.replace("shop-00006", old.name).replace("shop-00007", canary.name))[1:]
        for line in manual.example("rollouts.md", "sh", CANARY).replace("\\\n", "").splitlines()
        if line.startswith("kubectl")
    )

    plane.kubectl(f"-n={shop.namespace}", *ask)
    plane.kubectl(f"-n={shop.namespace}", *wait)
    assert canary.replicas == 6 and "service-standby keeps 6" in kpad.explain(canary.name).stdout
    eventually(lambda: "standby" in kpad.explain("--waste", canary.name).stdout, "the standby's account")

    plane.kubectl(f"-n={shop.namespace}", *promote)
    plane.kubectl(f"-n={shop.namespace}", *tidy)
    gets_the_traffic(shop, canary)
    old.load(0)
    canary.load(5.5)
    eventually(lambda: "rollout-standby keeps 6" in kpad.explain(old.name).stdout, "the old revision to stand by")
    eventually(
        lambda: json.loads(kpad.explain(old.name, "-o", "json").stdout)["revisions"][0]["rule"] == "standby",
        "its load to end",
    )

    plane.kubectl(f"-n={shop.namespace}", *roll_back)
    gets_the_traffic(shop, old)
    assert (old.replicas, canary.replicas) == (6, 6)
