"""A Service's bounds with an end time, and on the revision template."""

from harness import objects
from harness.objects import scaling, serving


def test_a_minimum_on_the_template_ends_by_itself_and_says_so(kpad, shop):
    end = objects.timestamp(offset=15)
    app = shop.deploy(serving(service_min_scale=f"3 until {end}") | scaling(min_scale=1))
    app.reaches(3)
    reason = f"service-min-scale 3 until {end} (annotation on Revision {app.name}, for Route shop)"
    assert reason in " ".join(kpad.explain(str(app)).stdout.split())
    kpad.logs("scaled from", reason)
    app.reaches(1, within=45)
    assert app.autoscaler.events("InvalidAnnotation") == []


def test_the_services_own_maximum_wins_until_it_ends(kpad, shop):
    app = shop.deploy(serving(service_max_scale=2) | scaling(target=1))
    app.load(10)
    app.reaches(2)
    end = objects.timestamp(offset=10)
    shop.annotate(serving(service_max_scale=f"4 until {end}"))
    app.reaches(4)
    kpad.logs("scaled from", f"service-max-scale 4 until {end} (annotation on Route shop)")
    app.reaches(2, within=40)


def test_the_newest_revision_that_the_route_names_speaks(shop):
    blue = shop.deploy(serving(service_min_scale=2))
    blue.runs(2)
    shop.route({blue: 100})
    green = shop.deploy(serving(service_min_scale=6))
    blue.holds(2, seconds=2)
    shop.route({blue: 50, green: 50})
    blue.reaches(3)
    green.reaches(3)
    green.annotate(serving(service_min_scale=8))
    blue.reaches(4)
    shop.route({blue: 100})
    blue.reaches(2)
