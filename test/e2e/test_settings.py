"""Settings apply at once, and a bad one is named and does no harm."""

import pytest

from harness.kube import CONFIG_MAP, METRIC, SYSTEM
from harness.objects import AUTOSCALING, scaling
from harness.waiting import eventually


def test_cluster_defaults_apply_to_running_revisions_and_annotations_beat_them(cluster, kpad):
    plain = cluster.service("plain").deploy()
    annotated = cluster.service("annotated").deploy(scaling(target=6, window="7s"))
    for app in (plain, annotated):
        app.load(11)
    cluster.configure(container_concurrency_target_default=3, stable_window="8s")
    plain.reaches(4)
    annotated.reaches(2)
    eventually(lambda: plain.awaits(METRIC)["spec"]["stableWindow"] == 8e9, "the Metric's new window")
    assert annotated.awaits(METRIC)["spec"]["stableWindow"] == 7e9


def test_a_reload_logs_the_old_and_the_new_value(cluster, kpad):
    cluster.configure(stable_window="45s")
    kpad.logs("stable-window", "6s", "45s", severity="INFO")


def test_a_bad_value_is_named_and_its_key_keeps_the_last_good_one(cluster, kpad, shop):
    cluster.configure(min_scale=2)
    app = shop.deploy(scaling(target=1))
    app.reaches(2)
    cluster.configure(min_scale="two", max_scale=3)
    kpad.logs("min-scale", '"two"', "such as")
    app.holds(2, seconds=9)
    app.load(20)
    app.reaches(3)


def test_a_bad_value_at_start_gives_way_to_the_default(cluster):
    cluster.configure(stable_window="soon", min_scale=2)
    cluster.start_kpad().logs("stable-window", "soon")
    app = cluster.service("shop").deploy()
    app.reaches(2)
    assert app.awaits(METRIC)["spec"]["stableWindow"] == 60e9


def test_a_deleted_config_map_changes_nothing(cluster, shop):
    app = shop.deploy(scaling(min_scale=1))
    cluster.kube.delete(CONFIG_MAP, SYSTEM, "config-autoscaler")
    assert shop.deploy().awaits(METRIC)["spec"] == app.awaits(METRIC)["spec"] | {"scrapeTarget": "shop-00002-private"}


@pytest.mark.parametrize("key", ["scale-down-dealy", "scaleDownDelay"])
def test_a_near_miss_gets_the_likely_spelling(cluster, kpad, key):
    cluster.edit_config("config-autoscaler", {key: "1h"})
    kpad.logs(key, "scale-down-delay", severity="WARNING")


def test_an_edit_inside_the_example_gets_a_warning(cluster, kpad):
    cluster.edit_config("config-autoscaler", {"_example": '# The delay.\nscale-down-delay: "15m"\n'})
    kpad.logs("_example", "scale-down-delay", severity="WARNING")


@pytest.mark.parametrize(
    ("key", "value"),
    [("target", "NaN"), ("window", "soon"), ("scale-down-step", "2/never"), ("spare-scale", 'a"\n%s')],
)
def test_a_bad_annotation_is_ignored_with_one_event_that_quotes_it(cluster, shop, key, value):
    cluster.configure(container_concurrency_target_default=4)
    app = shop.deploy({AUTOSCALING + key: value})
    app.load(11)
    app.reaches(3)
    app.autoscaler.gets_event("InvalidAnnotation")
    (event,) = app.autoscaler.events("InvalidAnnotation")
    assert (event["type"], event["count"]) == ("Warning", 1)
    assert key in event["message"] and '"' + value.partition('"')[0] in event["message"]
