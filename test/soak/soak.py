"""Churns revisions, load and faults against three replicas, and checks the invariants and that memory stays flat."""

import argparse
import contextlib
import itertools
import math
import random
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sharers import Sharers

from harness import installation, vitals
from harness.api_proxy import WRITES, Fault
from harness.application import Pages, page
from harness.cluster import Cluster
from harness.control_plane import ControlPlane
from harness.handles import Revision, Service
from harness.kpad import Kpad
from harness.objects import Annotations, scaling, serving
from harness.pod_states import Failure
from harness.queue_proxy import Answer, Scraping
from harness.waiting import eventually, stays
from harness.workload import Pod

SERVICES, REPLICAS, BUCKETS = 9, 3, 3
TARGET, MAX_SCALE = 4, 5
STORM_SECONDS, STEP_SECONDS, SETTLE_SECONDS = 40, 0.4, 150
OUTAGE_SECONDS = 180
ROUNDS_PER_RESTORE = 5
LONGEST_ABSENCE_SECONDS = 25  # Longer than a Lease lasts.
GROWTH_LIMIT_KIB = 1024
# Each Service has one of these, in turn.
FEATURES = {
    "plain": scaling(),
    "warm": scaling(rollout="warm"),
    "budget": scaling(rollout_max_surge=3, rollout_max_unavailable=1),  # Less would be blocked under load.
    "goal": scaling(wait_goal="99% within 1s"),
    "signal": scaling(signals="work=3"),
}


@dataclass
class Tenant:
    service: Service
    feature: str
    load: int = 0
    minimum: int = 0
    broken_page: bool = False
    pages: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    @property
    def app(self) -> Revision:
        return self.service.revisions[-1]

    @property
    def expected(self) -> range:
        """A wait goal's count depends on what it has learned, so only its bounds are known."""
        if self.feature == "goal":
            return range(max(self.minimum, min(self.load, 1)), MAX_SCALE + 1)
        pods = min(MAX_SCALE, max(self.minimum, math.ceil(self.load / (3 if self.feature == "signal" else TARGET))))
        # A signal that passed its target after a scale-down keeps pods for a while.
        return range(pods, (MAX_SCALE if self.feature == "signal" and self.load else pods) + 1)

    def deploy(self, annotations: Annotations) -> None:
        app = self.service.deploy(annotations | FEATURES[self.feature], timeoutSeconds=5)

        def reply(_: Pod) -> list[bytes]:
            share = app.workload.load.concurrency / max(1, len(app.workload.ready_pods))
            return page("<html>" if self.broken_page else f"work {share}\n")

        if self.feature == "signal":
            self.pages.close()
            self.pages.enter_context(Pages(app, reply))


