"""The export of metrics by OTLP, against a real receiver. test/unit/otlp_test.c has the spellings of its settings."""

import base64
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import yaml

from harness.control_plane import ROOT
from harness.databases import OtlpReceiver
from harness.kpad import METRICS_PORT, SAMPLE
from harness.objects import scaling
from harness.waiting import eventually

MANUAL = (ROOT / "docs/monitoring.md").read_text()
EXAMPLE = next(
    yaml.safe_load(text) for text in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL) if "http/protobuf" in text
)


def export_to(cluster, endpoint, **env):
    cluster.edit_config(
        EXAMPLE["metadata"]["name"],
        EXAMPLE["data"] | {"metrics-endpoint": endpoint, "metrics-export-interval": "500ms"},
    )
    return cluster.start_kpad(env=env)


def test_stocks_names_and_attributes_arrive(cluster):
    receiver = OtlpReceiver(cluster).start()
    kpad = export_to(cluster, f"http://{receiver.address}{receiver.PATH}", OTEL_RESOURCE_ATTRIBUTES="zone=a%20b")
    app = cluster.service("shop").deploy(scaling(target=4, max_scale=3, target_burst_capacity=0))
    app.load(18)
    expected = {
        "kn.revision.pods.desired": 5,
        "kn.revision.pods.requested": 3,
        "kn.revision.pods.count": 3,
        "kn.revision.pods.not_ready.count": 0,
        "kn.revision.pods.pending.count": 0,
        "kn.revision.pods.terminating.count": 0,
        "kn.revision.concurrency.target": 4,
        "kn.revision.concurrency.panic": 18,
        "kn.revision.capacity.excess": 0,
        "kpad_revisions": 1,
    }

    def seen():
        return {labels["__name__"]: round(value, 6) for labels, value in receiver.series('{__name__=~"k.*"}')}

    eventually(lambda: expected.items() <= seen().items(), lambda: f"{expected} in {seen()}")
    ((labels, _),) = receiver.series('{__name__="kn.revision.pods.count"}')
    assert labels.items() >= {
        ("k8s.namespace.name", "default"),
        ("kn.service.name", "shop"),
        ("kn.configuration.name", "shop"),
        ("kn.revision.name", app.name),
        ("service.name", "autoscaler"),
        ("k8s.pod.name", kpad.name),
        ("zone", "a b"),
    }
    buckets = {
        labels["le"]: value for labels, value in receiver.series('{__name__="kn.autoscaler.scrape.duration_bucket"}')
    }
    assert len(buckets) == 15 and buckets["0.005"] <= buckets["7.5"] and buckets["+Inf"] > 0
    assert not kpad.log("cannot export")


def test_translated_for_prometheus_the_names_are_those_of_the_page(cluster, kpad):
    """So the alerts and the dashboard work either way."""
    cluster.service("shop").deploy(scaling(min_scale=1, wait_goal="99% within 1s"), containerConcurrency=4)
    cluster.service("cart").deploy(scaling(min_scale=1, metric="rps"))
    eventually(lambda: kpad.metric("kpad_waste_pod_seconds_total"), "waste")
    served = {name for name, _, _ in SAMPLE.findall(kpad.get(METRICS_PORT, "/metrics")[1])} - {"target_info"}
    kpad.stop()

    receiver = OtlpReceiver(cluster).start("-opentelemetry.usePrometheusNaming")
    export_to(cluster, f"http://{receiver.address}{receiver.PATH}")

    def received():
        return {labels["__name__"] for labels, _ in receiver.series('{__name__=~".+"}')}

    eventually(lambda: received() == served, lambda: f"no difference, not {received() ^ served}")


def test_an_export_that_takes_several_requests_arrives_whole(cluster):
    receiver = OtlpReceiver(cluster).start()
    export_to(cluster, f"http://{receiver.address}{receiver.PATH}")
    # With such long names, these revisions have some 200 KiB of points.
    services = [cluster.service(f"{'shop' * 11}-{number}") for number in range(60)]
    with ThreadPoolExecutor(len(services)) as pool:
        names = set(pool.map(lambda service: service.deploy(scaling(initial_scale=0), wait=False).name, services))

    def revisions_with(metric):
        return {labels["kn.revision.name"] for labels, _ in receiver.series(f'{{__name__="{metric}"}}')}

    first, last = "kn.revision.pods.desired", "kpad_deciding_rule"
    eventually(lambda: revisions_with(first) == revisions_with(last) == names, "each revision's first and last series")


def test_a_receiver_with_tls_and_a_password(cluster):
    authority, receiver = cluster.plane.authority, OtlpReceiver(cluster)
    pair = authority.issue("receiver", f"IP:{receiver.host}")
    secret = base64.b64encode(b"kpad:sesame").decode()
    receiver.tls, receiver.headers = authority.client_context(), {"Authorization": f"Basic {secret}"}
    receiver.start(
        "-tls",
        f"-tlsCertFile={pair.certificate}",
        f"-tlsKeyFile={pair.key}",
        "-httpAuth.username=kpad",
        "-httpAuth.password=sesame",
    )

    kpad = export_to(cluster, f"https://{receiver.address}{receiver.PATH}")
    kpad.logs("cannot export metrics", "certificate", severity="WARNING")
    kpad.env["OTEL_EXPORTER_OTLP_CERTIFICATE"] = str(authority.certificate)
    kpad.restart()
    kpad.logs("cannot export metrics", "status 401", severity="WARNING")
    kpad.env["OTEL_EXPORTER_OTLP_HEADERS"] = f"Authorization=Basic%20{secret}"
    kpad.restart()
    eventually(lambda: receiver.series("kpad_build_info"), "the metrics to arrive")
    assert secret not in kpad.output


def test_a_receiver_that_hangs_delays_no_scaling_and_the_export_resumes(cluster):
    receiver = OtlpReceiver(cluster).start()
    receiver.process.signal(signal.SIGSTOP)
    kpad = export_to(cluster, f"http://{receiver.address}{receiver.PATH}", OTEL_EXPORTER_OTLP_TIMEOUT="2000")
    cluster.service("shop").deploy(scaling(min_scale=2)).reaches(2)
    kpad.logs("takes longer than the interval", severity="WARNING")
    kpad.logs("cannot export metrics", "timed out", severity="WARNING")
    receiver.process.signal(signal.SIGCONT)
    requested = '{__name__="kn.revision.pods.requested"}'
    eventually(lambda: [value for _, value in receiver.series(requested)] == [2], "the export to resume")


def test_what_kpad_cannot_send_is_named_at_the_start(cluster):
    cluster.configure("config-observability", metrics_protocol="grpc", tracing_protocol="http/protobuf")
    kpad = cluster.start_kpad()
    kpad.logs('"grpc" is not supported', "set metrics-protocol to http/protobuf", severity="WARNING")
    kpad.logs("tracing-protocol", "sends no traces", severity="WARNING")

    cluster.configure("config-observability", metrics_protocol="http/protobuf")
    kpad.restart()
    kpad.logs("metrics-endpoint is not set", severity="ERROR")
