"""The wait goal in the daemon. Its arithmetic is tested in test/unit/goal_*_test.c."""

import json
import re
import time

import yaml

from harness import manual
from harness.objects import scaling
from harness.waiting import eventually

GOAL = yaml.safe_load(manual.example("wait-goal.md", "yaml"))
ANNOTATIONS = GOAL["spec"]["template"]["metadata"]["annotations"]


def goal_of(kpad, app):
    (revision,) = json.loads(kpad.explain(str(app), "-o", "json").stdout)["revisions"]
    return revision.get("waitGoal")


def test_it_explains_itself_and_a_successor_inherits(kpad, shop):
    app = shop.deploy(ANNOTATIONS, containerConcurrency=4, start_delay=3)
    app.load(10, rps=5)
    assert "wait-goal 99% within 1s" in kpad.logs("scaled from", rule="wait-goal")["reason"]
    eventually(lambda: 1.5 < goal_of(kpad, app)["learned"].get("requestSeconds", 0) < 2.5, "the length of requests")
    assert re.search(r"Learned +pods start in \d", kpad.explain(str(app)).stdout)
    assert kpad.metric("kpad_wait_goal_allowed_ratio") == 0.01

    successor = shop.deploy(ANNOTATIONS, containerConcurrency=4)
    eventually(lambda: 1 < goal_of(kpad, successor)["learned"].get("requestSeconds", 0) < 3, "its inheritance")


def test_a_maximum_that_is_too_low_is_reported_until_the_goal_is_removed(kpad, shop):
    app = shop.deploy(ANNOTATIONS | scaling(max_scale=2), containerConcurrency=1)
    app.load(30, rps=5)
    app.autoscaler.shows("WaitGoalMet", "False", reason="MaximumTooLow")
    assert "max-scale" in app.autoscaler.gets_event("WaitGoalMissed")["message"]
    assert kpad.metric("kpad_wait_goal_late_ratio") > 0.01

    app.annotate(scaling(wait_goal="off"))
    app.autoscaler.loses("WaitGoalMet")
    assert goal_of(kpad, app) is None


def test_a_sleeper_wakes_ahead_of_a_call_that_comes_by_the_clock(kpad, shop):
    app = shop.deploy_asleep(scaling(wait_goal="90% within 100ms"), containerConcurrency=1)
    period, began = 16, time.monotonic()
    for call in range(4):
        time.sleep(max(0, began + call * period - time.monotonic()))
        app.load(1)
        app.load(0)
    app.reaches(0)
    assert "wakeAt" in goal_of(kpad, app)
    kpad.logs("scaled from 0 to 1", "a request is likely")