class Soak:
    def __init__(self, cluster: Cluster, seed: int) -> None:
        self.cluster, self.dice = cluster, random.Random(seed)
        cluster.configure("config-leader-election", buckets=BUCKETS)
        self.replicas = [cluster.start_kpad(proxied=True) for _ in range(REPLICAS)]
        self.survivor = self.replicas[0]  # It is frozen but never killed, so that a leak can show.
        self.absent: dict[Kpad, float] = {}  # When each comes back.
        self.numbers = itertools.count(1)
        self.tenants = [self.new_tenant() for _ in range(SERVICES)]
        self.anchor = self.new_tenant()  # It has load throughout, so it must never lose its last pod.
        self.anchor.load = 6
        self.anchor.app.load(self.anchor.load)
        self.pins = {self.pinned(pods): pods for pods in (0, 2)}
        self.sharers = Sharers(cluster)
        self.actions = self.kills = self.freezes = 0

    def pinned(self, pods: int) -> Revision:
        """It has load for more pods throughout, and must never get them."""
        service = self.cluster.service(f"pinned{pods}")
        app = service.deploy_asleep(scaling(target=TARGET))
        service.annotate(serving(service_pinned_scale=pods))
        app.autoscaler.shows("ScalePinned", "True")
        app.reaches(pods)
        app.load(40)
        return app

    def new_tenant(self) -> Tenant:
        number = next(self.numbers)
        tenant = Tenant(self.cluster.service(f"shop{number}"), list(FEATURES)[number % len(FEATURES)])
        self.deploy(tenant)
        return tenant

    def deploy(self, tenant: Tenant) -> None:
        burst = self.dice.choice([-1, 0, 200])
        delay = self.dice.choice(["0s", "0s", "5s"])
        tenant.deploy(scaling(target=TARGET, max_scale=MAX_SCALE, target_burst_capacity=burst, scale_down_delay=delay))

    def change_load(self, tenant: Tenant) -> None:
        tenant.load = self.dice.choice([0, 0, 1, 6, 11, 40])
        tenant.app.load(tenant.load)

    def change_minimum(self, tenant: Tenant) -> None:
        tenant.minimum = self.dice.choice([0, 0, 0, 2])
        tenant.service.annotate(serving(service_min_scale=tenant.minimum))

    def trouble_pods(self, tenant: Tenant) -> None:
        tenant.app.fail(self.dice.choice([None, None, Failure.IMAGE_PULL, Failure.CRASH_LOOP]))

    def trouble_scrapes(self, tenant: Tenant) -> None:
        tenant.app.workload.scraping = Scraping(self.dice.choice(list(Answer)), self.dice.choice([0, 0, 2.5]))
        tenant.broken_page = self.dice.random() < 0.5

    def trouble_api(self, _: Tenant) -> None:
        replica = self.dice.choice(self.replicas)
        api = replica.api
        api.heal()
        troubles: list[Callable[[], object]] = [
            api.heal,
            api.outage,
            api.silence_watches,
            api.expire_watches,
            lambda: api.expire_watches(form="status"),
            lambda: api.inject(Fault(times=20, status=429, retry_after=1)),
            lambda: api.inject(Fault(WRITES, times=10, status=409)),
            lambda: api.inject(Fault(WRITES, "/deployments/", times=None, delay=self.dice.choice([3, 12]))),
            lambda: api.inject(Fault(WRITES, times=5, lose_reply=True)),
            lambda: api.inject(Fault(WRITES, "knative.dev", times=None, status=500, message="failed calling webhook")),
            lambda: self.cluster.activator.link.redial(replica.report_url),
        ]
        self.dice.choice(troubles)()

    def trouble_replica(self, _: Tenant) -> None:
        replica = self.dice.choice(self.replicas)
        if replica in self.absent:
            return
        self.absent[replica] = time.monotonic() + self.dice.uniform(0, LONGEST_ABSENCE_SECONDS)
        if replica is self.survivor or self.dice.random() < 0.5:
            replica.signal(signal.SIGSTOP)
            self.freezes += 1
        else:
            replica.kill()
            self.kills += 1

    def bring_back(self, by: float) -> None:
        for replica in [replica for replica, due in self.absent.items() if due <= by]:
            del self.absent[replica]
            if replica.process.running:
                replica.signal(signal.SIGCONT)
            else:
                replica.start(ready=False)

    def storm(self) -> None:
        actions: list[Callable[[Tenant], None]] = [
            self.change_load,
            lambda _: self.sharers.change_load(self.dice),
            self.change_minimum,
            self.trouble_pods,
            self.trouble_scrapes,
            self.trouble_api,
            self.trouble_replica,
        ]
        end = time.monotonic() + STORM_SECONDS
        while time.monotonic() < end:
            self.dice.choices(actions, weights=[8, 3, 2, 1, 1, 1, 1])[0](self.dice.choice(self.tenants))
            self.bring_back(time.monotonic())
            self.actions += 1
            time.sleep(STEP_SECONDS)  # This paces the storm; it waits for nothing.
        self.bring_back(math.inf)

    def storm_and_restore(self) -> None:
        """All that the storm wrote is lost, and the cluster's resource versions go back."""
        self.cluster.plane.back_up()
        self.storm()
        self.sharers.faults()
        self.cluster.restore()
        for tenant in self.tenants:
            self.change_minimum(tenant)
        self.sharers.excused = True

    def long_outage(self, seconds: float) -> None:
        """The loads change meanwhile. The replicas must stay ready and quiet, and catch up afterwards."""
        with vitals.calm(self.survivor, lines=120):
            for replica in self.replicas:
                replica.api.outage()
            for tenant in self.tenants:
                self.change_load(tenant)
            stays(lambda: all(replica.is_ready() for replica in self.replicas), True, seconds, "readiness")
        self.calm()

    def calm(self) -> None:
        for replica in self.replicas:
            replica.api.heal()
            replica.api.expire_watches()
            replica.await_ready()
        for tenant in self.tenants:
            tenant.app.recover()
            tenant.app.workload.scraping = Scraping()
            tenant.broken_page = False
        eventually(lambda: not self.faults(), lambda: f"the fleet to settle: {self.faults()}", SETTLE_SECONDS)
        self.sharers.begin_afresh()

    def faults(self) -> list[str]:
        found = self.sharers.faults()
        for tenant in [*self.tenants, self.anchor]:
            for app in tenant.service.revisions:
                expected = tenant.expected if app is tenant.app else range(1)
                assert max(app.steps) <= MAX_SCALE, f"{app} went beyond its maximum: {app.steps}"
                if app.replicas not in expected:
                    found.append(f"{app} has {app.replicas}, not {expected}: {self.survivor.explain(str(app)).stdout}")
        assert 0 not in self.anchor.app.steps, f"a revision under load went to 0: {self.anchor.app.steps}"
        for app, pods in self.pins.items():
            assert set(app.steps[app.steps.index(pods) :]) == {pods}, f"the pin of {app} was undone: {app.steps}"
        return found

    def churn(self) -> None:
        self.dice.shuffle(self.tenants)
        for index in (0, 1):
            self.tenants[index].app.load(0)
            self.tenants[index].pages.close()
            self.tenants[index].service.remove()
            self.tenants[index] = self.new_tenant()
        for tenant in self.tenants[2:6]:
            old = tenant.app
            self.deploy(tenant)
            old.load(0)
            tenant.app.load(tenant.load)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--outage-seconds", type=float, default=OUTAGE_SECONDS)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    end = time.monotonic() + options.minutes * 60
    heaps: list[int] = []
    with ControlPlane() as plane:
        installation.install(plane.kube)
        with Cluster(plane) as cluster:
            soak = Soak(cluster, options.seed)
            while time.monotonic() < end:
                soak.churn()
                if len(heaps) % ROUNDS_PER_RESTORE == 1:
                    soak.storm_and_restore()
                else:
                    soak.storm()
                soak.calm()
                heaps.append(vitals.heap_kib(soak.survivor))
                print(
                    f"round {len(heaps)}: heap {heaps[-1]} KiB, {len(vitals.descriptors(soak.survivor))} descriptors",
                    flush=True,
                )
            soak.long_outage(options.outage_seconds)
            changes = sum(len(replica.log("scaled from")) for replica in soak.replicas)
    warm = heaps[len(heaps) // 4]
    flat = heaps[-1] - warm <= GROWTH_LIMIT_KIB
    print(
        f"{'PASS' if flat else 'FAIL'}: {len(heaps)} rounds, {soak.actions} actions, {soak.kills} kills, "
        f"{soak.freezes} freezes, {changes} changes of scale; "
        f"heap {warm} KiB after the first quarter, {heaps[-1]} KiB at the end"
    )
    return 0 if flat else 1


if __name__ == "__main__":
    sys.exit(main())
