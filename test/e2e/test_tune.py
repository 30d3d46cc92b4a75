"""kpad tune, on files."""

import json
import re
import shlex
from xml.etree import ElementTree

import pytest

from harness import kpad
from harness.kpad import ROOT

PREFIX = "autoscaling.knative.dev/"
SERVICE = """\
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: shop}
spec:
  template:
    spec: {containerConcurrency: 2}
    metadata:
      annotations:
        example.com/team: shop
"""


def bursts(*sizes):
    """Every 100 s, that many requests of 5 s arrive at once."""
    return "time,duration\n" + "".join(f"{100 * number},5\n" * size for number, size in enumerate(sizes))


STEADY = bursts(8, 8, 8)


@pytest.fixture
def tune(tmp_path):
    def run(trace, *flags, status=0):
        (tmp_path / "trace.csv").write_text(trace)
        (tmp_path / "service.yaml").write_text(SERVICE)
        done = kpad.run("tune", tmp_path / "trace.csv", "-f", tmp_path / "service.yaml", *flags)
        assert done.returncode == status and "Trying" not in done.stderr, done.stderr
        return done.stderr if status else json.loads(done.stdout) if "json" in flags else done.stdout

    return run


def labelled(result, label):
    return next(run for run in result["runs"] if run["label"] == label)


def test_the_pasted_annotations_meet_the_goal_in_a_replay(tune, tmp_path):
    text = tune(STEADY, "--goal", "99% within 1s", "--svg", tmp_path / "plot.svg")
    (tmp_path / "tuned.yaml").write_text(SERVICE + text.split("annotations:\n")[1])
    before, after = (
        json.loads(kpad.run("replay", tmp_path / "trace.csv", "-f", tmp_path / name, "-o", "json").stdout)["runs"][0]
        for name in ("service.yaml", "tuned.yaml")
    )
    assert before["waits"]["overOneSecond"] > 0.5 and after["waits"]["overOneSecond"] == 0
    assert after["podSeconds"] <= 4 * 205 * 1.01  # four pods throughout, and 1% for the simpler settings
    assert {"present", "chosen"} <= set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())


def test_a_looser_goal_costs_less(tune):
    strict, patient, lenient = (
        labelled(tune(STEADY, "--goal", goal, "-o", "json"), "chosen")["firstPart"]["podSeconds"]
        for goal in ("99% within 1s", "99% within 10s", "50% within 1s")
    )
    assert patient < strict and lenient < strict


def test_the_rest_of_the_trace_has_no_say_in_the_choice(tune):
    surprise = bursts(8, 8, 10)
    same, other = tune(STEADY, "-o", "json"), tune(surprise, "-o", "json")
    assert same["annotations"] == other["annotations"]
    assert [labelled(result, "chosen")["rest"]["meetsGoal"] for result in (same, other)] == [True, False]
    assert "miss it on the rest" in tune(surprise)


def test_a_row_meets_the_goal_only_on_both_parts(tune):
    trace = (
        "time,duration\n0,5\n"
        + bursts(0, 8).removeprefix("time,duration\n")
        + "".join(f"{200 + n},0.1\n" for n in range(30))
    )
    (present,) = (line for line in tune(trace, "--set", "min-scale=1").splitlines() if line.startswith("present"))
    assert present.endswith("misses it on the first part")


def test_for_knatives_autoscaler_kpads_own_settings_are_neither_offered_nor_relied_on(tune):
    own = set(re.findall(r"`([a-z-]+)` †", (ROOT / "docs/settings.md").read_text()))
    result = tune(STEADY, "--stock", "--set", "keep-warm=1h", "--set", "spare-scale=9", "-o", "json")
    offered = {key.removeprefix(PREFIX) for run in result["runs"] for key in run["annotations"]}
    assert "spare-scale" in own and offered and not offered & own
    assert result == tune(STEADY, "--stock", "-o", "json")


def test_a_goal_out_of_reach_gets_the_closest_settings_and_the_cause(tune):
    result = tune(STEADY, "--set", "max-scale=3", "-o", "json")
    assert not result["found"] and labelled(result, "closest")["firstPart"]["late"] == 0.25
    assert "max-scale" in result["obstacle"] and "at most 3" in result["obstacle"]


def test_a_wasteful_minimum_is_lowered_unless_it_is_kept(tune):
    assert int(tune(STEADY, "--set", "min-scale=20", "-o", "json")["annotations"][PREFIX + "min-scale"]) <= 4
    assert "Keep the present settings" in tune(STEADY, "--set", "min-scale=20", "--keep", "minScale")


def test_without_a_limit_on_concurrency_the_size_of_the_revision_is_left_alone(tune):
    result = tune(STEADY, "--set", "containerConcurrency=0", "-o", "json")
    assert result["found"] and len(result["annotations"]) == 1
    assert not any("utilization" in key for run in result["runs"] for key in run["annotations"])
    assert any("containerConcurrency" in note for note in result["notes"])


def test_samples_are_played_as_random_requests_and_it_says_so(tune):
    result = tune("time,concurrency\n0,18\n50,18\n", "--request-time", "2s", "-o", "json")
    assert 800 < result["firstPart"]["requests"] + result["rest"]["requests"] < 1000
    assert result["found"] and "requests of 2.00s each" in result["notes"][0]


@pytest.mark.parametrize(
    ("trace", "flags", "status", "words"),
    [
        (STEADY, ("--goal", "fast"), 2, '"fast"'),
        (STEADY, ("--keep", "minimum"), 2, '"minimum"'),
        (STEADY, ("--set", "class=hpa.autoscaling.knative.dev"), 1, "hpa.autoscaling.knative.dev"),
        (bursts(5), (), 1, "too short"),
        ("time,rps\n0,1000000\n100,1000000\n", (), 1, "shorter span"),
    ],
    ids=["goal", "keep", "class", "short", "huge"],
)
def test_what_it_cannot_do_is_refused(tune, trace, flags, status, words):
    assert words in tune(trace, *flags, status=status)


def test_the_commands_of_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    k6 = "".join(f"http_req_duration,{1767225600 + second},400\n" for second in range(90))
    (tmp_path / "load.csv").write_text("metric_name,timestamp,metric_value\n" + k6)
    (tmp_path / "grafana.csv").write_text('"Time","Value"\n2026-01-01 00:00:00,3\n2026-01-01 00:00:30,5\n')
    (tmp_path / "service.yaml").write_text(SERVICE)
    manual = (ROOT / "docs/tuning.md").read_text().replace("\\\n", "")
    commands = re.findall(r"^kpad (\w+ (?:load|grafana)\.csv .*)", manual, re.MULTILINE)
    assert len(commands) == 3
    for command in commands:
        done = kpad.run(*shlex.split(command))
        assert (done.returncode, done.stderr) == (0, "") and "pod-seconds" in done.stdout
