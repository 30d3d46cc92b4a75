"""A replaced revision frees its pods, and a starting one is left to start."""

import pytest

from harness.objects import AUTOSCALING, scaling
from harness.pod_states import Failure

HELD = {AUTOSCALING + "minScale": "1", AUTOSCALING + "initialScale": "2"}


@pytest.mark.parametrize("failure", [Failure.IMAGE_PULL, Failure.UNSCHEDULABLE])
def test_a_revision_that_never_started_goes_once_a_newer_one_is_ready(shop, failure):
    shop.deploy(HELD)
    broken = shop.deploy(HELD, failure=failure)
    broken.holds(2, seconds=2)
    shop.deploy(HELD)
    broken.reaches(0)
    broken.autoscaler.shows("Active", "False", reason="Replaced")
    broken.holds(0, seconds=3)
    assert broken.autoscaler.condition("Active")["reason"] == "Replaced"


@pytest.mark.parametrize("failure", [Failure.INVALID_IMAGE, Failure.CRASH_LOOP, Failure.BAD_CONFIG])
def test_failing_pods_free_an_unrouted_revision_unless_it_is_the_newest(shop, failure):
    shop.route({shop.deploy(HELD): 100})
    broken = shop.deploy(HELD, failure=failure)
    broken.holds(2, seconds=3)
    shop.deploy(failure=Failure.STARTING)
    broken.reaches(0)
    broken.autoscaler.shows("Active", "False", reason="Replaced")


def test_a_route_gives_a_replaced_revision_its_initial_scale_again(shop):
    late = shop.deploy(scaling(initial_scale=3), failure=Failure.IMAGE_PULL)
    shop.deploy()
    late.reaches(0)
    late.recover()
    shop.route({late: 100})
    late.shows("Ready", "True")
    assert late.steps[:3] == [3, 0, 3]


def test_the_newest_revision_of_a_blue_green_deploy_is_left_to_start(shop):
    shop.route({shop.deploy(scaling(min_scale=1)): 100})
    green = shop.deploy(scaling(initial_scale=2), failure=Failure.STARTING)
    green.holds(2, seconds=10)
    assert green.autoscaler.get()["spec"]["reachability"] == "Unreachable"
    green.recover()
    green.shows("Ready", "True")


@pytest.mark.parametrize("slowness", [Failure.STARTING, Failure.UNSCHEDULABLE])
def test_a_slow_revision_outlives_a_broken_successor(shop, slowness):
    shop.deploy()
    slow = shop.deploy(scaling(initial_scale=2), failure=slowness)
    shop.deploy(failure=Failure.IMAGE_PULL)
    slow.holds(2, seconds=8)
    slow.recover()
    slow.shows("Ready", "True")


def test_a_started_revision_loses_its_minimum_with_its_route(shop):
    old = shop.deploy(scaling(min_scale=3, initial_scale=3))
    shop.deploy()
    old.sleeps()
    assert old.autoscaler.condition("Active")["reason"] == "NoTraffic"
