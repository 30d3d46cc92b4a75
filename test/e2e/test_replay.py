"""kpad replay, on files."""

import csv
import json
from xml.etree import ElementTree

import pytest

from harness import kpad
from harness.kpad import ROOT

REFERENCE = sorted((ROOT.parent / "shared/reference/decisions").glob("*.csv"))
BURST = "time,concurrency\n0,0\n200,35.5\n300,0\n600,0\n"
SETTINGS = ("--set", "target=10", "--set", "target-utilization-percentage=100")


@pytest.fixture
def replay(tmp_path):
    def run(trace, *flags, status=0):
        (tmp_path / "trace.csv").write_text(trace)
        done = kpad.run("replay", tmp_path / "trace.csv", *SETTINGS, *flags)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def totals(replay, trace, *flags):
    return json.loads(replay(trace, "-o", "json", *flags))["runs"]


@pytest.mark.parametrize("trace", REFERENCE, ids=[path.stem for path in REFERENCE])
def test_every_decision_of_knatives_autoscaler_is_reproduced(trace):
    def decisions(text):
        columns = ("time", "stable", "panic", "demand", "excess_burst")
        return [[float(row[name]) for name in columns] for row in csv.DictReader(text.splitlines()) if row["demand"]]

    done = kpad.run("replay", trace, "-f", trace.with_suffix(".yaml"), "-o", "csv")
    assert decisions(done.stdout) == decisions(trace.read_text()) != []


def test_a_burst_is_one_cold_start_that_waits_for_the_pods(replay):
    (run,) = totals(replay, BURST, "--start-time", "20s")
    assert (run["coldStarts"], run["secondsUnderCapacity"], run["mostPods"]) == (1, 20, 4)
    assert "200 scaled from 0 to 4: concurrency 35.5 over a target of 10" in replay(BURST, "-o", "log")


def test_two_settings_are_compared_and_drawn(replay, tmp_path):
    usual, floored = totals(replay, BURST, "--compare", "min-scale=4", "--svg", tmp_path / "chart.svg")
    assert usual["coldStarts"] == 1 and (floored["coldStarts"], floored["podSeconds"]) == (0, 4 * 900)
    assert "Replicas: min-scale=4" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()


def test_a_schedule_follows_the_dates_of_the_trace(replay):
    trace = "time,rps\n2026-03-30 05:00:00,0\n2026-03-30 07:00:00,0\n"
    log = replay(trace, "--set", "service-scale-schedule=Mon-Fri 08:00-18:00 Europe/Berlin min=5", "-o", "log")
    assert "2026-03-30T06:00:00Z scaled from 0 to 5: service-scale-schedule" in log


def test_a_row_can_be_one_request(replay):
    trace = "TIMESTAMP,tokens\n" + "".join(f"{number / 10},1\n" for number in range(1200))
    assert totals(replay, trace, "--request-time", "2.5s")[0]["mostPods"] == 3


@pytest.mark.parametrize(
    "trace",
    [
        "\ufeffLoad of shop\r\nsep=;\r\nConcurrency;Time\r\n0;0\r\n35,5;200\r\n;\r\n0;600\r\n0;300\r\n",
        '"Time","sum(kn_revision_concurrency_stable{a=""b"",c=""d""})"\n'
        "2026-01-01 00:00:00,0\n2026-01-01 00:03:20,35.5\n2026-01-01T01:05:00+01:00,0\n2026/01/01 00:10,\n",
        "timestamp\tconcurrency\n1767225600000\t0\n1767225800000\t 35.5 \n1767225900000\t0\n1767226200000\tnull\n",
    ],
)
def test_exports_read_like_the_plain_trace(replay, trace):
    assert totals(replay, trace) == totals(replay, BURST)


