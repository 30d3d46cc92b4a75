"""What a test holds of a Service, a Route or a revision: ways to steer it and to wait on it."""

import itertools
from collections.abc import Mapping
from typing import Any

from harness import objects
from harness.activator import Activator
from harness.kube import EVENT, POD, POD_AUTOSCALER, REVISION, ROUTE, SERVICE, SKS, Json, Kind, dig
from harness.objects import Annotations, annotations_of, condition_of
from harness.pod_states import Failure
from harness.waiting import PATIENCE, eventually, stays
from harness.workload import Load, Pod
from harness.world import World


class Handle:
    """Reads come from the watch cache. Where a method takes a kind, it means that kind's object of the same name."""

    kind: Kind

    def __init__(self, world: World, namespace: str, name: str) -> None:
        self.namespace, self.name = self.key = namespace, name
        self._world = world

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    def get(self, kind: Kind | None = None) -> Json:
        """Empty if there is no such object."""
        return self._world.cache.get(kind or self.kind, self.key) or {}

    def awaits(self, kind: Kind) -> Json:
        """Waits for the object, and returns it."""
        return eventually(lambda: self.get(kind), f"{kind.name} {self}")

    def patch(self, patch: Json, kind: Kind | None = None) -> None:
        self._world.cache.patch(kind or self.kind, self.key, patch)

    def annotate(self, annotations: Annotations) -> None:
        self.patch({"metadata": {"annotations": annotations}})
        self._world.catch_up()

    def delete(self, kind: Kind | None = None) -> None:
        with self._world.lock:
            self._world.cache.delete(kind or self.kind, self.key)

    def condition(self, type_: str, kind: Kind | None = None) -> Json:
        return condition_of(self.get(kind), type_)

    def shows(self, type_: str, status: str, kind: Kind | None = None, **fields: str) -> Json:
        """Waits for the condition, and returns it."""

        def matching() -> Json | None:
            found = self.condition(type_, kind)
            return found if (fields | {"status": status}).items() <= found.items() else None

        what = f"{type_}={status} {fields or ''} on {(kind or self.kind).name} {self}"
        return eventually(matching, lambda: f"{what}, which has {self.condition(type_, kind)}")

    def loses(self, type_: str, kind: Kind | None = None) -> None:
        eventually(lambda: not self.condition(type_, kind), f"{(kind or self.kind).name} {self} to lose {type_}")

    def events(self, reason: str | None = None, kind: Kind | None = None) -> list[Json]:
        """The Events that `kubectl describe` would show."""
        uid = dig(self.get(kind), "metadata", "uid")
        found = [event for event in self._world.cache.all(EVENT) if event["involvedObject"].get("uid") == uid]
        return [event for event in found if reason in (None, event["reason"])]

    def gets_event(self, reason: str, kind: Kind | None = None) -> Json:
        return eventually(
            lambda: self.events(reason, kind), f"the Event {reason} on {(kind or self.kind).name} {self}"
        )[0]


class Revision(Handle):
    kind = REVISION

    def __init__(self, world: World, activator: Activator, namespace: str, name: str) -> None:
        super().__init__(world, namespace, name)
        self.workload = world.node.workload(self.key)
        self.autoscaler = Autoscaler(world, namespace, name)
        self._activator = activator

    @property
    def steps(self) -> list[int]:
        """Every replica count of its Deployment so far."""
        return list(self._world.steps.get(self.key, []))

    @property
    def replicas(self) -> int | None:
        return steps[-1] if (steps := self.steps) else None

    @property
    def mode(self) -> str:
        return str(dig(self.get(SKS), "spec", "mode", default=""))

    def load(self, concurrency: float, rps: float | None = None) -> None:
        """Keeps so many requests in flight from now on. Each takes a second, unless `rps` says otherwise."""
        self.workload.load = Load(concurrency, concurrency if rps is None else rps)
        self._activator.notice(self.key)

    def fail(self, failure: Failure | None, spared: int = 0) -> None:
        """All its pods, present and future, fail like this, but for the `spared` oldest."""
        with self._world.lock:
            self.workload.failure, self.workload.spared = failure, spared
        self._world.wake()

    def recover(self) -> None:
        self.fail(None)

    def reaches(self, replicas: int, within: float = PATIENCE) -> None:
        eventually(
            lambda: self.replicas == replicas, lambda: f"{self} to reach {replicas}; it went {self.steps}", within
        )

    def holds(self, replicas: int, seconds: float) -> None:
        """Has that many replicas now, and not for a moment any other number."""
        start = len(self.steps) - 1
        stays(lambda: self.steps[start:], [replicas], seconds, f"the replicas of {self}")

    def runs(self, count: int) -> list[Pod]:
        """Waits until exactly so many pods exist, all ready. Returns them, oldest first."""
        eventually(
            lambda: self.replicas == len(self.workload.pods) == len(self.workload.ready_pods) == count,
            lambda: f"{self} to run {count} pods; it went {self.steps}",
        )
        return self.workload.pods

    def enters(self, mode: str) -> None:
        eventually(
            lambda: self.mode == mode and self.workload.proxy_mode == (mode == "Proxy"), f"{self} in {mode} mode"
        )

    def sleeps(self) -> None:
        self.runs(0)
        self.autoscaler.shows("Active", "False")

    def pod_annotations(self, pod: Pod) -> Json:
        return annotations_of(self._world.cache.get(POD, (self.namespace, pod.name)))

    def annotate_pod(self, pod: Pod, annotations: Annotations) -> None:
        self._world.cache.patch(POD, (self.namespace, pod.name), {"metadata": {"annotations": annotations}})


