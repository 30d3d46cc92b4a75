"""One load with a queue, under Knative's defaults and under a wait goal."""

import time
from dataclasses import dataclass

from harness.cluster import Cluster
from harness.handles import Revision
from harness.objects import scaling
from show.screen import Screen

RATE, REQUEST_SECONDS, START_SECONDS, SECONDS = 3, 1, 8, 45
CALM_SECONDS = 10


@dataclass
class Queue:
    """Requests that wait while the revision's pods, which take one each, are busy."""

    revision: Revision
    waiting: int = 0
    pod_seconds: int = 0
    last_wait: int = 0

    def advance(self, second: int, rate: int) -> None:
        served = min(self.waiting + rate, len(self.revision.workload.ready_pods) // REQUEST_SECONDS)
        self.waiting += rate - served
        self.revision.load(self.waiting + served * REQUEST_SECONDS, rate)
        self.pod_seconds += self.revision.replicas or 0
        if self.waiting:
            self.last_wait = second

    def __str__(self) -> str:
        return (
            f"{self.revision.name} had up to {max(self.revision.steps)} pods and used {self.pod_seconds} pod-seconds."
            f" Its queue was gone after {self.last_wait} s."
        )


def wait_goal(cluster: Cluster, screen: Screen) -> None:
    """One load under Knative's defaults and under a wait goal."""
    screen.say(f"Two Services have one pod each. A pod takes one request at a time, and {START_SECONDS} s to start.")
    settings = {"defaults": scaling(window="60s"), "the-goal": scaling(wait_goal="99% within 1s")}
    queues = [
        Queue(screen.watch(cluster.service(name).deploy(annotations, containerConcurrency=1)))
        for name, annotations in settings.items()
    ]
    for queue in queues:
        queue.revision.workload.start_delay = START_SECONDS

    for _ in range(CALM_SECONDS):
        for queue in queues:
            queue.advance(0, 1)
        time.sleep(1)

    screen.say(
        f"Now each gets {RATE} requests a second, of {REQUEST_SECONDS} s each. The defaults order a pod for every"
        " request that waits. The goal orders those that serve the arrivals and drain the queue."
    )
    for second in range(1, SECONDS + 1):
        for queue in queues:
            queue.advance(second, RATE)
        time.sleep(1)

    name = queues[-1].revision.name
    screen.quote(f"kpad explain {name}", screen.kpad.explain(name).stdout)
    for queue in queues:
        screen.say(str(queue))
