"""scale-down-delay is never ignored."""

import pytest

from harness.objects import scaling


def three_busy_pods(shop, **settings):
    app = shop.deploy(scaling(target=4, **settings))
    app.load(11)
    app.runs(3)
    return app


@pytest.mark.parametrize("source", ["config-autoscaler", "annotation"])
def test_a_delay_applies_to_a_running_revision_and_ends_when_it_is_removed(cluster, kpad, shop, source):
    def set_delay(value):
        if source == "annotation":
            app.annotate(scaling(scale_down_delay=value))
        else:
            cluster.configure(scale_down_delay=value)

    app = three_busy_pods(shop)
    set_delay("1h")
    app.load(0)
    kpad.logs("scale-down-delay", source, "until", **{"knative.dev/key": str(app)}, severity="INFO")
    app.holds(3, seconds=7)
    assert len(kpad.log("scale-down-delay", "until", **{"knative.dev/key": str(app)})) == 1
    set_delay(None)
    app.reaches(0)


def test_lowering_the_delay_shortens_a_running_one(shop):
    app = three_busy_pods(shop, scale_down_delay="1h")
    app.load(1)
    app.holds(3, seconds=10)
    app.annotate(scaling(scale_down_delay="2s"))
    app.reaches(1)


def test_raising_the_delay_adds_no_pod(shop):
    app = three_busy_pods(shop)
    app.load(1)
    app.reaches(1)
    app.annotate(scaling(scale_down_delay="1h"))
    app.holds(1, seconds=4)


def test_an_unrouted_revision_has_no_delay(shop):
    app = three_busy_pods(shop, scale_down_delay="1h")
    shop.deploy()
    app.load(0)
    app.reaches(0)


def test_the_initial_pods_get_the_delay(shop):
    app = shop.deploy(scaling(initial_scale=3, scale_down_delay="10m"), start_delay=3)
    app.holds(3, seconds=10)
