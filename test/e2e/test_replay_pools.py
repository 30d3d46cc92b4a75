"""kpad replay and kpad check with several Services in a pool."""

import csv
import json
import subprocess

import pytest
import yaml

from harness import kpad
from harness.objects import gpus, scaling

HEADER = "time,concurrency,rps,ready_pods,service"


def service(name, count=1, **settings):
    template = {"metadata": {"annotations": scaling(**settings)}, "spec": {"containerConcurrency": 1, **gpus(count)}}
    metadata = {"name": name, "namespace": "default"}
    return {
        "apiVersion": "serving.knative.dev/v1",
        "kind": "Service",
        "metadata": metadata,
        "spec": {"template": template},
    }


@pytest.fixture
def files(tmp_path):
    def write(size, *services):
        config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "config-autoscaler"}}
        (tmp_path / "all.yaml").write_text(
            yaml.safe_dump_all([config | {"data": {"pool.gpus": f"{size} nvidia.com/gpu"}}, *services])
        )
        return "-f", tmp_path / "all.yaml"

    return write


def play(flags, loads, seconds):
    """Callers who each wait for an answer, which takes a second, and pods that start in 10 s. Returns the replicas."""
    command = [kpad.BINARY, "replay", "--follow", *flags]
    replicas = {name: [0] * 10 for name in loads}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        print(HEADER, file=process.stdin)
        answers = csv.DictReader(process.stdout)
        for second in range(seconds):
            for name, callers in loads.items():
                ready = min(replicas[name][-10:])
                print(f"{second},{callers(second)},{min(ready, callers(second))},{ready},{name}", file=process.stdin)
                answer = next(answers)
                assert answer["service"] == name
                replicas[name].append(int(answer["replicas"]))
    assert process.returncode == 0
    return {name: counts[10:] for name, counts in replicas.items()}


def removals(counts):
    return [second for second in range(1, len(counts)) if counts[second] < counts[second - 1]]


@pytest.mark.parametrize("goal", ["off", "95% within 1s"])
def test_equal_loads_come_to_equal_shares_and_stay_there(files, goal):
    flags = files(6, service("early", wait_goal=goal), service("late", wait_goal=goal))
    got = play(flags, {"early": lambda _: 20, "late": lambda second: 20 * (second >= 200)}, 900)
    assert got["early"][199] == 6 and set(got["early"][500:]) == set(got["late"][500:]) == {3}
    assert max(map(sum, zip(*got.values(), strict=True))) == 6 and not removals(got["late"])
    assert got["late"].index(1) >= removals(got["early"])[0] + 30, "a terminating pod keeps its GPU"


def test_more_services_than_gpus_take_long_turns(files):
    got = play(files(2, *map(service, "abc")), dict.fromkeys("abc", lambda _: 1), 1800)
    assert all(sum(counts) > 1800 / 4 for counts in got.values())
    assert sum(len(removals(counts)) for counts in got.values()) < 1800 / 90


def test_a_short_burst_moves_no_busy_pod(files):
    flags = files(4, service("steady"), service("bursty", priority=10))
    got = play(flags, {"steady": lambda _: 3, "bursty": lambda second: 9 if second % 200 > 196 else 1}, 900)
    assert set(got["steady"][200:]) == {3}


def test_a_trace_of_requests_tells_whether_fewer_gpus_would_do(files, tmp_path):
    rows = [f"{second};1,5;chat" for second in range(600)] + [f"{second};0,5;draw" for second in range(300, 900, 2)]
    (tmp_path / "load.csv").write_text("\r\n".join(["Time;Duration;Service", *rows]), encoding="utf-8-sig")
    command = ["replay", tmp_path / "load.csv", *files(9, service("chat"), service("draw", 2))]
    ample, tight = json.loads(kpad.run(*command, "--variant", "pool.gpus=3 nvidia.com/gpu", "-o", "json").stdout)[
        "runs"
    ]
    assert [each["requests"] for each in tight["services"]] == [600, 300] and tight["pools"][0]["requests"] == 900
    assert tight["pools"][0]["mostHeld"] == 3 < ample["pools"][0]["mostHeld"] <= 9
    assert tight["pools"][0]["waits"]["p99"] > ample["pools"][0]["waits"]["p99"]
    assert "Pool gpus has 9 nvidia.com/gpu" in kpad.run(*command).stdout

    (tmp_path / "load.csv").write_text("time,duration,service\n0,1,chat\n1,1,talk\n")
    assert 'the files have no Service "talk"' in kpad.run(*command).stderr


def test_check_tells_of_what_can_never_fit(files):
    said = kpad.run("check", *files(3, service("huge", 4), service("a", min_scale=2), service("b", min_scale=2)))
    assert "one pod takes 4 nvidia.com/gpu, but pool gpus allows this namespace only 3" in said.stdout + said.stderr
    assert "the minimums in pool gpus come to 4" in said.stdout + said.stderr
    assert kpad.run("check", *files("three", service("a"))).returncode == 1
