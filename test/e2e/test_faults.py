"""Each fault ends in the right state, with no busy loop and no flood of logs."""

import contextlib
import fcntl
import os
import resource
import socket
import time
from pathlib import Path

import pytest

from harness import installation, objects, vitals
from harness.api_proxy import WRITES, Fault
from harness.kpad import METRICS_PORT, REPORT_PORT
from harness.kube import METRIC, NAMESPACE, POD_AUTOSCALER, SKS, ApiError, Kind, dig
from harness.objects import scaling
from harness.waiting import eventually, stays

WEBHOOKS = Kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations")
SCALE = "/deployments/.*scale"
WINDOW = 6


@pytest.fixture
def kpad(cluster):
    return cluster.start_kpad(proxied=True)


def test_the_api_server_goes_away(cluster, shop, kpad):
    """For longer than a Lease lasts. The soak keeps it away for minutes."""
    busy = shop.deploy(scaling(target=1))
    asleep = cluster.service("asleep").deploy(scaling(initial_scale=0))
    busy.load(2)
    busy.runs(2)
    asleep.sleeps()
    with vitals.calm(kpad, lines=40):
        kpad.api.outage()
        asleep.load(1)
        kpad.logs("lost bucket")
        stays(kpad.is_ready, True, 5, "readiness")
        assert not cluster.activator.link.close_codes
        kpad.api.heal()
        asleep.reaches(1)
        busy.load(3)
        busy.reaches(3)
    assert busy.steps == [1, 2, 3]


def test_the_api_server_restarts(cluster):
    """Without the proxy, so that it is HTTP/2 connections that break."""
    kpad = cluster.start_kpad()
    app = cluster.service("shop").deploy(scaling(min_scale=1))
    with vitals.calm(kpad, lines=60):
        cluster.plane.stop_api_server()
        cluster.plane.start_api_server()
        for kind in (POD_AUTOSCALER, SKS):
            installation.await_served(cluster.kube, kind)
        app.annotate(scaling(min_scale=2))
        app.reaches(2, within=90)
    cluster.plane.denials()  # A starting API server refuses everyone until it has read its roles.


def test_watches_go_silent(shop, kpad):
    app = shop.deploy(scaling(target=1))
    app.load(1)
    with vitals.calm(kpad):
        kpad.api.silence_watches()
        app.load(3)
        app.runs(3)
        eventually(lambda: app.autoscaler.get()["status"]["actualScale"] == 3, "kpad to see the new pods", within=90)


@pytest.mark.parametrize("form", ["event", "status"])
def test_history_is_gone(cluster, shop, kpad, form):
    kept = shop.deploy(scaling(min_scale=1))
    doomed = cluster.service("doomed")
    doomed.deploy(scaling(min_scale=1))
    with vitals.calm(kpad):
        kpad.api.silence_watches()
        doomed.remove()
        kept.annotate(scaling(min_scale=2))
        eventually(lambda: not doomed.revisions[0].autoscaler.get(), "the deletion")
        kpad.api.expire_watches(form=form)
        kept.reaches(2)
        eventually(lambda: kpad.metric("kpad_revisions") == 1, "the new list to show the deletion")


def test_retry_after_is_obeyed(shop, kpad):
    app = shop.deploy(scaling(min_scale=1))
    with vitals.calm(kpad):
        kpad.api.inject(Fault(WRITES, SCALE, status=429, retry_after=3))
        app.annotate(scaling(min_scale=2))
        app.reaches(2)
    refused, accepted = kpad.api.writes(SCALE)
    assert accepted.at - refused.at >= 3
    assert kpad.metric("kpad_api_errors_total", code="429") == 1


def test_writes_conflict(shop, kpad):
    app = shop.deploy(scaling(min_scale=1))
    with vitals.calm(kpad):
        paths = (SCALE, "/podautoscalers/", "/serverlessservices/", "/leases/")
        faults = [kpad.api.inject(Fault(WRITES, path, times=2, status=409)) for path in paths]
        app.annotate(scaling(min_scale=3, target_burst_capacity=0))
        app.runs(3)
        app.enters("Serve")
        eventually(lambda: app.autoscaler.get()["status"]["actualScale"] == 3, "the status")
        eventually(lambda: all(fault.hits == 2 for fault in faults), "every conflict to be met")
    assert not kpad.log("lost bucket")


