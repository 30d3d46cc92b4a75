"""Builders and readers of the objects that Knative and Kubernetes make for a revision. No I/O."""

import time
import uuid
from collections.abc import Iterable

from harness.kube import DEPLOYMENT, POD, POD_AUTOSCALER, REVISION, ROUTE, SERVICE, Json, Kind, dig, key_of

AUTOSCALING = "autoscaling.knative.dev/"
SERVING = "serving.knative.dev/"
DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
IMAGE = "example.test/app"

Annotations = dict[str, str | None]


def spelt(prefix: str, settings: dict[str, object]) -> Annotations:
    """Python keywords as keys: `min_scale=1` gives `<prefix>min-scale: "1"`. In a patch, None removes the key."""
    return {prefix + key.replace("_", "-"): None if value is None else str(value) for key, value in settings.items()}


def scaling(**settings: object) -> Annotations:
    return spelt(AUTOSCALING, settings)


def serving(**settings: object) -> Annotations:
    return spelt(SERVING, settings)


def gpus(count: int) -> Json:
    """The part of a Revision's spec that asks for them."""
    return {"containers": [{"name": "app", "image": IMAGE, "resources": {"limits": {"nvidia.com/gpu": count}}}]}


def timestamp(offset: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + offset))


def labels_of(obj: Json | None) -> Json:
    return dict(dig(obj, "metadata", "labels", default={}))


def annotations_of(obj: Json | None) -> Json:
    return dict(dig(obj, "metadata", "annotations", default={}))


def condition(type_: str, status: bool | None, reason: str = "", message: str = "", severity: str = "") -> Json:
    """A status of None is Unknown."""
    fields = {"reason": reason, "message": message, "severity": severity}
    state = "Unknown" if status is None else str(status)
    return {"type": type_, "status": state} | {name: value for name, value in fields.items() if value}


def condition_of(obj: Json | None, type_: str) -> Json:
    """Empty if there is none."""
    return next((each for each in dig(obj, "status", "conditions", default=[]) if each["type"] == type_), {})


def status_of(obj: Json | None, type_: str) -> bool | None:
    return {"True": True, "False": False}.get(condition_of(obj, type_).get("status", ""))


def with_conditions(obj: Json | None, updates: Iterable[Json]) -> list[Json]:
    """The object's conditions after the updates. Other types are kept, and so is the time of an unchanged one."""
    merged = {each["type"]: each for each in dig(obj, "status", "conditions", default=[])}
    for update in updates:
        old = merged.get(update["type"], {})
        if any(old.get(field) != update.get(field) for field in ("status", "reason", "message")):
            merged[update["type"]] = update | {"lastTransitionTime": timestamp()}
    return [merged[type_] for type_ in sorted(merged)]


def owned_by(kind: Kind, name: str, uid: str) -> Json:
    owner = {"apiVersion": kind.api_version, "kind": kind.name, "name": name, "uid": uid}
    return {"ownerReferences": [owner | {"controller": True, "blockOwnerDeletion": True}]}


def child_of(kind: Kind, parent: Json) -> Json:
    return owned_by(kind, parent["metadata"]["name"], parent["metadata"]["uid"])


def latest(configuration: str | None = None) -> list[Json]:
    """All traffic to the latest ready revision. A Service's own traffic names no Configuration."""
    return [{"latestRevision": True, "percent": 100} | ({"configurationName": configuration} if configuration else {})]


def target(revision_name: str, percent: int, tag: str | None = None) -> Json:
    return {"revisionName": revision_name, "latestRevision": False, "percent": percent} | ({"tag": tag} if tag else {})


def service(namespace: str, name: str) -> Json:
    return SERVICE.new(name, namespace, spec={"traffic": latest()})


def route(namespace: str, name: str, traffic: list[Json], owner: Json | None = None) -> Json:
    metadata = owner and {"labels": {SERVING + "service": name}, **child_of(SERVICE, owner)}
    return ROUTE.new(name, namespace, metadata, spec={"traffic": traffic})


