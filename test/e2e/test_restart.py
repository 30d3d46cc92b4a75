"""A restart never removes a pod sooner than an unbroken run would."""

import time

from harness.kube import DEPLOYMENT
from harness.objects import scaling
from harness.waiting import eventually, stays

WINDOW = 6


def test_replicas_are_held_for_a_full_window(shop, kpad):
    app = shop.deploy(scaling(target=1))
    app.load(4)
    app.runs(4)
    kpad.stop()
    app.load(0)
    restarted = time.monotonic()
    kpad.start()
    eventually(lambda: app.replicas < 4, "the scale-down")
    assert time.monotonic() - restarted >= WINDOW - 1  # Samples fall into whole seconds.
    app.sleeps()


def test_a_running_delay_is_kept(shop, kpad):
    app = shop.deploy(scaling(target=1, scale_down_delay="5s"))
    app.load(3)
    app.runs(3)
    app.load(0)
    kpad.stop()
    restarted = time.monotonic()
    kpad.start()
    eventually(lambda: app.replicas < 3, "the scale-down")
    assert time.monotonic() - restarted >= WINDOW + 3


def test_scaling_up_works_from_the_first_sample(cluster, shop, kpad):
    app = shop.deploy(scaling(target=1, window="1h", panic_window_percentage=1))
    kpad.stop()
    app.load(5)
    kpad.start()
    app.reaches(5)


def test_a_busy_pod_is_kept_while_the_activator_stays_away(cluster, shop, kpad):
    app = shop.deploy(scaling(target=10))
    app.load(2)
    app.enters("Proxy")
    cluster.activator.link.redial()
    kpad.restart()
    app.holds(1, seconds=2 * WINDOW)
    assert app.autoscaler.condition("Active")["status"] == "True"


def test_a_request_in_flight_cancels_the_step_to_zero(shop):
    app = shop.deploy(scaling(target_burst_capacity=-1))  # So its pods are not scraped in the ordinary way.
    (pod,) = app.runs(1)
    pod.long_requests = 1
    eventually(lambda: pod.queue_proxy.scrapes, "a last look at the pod")
    app.holds(1, seconds=WINDOW)
    pod.long_requests = 0
    app.sleeps()


def test_a_restart_writes_nothing(cluster):
    kpad = cluster.start_kpad(proxied=True)
    asleep = cluster.service("asleep").deploy(scaling(initial_scale=0))
    proxied = cluster.service("proxied").deploy(scaling(min_scale=1))
    served = cluster.service("served").deploy(scaling(target=4, target_burst_capacity=0))
    served.load(7)
    served.runs(2)
    served.enters("Serve")
    proxied.enters("Proxy")
    asleep.sleeps()
    not_the_election = r"^(?!.*/namespaces/knative-serving/)"
    eventually(lambda: not kpad.api.writes(not_the_election, since=time.monotonic() - WINDOW), "a quiet window")

    restarted = time.monotonic()
    kpad.restart()
    eventually(lambda: cluster.holder() == kpad.identity, "the Lease")
    stays(lambda: kpad.api.writes(not_the_election, since=restarted), [], WINDOW + 3, "the writes")


def test_a_bad_setting_does_not_stop_the_start(cluster):
    cluster.configure(max_scale_up_rate="fast")
    cluster.configure("config-leader-election", buckets="many", lease_duration="soon")
    kpad = cluster.start_kpad()
    kpad.logs("max-scale-up-rate", "fast")
    kpad.logs("buckets", "many")
    kpad.logs("lease-duration", "soon")
    app = cluster.service("shop").deploy(scaling(target=1))
    app.load(3)
    app.reaches(3)


def test_a_copy_of_the_deployment_is_left_alone(cluster, kpad, shop):
    app = shop.deploy_asleep()
    kpad.stop()
    original = cluster.kube.get(DEPLOYMENT, "default", f"{app.name}-deployment")
    metadata = {"labels": original["metadata"]["labels"]}
    with cluster.world.paused("pods"):
        cluster.kube.create(DEPLOYMENT.new(f"{app.name}-copy", "default", metadata, spec=original["spec"]))
        kpad.start()
        app.annotate(scaling(min_scale=2))
        kpad.logs("scaled from", to=2)
        replicas = {
            each["metadata"]["name"]: each["spec"]["replicas"] for each in cluster.kube.items(DEPLOYMENT, "default")
        }
        cluster.kube.delete(DEPLOYMENT, "default", f"{app.name}-copy")
    assert replicas == {f"{app.name}-copy": 0, f"{app.name}-deployment": 2}
