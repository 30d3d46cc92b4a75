"""What deploy/ installs: the API server accepts it, and it grants and selects no more than it should."""

import pytest
import yaml

from harness.control_plane import ROOT
from harness.kube import SYSTEM

DEPLOY = ROOT / "deploy"
DRY_RUN = DEPLOY / "overlays/dry-run"
AUTOSCALER_SERVICE_SELECTOR = {"app": "autoscaler"}


def render(plane, folder):
    return list(yaml.safe_load_all(plane.kubectl("kustomize", folder)))


def only(kind, objects):
    (found,) = (obj for obj in objects if obj["kind"] == kind)
    return found


def selects(selector, deployment):
    return selector.items() <= deployment["spec"]["template"]["metadata"]["labels"].items()


def allowed(plane, verb, group, resource, namespace):
    resource, _, subresource = resource.partition("/")
    request = {"verb": verb, "group": group, "resource": resource, "subresource": subresource, "namespace": namespace}
    review = {"spec": {"user": f"system:serviceaccount:{SYSTEM}:kpad", "resourceAttributes": request}}
    return plane.kube.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]


@pytest.mark.parametrize("folder", [DEPLOY, *sorted(DEPLOY.glob("overlays/*"))], ids=lambda folder: folder.name)
def test_a_server_side_dry_run_accepts_every_object(plane, folder):
    accepted = plane.kubectl("apply", "--dry-run=server", "--validate=strict", "--output=name", "--kustomize", folder)
    assert len(accepted.split()) == len(render(plane, folder)) > 0


def test_the_pod_meets_the_restricted_security_standard(plane):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    plane.kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "restricted", "labels": labels}})
    spec = only("Deployment", render(plane, DEPLOY))["spec"]["template"]["spec"]
    pod = {"metadata": {"name": "kpad"}, "spec": spec}
    admitted = plane.kube.request("POST", "/api/v1/namespaces/restricted/pods?dryRun=All", pod)
    assert admitted["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]


def test_it_takes_the_place_of_the_stock_deployment(plane):
    deployment = only("Deployment", render(plane, DEPLOY))
    assert (deployment["metadata"]["namespace"], deployment["metadata"]["name"]) == (SYSTEM, "autoscaler")
    assert deployment["spec"]["selector"] == {"matchLabels": {"app": "autoscaler"}}, "a selector cannot be changed"
    assert deployment["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"] == 0
    assert selects(AUTOSCALER_SERVICE_SELECTOR, deployment)


@pytest.mark.parametrize(
    ("verb", "group", "resource", "namespace", "expected"),
    [
        ("patch", "apps", "deployments/scale", "default", True),
        ("list", "", "configmaps", SYSTEM, True),
        ("list", "", "configmaps", "default", False),
        ("get", "", "secrets", SYSTEM, False),
        ("list", "", "secrets", "default", False),
        ("create", "", "pods", "default", False),
        ("delete", "", "pods", "default", False),
        ("create", "", "pods/exec", "default", False),
        ("patch", "apps", "deployments", "default", False),
        ("patch", "serving.knative.dev", "routes", "default", False),
        ("patch", "serving.knative.dev", "revisions", "default", False),
        ("patch", "autoscaling.internal.knative.dev", "podautoscalers", "default", False),
        ("update", "coordination.k8s.io", "leases", "kube-system", False),
    ],
)
def test_the_rights_of_the_account(plane, verb, group, resource, namespace, expected):
    assert allowed(plane, verb, group, resource, namespace) == expected


def test_the_disruption_budget_covers_both_replicas(plane):
    objects = render(plane, DEPLOY / "overlays/high-availability")
    deployment, budget = only("Deployment", objects), only("PodDisruptionBudget", objects)["spec"]
    assert (deployment["spec"]["replicas"], budget["maxUnavailable"]) == (2, 1)
    assert selects(budget["selector"]["matchLabels"], deployment)


def test_the_network_policy_admits_an_ambient_mesh_but_no_strangers_through_it(plane):
    rules = only("NetworkPolicy", render(plane, DEPLOY / "overlays/network-policy"))["spec"]["ingress"]

    def sources(port):
        return [source for rule in rules if {"port": port} in rule["ports"] for source in rule["from"]]

    knative, *probes = sources(8080)
    assert sources(15008) == [knative] and "activator" in str(knative)
    assert {"ipBlock": {"cidr": "169.254.7.127/32"}} in probes


def test_the_dry_run_only_reads_and_gets_no_reports(plane):
    objects = render(plane, DRY_RUN)
    deployment = only("Deployment", objects)
    pod = deployment["spec"]["template"]["spec"]
    assert pod["containers"][0]["args"] == ["--dry-run"]
    assert pod["serviceAccountName"] == only("ServiceAccount", objects)["metadata"]["name"]
    assert not selects(AUTOSCALER_SERVICE_SELECTOR, deployment)
    assert {verb for obj in objects for rule in obj.get("rules", []) for verb in rule["verbs"]} == {
        "get",
        "list",
        "watch",
    }


def test_deleting_the_dry_run_takes_nothing_from_the_real_install(plane):
    dry_run, real = (render(plane, folder) for folder in (DRY_RUN, DEPLOY))
    real_names = {obj["metadata"]["name"] for obj in real}
    assert not real_names & {obj["metadata"]["name"] for obj in dry_run}
    assert not real_names & {obj["roleRef"]["name"] for obj in dry_run if "roleRef" in obj}


def test_the_dry_run_has_the_rights_that_it_needs(plane, cluster):
    plane.kubectl("apply", "--kustomize", DRY_RUN)
    try:
        cluster.start_kpad("--dry-run", account="kpad-dry-run").stop()
    finally:
        plane.kubectl("delete", "--kustomize", DRY_RUN)
    assert not plane.denials()