@pytest.mark.parametrize(
    ("trace", "words"),
    [
        ("time,concurrency\n0,1\n1,-2\n", 'line 3: the concurrency "-2"'),
        ("time,concurrency\n01/02/2026 10:00,1\n", 'line 2: the time "01/02/2026 10:00"'),
        ("time,concurrency\n0,1,5\n", "line 2 has more cells"),
        ('time,concurrency\n0,"1,234"\n', '"1,234"'),
        ("when,load\n0,1\n", "time or timestamp"),
        ("time,rps\n46083.41667,1\n46083.41701,2\n", "spreadsheet"),
        ("time,rps\n0,\n1,\n", "empty"),
    ],
)
def test_a_trace_that_could_be_misread_is_refused(replay, trace, words):
    assert words in replay(trace, status=1)


def test_a_bad_setting_is_refused(replay):
    assert '"soon"' in replay(BURST, "--set", "window=soon", status=1)
    assert "windoe" in replay(BURST, "--set", "windoe=6s", status=1)


def requests(*rows):
    return "time,duration\n" + "".join(f"{arrival},{duration}\n" for arrival, duration in rows)


def test_requests_queue_for_a_slot_until_the_last_is_answered(replay):
    flags = ("--set", "containerConcurrency=2", "--set", "max-scale=1")
    (run,) = totals(replay, requests(*[(0, 10)] * 10), *flags)
    assert run["waits"] == {"p50": 20, "p99": 40, "longest": 40, "overOneSecond": 0.8}
    assert run["podSeconds"] == 50


def test_without_a_limit_requests_wait_only_for_a_first_pod(replay):
    (run,) = totals(replay, requests(*[(0, 10)] * 99, (300.5, 1)), "--start-time", "20s")
    assert (run["waits"]["longest"], run["waits"]["overOneSecond"], run["coldStarts"]) == (20, 0.01, 1)


def test_waiting_requests_count_as_load(replay):
    steady = requests((0, 1), *[(200 + number / 3, 1) for number in range(600)])
    quick, slow = (
        totals(replay, steady, "--set", "containerConcurrency=2", "--start-time", time)[0] for time in ("0s", "20s")
    )
    assert quick["mostPods"] <= 3 and slow["mostPods"] >= 20


def test_a_backlog_that_never_ends_is_reported(replay):
    flags = (requests((0, 1), (5, 1), (6, 1), (7, 1)), "--set", "service-pinned-scale=0")
    assert totals(replay, *flags)[0]["waits"]["overOneSecond"] == 0.75
    assert "3 requests still waited 1h after the trace ended" in replay(*flags)


def test_samples_cannot_show_waits(replay):
    assert totals(replay, BURST)[0]["waits"] is None
    assert "cannot show waits" in replay(BURST)


def test_any_number_of_variants_stand_side_by_side(replay, tmp_path):
    trace = requests((0, 1), (299, 1))
    variants = [
        "min-scale=2",
        "min-scale=3, window=6s",
        "service-scale-schedule=Wed,Thu 00:00-01:00 UTC min=4,initial-scale=4",  # 1970 began on a Thursday
    ]
    flags = [word for variant in variants for word in ("--variant", variant)]
    runs = totals(replay, trace, *flags, "--svg", tmp_path / "chart.svg")
    assert [run["label"] for run in runs] == ["baseline", *(variant.replace(", ", ",") for variant in variants)]
    assert [run["podSeconds"] for run in runs[1:]] == [600, 900, 1200]
    assert f"variant 3: {variants[2]}" in replay(trace, *flags)
    titles = list(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert titles.count("Waits in seconds, by arrival") == 4


def test_a_revision_of_another_class_is_refused(replay):
    assert "hpa.autoscaling.knative.dev" in replay(BURST, "--set", "class=hpa.autoscaling.knative.dev", status=1)


def test_a_removed_pod_costs_until_it_is_gone(tmp_path):
    trace = tmp_path / "load.csv"
    trace.write_text("time,concurrency\n" + "".join(f"{t},{3 * (t < 100)}\n" for t in range(400)))

    def totals(*flags):
        done = kpad.run("replay", trace, "--set", "containerConcurrency=1", "-o", "json", *flags)
        return json.loads(done.stdout)["runs"][0]

    at_once, usual = totals("--stop-time", "0s"), totals()
    assert at_once["podsStarted"] == usual["podsStarted"] == 4
    assert usual["podSeconds"] == at_once["podSeconds"] + 5 * 30
