"""Scaling on the application's own metrics, and on CPU and memory."""

import contextlib
import itertools
import json
import re
import threading
import time
from wsgiref.simple_server import make_server

import prometheus_client
import yaml

from harness.api_proxy import Fault
from harness.application import MetricsApi, Pages, chunked, page
from harness.kpad import ROOT, run
from harness.objects import scaling
from harness.waiting import eventually

CONDITION = "SignalsAvailable"
RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/model-servers.md").read_text(), re.DOTALL)


def explained(kpad, app):
    (revision,) = json.loads(kpad.explain(str(app), "-o", "json").stdout)["revisions"]
    return revision


def test_check_accepts_the_recipes_for_knative_and_kserve(tmp_path):
    (tmp_path / "llm.yaml").write_text("---\n".join(RECIPES))
    output = run("check", "-f", tmp_path / "llm.yaml").stdout
    assert "0 errors, 0 warnings" in output and output.count("vllm:kv_cache_usage_perc=0.7") == 2


def test_the_vllm_recipe_adds_pods_and_still_sleeps(kpad, shop):
    template = yaml.safe_load(RECIPES[0])["spec"]["template"]
    (port,) = ports = template["spec"]["containers"][0]["ports"]
    container = {"name": "vllm", "image": "example.test/vllm", "ports": ports}
    app = shop.deploy(template["metadata"]["annotations"], containers=[container])

    def vllm(_):
        """Two engines in each pod. Together they use 2.1 caches, which is exactly three times the target."""
        use = 2.1 / max(1, len(app.workload.ready_pods)) / 2
        gauges = "".join(f'vllm:kv_cache_usage_perc{{engine="{n}",model_name="m"}} {use}\n' for n in range(2))
        text = f'{gauges}vllm:num_requests_waiting{{engine="0",model_name="m"}} 0.0\n'.encode()
        return chunked(text[at : at + 7] for at in range(0, len(text), 7))

    with Pages(app, vllm, port["containerPort"]) as pages:
        app.load(1)
        eventually(lambda: app.replicas >= 3, "three pods")
        assert "vllm:kv_cache_usage_perc totals 2.1 over a target of 0.7" in kpad.logs(rule="signal")["reason"]
        assert kpad.metric("kpad_signal_target", signal="vllm:kv_cache_usage_perc") == 0.7
        eventually(lambda: kpad.metric("kpad_signal_demand_pods", signal="vllm:kv_cache_usage_perc") == 3, "the demand")
        assert re.search(r"vllm:kv_cache_usage_perc.* 0\.7.* wants 3", kpad.explain(str(app)).stdout)
        app.load(0)
        app.sleeps()
    assert set(pages.targets) == {"/metrics"}


@contextlib.contextmanager
def serving(application, ip, port):
    with make_server(ip, port, application) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


