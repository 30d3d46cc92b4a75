"""The new binary goes on with what the last release began. `make compat-upgrade` builds that one, as LAST_KPAD."""

import os
import time
from pathlib import Path

import pytest

from harness.kube import ROUTE, dig
from harness.objects import scaling
from harness.pod_states import Failure
from harness.waiting import eventually

WINDOW, TICK, DELAY = 6, 2, 40


@pytest.fixture
def last_release(cluster):
    replica = cluster.add_kpad()
    replica.command = [Path(os.environ["LAST_KPAD"]).absolute()]
    replica.start()
    cluster.await_activator()
    return replica


def upgrade(cluster, last_release):
    """As a Deployment does it: the old pod stops once the new one is ready."""
    replica = cluster.add_kpad().start()
    last_release.stop()
    eventually(lambda: cluster.holder() == replica.identity, "the new release to hold the Lease")
    return replica


def test_a_delay_ends_when_it_would_have(cluster, last_release):
    app = cluster.service("shop").deploy(scaling(target=4, scale_down_delay=f"{DELAY}s"))
    app.load(11)
    app.runs(3)
    app.load(1)
    fell = time.monotonic()
    app.holds(3, seconds=DELAY / 2)

    upgrade(cluster, last_release)
    eventually(lambda: app.replicas != 3, "the delay to end")
    # A delay that was forgotten would end about 15 s sooner, and one that began anew 25 s later.
    assert DELAY - TICK <= time.monotonic() - fell <= DELAY + WINDOW + TICK
    app.runs(1)
    assert app.steps[app.steps.index(3) :] in ([3, 1], [3, 2, 1])


@pytest.mark.parametrize("load", [0, 5.5], ids=["idle", "busy"])
def test_a_rollout_goes_on_within_its_budget_and_ends(cluster, last_release, load):
    """The last release also began the busy one, which needs more pods than serve when its traffic moves."""
    budget = scaling(target=1, min_scale=6, rollout_max_surge=1, rollout_max_unavailable=1)
    shop = cluster.service("shop")
    old = shop.deploy(budget)
    old.load(load)
    old.runs(6)
    old.holds(6, seconds=WINDOW)  # Until its whole load is measured.
    new = shop.deploy(budget, failure=Failure.STARTING, start_delay=1)
    old.runs(5)
    new.reaches(2)

    kpad = upgrade(cluster, last_release)
    eventually(lambda: "MakingWay" in kpad.explain(old.name).stdout, "the new release to carry on")
    old.holds(5, seconds=WINDOW + TICK)
    assert (old.steps[-2:], new.steps[-1]) == ([6, 5], 2)

    def has_ended():
        with cluster.world.lock:
            pods = len(old.workload.pods) + len(new.workload.pods)
            ready = len(old.workload.ready_pods) + len(new.workload.ready_pods)
        assert pods <= 7 and ready >= 5, f"{ready} of {pods} pods are ready; they went {old.steps} and {new.steps}"
        if [each["revisionName"] for each in dig(shop.get(ROUTE), "status", "traffic")] == [new.name]:
            old.load(0)
            new.load(load)
        return not old.workload.pods and len(new.workload.ready_pods) == 6

    new.recover()
    eventually(has_ended, lambda: f"the rollout to end; it went {old.steps} and {new.steps}")
    leaving = old.steps[old.steps.index(6) :]
    assert leaving == sorted(leaving, reverse=True)
