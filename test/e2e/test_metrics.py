"""Prometheus metrics: stock's names and switches, kpad's own, and TLS."""

import http.client
import subprocess
from contextlib import closing

import pytest

from harness.databases import Prometheus
from harness.kpad import METRICS_PORT
from harness.kube import UNREACHABLE
from harness.objects import scaling
from harness.waiting import eventually


def fetch(host, port, path="/metrics", tls=None):
    """The page, or None if it is not served."""
    plain = http.client.HTTPConnection(host, port, timeout=10)
    with closing(http.client.HTTPSConnection(host, port, timeout=10, context=tls) if tls else plain) as connection:
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read().decode() if response.status == 200 else None
        except UNREACHABLE:
            return None


def test_a_revision_has_stocks_series_until_it_is_deleted(kpad, shop):
    app = shop.deploy(scaling(target=4, max_scale=3, target_burst_capacity=0))
    app.load(18)
    labels = {"k8s_namespace_name": "default", "kn_service_name": "shop", "kn_configuration_name": "shop"}
    expected = {
        "kn_revision_pods_desired": 5,
        "kn_revision_pods_requested": 3,
        "kn_revision_pods_count": 3,
        "kn_revision_pods_not_ready_count": 0,
        "kn_revision_pods_pending_count": 0,
        "kn_revision_pods_terminating_count": 0,
        "kn_revision_concurrency_target": 4,
        "kn_revision_concurrency_panic": 18,
        "kn_revision_capacity_excess": 0,
    }

    def seen():
        return {name: kpad.metric(name, kn_revision_name=app.name, **labels) for name in expected}

    eventually(lambda: seen() == expected, lambda: f"{expected}, not {seen()}")
    assert kpad.metric("kn_revision_concurrency_stable") > 0
    assert kpad.metric("kn_revision_panic_mode") in (0, 1)
    assert kpad.metric("kn_autoscaler_scrape_duration_seconds_count") > 0

    shop.remove()
    eventually(lambda: app.name not in fetch(kpad.ip, METRICS_PORT), "its series to go")
    assert kpad.metric("kpad_revisions") == 0


def test_an_rps_revision_has_the_rps_series_only(kpad, shop):
    shop.deploy(scaling(metric="rps", target=100))
    eventually(lambda: kpad.metric("kn_revision_rps_target_per_second") == 70, "the rps target")
    assert kpad.metric("kn_revision_concurrency_target") is None


def test_its_own_metrics_count_a_wake_up(kpad, shop):
    app = shop.deploy_asleep()
    app.load(1)
    eventually(lambda: kpad.metric("kpad_wake_duration_seconds_count") == 1, "the wake-up to be timed")
    for name in ("kpad_leases_held", "kpad_revisions", "kpad_build_info"):
        assert kpad.metric(name) == 1
    for name in ("kpad_queue_depth", "kpad_writes_in_flight", "kpad_loop_stall_seconds_max"):
        assert kpad.metric(name) >= 0


def test_promtool_accepts_the_page(kpad, shop):
    shop.deploy(scaling(min_scale=2))
    page = fetch(kpad.ip, METRICS_PORT)
    done = subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True, text=True)
    # Stock's gauges of pods end in _count, which promtool frowns on and dashboards depend on.
    complaints = [
        line for line in done.stderr.splitlines() if not (line.startswith("kn_revision_pods") and "_count" in line)
    ]
    assert not complaints and "kn_revision_pods_desired" in page


def test_a_real_prometheus_scrapes_it(cluster, kpad, shop):
    shop.deploy(scaling(min_scale=2))
    prometheus = Prometheus(cluster, kpad)
    eventually(lambda: [value for _, value in prometheus.query("kn_revision_pods_requested")] == [2], "the series")


@pytest.mark.parametrize("protocol", [None, "none", "grpc"])
def test_the_port_is_closed_unless_prometheus_is_asked_for(cluster, protocol):
    cluster.configure("config-observability", metrics_protocol=protocol)
    kpad = cluster.start_kpad()
    assert fetch(kpad.ip, METRICS_PORT) is None
    assert bool(kpad.log("metrics-protocol", severity="WARNING")) == (protocol == "grpc")


def test_the_address_comes_from_the_config_map_or_the_environment(cluster):
    host = cluster.plane.subnet.allocate()
    cluster.configure("config-observability", metrics_endpoint=f"{host}:9100")
    cluster.start_kpad()
    assert "kpad_build_info" in fetch(host, 9100)
    cluster.configure("config-observability", metrics_endpoint=None)
    cluster.start_kpad(env={"METRICS_PROMETHEUS_HOST": host, "METRICS_PROMETHEUS_PORT": "9200"})
    assert "kpad_build_info" in fetch(host, 9200)


def kpad_with_tls(cluster, **settings):
    kpad = cluster.add_kpad()
    pair = cluster.plane.authority.issue("metrics", f"IP:{kpad.ip}")
    variables = {"CERT": pair.certificate, "KEY": pair.key} | settings
    kpad.env |= {f"METRICS_PROMETHEUS_TLS_{name}": str(value) for name, value in variables.items()}
    return kpad


def test_with_tls_there_is_no_plain_text(cluster):
    kpad = kpad_with_tls(cluster).start()
    assert "kpad_build_info" in fetch(kpad.ip, METRICS_PORT, tls=cluster.plane.authority.client_context())
    assert fetch(kpad.ip, METRICS_PORT) is None


def test_a_client_certificate_can_be_required(cluster):
    authority = cluster.plane.authority
    kpad = kpad_with_tls(cluster, CLIENT_AUTH="require", CLIENT_CA_FILE=authority.certificate).start()
    assert fetch(kpad.ip, METRICS_PORT, tls=authority.client_context(authority.issue("prometheus")))
    assert fetch(kpad.ip, METRICS_PORT, tls=authority.client_context()) is None


def test_an_unreadable_key_is_named_and_never_means_plain_text(cluster):
    kpad = kpad_with_tls(cluster, KEY=cluster.folder / "missing.key").start(ready=False)
    eventually(lambda: "missing.key" in kpad.output, "the file to be named")
    assert fetch(kpad.ip, METRICS_PORT) is None
    kpad.kill()
