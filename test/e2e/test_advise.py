"""kpad advise, on histories in a real Prometheus."""

import http.client
import json
import os
import pty
import subprocess
import threading
from contextlib import ExitStack, closing, suppress
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from pytest import approx

from harness import kpad
from harness.archive import Archive, Recorded
from harness.objects import scaling
from harness.pki import Authority
from harness.subnet import Subnet

HOUR = 120
SPAN = 2 * HOUR
GOAL = {"autoscaling.knative.dev/wait-goal": "99% within 1s"}
NO_MINIMUM = {"autoscaling.knative.dev/min-scale": "0"}
ODD_NAME = '<script>alert(1)</script>"} or up{a=~"\\.*\x1b[31m&é'


def even(service, pods, rps, samples=SPAN, **fields):
    return Recorded(service, [pods] * samples, [rps] * samples, **{"target": 7, **fields})


@pytest.fixture(scope="module")
def subnet():
    with closing(Subnet()) as claimed:
        yield claimed


@pytest.fixture(scope="module")
def archive(subnet, tmp_path_factory):
    """Each test has a namespace in it."""
    with ExitStack() as owner:
        started = Archive(owner, subnet.allocate(), tmp_path_factory.mktemp("advise") / "prometheus")
        for revision in (
            even("floored", 6, 1),
            even("unused", 2, 0),
            even("right", 1, 1),
            even("tight", 4, 3.8, target=0.7),
        ):
            started.record(revision)
        yield started


def run(archive, *flags, url=None):
    return kpad.run("advise", "--prometheus", url or archive.url, "--until", archive.until, "--since", "2h", *flags)


def report(archive, *flags, url=None):
    done = run(archive, "-o", "json", *flags, url=url)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def only(archive, namespace, *flags):
    (service,) = report(archive, "-n", namespace, *flags)["services"]
    return service


def test_it_ranks_the_services_and_sums_up_its_advice(archive):
    advice = report(archive, "-n", "default", "--price", "0.5")
    assert [(each["name"], each["podHours"], each["verdict"]) for each in advice["services"]] == [
        ("floored", 12, "saves"),
        ("unused", 4, "saves"),
        ("right", 2, "noGain"),
        ("tight", 8, "needsPods"),
    ]
    floored, unused, right, tight = advice["services"]
    assert 1.9 < floored["advisedPodHours"] < 3 and floored["annotations"] == GOAL | NO_MINIMUM
    assert right["annotations"] == {} and tight["lateShare"] > 0.1 > tight["advisedLateShare"]
    advised = 2 + sum(each["advisedPodHours"] for each in (floored, unused, tight))
    assert (advice["total"]["cost"], advice["total"]["advisedCost"]) == approx((13, advised / 2), abs=1e-4)

    text = run(archive, "-n", "default").stdout
    places = ["Would save:", "default/floored", "Need more pods:", "default/tight", "would not help:", "default/right"]
    places += ['autoscaling.knative.dev/wait-goal: "99% within 1s"', "Pod-hours: 26 used", "a sample every 30s"]
    assert sorted(places, key=text.index) == places


def test_stock_advice_has_only_knatives_own_settings(archive):
    services = report(archive, "-n", "default", "--stock")["services"]
    assert services[0]["name"] == "floored" and services[0]["advisedPodHours"] < 3
    keys = {key.partition("/")[2] for each in services for key in each["annotations"]}
    assert keys and keys <= {"min-scale", "scale-down-delay", "target-utilization-percentage"}


def test_revisions_add_up_across_an_upgrade_and_replicas_do_not(archive):
    common = {"namespace": "joined", "request_seconds": 0.5}
    archive.record(even("shop", 3, 2, HOUR, ends=HOUR, old_names=True, **common))
    archive.record(even("shop", 0, 0, HOUR, **common, target=70))
    for replica, pods in (("a", 5), ("b", 5), ("standing-by", 0)):
        archive.record(
            even("shop", pods, 2, HOUR, revision=2, counted=replica == "a", labels={"pod": replica}, **common)
        )
    shop = only(archive, "joined")
    assert shop["podHours"] == 3 + 5
    basis = shop["basis"]
    assert (basis["requests"], basis["requestSeconds"], basis["podConcurrency"]) == approx((14400, 0.5, 10), rel=0.01)


def test_revisions_that_run_side_by_side_cannot_share_a_pod(archive):
    for revision in (1, 2, 3):
        archive.record(even("shop", 1, 0.3, namespace="split", revision=revision))
    shop = only(archive, "split")
    assert (shop["verdict"], shop["podHours"]) == ("noGain", 6) and shop["advisedPodHours"] == approx(6, rel=0.1)


