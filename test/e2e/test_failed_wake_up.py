"""A failed wake-up stays visible, on the PodAutoscaler, the Revision and the Service."""

import pytest

from harness.objects import IMAGE, serving, with_conditions
from harness.pod_states import CRASH_EXIT_CODE, Failure
from harness.waiting import eventually

HEALTHY = "ActivationHealthy"


def wake_into(failure, service, annotations=None, callers=1, **spec):
    app = service.deploy_asleep(annotations, **spec)
    app.fail(failure)
    app.load(callers)
    return app


@pytest.mark.parametrize(
    ("failure", "reason", "detail"),
    [
        (Failure.IMAGE_PULL, "ImagePullBackOff", IMAGE),
        (Failure.CRASH_LOOP, "CrashLoopBackOff", str(CRASH_EXIT_CODE)),
        (Failure.OUT_OF_MEMORY, "OOMKilled", "app"),
        (Failure.BAD_CONFIG, "CreateContainerConfigError", "database"),
        (Failure.QUOTA, "QuotaExceeded", "exceeded quota"),
    ],
)
def test_the_cause_is_shown_everywhere_until_a_pod_is_ready(kpad, shop, failure, reason, detail):
    app = wake_into(failure, shop)
    for holder in (app.autoscaler, app, shop):
        assert detail in holder.shows(HEALTHY, "False", reason=reason, severity="Warning")["message"]
    event = app.autoscaler.gets_event("ActivationFailed")
    assert event["type"] == "Warning" and detail in event["message"]
    kpad.logs(detail, severity="WARNING", **{"knative.dev/key": str(app)})
    assert kpad.metric("kpad_failed_activations_total", reason=reason) == 1

    app.recover()
    for holder in (app.autoscaler, app, shop):
        holder.loses(HEALTHY)


@pytest.mark.parametrize(
    ("failure", "reason"), [(Failure.UNSCHEDULABLE, "Unschedulable"), (Failure.NOT_READY, "NotReady")]
)
def test_a_pod_that_is_only_late_is_blamed_at_the_deadline(cluster, shop, failure, reason):
    cluster.configure(activation_timeout_buffer="0s")
    app = wake_into(failure, shop)
    app.reaches(1)
    app.holds(1, seconds=3)
    assert not app.autoscaler.condition(HEALTHY)
    cluster.configure("config-deployment", progress_deadline="4s")
    app.autoscaler.shows(HEALTHY, "False", reason=reason)


def test_a_failed_pull_that_the_kubelet_mends_is_no_failure(kpad, shop):
    app = wake_into(Failure.IMAGE_PULL, shop)
    app.reaches(1)
    app.holds(1, seconds=3)
    app.recover()
    app.runs(1)
    assert not kpad.log(event="ActivationFailed")


def test_the_cause_outlives_the_pods_and_a_restart(cluster, kpad, shop):
    app = wake_into(Failure.IMAGE_PULL, shop, serving(progress_deadline="2s"))
    cluster.configure(activation_timeout_buffer="1s")
    app.reaches(1)
    app.load(0)
    app.runs(0)
    app.autoscaler.shows("Active", "False", reason="ImagePullBackOff")

    kpad.restart()
    cluster.service("cart").deploy()
    for holder in (app.autoscaler, app, shop):
        assert holder.condition(HEALTHY)["reason"] == "ImagePullBackOff"
    assert app.autoscaler.condition("Active")["reason"] == "ImagePullBackOff"
    assert app.condition("Ready")["status"] == shop.condition("Ready")["status"] == "True"

    app.recover()
    cluster.await_activator()
    app.load(1)
    shop.loses(HEALTHY)


def test_pods_that_never_start_go_when_their_callers_have_left(cluster, shop):
    app = wake_into(Failure.CRASH_LOOP, shop, serving(progress_deadline="2s"), callers=4, containerConcurrency=1)
    cluster.configure(activation_timeout_buffer="1s")
    app.reaches(4)
    app.load(0)
    app.reaches(0)


def test_a_copy_changes_nothing_else_and_is_repaired_when_it_drifts(cluster, shop):
    app = wake_into(Failure.INVALID_IMAGE, shop)
    for holder in (app, shop):
        holder.shows(HEALTHY, "False")
        others = [each for each in with_conditions(holder.get(), []) if each["type"] != HEALTHY]
        with cluster.world.paused("services", "revisions"):
            holder.patch({"status": {"conditions": others}})
            holder.shows(HEALTHY, "False")
            assert [each for each in holder.get()["status"]["conditions"] if each["type"] != HEALTHY] == others


def test_copies_are_conditional_on_the_version(cluster):
    kpad = cluster.start_kpad(proxied=True)
    shop = cluster.service("shop")
    app = wake_into(Failure.INVALID_IMAGE, shop)
    for holder in (app, shop):
        holder.shows(HEALTHY, "False")
    copies = kpad.api.writes("/serving.knative.dev/")
    assert len(copies) >= 2 and all(
        "resourceVersion" in str(write.body) or "'op': 'test'" in str(write.body) for write in copies
    )


def test_a_service_names_its_first_failing_revision_while_it_routes_there(shop):
    """A crash loop would make its Revision unready, and Knative would then not move the traffic there."""
    first, second, sound = (shop.deploy_asleep() for _ in range(3))
    shop.route({first: 50, second: 50})
    for app in (second, first):
        app.fail(Failure.INVALID_IMAGE)
        app.load(1)
        eventually(lambda app=app: app.name in shop.condition(HEALTHY).get("message", ""), f"the Service to name {app}")
    shop.route({second: 100})
    eventually(lambda: second.name in shop.condition(HEALTHY).get("message", ""), f"the Service to name {second} again")
    shop.route({sound: 100})
    shop.loses(HEALTHY)


def test_another_service_that_routes_there_gets_a_copy(cluster, shop):
    app = wake_into(Failure.INVALID_IMAGE, shop)
    front = cluster.service("front")
    front.route({app: 100})
    front.shows(HEALTHY, "False", reason="ImagePullBackOff")


def test_a_setting_turns_the_services_copy_off(cluster, shop):
    app = wake_into(Failure.INVALID_IMAGE, shop)
    shop.shows(HEALTHY, "False")
    cluster.configure(enable_service_conditions="false")
    shop.loses(HEALTHY)
    app.shows(HEALTHY, "False")