def test_it_reads_an_application_that_uses_prometheus_client(kpad, shop):
    registry = prometheus_client.CollectorRegistry()
    queue = prometheus_client.Gauge("queue", "Jobs.", ["model"], registry=registry)
    queue.labels('a "b"\\\n').set(1.25e17)
    queue.labels("other").set(float("nan"))
    tokens = prometheus_client.Counter("tokens", "Tokens.", registry=registry)
    prometheus_client.Histogram("queue_seconds", "Waits.", registry=registry).observe(3)
    exporter, began = prometheus_client.make_wsgi_app(registry), [time.monotonic()]

    def application(environ, start_response):
        now = time.monotonic()
        tokens.inc(250 * (now - began[0]))
        began[0] = now
        # It must be read in whichever format the application answers.
        environ["HTTP_ACCEPT"] = environ["QUERY_STRING"].replace("openmetrics", "application/openmetrics-text")
        return exporter(environ, start_response)

    signals = r'queue{model="a \"b\"\\\n"}=1e17; rate(tokens_total)=100'
    app = shop.deploy(scaling(signals=signals, signals_port=8002, min_scale=1, max_scale=1))
    with serving(application, app.runs(1)[0].ip, 8002):
        for path, target in (("/metrics?text", 100), ("/metrics?openmetrics", 150)):
            app.annotate(scaling(signals=signals.replace("=100", f"={target}"), signals_path=path))
            wanted = [(1e17, 2), (target, 250 // target + 1)]
            eventually(
                lambda wanted=wanted: [(s["target"], s["demand"]) for s in explained(kpad, app)["signals"]] == wanted,
                lambda: f"the demands; it has {explained(kpad, app)['signals']}",
            )
            assert explained(kpad, app)["signals"][0]["value"] == 1.25e17


def test_a_missing_signal_keeps_the_pods_and_names_its_cause(kpad, shop):
    app = shop.deploy(scaling(signals="depth=1", target=4))
    app.load(11)
    app.runs(3)

    def names(reason, words):
        assert words in app.autoscaler.shows(CONDITION, "False", reason=reason)["message"]
        eventually(lambda: any(words in event["message"] for event in app.autoscaler.events("SignalMissing")), words)

    names("PageUnreachable", ":8080/metrics: Connection refused")
    app.load(1)
    with Pages(app, lambda _: chunked(itertools.repeat(b"# filler\n" * 8000, 200))) as pages:
        names("BadPage", "larger than 8 MiB")
        pages.reply = lambda _: page("depth_limit 9\n")
        names("NoSuchMetric", "there is no metric depth")
        pages.reply = lambda _: [b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n"]
        names("BadPage", 'a redirect to "/elsewhere"')
        pages.reply = lambda _: [b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n"]
        names("PageUnreachable", "status 503, as from a service mesh")
        pages.reply = lambda _: page("# TYPE depth counter\ndepth 99\n")
        names("NotAGauge", "scale on its rate()")
        eventually(lambda: explained(kpad, app)["rule"] == "signal-missing", "the pods to be kept for the signal")
        assert app.steps[-1] == max(app.steps) == 3 and set(pages.targets) == {"/metrics"}
        app.load(15)
        app.reaches(4)
        app.load(1)
        pages.reply = lambda _: page("depth 0\n")
        app.autoscaler.loses(CONDITION)
        app.reaches(1)


def test_a_counter_with_a_dot_that_keeps_falling_is_named_and_adds_no_pod(kpad, shop):
    app = shop.deploy(scaling(signals='rate({"tokens.total"})=900', min_scale=1))
    workers = itertools.cycle([3e5, 1e6])
    with Pages(app, lambda _: page(f'# TYPE "tokens.total" counter\n{{"tokens.total"}} {next(workers)}\n')) as pages:
        assert "tokens.total keeps falling" in app.autoscaler.gets_event("CounterFalls")["message"]
        app.autoscaler.shows(CONDITION, "False", reason="CounterFalls")
    assert app.steps == [1] and "escaping=allow-utf-8" in pages.accepted


def test_cpu_and_memory_come_from_one_list_and_its_absence_is_named(cluster):
    kpad = cluster.start_kpad(proxied=True)
    kpad.api.inject(Fault("GET", "metrics.k8s.io", times=None, status=403))
    container = {"name": "app", "image": "example.test/app", "resources": {"limits": {"cpu": "500m"}}}
    by_cpu = cluster.service("cpu").deploy(scaling(signals="cpu=50%", min_scale=1), containers=[container])
    by_memory = cluster.service("memory").deploy(scaling(signals="memory=1Gi", min_scale=1))
    assert "may not list pods" in by_cpu.autoscaler.shows(CONDITION, "False", reason="MetricsAPIForbidden")["message"]
    kpad.api.heal()
    assert "metrics-server" in by_cpu.autoscaler.shows(CONDITION, "False", reason="MetricsAPIMissing")["message"]

    with MetricsApi(cluster.kube) as api:
        for app in (by_cpu, by_memory):
            usage = {"cpu": "700000000n", "memory": "1572864Ki"}
            api.publish(app, app.runs(1)[0], app=usage, sidecar={"cpu": "9", "memory": "9Gi"})
        by_cpu.reaches(3)
        by_memory.reaches(2)
    times = [exchange.at for exchange in kpad.api.exchanges if "metrics.k8s.io" in exchange.path]
    assert all(later - earlier > 9 for earlier, later in itertools.pairwise(times))