def test_replies_to_writes_are_lost(cluster, shop, kpad):
    with vitals.calm(kpad):
        paths = (SCALE, "/podautoscalers/", "/serverlessservices", "/metrics", "/leases/")
        faults = [kpad.api.inject(Fault(WRITES, path, lose_reply=True)) for path in paths]
        app = shop.deploy(scaling(min_scale=3))
        app.runs(3)
        app.autoscaler.shows("Ready", "True")
        app.shows("Ready", "True", METRIC)
        eventually(lambda: all(fault.hits for fault in faults), "every reply to be lost")
        app.annotate(scaling(min_scale=4))
        app.reaches(4)
    assert app.steps == [1, 3, 4]
    assert not kpad.log("lost bucket")


@contextlib.contextmanager
def webhook_down(cluster, app, *resources):
    """A real admission webhook at a port where nothing listens. It spares the stand-ins' writes."""
    with socket.socket() as deaf:
        deaf.bind((cluster.plane.host, 0))
        hook = {
            "name": "validation.webhook.serving.knative.dev",
            "clientConfig": {"url": "https://{}:{}".format(*deaf.getsockname())},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": resources}],
            "matchConditions": [
                {"name": "kpad", "expression": "request.userInfo.username != 'admin' || request.dryRun"}
            ],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }

        def refuses():
            try:
                cluster.kube.request("PATCH", SKS.path(*app.key) + "?dryRun=All", {})
            except ApiError as error:
                return error.status == 500
            return False

        cluster.kube.create(WEBHOOKS.new("knative", webhooks=[hook]))
        try:
            eventually(refuses, "the webhook to be in force")
            yield
        finally:
            cluster.kube.delete(WEBHOOKS, None, "knative")
            eventually(lambda: not refuses(), "the webhook to be gone")


def test_the_webhook_is_down(cluster, shop, kpad):
    app = shop.deploy(scaling(target=1, target_burst_capacity=0))
    app.load(1)
    app.enters("Serve")
    with vitals.calm(kpad):
        with webhook_down(cluster, app, "podautoscalers/*", "serverlessservices", "metrics/*"):
            app.load(2)
            app.reaches(2)
            app.load(0)
            app.reaches(1)
            app.holds(1, seconds=WINDOW + 4)
            kpad.logs("webhook")
        app.sleeps()
    assert app.mode == "Proxy"


def test_an_old_inactive_status_does_not_allow_zero(cluster, shop, kpad):
    app = shop.deploy(scaling(initial_scale=0))
    app.sleeps()
    with vitals.calm(kpad):
        with webhook_down(cluster, app, "podautoscalers/*", "serverlessservices"):
            app.load(1)
            app.runs(1)
            app.load(0)
            app.holds(1, seconds=2 * WINDOW + 3)
            assert app.autoscaler.condition("Active")["status"] == "False"
        app.sleeps()


def test_a_revision_is_made_again_under_its_name(cluster, shop, kpad):
    app = shop.deploy(scaling(target=1, scale_down_delay="1h"))
    app.load(4)
    app.runs(4)
    app.load(0)
    with vitals.calm(kpad):
        kpad.api.silence_watches()  # It learns of the new one with no deletion in between.
        app.delete()
        eventually(lambda: not (app.autoscaler.get() or app.get(SKS) or app.workload.pods), "the deletion")
        annotations = scaling(target=1, min_scale=2, scale_down_delay="1h")
        cluster.world.cache.create(objects.revision(*app.key, shop.name, 1, annotations, shop.get()))
        uid = eventually(lambda: dig(app.autoscaler.get(), "metadata", "uid"), "the new PodAutoscaler")
        kpad.api.expire_watches()
        app.autoscaler.shows("Ready", "True")
        app.runs(2)
    assert app.steps[-3:] == [4, 1, 2]
    assert app.get(SKS)["metadata"]["ownerReferences"][0]["uid"] == uid


def test_a_namespace_is_terminating(cluster, shop, kpad):
    """No controller empties it here, so it stays that way, and refuses every creation."""
    name = f"leaving-{time.monotonic_ns()}"
    doomed = cluster.service("doomed", name).deploy(scaling(min_scale=1))
    app = shop.deploy(scaling(min_scale=1))
    cluster.kube.delete(NAMESPACE, None, name)
    deleted = time.monotonic()
    with vitals.calm(kpad, lines=5):
        doomed.delete(SKS)
        doomed.delete(METRIC)
        app.annotate(scaling(min_scale=2))
        app.reaches(2)
        doomed.holds(1, seconds=5)
    assert 0 < len(kpad.api.writes(name, since=deleted)) < 20
    assert not kpad.log(severity="ERROR")


