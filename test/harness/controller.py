"""Knative's controller, as far as an autoscaler can see it. Each `sync_` method brings one object up to date."""

from harness import objects
from harness.cache import Cache, Key
from harness.kube import (
    CONFIG_MAP,
    DEPLOYMENT,
    POD_AUTOSCALER,
    REVISION,
    ROUTE,
    SERVICE,
    SKS,
    SYSTEM,
    Json,
    dig,
    key_of,
)
from harness.node import Node
from harness.objects import (
    AUTOSCALING,
    SERVING,
    annotations_of,
    condition,
    condition_of,
    labels_of,
    serving,
    status_of,
    with_conditions,
)
from harness.pod_states import Failure

OWNER_KINDS = {kind.name: kind for kind in (SERVICE, REVISION, POD_AUTOSCALER)}


def copy_of(source: Json, over: Json | None) -> Json:
    """A merge patch that turns the map `over` into `source`."""
    return dict.fromkeys(over or {}) | source


def observed(obj: Json, *conditions: Json) -> Json:
    return {"observedGeneration": obj["metadata"]["generation"], "conditions": with_conditions(obj, conditions)}


class Controller:
    def __init__(self, cache: Cache, node: Node) -> None:
        self._cache, self._node = cache, node
        self._were_ready: set[str] = set()  # UIDs of Revisions.

    def sync_service(self, service: Json) -> None:
        namespace, name = key = key_of(service)
        traffic = [
            each if "revisionName" in each else each | {"configurationName": name}
            for each in service["spec"]["traffic"]
        ]
        route = self._cache.get(ROUTE, key) or self._cache.create(objects.route(namespace, name, traffic, service))
        annotations = copy_of(annotations_of(service), over=annotations_of(route))
        self._cache.ensure(ROUTE, route, {"metadata": {"annotations": annotations}, "spec": {"traffic": traffic}})
        status = observed(service, condition("Ready", status_of(route, "Ready"))) | {
            "latestCreatedRevisionName": self._latest(key),
            "latestReadyRevisionName": self._latest(key, ready=True),
            "traffic": dig(route, "status", "traffic"),
        }
        self._cache.ensure(SERVICE, service, {"status": status})

    def sync_readiness(self, revision: Json) -> None:
        if status_of(revision, "Ready"):
            self._were_ready.add(revision["metadata"]["uid"])

    def sync_route(self, route: Json) -> None:
        """Traffic moves only when every target is Ready; until then the status keeps the old split."""
        namespace = key_of(route)[0]
        traffic, states = [], []
        for target in route["spec"]["traffic"]:
            configuration = (namespace, target.get("configurationName", ""))
            name = target.get("revisionName") or self._latest(configuration, ready=True) or self._latest(configuration)
            traffic.append({key: target[key] for key in target if key != "configurationName"} | {"revisionName": name})
            states.append(status_of(self._cache.get(REVISION, (namespace, name or "")), "Ready"))
        if all(states):
            status = observed(route, condition("Ready", True)) | {"traffic": traffic}
        else:
            status = observed(route, condition("Ready", False if False in states else None, "RevisionMissing"))
        self._cache.ensure(ROUTE, route, {"status": status})

    def sync_labels(self, revision: Json) -> None:
        """The labeler. A Route claims at once, but lets go only when it has settled."""
        namespace, name = key_of(revision)
        before = annotations_of(revision).get(SERVING + "routes", "").split(",")
        claims = sorted(
            key_of(route)[1]
            for route in self._cache.all(ROUTE)
            if key_of(route)[0] == namespace
            and (name in self._named_by(route) or (key_of(route)[1] in before and not self._is_settled(route)))
        )
        state = labels_of(revision)[SERVING + "routingState"]
        wanted = "active" if claims else "pending" if state == "pending" else "reserve"
        annotations = serving(routes=",".join(claims) or None)
        if wanted != state:
            annotations |= serving(routingStateModified=objects.timestamp())
        metadata = {"labels": serving(routingState=wanted), "annotations": annotations}
        self._cache.ensure(REVISION, revision, {"metadata": metadata})

    def sync_revision(self, revision: Json) -> None:
        namespace, name = key = key_of(revision)
        if not self._cache.get(DEPLOYMENT, (namespace, f"{name}-deployment")):
            self._cache.create(objects.deployment(revision, self._initial_scale(revision)))
        wanted = objects.pod_autoscaler(revision, self._reachability(revision))
        stored = self._cache.get(POD_AUTOSCALER, key) or self._cache.create(wanted)
        ours = {key: value for key, value in annotations_of(stored).items() if key.startswith(AUTOSCALING)}
        metadata = {"annotations": copy_of(annotations_of(wanted), over=ours)}
        self._cache.ensure(POD_AUTOSCALER, stored, {"metadata": metadata, "spec": wanted["spec"]})
        self._cache.ensure(REVISION, revision, {"status": self._revision_status(revision, stored)})

    def sync_sks(self, sks: Json) -> None:
        workload = self._node.workload(key_of(sks))
        workload.proxy_mode = sks["spec"].get("mode") == "Proxy"
        self._cache.ensure(SKS, sks, {"status": objects.sks_status(sks, bool(workload.ready_pods))})

    def is_orphan(self, obj: Json) -> bool:
        """For the garbage collector."""
        return any(
            dig(self._cache.get(OWNER_KINDS[owner["kind"]], (key_of(obj)[0], owner["name"])), "metadata", "uid")
            != owner["uid"]
            for owner in obj["metadata"].get("ownerReferences", [])
            if owner["kind"] in OWNER_KINDS
        )

    def _latest(self, configuration: Key, ready: bool = False) -> str | None:
        """A revision that was Ready once stays the latest ready one, until a newer one is."""
        candidates = [
            (int(labels_of(revision)[SERVING + "configurationGeneration"]), key_of(revision)[1])
            for revision in self._cache.all(REVISION)
            if (key_of(revision)[0], labels_of(revision)[SERVING + "configuration"]) == configuration
            and (not ready or revision["metadata"]["uid"] in self._were_ready)
        ]
        return max(candidates)[1] if candidates else None

    def _named_by(self, route: Json) -> set[str | None]:
        targets = route["spec"]["traffic"] + dig(route, "status", "traffic", default=[])
        following = [each["configurationName"] for each in targets if "configurationName" in each]
        return {each.get("revisionName") for each in targets} | {
            self._latest((key_of(route)[0], each)) for each in following
        }

    @staticmethod
    def _is_settled(route: Json) -> bool:
        current = dig(route, "status", "observedGeneration") == route["metadata"]["generation"]
        return current and status_of(route, "Ready") is not None

    def _initial_scale(self, revision: Json) -> int:
        annotations = annotations_of(revision)
        default = dig(self._cache.get(CONFIG_MAP, (SYSTEM, "config-autoscaler")), "data", "initial-scale", default="1")
        text = annotations.get(AUTOSCALING + "initial-scale", annotations.get(AUTOSCALING + "initialScale", default))
        return int(text) if text.isdigit() else 1

    def _reachability(self, revision: Json) -> str | None:
        workload = self._node.workload(key_of(revision))
        if status_of(revision, "Ready") is False and workload.pods and not workload.ready_pods:
            return "Unreachable"
        return {"active": "Reachable", "reserve": "Unreachable"}.get(labels_of(revision)[SERVING + "routingState"])

    def _revision_status(self, revision: Json, autoscaler: Json) -> Json:
        active = condition_of(autoscaler, "Ready")
        has_service = bool(dig(autoscaler, "status", "serviceName"))
        available: tuple[bool | None, str] = (None, "Deploying")
        if has_service and status_of(autoscaler, "ScaleTargetInitialized"):
            available = (True, "")
        elif has_service and status_of(autoscaler, "Ready") is False:
            available = (False, "ProgressDeadlineExceeded")

        workload = self._node.workload(key_of(revision))
        if workload.refused:
            available = (False, "FailedCreate")
        crashing = workload.failure in (Failure.CRASH_LOOP, Failure.OUT_OF_MEMORY) and bool(workload.pods)
        sick = not workload.ready_pods and (crashing or status_of(revision, "ContainerHealthy") is False)
        healthy = (False, "ExitCode") if sick else (True, "")

        status = observed(
            revision,
            condition(
                "Active", status_of(autoscaler, "Ready"), active.get("reason", ""), active.get("message", ""), "Info"
            ),
            condition("ContainerHealthy", *healthy),
            condition("ResourcesAvailable", *available),
            condition("Ready", *(healthy if sick else available)),
        )
        for ours, theirs in (("actualReplicas", "actualScale"), ("desiredReplicas", "desiredScale")):
            if dig(autoscaler, "status", theirs, default=-1) >= 0:
                status[ours] = autoscaler["status"][theirs]
        return status
