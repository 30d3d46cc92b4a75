"""A minimum for the whole Service, shared by its traffic."""

from harness import objects
from harness.handles import split
from harness.kube import ROUTE
from harness.objects import scaling, serving
from harness.pod_states import Failure


def test_shares_follow_the_traffic_and_leave_the_revisions_own_minimum(shop):
    blue, green = shop.deploy(scaling(min_scale=1)), shop.deploy_asleep()
    shop.route({blue: 60, green: 40})
    shop.annotate(serving(service_min_scale=5))
    blue.reaches(3)
    green.reaches(2)

    shop.route({blue: 0, green: 100})
    green.reaches(5)
    blue.reaches(1)

    shop.annotate(serving(service_min_scale=None))
    green.reaches(0)
    assert blue.replicas == 1


def test_entries_add_up_before_rounding_and_the_largest_route_wins(cluster, shop):
    blue, green = shop.deploy_asleep(), shop.deploy_asleep()
    shop.route([objects.target(blue.name, 5), objects.target(blue.name, 5, "beta"), objects.target(green.name, 90)])
    shop.shows("Ready", "True")
    cluster.route("other", split({blue: 100})).shows("Ready", "True")
    shop.annotate(serving(service_min_scale=10))
    green.reaches(9)
    blue.reaches(1)

    cluster.route("front", split({blue: 70, green: 30})).annotate(serving(service_min_scale=4))
    blue.reaches(3)
    green.holds(9, seconds=1)


def test_a_revision_gets_its_share_before_the_traffic_and_keeps_it_during_a_rollout(cluster, shop):
    blue, green = shop.deploy_asleep(), shop.deploy_asleep()
    shop.route({blue: 100})
    shop.annotate(serving(service_min_scale=4))
    blue.reaches(4)
    with cluster.world.paused("routes"):
        shop.route({green: 100})
        green.reaches(4)
        shop.patch({"status": {"traffic": split({blue: 50, green: 50})}}, ROUTE)
        blue.reaches(2)
        blue.holds(2, seconds=3)


def test_readiness_does_not_wait_for_a_share(shop):
    shop.annotate(serving(service_min_scale=4))
    app = shop.deploy(failure=Failure.STARTING)
    app.reaches(4)
    app.fail(Failure.STARTING, spared=1)
    app.shows("Ready", "True")


def test_the_larger_minimum_wins_and_max_scale_beats_both(shop):
    app = shop.deploy(scaling(min_scale=3, max_scale=4))
    shop.annotate(serving(service_min_scale=2))
    app.holds(3, seconds=2)
    shop.annotate(serving(service_min_scale=9))
    app.reaches(4)
    assert max(app.steps) == 4


def test_deleting_the_route_takes_its_minimum_away(cluster, shop):
    app = shop.deploy(scaling(min_scale=1))
    front = cluster.route("front", split({app: 100}))
    front.annotate(serving(service_min_scale=3))
    app.reaches(3)
    front.delete()
    app.reaches(1)


def test_a_bad_value_is_ignored_with_an_event_on_the_route_and_the_service(shop):
    app = shop.deploy_asleep()
    shop.annotate(serving(service_min_scale="many"))
    for event in (shop.gets_event("InvalidAnnotation"), shop.gets_event("InvalidAnnotation", ROUTE)):
        assert event["type"] == "Warning" and '"many"' in event["message"]
    assert app.steps == [0]


def test_a_bad_value_on_a_template_is_ignored_with_an_event(shop):
    app = shop.deploy_asleep(serving(service_min_scale="3 until noon"))
    assert "3 until noon" in app.autoscaler.gets_event("InvalidAnnotation")["message"]
    assert app.steps == [0]
