"""kpad replay --follow, with the test playing the cluster."""

import csv
import re
import select
import subprocess

import pytest

from harness import kpad
from harness.kpad import ROOT

HEADER = "time,concurrency,rps,ready_pods\n"
COMMAND = [kpad.BINARY, "replay", "--follow", "--set", "target=10", "--set", "target-utilization-percentage=100"]


def follow(text, *flags):
    return subprocess.run([*COMMAND, *flags], input=text, capture_output=True, text=True, timeout=60)


def replicas_of(text):
    return [int(row["replicas"]) for row in csv.DictReader(text.splitlines())]


def converse(loads, *flags):
    """The replicas for each second, in a cluster whose pods are ready a second after they are asked for."""
    with subprocess.Popen([*COMMAND, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:

        def ask(line):
            process.stdin.write(line.encode())
            assert select.select([process.stdout], [], [], 30)[0], f"no answer to {line}"
            return process.stdout.readline().decode().strip().split(",")

        column, replicas = ask(HEADER).index("replicas"), [1]
        for second, load in enumerate(loads):
            replicas.append(int(ask(f"{second},{load},{load},{replicas[-1]}\n")[column]))
    assert process.returncode == 0
    return replicas[1:]


def test_each_row_is_answered_before_the_next_is_sent():
    replicas = converse([35] * 101 + [0] * 100 + [25])
    assert (replicas[100], replicas[200], replicas[201]) == (4, 0, 3)


def test_the_last_pod_leaves_as_soon_as_the_window_is_empty():
    replicas = converse([1] * 101 + [0] * 100, "--set", "target-burst-capacity=0")
    assert replicas.index(0) == 160


def test_the_decisions_are_those_of_a_replay(tmp_path):
    loads = [(second * 7 % 90) * (second % 400 < 150) for second in range(1000)]
    (tmp_path / "trace.csv").write_text("time,concurrency\n" + "".join(f"{t},{n}\n" for t, n in enumerate(loads)))
    flags = ("--set", "target-burst-capacity=-1", "--start-time", "0s", "-o", "csv")
    decisions = list(csv.DictReader(kpad.run("replay", tmp_path / "trace.csv", *COMMAND[3:], *flags).stdout.split()))
    replicas = converse(loads)
    assert len(decisions) >= 500
    assert [replicas[int(row["time"])] for row in decisions] == [int(row["replicas"]) for row in decisions]


def test_settings_come_from_a_manifest_and_schedules_follow_the_time(tmp_path):
    (tmp_path / "service.yaml").write_text(
        "{apiVersion: serving.knative.dev/v1, kind: Service, spec: {template: {}}, metadata: {name: shop, annotations:"
        " {serving.knative.dev/service-scale-schedule: 'Mon-Fri 08:00-18:00 UTC min=5'}}}"
    )
    monday_at_eight = 1774857600
    rows = "".join(f"{monday_at_eight + offset},1,1,1\n" for offset in (-1, 0))
    assert replicas_of(follow(HEADER + rows, "-f", tmp_path / "service.yaml").stdout) == [1, 5]


def test_columns_are_found_by_their_titles():
    done = follow('\ufeff"Ready_Pods", note ,RPS,Time,Concurrency\r\n\r\n2,hello,1,10,35\r\n')
    assert replicas_of(done.stdout) == [4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header"),
        ("time,concurrency,rps\n", 'line 1: the header needs one column "ready_pods"'),
        (HEADER + "0,1,1\n", "line 2: there are 3 cells"),
        (HEADER + "0,NaN,1,1\n", 'line 2: concurrency "NaN"'),
        (HEADER + "0,1,1,1.5\n", 'line 2: ready_pods "1.5"'),
        (HEADER + "0,1,1,1\n15,1,1,1\n", "line 3: time 15 follows 0"),
        pytest.param(HEADER + "0" * 5000, "line 2: it is longer", id="endless"),
    ],
)
def test_a_bad_row_ends_it(text, words):
    done = follow(text)
    assert done.returncode == 1 and words in done.stderr


@pytest.mark.parametrize("flags", [("trace.csv",), ("--start-time", "5s"), ("--variant", "window=6s")])
def test_it_is_told_nothing_else(flags):
    assert follow(HEADER, *flags).returncode == 2


def test_the_example_of_the_manual_is_true():
    manual = (ROOT / "docs/tuning.md").read_text()
    rows, flags, answer = re.search(r"\$ printf '(.*)' \| kpad (.*)\n([^`]*)", manual).groups()
    done = subprocess.run(
        [kpad.BINARY, *flags.split()], input=rows.replace("\\n", "\n"), capture_output=True, text=True
    )
    assert done.stdout == answer
