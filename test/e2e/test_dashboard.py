"""deploy/monitoring: its objects, and every query against a real Prometheus that scrapes kpad."""

import json
import math
import re
import shlex

import yaml

from harness import crds
from harness.control_plane import ROOT
from harness.databases import Prometheus
from harness.kpad import METRICS_PORT
from harness.kube import SYSTEM, Kind
from harness.objects import scaling
from harness.pod_states import Failure
from harness.waiting import PATIENCE, eventually

FOLDER = ROOT / "deploy/monitoring"
MANUAL = (ROOT / "docs/monitoring.md").read_text()
DASHBOARD = json.loads((FOLDER / "dashboard.json").read_text())
ALERTS = yaml.safe_load((FOLDER / "alerts.yaml").read_text())
TARGETS = [(panel["title"], target) for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
UNTIL_PODS_ARE_MISSING = 30


def filled_in(query, **chosen):
    """As Grafana sends it, with "All" for each variable that is not chosen."""
    values = {variable["name"]: variable.get("allValue") for variable in DASHBOARD["templating"]["list"]}
    values |= {"__rate_interval": "5m", "__range": "1h"} | chosen
    return re.sub(r"\$(\w+)", lambda match: values[match[1]], query)


def test_the_manuals_commands_open_the_port_and_create_the_objects(cluster, plane):
    for name in ("ServiceMonitor", "PrometheusRule"):
        crd = crds.definition(Kind("monitoring.coreos.com/v1", name, f"{name.lower()}s"))
        plane.kube.create(crd)
        plane.kubectl("wait", "--for=condition=Established", "crd", crd["metadata"]["name"])
    cluster.configure("config-observability", metrics_protocol=None)
    patch, _restart, apply = (
        shlex.split(line)[1:] for line in re.search(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines()
    )
    plane.kubectl(*patch)
    assert cluster.start_kpad().metric("kpad_build_info") == 1

    created = json.loads(plane.kubectl(*apply[:-1], ROOT / apply[-1], "--dry-run=server", "--output=json"))["items"]
    objects = {each["kind"]: each for each in created if each["metadata"]["namespace"] == SYSTEM}
    assert objects.keys() == {"ServiceMonitor", "PrometheusRule", "ConfigMap"}
    assert objects["PrometheusRule"]["spec"] == ALERTS, "run `make format`"
    assert json.loads(objects["ConfigMap"]["data"]["kpad.json"]) == DASHBOARD


def test_the_manual_names_every_metric_and_alert(kpad):
    text = MANUAL + (ROOT / "docs/model-servers.md").read_text()
    metrics = re.findall(r"^# TYPE (k\w+)", kpad.get(METRICS_PORT, "/metrics")[1], re.MULTILINE)
    alerts = [rule["alert"] for group in ALERTS["groups"] for rule in group["rules"]]
    assert metrics and not [name for name in metrics + alerts if not re.search(f"`{name}[`{{]", text)]


def test_every_query_has_an_answer(cluster, kpad):
    prometheus = Prometheus(cluster, kpad, rules=[FOLDER / "alerts.yaml"])
    cluster.edit_config("config-autoscaler", {"pool.all": "99 pods"})
    crowded = cluster.service("shop").deploy(scaling(target=4, min_scale=1))
    crowded.fail(Failure.UNSCHEDULABLE, spared=2)
    crowded.load(19)
    cluster.service("cart").deploy(scaling(metric="rps", min_scale=2))
    cluster.service("chat").deploy(scaling(wait_goal="99% within 1s"), containerConcurrency=4).load(2, rps=1)
    sleeper = cluster.service("blog").deploy_asleep()
    eventually(lambda: prometheus.query("kpad_wake_duration_seconds_count"), "a scrape before the wake-up")
    sleeper.load(1)

    def unanswered():
        def answers(target):
            named = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
            series = prometheus.query(filled_in(target["expr"]))
            return series and all(math.isfinite(value) and named <= labels.keys() for labels, value in series)

        return [(title, target["legendFormat"]) for title, target in TARGETS if not answers(target)]

    eventually(
        lambda: prometheus.query("kpad_pods_missing > 0"), "missing pods", within=UNTIL_PODS_ARE_MISSING + PATIENCE
    )
    eventually(lambda: not unanswered(), lambda: f"answers for {unanswered()}")

    def panel(title, **chosen):
        return {
            re.sub(r"{{(\w+)}}", lambda match, labels=labels: labels[match[1]], target["legendFormat"]): value
            for target in (target for found, target in TARGETS if found == title)
            for labels, value in prometheus.query(filled_in(target["expr"], **chosen))
        }

    assert panel("Pods", service="shop") == {"The load asks for": 5, "Requested": 5, "Ready": 2, "Pending": 3}
    assert panel("Requests in flight", service="shop")["Ready pods at their target"] == 8
    assert panel("Missing pods by reason") == {"Unschedulable": 3}
    assert panel("Deciding rule", service="cart") == {"min-scale": 1}
    assert panel("Unneeded pods, by the rule that keeps them", service="cart")["min-scale"] > 0

    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", filled_in(variable["query"])).groups()
            assert json.loads(prometheus.ask(f"/api/v1/label/{label}/values", {"match[]": selector}))["data"]

    eventually(lambda: prometheus.query('ALERTS{alertname="KpadPodsMissing"}'), "the alert to be pending")
    (group,) = json.loads(prometheus.ask("/api/v1/rules"))["data"]["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(ALERTS["groups"][0]["rules"])
