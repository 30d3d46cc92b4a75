"""The two revisions, one awake and one asleep, that a fleet is copied from. They are as large as real ones."""

from harness import objects
from harness.kube import METRIC, POD_AUTOSCALER, SKS, Json, Kube, key_of, kind_of
from harness.objects import condition
from harness.pod_states import pod_status

NAMESPACE = "default"
POD_IPS = ("192.0.2.101", "192.0.2.102")
SECOND = 10**9

# Knative gives its sidecar some forty variables, and each is repeated in managedFields.
PROBE = {"httpGet": {"port": 8012, "httpHeaders": [{"name": "K-Network-Probe", "value": "queue"}]}}
SIDECAR = {
    "env": [{"name": f"SERVING_SIDECAR_SETTING_{number}", "value": f"value-{number:030}"} for number in range(52)],
    "ports": [{"name": f"port-{port}", "containerPort": port} for port in (8012, 8022, 8112, 9090, 9091)],
    "readinessProbe": PROBE,
    "resources": {"requests": {"cpu": "25m"}},
    "securityContext": {"readOnlyRootFilesystem": True, "runAsNonRoot": True, "capabilities": {"drop": ["ALL"]}},
}
AUTHORS = objects.serving(creator="system:serviceaccount:ci:deployer", lastModifier="system:serviceaccount:ci:deployer")


def status(conditions: list[Json], **fields: object) -> Json:
    return {"observedGeneration": 1, "conditions": objects.with_conditions(None, conditions), **fields}


def all_true(*types: str) -> list[Json]:
    return [condition(type_, True) for type_ in types]


def pod_autoscaler_status(revision: str, pods: int) -> Json:
    idle = [
        condition("Active", False, "NoTraffic", "The target is not receiving traffic."),
        condition("Ready", False, "NoTraffic", "The target is not receiving traffic."),
        condition("SKSReady", None, "NotReady"),
    ]
    conditions = all_true("ScaleTargetInitialized") + (all_true("Active", "Ready", "SKSReady") if pods else idle)
    names = {"serviceName": revision, "metricsServiceName": f"{revision}-private"}
    return status(conditions, actualScale=pods, desiredScale=pods, **names)


def create(kube: Kube, name: str, awake: bool) -> list[Json]:
    """Stores a Service with all that belongs to it, as an autoscaler with default settings would leave it."""
    stored: list[Json] = []

    def store(obj: Json, its_status: Json | None) -> Json:
        created = kube.create(obj)
        patch = {"status": its_status or objects.sks_status(created, awake)}
        stored.append(kube.patch(kind_of(obj), *key_of(obj), patch, "status"))
        return stored[-1]

    revision_name, pods = f"{name}-a", len(POD_IPS) if awake else 0
    traffic = [{"revisionName": revision_name, "latestRevision": True, "percent": 100}]
    latest = {"latestCreatedRevisionName": revision_name, "latestReadyRevisionName": revision_name}

    service = objects.service(NAMESPACE, name)
    service["spec"]["template"] = {"spec": {"containers": [{"image": objects.IMAGE, "readinessProbe": PROBE}]}}
    service["metadata"]["annotations"] = AUTHORS
    service = store(service, status(all_true("ConfigurationsReady", "Ready", "RoutesReady"), traffic=traffic, **latest))
    store(
        objects.route(NAMESPACE, name, objects.latest(name), service),
        status(all_true("AllTrafficAssigned", "CertificateProvisioned", "IngressReady", "Ready"), traffic=traffic),
    )
    revision = store(
        objects.revision(NAMESPACE, revision_name, name, annotations=AUTHORS, owner=service),
        status(all_true("ContainerHealthy", "Ready", "ResourcesAvailable"), actualReplicas=pods, desiredReplicas=pods),
    )
    autoscaler = store(objects.pod_autoscaler(revision), pod_autoscaler_status(revision_name, pods))

    inherited = {"labels": objects.labels_of(autoscaler), "annotations": objects.annotations_of(autoscaler)}
    inherited |= objects.child_of(POD_AUTOSCALER, autoscaler)
    windows = {"stableWindow": 60 * SECOND, "panicWindow": 6 * SECOND, "scrapeTarget": f"{revision_name}-private"}
    store(METRIC.new(revision_name, NAMESPACE, inherited, spec=windows), status(all_true("Ready")))
    path = {"mode": "Proxy", "numActivators": 5 if awake else 3, "protocolType": "http1"}
    store(
        SKS.new(revision_name, NAMESPACE, inherited, spec=path | {"objectRef": autoscaler["spec"]["scaleTargetRef"]}),
        None,
    )

    deployment = objects.deployment(revision, pods)
    deployment["spec"]["template"]["spec"]["containers"][1] |= SIDECAR
    store(deployment, status(all_true("Available", "Progressing"), replicas=pods, readyReplicas=pods))
    for number, ip in enumerate(POD_IPS[:pods]):
        pod = objects.pod(deployment, number)
        store(pod, pod_status(pod, ip))
    return stored
