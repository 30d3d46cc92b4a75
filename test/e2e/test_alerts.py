"""The alert rules, against the names and labels that a running kpad serves."""

import re
import subprocess

import yaml

from harness.api_proxy import WRITES, Fault
from harness.control_plane import ROOT
from harness.objects import scaling, serving
from harness.waiting import eventually

RULES, CASES = ROOT / "deploy/monitoring/alerts.yaml", ROOT / "deploy/monitoring/alerts_test.yaml"
SELECTOR = re.compile(r"(kpad_\w+)(?:\{(.*?)\})?")
MATCHER = re.compile(r'(\w+)!?="(.*?)"')
ADDED_BY_PROMETHEUS = {"pod"}


def test_the_alert_rules_fire_when_they_should():
    done = subprocess.run(["promtool", "test", "rules", CASES], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_kpad_serves_each_series_that_the_rules_and_their_cases_name(cluster):
    cluster.edit_config("config-autoscaler", {"pool.gpus": "2 nvidia.com/gpu"})
    kpad = cluster.start_kpad(proxied=True)
    for status in (403, 409):  # A code has no series until it is met.
        kpad.api.inject(Fault(WRITES, "/serverlessservices", status=status))
    everything = scaling(min_scale=1, wait_goal="99% within 1s", signals="depth=1", rollout_max_surge=1)
    cluster.service("shop").deploy(everything)
    for name, pin, endless in (("pinned", "0", 1), ("launch", "1 until 2099-01-01T00:00:00Z", 0)):
        service = cluster.service(name)
        service.deploy()
        service.annotate(serving(service_pinned_scale=pin))
        eventually(lambda n=name, e=endless: kpad.metric("kpad_pin_without_end", kn_service_name=n) == e, "the pin")
    eventually(lambda: kpad.metric("kpad_pool_size"), "the pool's first round")

    rules = [rule["expr"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]
    inputs = [each["series"] for case in yaml.safe_load(CASES.read_text())["tests"] for each in case["input_series"]]
    in_rules, in_cases = (SELECTOR.findall(" ".join(texts)) for texts in (rules, inputs))
    assert {name for name, _ in in_rules} == {name for name, _ in in_cases}
    for name, matchers in in_rules + in_cases:
        labels = {key: value for key, value in MATCHER.findall(matchers) if key not in ADDED_BY_PROMETHEUS}
        assert kpad.metric(name, **labels) is not None, f"kpad has no series {name}{{{matchers}}}"
