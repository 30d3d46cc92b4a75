"""The first lists, and lists that take more than one page."""

from harness import objects
from harness.api_proxy import Fault
from harness.waiting import eventually

PAGE_SIZE = 500


def test_a_throttled_page_is_asked_for_again_and_only_an_expired_list_starts_over(cluster):
    with cluster.world.paused("routes"):
        for number in range(PAGE_SIZE + 1):
            cluster.kube.create(objects.route("default", f"route-{number}", objects.latest("shop")))
        kpad = cluster.add_kpad(proxied=True)
        kpad.api.inject(Fault("GET", r"/routes\?.*resourceVersion=0", status=429))  # The cache has no pages.
        for trouble in ({"status": 429}, {"status": 410}):
            kpad.api.inject(Fault("GET", r"/routes\?.*continue=", **trouble))
        kpad.start()
    pages = [each for each in kpad.api.exchanges if "/routes?limit=" in each.path]
    seen = [("next" if "continue=" in each.path else "first", each.status) for each in pages]
    assert seen[1:] == [("first", 200), ("next", 429), ("next", 410), ("first", 200), ("next", 200)]


def test_only_the_first_list_comes_from_the_api_servers_cache(cluster):
    kpad = cluster.start_kpad(proxied=True)

    def lists():
        return ["resourceVersion=0" in each.path for each in kpad.api.exchanges if "/routes?limit=500" in each.path]

    eventually(lambda: any("/routes?watch" in each.path and each.status for each in kpad.api.exchanges), "a watch")
    kpad.api.expire_watches("routes")
    eventually(lambda: lists() == [True, False], lambda: f"a second list, after {lists()}")