class Autoscaler(Handle):
    kind = POD_AUTOSCALER


def split(percents: Mapping[Revision, int]) -> list[Json]:
    return [objects.target(revision.name, percent) for revision, percent in percents.items()]


class Route(Handle):
    kind = ROUTE

    def route(self, traffic: Mapping[Revision, int] | list[Json]) -> None:
        self.patch({"spec": {"traffic": traffic if isinstance(traffic, list) else split(traffic)}})
        self._world.catch_up()


class Configuration:
    """A line of revisions. On its own it has no Route, so they are born `pending`."""

    def __init__(self, world: World, activator: Activator, namespace: str, name: str) -> None:
        self.namespace, self.name = namespace, name
        self.revisions: list[Revision] = []
        self._world, self._activator = world, activator
        self._generations = itertools.count(1)

    def deploy(
        self,
        annotations: Annotations | None = None,
        *,
        failure: Failure | None = None,
        spared: int = 0,
        start_delay: float = 0,
        wait: bool = True,
        **spec: object,
    ) -> Revision:
        """Creates NAME-00001 and so on, and waits until it is Ready, or with a failure until its Deployment exists."""
        generation = next(self._generations)
        revision = Revision(self._world, self._activator, self.namespace, f"{self.name}-{generation:05}")
        revision.workload.failure, revision.workload.start_delay = failure, start_delay
        revision.workload.spared = spared
        self.revisions.append(revision)
        with self._world.lock:
            owner = self._adopt({"metadata": {"annotations": annotations or {}}, "spec": spec})
            self._world.cache.create(objects.revision(*revision.key, self.name, generation, annotations, owner, spec))
        eventually(lambda: revision.steps and revision.autoscaler.get(), f"the Deployment of {revision}")
        if wait and not failure:
            revision.shows("Ready", "True")
            self._world.catch_up()
        return revision

    def deploy_asleep(self, annotations: Annotations | None = None, **spec: Any) -> Revision:
        """A revision that has started and is at 0, without the wait for its first pod to go."""
        revision = self.deploy(objects.scaling(initial_scale=0) | (annotations or {}), **spec)
        revision.sleeps()
        return revision

    def _adopt(self, template: Json) -> Json | None:
        """Returns the Service that the next revision belongs to."""
        return None


class Service(Configuration, Route):
    """A Service is a Configuration and a Route of one name. Its traffic follows the latest ready revision at first."""

    kind = SERVICE

    def __init__(self, world: World, activator: Activator, namespace: str, name: str) -> None:
        Configuration.__init__(self, world, activator, namespace, name)
        Route.__init__(self, world, namespace, name)
        world.cache.create(objects.service(namespace, name))

    def _adopt(self, template: Json) -> Json:
        self.patch({"spec": {"template": None}})
        self.patch({"spec": {"template": template}})
        return self.get()

    def remove(self) -> None:
        """Deletes it with its revisions."""
        self.delete()
        for revision in self.revisions:
            revision.delete()
