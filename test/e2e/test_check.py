"""kpad check, on files."""

import json
import re

import pytest

from harness import kpad
from harness.kpad import ROOT

SERVICE = """\
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
  annotations:
    {outer}
spec:
  template:
    metadata:
      annotations:
        {inner}
    spec:
      containerConcurrency: 10
"""
CONFIG = "kind: ConfigMap\nmetadata:\n  name: config-autoscaler\ndata:\n  {}\n"


def service(inner="", outer=""):
    return SERVICE.format(inner=inner, outer=outer)


@pytest.fixture
def check(tmp_path):
    def run(*contents, flags=()):
        paths = [tmp_path / f"{number}.yaml" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return kpad.run("check", *flags, "-f", *paths)

    return run


def test_each_setting_is_shown_with_its_source(check):
    done = check(
        service('autoscaling.knative.dev/minScale: "2"', 'serving.knative.dev/service-max-scale: "9"'),
        CONFIG.format("scale-down-delay: 5m"),
    )
    assert done.returncode == 0, done.stdout
    for row in (
        r"min-scale +2 +annotation autoscaling.knative.dev/minScale",
        r"scale-down-delay +5m +config-autoscaler",
        r"stable-window +60s +default",
        r"load for one pod +7 +10 \(containerConcurrency\)",
        r"service-max-scale +9 +annotation",
    ):
        assert re.search(row, done.stdout), done.stdout


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (service("autoscaling.knative.dev/window: soon"), 11, '"soon"'),
        (service('serving.knative.dev/service-min-scale: "2"'), 11, "no effect"),
        (service(outer='autoscaling.knative.dev/min-scale: "2"'), 6, "spec.template"),
        (service(outer="serving.knative.dev/service-scale-schedule: Mon 8-18 min=1"), 6, "8-18"),
        (service("{autoscaling.knative.dev/min-scale: '5', autoscaling.knative.dev/max-scale: '2'}"), 11, "max-scale"),
        (service('autoscaling.knative.dev/min-scale: "2"').replace("      annotations", "      labels"), 11, "label"),
        (CONFIG.format("max-scale-down-rate: fast"), 5, '"fast"'),
    ],
)
def test_an_error_names_its_line(check, content, line, words):
    done = check(content)
    assert done.returncode == 1 and re.search(rf"0\.yaml:{line}: error: .*{words}", done.stdout), done.stdout


def test_a_near_miss_is_a_warning_unless_strict(check):
    content = CONFIG.format("scale-down-dealy: 5m")
    done = check(content)
    assert done.returncode == 0 and re.search(r":5: warning: .*scale-down-delay", done.stdout)
    assert check(content, flags=["--strict"]).returncode == 1


def test_a_key_in_the_wrong_configmap_is_a_warning(check):
    done = check(CONFIG.format("min-scale: '1'").replace("autoscaler", "autoscaling"), service())
    assert "0.yaml:5: warning: this key works only in" in done.stdout


def test_lists_json_utf_16_and_the_operators_resource_are_read(check):
    operator = {"kind": "KnativeServing", "spec": {"config": {"autoscaler": {"max-scale": "7"}}}}
    done = check(json.dumps({"kind": "List", "items": [operator]}), service().replace("\n", "\r\n").encode("utf-16"))
    assert done.returncode == 0 and re.search(r"max-scale +7 +config-autoscaler", done.stdout), done.stdout


@pytest.mark.parametrize(("content", "words"), [("a: [", "0.yaml"), ("kind: Pod", "no Knative")])
def test_files_that_say_nothing_do_not_pass(check, content, words):
    done = check(content)
    assert done.returncode == 1 and words in done.stderr


def test_the_examples_are_clean():
    examples = sorted((ROOT / "config").glob("*.yaml"))
    assert examples
    for example in examples:
        done = kpad.run("check", "--strict", "-f", example)
        assert done.returncode == 0, done.stdout + done.stderr
