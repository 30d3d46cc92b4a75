"""The guards between an idle revision and its last pod, and the way back."""

from harness.kube import METRIC, SKS
from harness.objects import scaling
from harness.pod_states import Failure
from harness.service_network import DOMAIN
from harness.waiting import eventually


def test_the_last_pod_goes_after_proxy_mode_an_inactive_status_and_the_probe(cluster):
    kpad = cluster.start_kpad(proxied=True)
    app = cluster.service("shop").deploy(scaling(target_burst_capacity=0))
    app.enters("Serve")
    app.sleeps()

    (to_zero,) = kpad.api.writes("/scale")
    earlier = [str(write.body) for write in kpad.api.writes() if write.at < to_zero.at and write.status == 200]
    assert any("NoTraffic" in body for body in earlier) and any("Proxy" in body for body in earlier)
    probe = cluster.network.requests[0]
    assert probe.headers["host"] == f"{app.name}.default.svc.{DOMAIN}"
    assert probe.headers["user-agent"] == "Knative-Autoscaling-Probe"


def test_an_h2c_revision_is_probed_on_port_81(cluster, shop):
    app = shop.deploy(containers=[{"name": "app", "image": "grpc", "ports": [{"name": "h2c", "containerPort": 8080}]}])
    app.sleeps()
    assert app.get(SKS)["spec"]["protocolType"] == "h2c"
    assert cluster.network.requests[0].headers["host"].endswith(f".svc.{DOMAIN}:81")


def test_a_failing_probe_keeps_the_last_pod_and_says_why(shop):
    app = shop.deploy()
    app.workload.answers_probe = False
    event = app.autoscaler.gets_event("ActivatorProbeFailed")
    assert event["type"] == "Warning"
    assert f"{app.name}.default.svc" in event["message"] and "503" in event["message"]
    app.holds(1, seconds=2)
    app.workload.answers_probe = True
    app.sleeps()


def test_an_unrouted_revision_goes_to_zero_without_the_probe(shop):
    old = shop.deploy()
    old.workload.answers_probe = False
    shop.deploy()
    old.reaches(0)


def test_unlimited_burst_capacity_needs_no_probe(shop):
    app = shop.deploy(scaling(target_burst_capacity=-1))
    app.sleeps()
    assert app.workload.probes == 0
    assert app.get(METRIC)["spec"]["scrapeTarget"] == ""


def test_the_grace_period_keeps_the_last_pod(cluster, shop):
    cluster.configure(scale_to_zero_grace_period="1h")
    app = shop.deploy()
    app.autoscaler.shows("Active", "False")
    app.holds(1, seconds=4)
    cluster.configure(scale_to_zero_grace_period="1s")
    app.reaches(0)


def test_retention_keeps_the_last_pod_while_the_revision_is_routed(shop):
    app = shop.deploy(scaling(scale_to_zero_pod_retention_period="1h"))
    app.autoscaler.shows("Active", "False")
    app.holds(1, seconds=4)
    shop.deploy()
    app.reaches(0)


def test_a_request_cancels_the_way_to_zero(cluster, shop):
    cluster.configure(scale_to_zero_grace_period="1h")
    app = shop.deploy()
    app.autoscaler.shows("Active", "False")
    app.load(1)
    app.autoscaler.shows("Active", "True")
    cluster.configure(scale_to_zero_grace_period="1s")
    app.holds(1, seconds=3)


def test_with_scale_to_zero_off_only_a_setting_frees_unrouted_revisions(cluster, shop):
    cluster.configure(enable_scale_to_zero="false")
    old, new = shop.deploy(), shop.deploy()
    old.holds(1, seconds=11)
    cluster.configure(scale_unrouted_to_zero="true")
    old.reaches(0)
    assert new.steps == [1]


def test_a_revision_born_asleep_is_ready_and_is_not_scraped_or_woken(shop):
    app = shop.deploy_asleep()
    app.holds(0, seconds=3)
    assert app.mode == "Proxy"
    assert app.workload.service_scrapes == 0


def test_a_wake_up_is_queued_until_a_pod_is_ready(shop):
    app = shop.deploy_asleep()
    app.fail(Failure.STARTING)
    app.load(1)
    app.autoscaler.shows("Active", "Unknown", reason="Queued")
    app.recover()
    app.autoscaler.shows("Active", "True")
    eventually(lambda: app.get()["status"].get("actualReplicas") == 1, "the Revision to count its pod")
    assert app.steps == [0, 1]
