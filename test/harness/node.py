"""Kubernetes' Deployment and ReplicaSet controllers, and the kubelet: replica counts become pods."""

import itertools

from harness import objects
from harness.cache import Cache, Key
from harness.kube import DEPLOYMENT, POD, Json, key_of
from harness.objects import DELETION_COST, SERVING, annotations_of, condition, labels_of, with_conditions
from harness.pod_states import Failure, pod_status
from harness.subnet import Subnet
from harness.workload import Pod, Workload

QUOTA_MESSAGE = 'pods "app" is forbidden: exceeded quota: compute, requested: pods=1, used: pods=9, limited: pods=9'


def revision_key(obj: Json) -> Key:
    return key_of(obj)[0], labels_of(obj).get(SERVING + "revision", "")


class Node:
    def __init__(self, cache: Cache, subnet: Subnet) -> None:
        self.workloads: dict[Key, Workload] = {}
        self.quota: int | None = None  # Of pods, over all revisions.
        self._cache, self._subnet = cache, subnet
        self._numbers = itertools.count(1)

    def workload(self, key: Key) -> Workload:
        return self.workloads.setdefault(key, Workload())

    @property
    def has_starting_pods(self) -> bool:
        return any(pod.written == (Failure.STARTING,) for each in list(self.workloads.values()) for pod in each.pods)

    def sync_deployment(self, deployment: Json) -> None:
        namespace, revision = revision_key(deployment)
        if not revision:
            return
        workload = self.workload(revision_key(deployment))
        for pod in workload.pods:
            if not self._cache.get(POD, (namespace, pod.name)):
                self._stop(workload, pod)

        replicas = deployment["spec"]["replicas"]
        allowed = min(replicas, workload.spared) if workload.failure is Failure.QUOTA else replicas
        if len(workload.pods) > allowed > 0:
            self._cache.refresh(POD)  # The watch may not yet have brought the costs that were written before.
        if self.quota is not None:
            others = sum(len(each.pods) for each in list(self.workloads.values()) if each is not workload)
            workload.refused = allowed > self.quota - others
            allowed = min(allowed, self.quota - others)
        while len(workload.pods) > allowed:
            victim = min(workload.pods, key=lambda pod: self._worth(namespace, pod))
            self._cache.delete(POD, (namespace, victim.name))
            self._stop(workload, victim)
        while len(workload.pods) < allowed:
            node = None if workload.failure is Failure.UNSCHEDULABLE else "node"
            stored = self._cache.create(objects.pod(deployment, next(self._numbers), node))
            workload.pods = [*workload.pods, Pod(workload, key_of(stored)[1], self._subnet.allocate())]

        for index, pod in enumerate(workload.pods):
            failure = workload.failure if index >= workload.spared else None
            starting = not pod.ready and pod.age < workload.start_delay
            self._show(namespace, pod, failure or (Failure.STARTING if starting else None))
        self._report(deployment, workload, over_quota=allowed < replicas)

    def sync_pod(self, stored: Json) -> None:
        """Removes a pod that its Deployment left behind."""
        namespace, revision = revision_key(stored)
        deployment = self._cache.get(DEPLOYMENT, (namespace, f"{revision}-deployment"))
        workload = self.workload((namespace, revision))
        pod = next((pod for pod in workload.pods if pod.name == key_of(stored)[1]), None)
        if not pod or labels_of(deployment) != labels_of(stored):
            self._cache.delete(POD, key_of(stored))
            if pod:
                self._stop(workload, pod)

    def close(self) -> None:
        for workload in self.workloads.values():
            for pod in workload.pods:
                self._stop(workload, pod)

    def _worth(self, namespace: str, pod: Pod) -> tuple[bool, int, float]:
        """A ReplicaSet removes unready pods first, then the cheapest, then the youngest."""
        cost = annotations_of(self._cache.get(POD, (namespace, pod.name))).get(DELETION_COST, 0)
        return pod.ready, int(cost), pod.age

    def _stop(self, workload: Workload, pod: Pod) -> None:
        workload.pods = [other for other in workload.pods if other is not pod]
        pod.queue_proxy.close()

    def _show(self, namespace: str, pod: Pod, failure: Failure | None) -> None:
        stored = self._cache.get(POD, (namespace, pod.name))
        if stored and pod.written != (failure,):
            self._cache.patch(POD, key_of(stored), {"status": pod_status(stored, pod.ip, failure)})
            pod.written, pod.ready = (failure,), failure is None

    def _report(self, deployment: Json, workload: Workload, over_quota: bool) -> None:
        ready = len(workload.ready_pods) or None
        refusal = condition("ReplicaFailure", True, "FailedCreate", QUOTA_MESSAGE)
        status = {
            "observedGeneration": deployment["metadata"]["generation"],
            "replicas": len(workload.pods) or None,
            "readyReplicas": ready,
            "availableReplicas": ready,
        }
        if over_quota != bool(objects.condition_of(deployment, "ReplicaFailure")):
            status["conditions"] = with_conditions(None, [refusal]) if over_quota else None
        self._cache.ensure(DEPLOYMENT, deployment, {"status": status})
