"""kpad replay, with signals as columns of the trace."""

import csv
import json
import re
import subprocess

import pytest

from harness import kpad

SIGNALS = 'signals=use{model="a"}=0.7; rate(tokens_total)=900; memory=1Gi'
HEADER = 'time,concurrency,"use{model=""a""}",rate(tokens_total),memory'


def replay(text, *flags):
    return subprocess.run([kpad.BINARY, "replay", *flags], input=text, capture_output=True, text=True, timeout=60)


def decisions(result):
    assert result.returncode == 0, result.stderr
    return {int(row["time"]): (int(row["replicas"]), row["rule"]) for row in csv.DictReader(result.stdout.splitlines())}


def trace(header, *phases):
    """Each phase is the cells of 200 s of rows, one every 5 s."""
    rows = (f"{200 * n + second},{cells}" for n, cells in enumerate(phases) for second in range(0, 200, 5))
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize(
    "header", [HEADER, 'Time,Concurrency,"use{ model = ""a"" }", RATE( tokens_total ) ,Memory'], ids=["clean", "typed"]
)
def test_each_signal_leads_in_turn_and_the_revision_still_sleeps(header):
    phases = ("1,2.1,0,0", "1,0,4000,0", "1,0,0,6Gi", "1,,0,0", "1,0,0,0", "0,9,9000,0")
    played = decisions(replay(trace(header, *phases), "-", "--set", SIGNALS, "-o", "csv"))
    assert [played[200 * n + 198] for n in range(6)] == [
        (3, "signal"),
        (5, "signal"),
        (6, "signal"),
        (6, "signal-missing"),
        (1, "concurrency"),
        (0, "idle"),
    ]


def test_they_work_beside_a_wait_goal():
    goal = ("--set", "wait-goal=99% within 1s", "--set", "containerConcurrency=10", "--set", "signals=use=0.7")
    phases = ("2,4.1", "95,4.1", *["0,4.1"] * 30)
    played = decisions(replay(trace("time,concurrency,use", *phases), "-", *goal, "-o", "csv"))
    assert played[198] == (6, "signal")
    assert played[398][0] >= 10 and played[398][1] == "wait-goal"
    assert played[max(played)][0] == 0


def test_the_rows_of_pods_add_up():
    rows = "".join(f"{second},{pod},1,90%\n" for second in range(100) for pod in "ab")
    played = decisions(replay(f"time,pod,concurrency,cpu\n{rows}", "-", "--set", "signals=cpu=50%", "-o", "csv"))
    assert played[98] == (4, "signal")


@pytest.mark.parametrize(("title", "flags"), [("pod", ()), ("slot", ("--repeats", "sum"))])
def test_a_pod_with_an_empty_cell_is_taken_to_be_at_its_target(title, flags):
    cells = ((second, pod, "" if pod and second >= 210 else 10) for second in range(0, 600, 15) for pod in range(9))
    rows = "".join(f"{second},{pod},1,{queue}\n" for second, pod, queue in cells)
    done = replay(f"time,{title},concurrency,queue\n{rows}", "-", "--set", "signals=queue=10", *flags, "-o", "csv")
    played = decisions(done)
    assert (played[200], played[598]) == ((9, "signal"), (9, "signal-incomplete"))


@pytest.mark.parametrize(("repeats", "pods"), [("sum", 9), ("mean", 3)])
def test_repeats_apply_to_signals(repeats, pods):
    rows = "".join(f"{second},1,{queue}\n" for second in range(0, 200, 15) for queue in (40, 40, 10))
    flags = ("--set", "signals=queue=10", "--repeats", repeats, "-o", "csv")
    assert decisions(replay(f"time,concurrency,queue\n{rows}", "-", *flags))[198] == (pods, "signal")


def test_a_variant_keeps_the_commas_of_labels():
    text = trace('time,concurrency,"q{a=""x},c=d"",b=""y""}"', "1,30")
    done = replay(text, "-", "--variant", 'signals=q{a="x},c=d",b="y"}=4,max-scale=7', "-o", "json")
    assert json.loads(done.stdout)["runs"][1]["mostPods"] == 7


@pytest.mark.parametrize("setting", ["metric=rps", "signals=rps=2"])
def test_rps_that_follows_from_the_concurrency_names_the_request_time(setting):
    text = trace("time,concurrency", "30")
    assert "say --request-time" in replay(text, "-", "--set", setting).stderr
    done = replay(text, "-", "--set", setting, "--request-time", "1s")
    assert done.stderr == "" and "a request takes 1s" in done.stdout


def test_a_signal_without_a_column_is_named_and_asks_for_nothing():
    result = replay(trace("time,concurrency,usage", "500,9", "1,9"), "-", "--set", "signals=use=1", "-o", "csv")
    assert "no column is called use," in result.stderr and decisions(result)[398] == (1, "concurrency")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("time,concurrency,use\n0,1,high\n", 'line 2: use: "high"'), ("time,use\n0,1\n", "concurrency or rps")],
)
def test_a_bad_trace_names_its_cause(text, cause):
    result = replay(text, "-", "--set", "signals=use=1")
    assert result.returncode != 0 and cause in result.stderr


def test_a_point_that_may_mark_thousands_is_warned_of():
    assert '"1.500"' in replay("time;concurrency;use\n0;1;1.500\n", "-", "--set", "signals=use=1").stderr


def test_follow_takes_them_too():
    rows = "".join(f"{second},1,1,3,{2.1 if second < 100 else ''}\n" for second in range(200))
    flags = ("--follow", "--set", "signals=use=0.7")
    played = decisions(replay(f"time,concurrency,rps,ready_pods,use\n{rows}", *flags))
    assert (played[99], played[199]) == ((3, "signal"), (3, "signal-missing"))
    assert 'needs one column "use"' in replay("time,concurrency,rps,ready_pods\n", *flags).stderr


def test_the_example_in_the_manual():
    manual = (kpad.ROOT / "docs/model-servers.md").read_text()
    text, signals, output = re.search(r"```csv\n(.*?)```.*?--set '(.*?)' -o log\n(.*?)```", manual, re.DOTALL).groups()
    assert replay(text, "-", "--set", signals, "-o", "log").stdout == output


def test_the_log_escapes_a_signals_name(tmp_path):
    (tmp_path / "load.csv").write_text('time,concurrency,"a{b=""\x1b""}"\n0,1,9\n20,1,9\n')
    log = kpad.run("replay", tmp_path / "load.csv", "--set", 'signals=a{b="\x1b"}=1', "-o", "log").stdout
    assert "\\u001b" in log and "\x1b" not in log
