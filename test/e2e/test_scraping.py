"""Reading load from the pods: through a mesh, and when pods answer late, badly or not at all."""

import pytest

from harness.objects import scaling
from harness.queue_proxy import Answer, Scraping
from harness.waiting import eventually


def serving_directly(service, pods, scraping=None, **spec):
    """A revision with the activator out of its path, so that scrapes alone show its load."""
    app = service.deploy(scaling(target=4, min_scale=pods, target_burst_capacity=0), wait=False, **spec)
    app.workload.scraping = scraping or Scraping()
    app.runs(pods)
    app.enters("Serve")
    return app


@pytest.mark.parametrize(
    ("mode", "addressable", "answer", "through_service"),
    [
        ("disabled", "false", Answer.STAT, False),
        ("auto", "false", Answer.STAT, False),
        ("auto", "false", Answer.MESH, True),
        ("enabled", "false", Answer.STAT, True),
        ("auto", "true", Answer.PASSTHROUGH, False),
    ],
)
def test_load_is_read_in_each_mesh_mode(cluster, mode, addressable, answer, through_service):
    cluster.configure("config-network", mesh_compatibility_mode=mode, enable_mesh_pod_addressability=addressable)
    cluster.start_kpad()
    app = serving_directly(cluster.service("shop"), 2, Scraping(answer))
    app.load(11)
    pods = app.runs(3)
    assert app.mode == "Serve"
    assert bool(app.workload.service_scrapes) == through_service
    assert any(pod.queue_proxy.scrapes for pod in pods) == (mode != "enabled")


def test_with_the_mesh_disabled_the_private_service_is_never_tried(cluster):
    cluster.configure("config-network", mesh_compatibility_mode="disabled")
    cluster.start_kpad()
    app = cluster.service("shop").deploy(scaling(min_scale=1))
    app.workload.scraping = Scraping(Answer.MESH)
    app.autoscaler.shows("PodsScrapable", "False")
    assert app.workload.service_scrapes == 0


def test_connections_to_pods_are_kept(shop):
    (pod,) = serving_directly(shop, 1).runs(1)
    eventually(lambda: pod.queue_proxy.scrapes >= 4, "four scrapes")
    assert pod.queue_proxy.connections == 1


def test_load_that_the_activator_and_the_pods_both_show_counts_once(shop):
    app = shop.deploy(scaling(target=4, target_burst_capacity=1000))
    app.load(10)
    app.runs(3)
    app.holds(3, seconds=4)
    assert app.mode == "Proxy" and max(app.steps) == 3


@pytest.mark.parametrize("answer", [Answer.RESET, Answer.SILENCE, Answer.GARBAGE])
def test_the_pods_that_answer_stand_for_one_that_does_not(shop, answer):
    app = serving_directly(shop, 3)
    app.workload.pods[0].scraping = Scraping(answer)
    app.load(26)
    app.reaches(7)
    assert app.mode == "Serve"


def test_a_malformed_scrape_is_counted(kpad, shop):
    serving_directly(shop, 2).workload.pods[0].scraping = Scraping(Answer.GARBAGE)
    eventually(lambda: kpad.metric("kpad_scrapes_total", result="malformed"), "the scrape to be counted")


def test_late_answers_are_not_idle_seconds(shop):
    app = shop.deploy(scaling(target=4, target_burst_capacity=0))
    app.load(39)
    app.runs(10)
    app.enters("Serve")

    def scrapes():
        return sum(pod.queue_proxy.scrapes for pod in app.workload.pods)

    before = scrapes()  # A reading from before kpad knew of all ten pods would stand while the answers are late.
    eventually(lambda: scrapes() >= before + 21, "three rounds of scrapes")
    app.workload.scraping = Scraping(delay=2.5)
    app.holds(10, seconds=14)


def test_when_no_pod_answers_the_activator_takes_over_until_one_does(shop):
    app = serving_directly(shop, 1)
    app.workload.scraping = Scraping(Answer.RESET)
    app.load(11)
    app.enters("Proxy")
    app.autoscaler.shows("PodsScrapable", "False", severity="Warning")
    assert app.autoscaler.gets_event("ScrapeFailed")["type"] == "Warning"
    app.runs(3)
    app.autoscaler.shows("Ready", "True")

    app.workload.scraping = Scraping()
    app.enters("Serve")
    app.autoscaler.loses("PodsScrapable")


def test_unscraped_pods_stay_until_requests_from_before_must_have_ended(cluster, kpad):
    patient, brief = (serving_directly(cluster.service(f"timeout-{s}"), 1, timeoutSeconds=s) for s in (300, 3))
    for app in (patient, brief):
        app.load(11)
    for app in (patient, brief):
        app.runs(3)
        app.workload.scraping = Scraping(Answer.RESET)
    for app in (patient, brief):
        app.enters("Proxy")
        app.load(1)
    brief.reaches(1)
    patient.holds(3, seconds=2)
