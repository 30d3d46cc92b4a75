"""Lists that take more than one page."""

from harness import objects
from harness.api_proxy import Fault

PAGE_SIZE = 500


def test_a_throttled_page_is_asked_for_again_and_only_an_expired_list_starts_over(cluster):
    with cluster.world.paused("routes"):
        for number in range(PAGE_SIZE + 1):
            cluster.kube.create(objects.route("default", f"route-{number}", objects.latest("shop")))
        kpad = cluster.add_kpad(proxied=True)
        for trouble in ({"status": 429}, {"status": 410}):
            kpad.api.inject(Fault("GET", r"/routes\?.*continue=", **trouble))
        kpad.start()
    pages = [each for each in kpad.api.exchanges if "/routes?limit=" in each.path]
    seen = [("next" if "continue=" in each.path else "first", each.status) for each in pages]
    assert seen == [("first", 200), ("next", 429), ("next", 410), ("first", 200), ("next", 200)]