def revision(
    namespace: str,
    name: str,
    configuration: str,
    generation: int = 1,
    annotations: Annotations | None = None,
    owner: Json | None = None,
    spec: Json | None = None,
) -> Json:
    """Born `active` if `owner`, a stored Service, is given; otherwise `pending`."""
    configuration_uid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{namespace}/{configuration}"))
    labels = serving(
        configuration=configuration,
        configurationGeneration=generation,
        configurationUID=configuration_uid,
        routingState="active" if owner else "pending",
    )
    notes = (annotations or {}) | serving(routingStateModified=timestamp())
    if owner:
        labels |= serving(service=configuration, serviceUID=owner["metadata"]["uid"])
        notes |= serving(routes=configuration)
    parent = owned_by(Kind(REVISION.api_version, "Configuration", "configurations"), configuration, configuration_uid)
    defaults = {"containerConcurrency": 0, "timeoutSeconds": 300, "containers": [{"name": "app", "image": IMAGE}]}
    return REVISION.new(
        name, namespace, {"labels": labels, "annotations": notes, **parent}, spec=defaults | (spec or {})
    )


def inherited_labels(stored_revision: Json) -> Json:
    name, uid = stored_revision["metadata"]["name"], stored_revision["metadata"]["uid"]
    labels = labels_of(stored_revision) | serving(revision=name, revisionUID=uid) | {"app": name}
    del labels[SERVING + "routingState"]
    return labels


def pod_autoscaler(stored_revision: Json, reachability: str | None = "Reachable") -> Json:
    namespace, name = key_of(stored_revision)
    routing = (SERVING + "routes", SERVING + "routingStateModified")
    annotations = {AUTOSCALING + "class": "kpa.autoscaling.knative.dev", AUTOSCALING + "metric": "concurrency"}
    annotations |= {key: value for key, value in annotations_of(stored_revision).items() if key not in routing}
    spec = {
        "protocolType": "h2c" if is_h2c(stored_revision) else "http1",
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": f"{name}-deployment"},
        "containerConcurrency": stored_revision["spec"]["containerConcurrency"] or None,
        "reachability": reachability,
    }
    metadata = {"labels": inherited_labels(stored_revision), "annotations": annotations}
    return POD_AUTOSCALER.new(name, namespace, metadata | child_of(REVISION, stored_revision), spec=spec)


def is_h2c(stored_revision: Json) -> bool:
    return any(port.get("name") == "h2c" for port in stored_revision["spec"]["containers"][0].get("ports", []))


def deployment(stored_revision: Json, replicas: int) -> Json:
    namespace, name = key_of(stored_revision)
    labels = inherited_labels(stored_revision)
    containers = [stored_revision["spec"]["containers"][0], {"name": "queue-proxy", "image": "example.test/queue"}]
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": serving(revisionUID=stored_revision["metadata"]["uid"])},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
    }
    metadata = {"labels": labels, **child_of(REVISION, stored_revision)}
    return DEPLOYMENT.new(f"{name}-deployment", namespace, metadata, spec=spec)


def pod(of_deployment: Json, number: int, node: str | None = "node") -> Json:
    namespace, name = key_of(of_deployment)
    template = of_deployment["spec"]["template"]
    metadata = {"labels": template["metadata"]["labels"]}
    return POD.new(f"{name}-{number}", namespace, metadata, spec=template["spec"] | {"nodeName": node})


def sks_status(stored_sks: Json, has_ready_pods: bool) -> Json:
    name = stored_sks["metadata"]["name"]
    proxied = stored_sks["spec"].get("mode") == "Proxy" or not has_ready_pods
    ready, reason = (True, "") if has_ready_pods else (None, "NoHealthyBackends")
    conditions = [
        condition("ActivatorEndpointsPopulated", proxied, "ActivatorEndpointsPopulated", severity="Info"),
        condition("EndpointsPopulated", ready, reason),
        condition("Ready", ready, reason),
    ]
    return {
        "serviceName": name,
        "privateServiceName": f"{name}-private",
        "observedGeneration": stored_sks["metadata"]["generation"],
        "conditions": with_conditions(stored_sks, conditions),
    }
