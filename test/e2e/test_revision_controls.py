"""A revision's own rates, step, tolerance, spare pods and keep-warm."""

import itertools

from harness.objects import scaling


def eight_pods_then_little_load(shop, **settings):
    app = shop.deploy(scaling(target=1, initial_scale=8, **settings))
    app.load(0.5)
    return app


def test_its_own_upward_rate_beats_the_clusters(shop):
    app = shop.deploy(scaling(target=1, max_scale_up_rate=2))
    app.load(7.5)
    app.reaches(8)
    assert all(after <= 2 * before for before, after in itertools.pairwise(app.steps))


def test_its_own_downward_rate_beats_the_clusters(shop):
    app = eight_pods_then_little_load(shop, max_scale_down_rate=8)
    app.reaches(1)
    assert app.steps == [8, 1]


def test_a_step_limits_how_many_pods_go_in_a_period(kpad, shop):
    app = eight_pods_then_little_load(shop, scale_down_step="2/1h")
    app.reaches(6)
    app.holds(6, seconds=5)
    kpad.logs("scaled from", "scale-down-step", to=6)
    assert "scale-down-step" in kpad.explain(str(app)).stdout
    app.annotate(scaling(scale_down_step="50%/2s"))
    app.reaches(1)


def test_a_tolerance_settles_a_load_near_the_edge(cluster, kpad):
    strict = cluster.service("strict").deploy(scaling(target=10, scale_down_tolerance=0))
    tolerant = cluster.service("tolerant").deploy(scaling(target=10))
    cluster.configure(scale_down_tolerance=10)
    for app in (strict, tolerant):
        app.load(21)
    for app in (strict, tolerant):
        app.runs(3)
        app.load(19.8)
    strict.reaches(2)
    tolerant.holds(3, seconds=3)
    tolerant.load(12)
    tolerant.reaches(2)


def test_spare_pods_come_with_load_and_go_with_it(kpad, shop):
    app = shop.deploy_asleep(scaling(spare_scale=2), containerConcurrency=1)
    app.holds(0, seconds=1)
    app.load(2.5)
    app.runs(5)
    kpad.logs("scaled from", "spare-scale", to=5)
    app.load(0)
    app.sleeps()


def test_keep_warm_keeps_the_last_pod_only(kpad, shop):
    app = shop.deploy(scaling(keep_warm="24h", initial_scale=3))
    app.reaches(1)
    app.holds(1, seconds=10)
    assert "keep-warm" in kpad.explain(str(app)).stdout
    app.annotate(scaling(keep_warm=None))
    app.reaches(0)