def test_a_gap_counts_for_nothing_and_a_deleted_revision_ends_at_once(archive):
    archive.record(even("shop", 4, 1, HOUR // 2, namespace="gap", ends=SPAN - HOUR // 2))
    archive.record(even("shop", 4, 1, HOUR // 2, namespace="gap", revision=2))
    advice = report(archive, "-n", "gap")
    (shop,) = advice["services"]
    assert (shop["podHours"], shop["basis"]["recordedHours"]) == (4, 1) and 0.9 < shop["advisedPodHours"] < 1.6
    assert any("only a part of the time" in line for line in advice["assumptions"])


def test_a_span_of_more_points_than_one_query_may_have(archive):
    archive.record(even("shop", 1, 0, 100 * HOUR, namespace="long"))
    assert only(archive, "long", "--since", "4d4h")["podHours"] == 100


def test_queue_proxy_gives_the_length_without_the_waits(archive):
    archive.record(even("shop", 2, 1, namespace="timed", request_seconds=3))
    pod = {"job": "queue-proxy", "instance": "10.0.0.1:9091"}
    names = {"k8s_namespace_name": "timed", "kn_service_name": "shop", "kn_revision_name": "shop-00001"}
    archive.write({"__name__": "target_info", **pod, **names}, [1] * SPAN)
    for part, each in (("count", 30), ("sum", 60)):
        archive.write(
            {"__name__": f"kn_serving_invocation_duration_seconds_{part}", **pod}, range(0, each * SPAN, each)
        )
    assert only(archive, "timed")["basis"]["requestSeconds"] == 2


def test_a_label_tells_clusters_apart(archive):
    for cluster, pods in (("prod", 5), ("test", 2)):
        archive.record(even("shop", pods, 1, namespace="twice", labels={"cluster": cluster}))
    assert only(archive, "twice", "--label", "cluster=test")["podHours"] == 4
    mixed = run(archive, "-n", "twice")
    assert (mixed.returncode, mixed.stdout) == (1, "")
    assert "twice/shop in several clusters; choose one with --label cluster=NAME" in mixed.stderr


def test_manifests_give_settings_and_gpus(archive, tmp_path):
    for name in ("capped", "chat-predictor", "chat-transformer", "signalled"):
        archive.record(even(name, 2, 5, namespace="declared"))
    service = "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: %s}\nspec:\n  template:\n"
    service += "    metadata: {annotations: {autoscaling.knative.dev/%s}}\n    spec: {containerConcurrency: 2}\n---\n"
    (tmp_path / "all.yaml").write_text(
        service % ("capped", "max-scale: '2'")
        + service % ("signalled", "signals: cpu=70%")
        + "apiVersion: serving.kserve.io/v1beta1\nkind: InferenceService\nmetadata: {name: chat, namespace: declared}\n"
        + "spec:\n  predictor: {minReplicas: 2, model: {resources: {limits: {nvidia.com/gpu: 4}}}}\n"
        + "  transformer: {containerConcurrency: 30}\n"
    )
    advice = report(archive, "-n", "declared", "-f", tmp_path, "--gpu-price", "2")
    services = {each["name"]: each for each in advice["services"]}
    assert services["capped"]["verdict"] == "needsPods" and "max-scale" in services["capped"]["remark"]
    assert services["signalled"]["verdict"] == "notPlayed" and services["signalled"]["advisedPodHours"] == 4
    assert services["chat-predictor"]["annotations"] == GOAL | NO_MINIMUM
    assert services["chat-transformer"]["basis"]["podConcurrency"] == 30
    assert (advice["total"]["gpuHours"], advice["total"]["cost"]) == (16, 32)
    assert advice["total"]["advisedGpuHours"] == approx(8, rel=0.2)


def test_a_kubeconfig_gives_them_too(archive, cluster):
    cluster.configure(scale_down_delay="15m")
    containers = [{"name": "shop", "image": "example.com/shop", "resources": {"limits": {"nvidia.com/gpu": "2"}}}]
    settings = scaling(min_scale=6, target_burst_capacity=0)
    cluster.service("floored").deploy(settings, wait=False, containerConcurrency=20, containers=containers)
    floored = report(archive, "-n", "default", "--kubeconfig", cluster.plane.kubeconfig)["services"][0]
    assert (floored["gpusPerPod"], floored["basis"]["podConcurrency"]) == (2, 20)
    assert floored["annotations"] == GOAL | NO_MINIMUM | scaling(scale_down_delay="0s", target_burst_capacity=-1)
    assert "elsewhere" in run(archive, "--kubeconfig", cluster.plane.kubeconfig, "--context", "elsewhere").stderr


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_queries_on_the_terminal_and_in_the_page(archive, tmp_path):
    archive.record(even(ODD_NAME, 3, 1, namespace=ODD_NAME))
    odd = only(archive, ODD_NAME)
    assert (odd["namespace"], odd["name"], odd["podHours"]) == (ODD_NAME, ODD_NAME, 6)

    with_password = archive.url.replace("//", "//me:secret@")
    done = run(archive, "-n", ODD_NAME, "--html", tmp_path / "page.html", url=with_password)
    assert "<script>" in done.stdout and "\x1b" not in done.stdout
    page = Page(tmp_path / "page.html")
    assert "<script>alert(1)</script>" in page.text and "secret" not in page.text
    assert "script" not in page.tags and page.tags.count("svg") == 1 and page.links == ["#s0"]


def test_a_private_authority_a_prefix_slow_scrapes_and_a_low_limit_of_samples(subnet, tmp_path):
    authority = Authority(tmp_path)
    with ExitStack() as owner:
        options = {"interval": 60, "flags": ["--query.max-samples=200"], "prefix": "/metrics", "authority": authority}
        archive = Archive(owner, subnet.allocate(), tmp_path / "prometheus", **options)
        archive.record(even("shop", 3, 1, 120))
        trust = ("--ca-file", authority.certificate)
        advice = report(archive, *trust, url=archive.url + "/")
        assert (advice["stepSeconds"], advice["services"][0]["podHours"]) == (60, 6)
        assert "--ca-file" in run(archive).stderr
        assert "path prefix" in run(archive, *trust, url=archive.url.removesuffix("/metrics")).stderr


class Gateway(BaseHTTPRequestHandler):
    """As those in front of Thanos or Mimir: it wants a token and a tenant, sheds load once, and lacks a store."""

    def do_GET(self):
        if (self.headers["Authorization"], self.headers["X-Scope-OrgID"]) != ("Bearer t0ken", "shop"):
            status, body = 401, b"no org id\n"
        elif self.server.busy:
            self.server.busy, status, body = False, 503, b"later\n"
        else:
            with closing(http.client.HTTPConnection(self.server.upstream)) as connection:
                connection.request("GET", self.path)
                answer = json.load(connection.getresponse())
            status, body = 200, json.dumps(answer | {"warnings": ["store 2 is down"]}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_a_gateway_gets_the_token_and_headers_and_its_warnings_are_shown(archive, subnet, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbft0ken\r\n")
    with ThreadingHTTPServer((subnet.allocate(), 0), Gateway) as server, ExitStack() as stack:
        server.upstream, server.busy, url = archive.address, True, "http://{}:{}".format(*server.server_address)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        refused = run(archive, url=url)
        assert refused.returncode == 1 and "401: no org id" in refused.stderr and not refused.stdout
        flags = ("--token-file", tmp_path / "token", "-H", "X-Scope-OrgID: shop", "-n", "default", "--since", "10m")
        advice = report(archive, *flags, url=url)
    assert len(advice["services"]) == 4
    assert advice["warnings"] == ["The figures may be incomplete, since Prometheus warned: store 2 is down"]


def test_progress_shows_only_on_a_terminal(archive):
    assert not run(archive, "-n", "default", "--since", "10m").stderr
    ours, theirs = pty.openpty()
    command = [kpad.BINARY, "advise", "--prometheus", archive.url, "-n", "default", "--since", "10m", "--until"]
    env = kpad.environment(Path("/nonexistent"))
    subprocess.run([*command, archive.until], env=env, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    # Once all is read, a terminal that nobody else has open gives an error.
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while more := terminal.read(4096):
            shown += more
    assert b"4 of 4 Services" in shown


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["-n", "nowhere"], 1, "config-observability"),
        (["--since", "7"], 2, '"7" is not a duration'),
        (["--since", "1y"], 2, "to 90d"),
        (["--price", "0,5"], 2, '"0,5" is not a number'),
        (["-H", "A: b\r\nC: d"], 2, "one line"),
        (["--label", 'a"}=b'], 2, "NAME=VALUE"),
        (["--prometheus", "localhost:9090"], 2, "http://"),
        (["-f", "/nonexistent"], 1, "/nonexistent"),
    ],
)
def test_a_mistake_is_named(archive, flags, status, words):
    done = run(archive, *flags)
    assert (done.returncode, done.stdout) == (status, "") and words in done.stderr
