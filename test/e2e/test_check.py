"""kpad check, on files."""

import json
import re
import subprocess

import pytest

from harness import kpad
from harness.control_plane import programs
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
DEFAULTS = CONFIG.replace("autoscaler", "defaults").format('container-concurrency: "4"')
INFERENCE_SERVICE = """\
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: ranker}
spec:
  predictor: {minReplicas: 3, scaleTarget: 2}
  transformer: {}
"""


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


def test_a_bound_on_the_template_is_shown_with_what_hides_it(check):
    inner = "{serving.knative.dev/service-min-scale: '2', serving.knative.dev/service-max-scale: '5'}"
    outer = inner.replace("'2'", "4 until 2001-01-01T00:00:00Z").replace("5", "9")
    done = check(service(inner, outer), flags=["--strict"])
    assert done.returncode == 0, done.stdout
    for row in (r"4 until 2001.*; it has ended", r"min-scale +2 .* on the revision", r"max-scale +5 .* own wins"):
        assert re.search(row + "\n", done.stdout), done.stdout


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (service("autoscaling.knative.dev/window: soon"), 11, '"soon"'),
        (service("serving.knative.dev/service-min-scale: 2 until noon"), 11, "RFC 3339"),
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


def test_a_folder_is_read_to_its_depth_and_counted(tmp_path):
    files = {
        "apps/shop/service.yml": service("autoscaling.knative.dev/min-scale: 2"),
        "account.json": json.dumps({"apiVersion": "v1", "kind": "ServiceAccount"}),
        "broken.yaml": "a: b\nc: ]\n",
        "README.md": "a: [",
        ".github/ci.yaml": "a: [",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert "1 object checked, 1 skipped\n2 errors, 0 warnings\n" in kpad.run("check", "-f", tmp_path).stdout

    done = kpad.run("check", "-o", "json", "-f", tmp_path)
    result = json.loads(done.stdout)
    assert done.returncode == 1 and (result["checked"], result["skipped"], result["errors"]) == (1, 1, 2)
    assert [(each["file"], each["line"], each["severity"]) for each in result["findings"]] == [
        (f"{tmp_path}/apps/shop/service.yml", 11, "error"),
        (f"{tmp_path}/broken.yaml", 2, "error"),
    ]


def test_an_empty_folder_does_not_pass(tmp_path):
    done = kpad.run("check", "-f", tmp_path, ROOT / "config")
    assert done.returncode == 1 and "has no .yaml" in done.stderr


def test_it_agrees_with_kubectl_and_the_api_server(plane, tmp_path):
    values = ["2", "off", "1e3", "0x1f", "1_000", "[a]", "1:30", "2026-01-01", "1.2.3", "!!str 2", "~", "1\n  x: a"]
    path, verdicts = tmp_path / "config.yaml", {}
    for value in values:
        path.write_text("apiVersion: v1\n" + CONFIG.format(f"x: {value}"))
        kubectl = [programs() / "kubectl", f"--kubeconfig={plane.kubeconfig}", f"--cache-dir={tmp_path}/cache"]
        applied = subprocess.run([*kubectl, "apply", "--dry-run=server", "-f", path], capture_output=True, timeout=60)
        verdicts[value] = applied.returncode
        assert kpad.run("check", "-f", path).returncode == applied.returncode, value
    assert set(verdicts.values()) == {0, 1}


@pytest.mark.parametrize(
    ("annotations", "signal"),
    [
        ({}, "cpu=70%"),
        ({"metric": "cpu", "target": "2", "metric-type": "AverageValue"}, "cpu=2"),
        ({"metric": "memory", "target": "512"}, "memory=512Mi"),
        ({"metric": "memory", "target": "80", "metric-type": "Utilization"}, "memory=80%"),
        ({"prometheus-query": 'sum(rate(hits_total{pod=~"{{ .revisionName }}.*"}[1m]))'}, "rate(hits_total)=5"),
        ({"prometheus-query": 'sum(jobs{namespace="a", kind="x", pod=~"b.*", job="c"})\n'}, 'jobs{kind="x"}=5'),
        ({"prometheus-query": "avg(vllm:waiting)", "metric-type": "Value"}, "vllm:waiting=5"),
        ({"prometheus-query": "avg(jobs)"}, "NAME=TARGET"),
        ({"prometheus-query": "sum(jobs) / 2"}, "NAME=TARGET"),
        ({"prometheus-query": 'sum(jobs{kind=~"x|y"})'}, "NAME=TARGET"),
        ({"prometheus-query": 'sum(jobs{of="{{ .revisionName }}"})'}, "NAME=TARGET"),
    ],
)
def test_what_keda_scales_on_is_translated_or_said_not_to_be(check, annotations, signal):
    custom = {"metric": "custom", "target": "5"} if "prometheus-query" in annotations else {}
    given = {"class": "hpa.autoscaling.knative.dev", "hpa-scale-up-rules": "{}"} | custom | annotations
    done = check(service(json.dumps({f"autoscaling.knative.dev/{key}": value for key, value in given.items()})))
    assert f"signals: '{signal}'" in done.stdout and "leaves out hpa-scale-up-rules" in done.stdout
    assert ("Its metric has no translation" in done.stdout) == (signal == "NAME=TARGET")
    assert done.returncode == 0 and "0 warnings" in done.stdout


def test_the_manuals_inference_service_is_clean(check):
    page = (ROOT / "docs/settings.md").read_text()
    done = check(re.search(r"```yaml\n(apiVersion: serving.kserve.*?)```", page, re.DOTALL)[1], flags=["--strict"])
    assert done.returncode == 0 and re.search(r"service-min-scale +3 until", done.stdout), done.stdout


def test_the_manuals_example_gives_what_it_shows(tmp_path):
    page = (ROOT / "docs/check.md").read_text()
    manifest, text, findings = re.findall(r"```(?:yaml|text|json)\n(.*?)```", page, re.DOTALL)[:3]
    (tmp_path / "shop.yaml").write_text(manifest)

    def output(*flags):
        return kpad.run("check", *flags, "-f", tmp_path).stdout.replace(str(tmp_path), "manifests")

    assert output().endswith(text)
    assert json.loads(output("-o", "json")) == json.loads(findings)


@pytest.mark.parametrize(
    ("manifest", "pods"),
    [
        (service().replace("containerConcurrency: 10", "") + "---\n" + DEFAULTS, 15),
        (INFERENCE_SERVICE, 29),
        (service('autoscaling.knative.dev/initial-scale: "0"'), 6),
        (service('serving.knative.dev/service-min-scale: "9"'), 9),
    ],
    ids=["config-defaults", "InferenceService", "initial-scale", "template"],
)
def test_replay_reads_manifests_in_the_same_way(tmp_path, manifest, pods):
    (tmp_path / "shop.yaml").write_text(manifest)
    (tmp_path / "load.csv").write_text("time,concurrency\n0,40\n120,40\n")
    done = kpad.run("replay", tmp_path / "load.csv", "-f", tmp_path / "shop.yaml", "-o", "log")
    assert done.returncode == 0 and f" to {pods}" in done.stdout, done.stdout + done.stderr
