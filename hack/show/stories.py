"""Each story steers the stand-ins and waits for kpad to act. Its docstring is its line in the menu."""

import time
from collections.abc import Callable

from harness.cluster import Cluster
from harness.handles import Revision
from harness.objects import SERVING, labels_of, scaling, serving
from harness.pod_states import Failure
from show.advise import advise
from show.pool import pool
from show.screen import Screen
from show.wait_goal import wait_goal

RISE = (2, 4, 7, 11, 16, 22, 28, 33, 36, 38, 38, 38)
FALL = (34, 30, 26, 22, 19, 16, 13, 11, 9, 7, 5, 4, 3, 2, 1)


def burst(cluster: Cluster, screen: Screen) -> None:
    """From zero to many and back."""
    screen.say("A Service is asleep. Each of its pods should have 4 requests at a time, and takes 2 s to start.")
    app = screen.watch(cluster.service("shop").deploy_asleep(scaling(target=4)))
    app.workload.start_delay = 2
    time.sleep(2)

    screen.say("Requests arrive. The activator holds the first one and tells kpad, which wakes the revision at once.")
    for concurrency in RISE:
        app.load(concurrency)
        time.sleep(1)
    app.runs(10)

    screen.say("Why ten pods? kpad can say.")
    screen.quote(f"kpad explain {app.name}", screen.kpad.explain(app.name).stdout)
    time.sleep(3)

    screen.say("The burst ebbs. The pods follow, once the average over the window has fallen too.")
    for concurrency in FALL:
        app.load(concurrency)
        time.sleep(1)

    screen.say("No more requests. The last pod goes only when the activator is back in the path, to catch the next.")
    app.load(0)
    app.sleeps()


def replaced(cluster: Cluster, screen: Screen) -> None:
    """A broken revision frees its pods once it is replaced."""
    shop = cluster.service("shop")
    settings = scaling(min_scale=1, initial_scale=2)
    screen.say("A revision is deployed with a mistyped image, and an initial scale of 2.")
    broken = screen.watch(shop.deploy(settings, failure=Failure.IMAGE_PULL))
    broken.holds(2, seconds=4)

    screen.say("The mended revision follows. Knative's autoscaler would keep the two broken pods for ten minutes.")
    screen.watch(shop.deploy(settings, start_delay=2, wait=False))
    broken.reaches(0)
    active = broken.autoscaler.shows("Active", "False", reason="Replaced")
    screen.say(f"They are gone, and the PodAutoscaler says why: {active['reason']}.")


def failed_wake_up(cluster: Cluster, screen: Screen) -> None:
    """A wake-up that fails says why, on the Service."""
    cluster.configure(activation_timeout_buffer="1s")
    shop = cluster.service("shop")
    screen.say("While a healthy revision sleeps, its database goes away. A request comes, and the new pod crashes.")
    app = screen.watch(shop.deploy_asleep(serving(progress_deadline="4s")))
    app.fail(Failure.CRASH_LOOP)
    time.sleep(2)
    app.load(1)
    shop.shows("ActivationHealthy", "False")
    time.sleep(3)

    screen.say("The caller gives up, and the pod goes. Knative's autoscaler would now say only NoTraffic.")
    app.load(0)
    app.sleeps()
    query = "jsonpath={range .status.conditions[*]}{.type}={.status} {.reason} {.message}{'\\n'}{end}"
    conditions = cluster.plane.kubectl("get", "services.serving.knative.dev", shop.name, "-o", query)
    screen.quote(f"kubectl get ksvc {shop.name}  # its conditions", conditions)
    time.sleep(2)

    screen.say("The image is back, and the next request tries again.")
    app.recover()
    app.load(1)
    shop.loses("ActivationHealthy")
    screen.say("A ready pod has cleared the condition.")


def delay(cluster: Cluster, screen: Screen) -> None:
    """A new scale-down-delay applies to running revisions."""
    screen.say("A revision is busy.")
    app = screen.watch(cluster.service("shop").deploy(scaling(target=4)))
    app.load(11)
    app.runs(3)

    screen.say("config-autoscaler gets a delay of 1h, and the load ends. Knative's autoscaler would ignore the delay.")
    cluster.configure(scale_down_delay="1h")
    app.load(0)
    app.holds(3, seconds=14)

    screen.say("The delay is removed, and that too applies at once.")
    cluster.configure(scale_down_delay=None)
    app.sleeps()


def min_scale(cluster: Cluster, screen: Screen) -> None:
    """min-scale follows the Route, even when the labeler lags."""
    shop = cluster.service("shop")
    screen.say("A revision with a min-scale of 3 is replaced. No Route names it, so it loses its minimum.")
    old = screen.watch(shop.deploy(scaling(min_scale=3)))
    time.sleep(2)
    screen.watch(shop.deploy(scaling(min_scale=1)))
    old.sleeps()

    screen.say("A rollback sends the traffic there again, while Knative's labeler is stuck.")
    with cluster.world.paused("labeler"):
        shop.route({old: 100})
        old.runs(3)
        state = labels_of(old.get())[SERVING + "routingState"]
        screen.say(f"Its label still says {state}, and Knative's autoscaler would wait for that. kpad read the Route.")


def service_minimum(cluster: Cluster, screen: Screen) -> None:
    """One minimum for the whole Service, shared by its traffic."""
    shop = cluster.service("shop")
    screen.say("Two sleeping revisions split the traffic 60 to 40.")
    blue, green = screen.watch(shop.deploy_asleep()), screen.watch(shop.deploy_asleep())
    shop.route({blue: 60, green: 40})
    time.sleep(2)

    screen.say(f"The Service gets {SERVING}service-min-scale: 5. That creates no revision.")
    shop.annotate(serving(service_min_scale=5))
    blue.runs(3)
    green.runs(2)
    time.sleep(3)

    screen.say("All traffic moves to the second revision, and the minimum moves with it.")
    shop.route({blue: 0, green: 100})
    green.runs(5)
    blue.sleeps()


def rollout(cluster: Cluster, screen: Screen) -> None:
    """A new revision gets its pods before its traffic, within a budget."""
    shop, warm = cluster.service("shop"), scaling(target=4, rollout="warm")
    screen.say("A revision is busy. New pods will take 3 s to start.")
    first = screen.watch(shop.deploy(warm))
    first.load(22)
    first.runs(6)

    screen.say("A deploy, with rollout: warm. Knative's autoscaler would send all this load to one new pod.")
    second = screen.watch(shop.deploy(warm, start_delay=3, wait=False))
    second.reaches(6)
    screen.quote(f"kpad explain {second.name}", screen.kpad.explain(second.name).stdout)
    take_over(first, second)
    first.sleeps()

    screen.say("The next deploy must fit a quota of 7 pods, so it sets a surge of 1, and lets 1 pod be unavailable.")
    cluster.world.node.quota = 7
    budget = warm | scaling(rollout_max_surge=1, rollout_max_unavailable=1)
    third = screen.watch(shop.deploy(budget, start_delay=3, wait=False))
    take_over(second, third)
    third.runs(6)
    second.runs(0)
    screen.say("Old pods were traded for new, and the traffic moved halfway through.")


def take_over(old: Revision, new: Revision) -> None:
    """The stand-ins have no ingress, so the story moves the load."""
    new.shows("Ready", "True")
    new.load(old.workload.load.concurrency)
    old.load(0)


STORIES: dict[str, Callable[[Cluster, Screen], None]] = {
    story.__name__.replace("_", "-"): story
    for story in (burst, advise, wait_goal, pool, replaced, failed_wake_up, delay, min_scale, service_minimum, rollout)
}