def test_the_wall_clock_jumps(cluster):
    libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    assert libraries, "install libfaketime"
    offset = cluster.folder / "clock-offset"

    def jump(to):
        offset.with_suffix(".new").write_text(to)
        offset.with_suffix(".new").replace(offset)

    jump("+0")
    env = {
        "LD_PRELOAD": str(libraries[0]),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    kpad = cluster.add_kpad(env=env)
    kpad.start()
    cluster.await_activator()
    delayed = cluster.service("delayed").deploy(scaling(target=1, scale_down_delay="30m"))
    app = cluster.service("shop").deploy(scaling(target=1))
    for each in (delayed, app):
        each.load(2)
    delayed.runs(2)
    delayed.load(0)
    with vitals.calm(kpad):
        app.runs(2)
        jump("+2h")
        app.holds(2, seconds=WINDOW)
        jump("-2h")
        app.holds(2, seconds=2)
        app.load(0)
        app.sleeps()
    assert delayed.steps == [1, 2]
    assert kpad.logs("scaled from 1 to 0")["timestamp"] < objects.timestamp(-3600), "the clock did not jump"
    assert not kpad.log("lost bucket")


def test_no_descriptors_are_left(cluster, shop, kpad):
    app = shop.deploy(scaling(target=1))
    app.load(2)
    app.runs(2)
    limits = resource.prlimit(kpad.process.pid, resource.RLIMIT_NOFILE)
    with vitals.calm(kpad), contextlib.ExitStack() as callers:
        resource.prlimit(kpad.process.pid, resource.RLIMIT_NOFILE, (len(vitals.descriptors(kpad)), limits[1]))
        for port in (REPORT_PORT, METRICS_PORT) * 10:
            callers.enter_context(socket.create_connection((kpad.ip, port)))
        app.holds(2, seconds=4)
        resource.prlimit(kpad.process.pid, resource.RLIMIT_NOFILE, limits)
        kpad.await_ready()
        app.load(4)
        app.reaches(4)
    kpad.logs("Too many open files")


def test_nobody_reads_stderr(cluster):
    reader, writer = os.pipe()
    cluster.callback(os.close, writer)
    os.write(writer, b"\n" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    with open(reader, "rb", buffering=0) as pipe:
        kpad = cluster.add_kpad().start(stderr=writer)
        app = cluster.service("shop").deploy(scaling(min_scale=2))
        with vitals.calm(kpad):
            app.runs(2)
            app.holds(2, seconds=2)

        os.set_blocking(reader, False)
        heard = bytearray()
        eventually(lambda: heard.extend(pipe.read() or b"") or b"scaled from 1 to 2" in heard, "the lines that waited")
    with vitals.calm(kpad):  # And now the pipe is broken.
        app.annotate(scaling(min_scale=3))
        app.runs(3)
        app.holds(3, seconds=2)


def test_a_hanging_webhook_does_not_hold_up_scaling(cluster, shop, kpad):
    """More writes hang than kpad sends at once. It must scale without waiting for one of them to time out."""
    cluster.configure(min_scale=1)
    others = [cluster.service(f"other{number}").deploy(wait=False) for number in range(20)]
    app = shop.deploy(scaling(min_scale=2, target_burst_capacity=-1))
    for other in others:
        other.shows("Ready", "True")
    hanging = kpad.api.inject(Fault(WRITES, "knative.dev", times=None, delay=120))
    cluster.configure(min_scale=2, stable_window="7s")  # Changes each status and each Metric.
    for other in others:
        other.reaches(2)
    eventually(lambda: hanging.hits, "writes to hang")
    app.annotate(scaling(min_scale=1, max_scale=1))
    app.reaches(1)
    assert kpad.metric("kpad_api_errors_total", code="0") == 0
    kpad.api.heal()


def test_a_write_that_is_refused_again_and_again_gets_an_event(shop, kpad):
    app = shop.deploy(scaling(min_scale=1))
    kpad.api.inject(Fault(WRITES, "podautoscalers", times=None, status=400, message="denied by the webhook"))
    app.annotate(scaling(min_scale=2))
    assert "denied by the webhook" in app.autoscaler.gets_event("UpdateFailed")["message"]


def test_a_policy_that_denies_a_scale_is_not_bypassed(shop, kpad):
    app = shop.deploy(scaling(min_scale=1))
    kpad.api.inject(Fault("PATCH", "/scale", times=None, status=403, message="denied by a policy"))
    app.annotate(scaling(min_scale=2))
    kpad.logs("denied by a policy")
    assert app.replicas == 1
