"""Floors and limits mean what they say, and need no samples."""

from harness.objects import scaling
from harness.pod_states import Failure
from harness.queue_proxy import Answer, Scraping


def test_a_new_minimum_wakes_a_sleeper_after_a_restart(kpad, shop):
    app = shop.deploy_asleep(scaling(window="1h"))
    kpad.restart()
    app.annotate(scaling(min_scale=2))
    app.runs(2)


def test_a_lower_maximum_applies_without_a_sample(kpad, shop):
    app = shop.deploy(scaling(initial_scale=4, window="1h", scale_down_delay="1h"))
    app.workload.scraping = Scraping(Answer.SILENCE)
    kpad.restart()
    app.annotate(scaling(max_scale=2))
    app.reaches(2)


def test_activation_scale_holds_all_the_way_to_zero(shop):
    app = shop.deploy_asleep(scaling(activation_scale=3))
    app.load(1)
    app.runs(3)
    app.load(0)
    app.sleeps()
    assert app.steps == [0, 3, 0]


def test_the_upward_rate_never_removes_pods(cluster, shop):
    app = shop.deploy(scaling(target=4))
    app.load(39)
    app.runs(10)
    cluster.configure(max_scale_up_rate=2)
    app.fail(Failure.NOT_READY, spared=2)
    app.holds(10, seconds=12)
