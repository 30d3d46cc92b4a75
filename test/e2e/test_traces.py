"""The flags and messages of traces. The formats' many cases are in test/unit/trace_test.c."""

import json
import re
import shlex

import pytest

from harness import kpad
from harness.kpad import ROOT

GUIDE = (ROOT / "docs/traces.md").read_text()
SETTINGS = ("--set", "target=10", "--set", "target-utilization-percentage=100")
GAP = "time,concurrency\n0,40\n15,40\n30,40\n3600,40\n3615,40\n"


@pytest.fixture
def replay(tmp_path):
    def run(trace, *flags, status=0, encoding="utf-8"):
        (tmp_path / "trace").write_text(trace, encoding=encoding)
        done = kpad.run("replay", tmp_path / "trace", *SETTINGS, *flags)
        assert done.returncode == status, done.stderr
        return done

    return run


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def totals(done):
    return json.loads(done.stdout)["runs"][0]


def test_the_guides_examples_read_as_it_says(replay):
    k6, plain = examples("csv")
    assert replay(k6).stdout.splitlines()[0] == examples("console")[0].splitlines()[1]
    assert "they take 800ms on average" in replay(plain).stdout
    done = replay("finished,took\n10,400\n12,1200\n", *shlex.split(examples("sh")[0])[3:])
    assert done.stdout.startswith('2 requests over 3s, from ends in "finished", durations in "took"; they take 800ms')


def test_the_guide_has_each_flag_of_the_help():
    flags = re.findall(r"^  (--[a-z-]+)", kpad.run("replay", "--help").stdout.partition("For other files:")[2], re.M)
    assert flags and set(flags) == set(re.findall(r"^\| `(--[a-z-]+)", GUIDE, re.M))


@pytest.mark.parametrize(
    ("trace", "flags", "first_line", "pods"),
    [
        ("at,n\n0,30\n9000,30\n", "--time-column at --time-unit ms --kind concurrency", "2 samples over 18s", 3),
        (
            "time,a,b,c\n0,30,30,90\n9,30,30,90\n",
            "--value-column a --value-column b --kind rps",
            "2 samples over 18s",
            6,
        ),
        ("time,n,rps\n0,1,30\n0,2,20\n9,1,30\n9,2,20\n", "--series-column n --series *2", "4 samples over 18s", 2),
        (
            "time;rps\n1/2/26 9:00;0,5\n1/2/26 9:01;30\n",
            "--time-format '%d/%m/%y %H:%M' --decimal-mark comma",
            "2 samples over 2m",
            3,
        ),
        ("time,rps\n0,30\n0,20\n9,30\n9,20\n", "--repeats sum", "4 samples over 18s", 5),
        ("time\n1767225600\n1767225600\n", "--arrivals spread --request-time 2s", "2 requests over 3s", 1),
    ],
)
def test_flags_say_how_to_read_a_file(replay, trace, flags, first_line, pods):
    done = replay(trace, *shlex.split(flags))
    assert done.stdout.startswith(first_line) and done.stderr == ""
    assert totals(replay(trace, *shlex.split(flags), "-o", "json"))["mostPods"] == pods


def test_a_warning_leaves_the_output_alone_and_names_its_flag(replay):
    kept, zeroed = replay(GAP, "-o", "json"), replay(GAP, "-o", "json", "--gaps", "zero")
    assert "a gap of 59m30s" in kept.stderr and "--gaps zero" in kept.stderr and zeroed.stderr == ""
    assert totals(zeroed)["podSeconds"] < 1000 and totals(kept)["podSeconds"] == 4 * 3630


def test_grafanas_download_for_excel_reads(replay):
    trace = '"Time"\t"concurrency a"\t"concurrency b"\r\n2026-01-01 00:00:00\t30\t40\r\n2026-01-01 00:01:00\t30\t40'
    assert totals(replay(trace, "-o", "json", encoding="utf-16"))["mostPods"] == 7


def test_a_title_cannot_steer_the_terminal(replay):
    assert "\x1b" not in replay("time,\x1b[2J rps\n0,1\n").stdout


def test_a_bad_flag_is_refused(replay):
    assert '--time-unit: "h" is not s, ms, us or ns' in replay(GAP, "--time-unit", "h", status=2).stderr
