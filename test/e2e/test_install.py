"""The examples of docs/install.md, run on an autoscaler Deployment that its owner has customised."""

import copy
import os
import re
import subprocess

import pytest
import yaml

from harness import crds, installation, manual
from harness.control_plane import ROOT, programs
from harness.kpad import BINARY
from harness.kube import DEPLOYMENT, NAMESPACE, SERVICE_ACCOUNT, SYSTEM, Kind

IMAGE = "registry.example.com/kpad:0.3.0"
STOCK = "mirror.example.com/knative/autoscaler@sha256:" + "1" * 64
NEWER_STOCK = "mirror.example.com/knative/autoscaler@sha256:" + "2" * 64
KNATIVE_SERVING = Kind("operator.knative.dev/v1beta1", "KnativeServing", "knativeservings")
AUTHORIZATION_POLICY = Kind("security.istio.io/v1", "AuthorizationPolicy", "authorizationpolicies")
NEEDS_A_POD = re.compile(r"^kubectl .* (rollout status|logs|exec) .*$", re.MULTILINE)

CUSTOMISED = f"""
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  namespace: knative-serving
  labels: {{team: platform}}
  annotations: {{owner: platform}}
spec:
  replicas: 2
  selector:
    matchLabels: {{app: autoscaler}}
  template:
    metadata:
      labels: {{app: autoscaler, team: platform}}
      annotations: {{prometheus.io/scrape: "true"}}
    spec:
      serviceAccountName: platform
      priorityClassName: system-cluster-critical
      nodeSelector: {{pool: system}}
      tolerations: [{{key: system, operator: Exists}}]
      imagePullSecrets: [{{name: mirror}}]
      containers:
        - name: log-shipper
          image: example.test/log-shipper
          command: [/ship]
        - name: autoscaler
          image: {STOCK}
          args: [-kube-api-qps=100]
          env: [{{name: HTTPS_PROXY, value: "http://proxy.example.test"}}]
          resources:
            requests: {{cpu: 500m, memory: 1Gi}}
            limits: {{memory: 4Gi}}
          livenessProbe: {{httpGet: {{port: 8080}}, failureThreshold: 30}}
"""


def pod_of(deployment):
    return deployment["spec"]["template"]["spec"]


def container_of(deployment):
    return next(container for container in pod_of(deployment)["containers"] if container["name"] == "autoscaler")


def running(deployment, image, account):
    changed = copy.deepcopy(deployment)
    container_of(changed)["image"] = image
    pod_of(changed)["serviceAccountName"] = account
    return changed


class Admin:
    """Someone with a shell, in a clone of the repository, and full rights to the cluster."""

    def __init__(self, plane, folder):
        self.plane, self.folder = plane, folder
        (folder / "bin").mkdir()
        (folder / "bin/kpad").symlink_to(BINARY)
        path = f"{folder}/bin:{programs()}:{os.environ['PATH']}"
        self.env = {"PATH": path, "HOME": str(folder), "KUBECONFIG": str(plane.kubeconfig), "IMAGE": IMAGE}

    def attempt(self, script):
        command = ["bash", "-euo", "pipefail", "-c", script]
        return subprocess.run(command, cwd=ROOT, env=self.env, capture_output=True, text=True, timeout=120)

    def run(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, done.stderr

    def follow(self, title):
        self.run(NEEDS_A_POD.sub("", manual.example("install.md", "sh", title)))

    def apply(self, obj, *flags):
        (self.folder / "applied.yaml").write_text(yaml.safe_dump(obj))
        self.plane.kubectl("apply", *flags, "--filename", self.folder / "applied.yaml")

    def deployment(self, name="autoscaler", namespace=SYSTEM):
        """Without what the API server keeps for itself."""
        found = self.plane.kube.get(DEPLOYMENT, namespace, name)
        del pod_of(found)["serviceAccount"]  # An old name of serviceAccountName.
        pod_of(found)["containers"].sort(key=lambda container: container["name"])
        return {"spec": found["spec"]} | {key: found["metadata"].get(key) for key in ("labels", "annotations")}


@pytest.fixture
def admin(plane, tmp_path):
    """The cluster has never seen kpad. Afterwards it is as the other tests expect it."""
    installation.reset(plane.kube)
    plane.kubectl("delete", "--filename", installation.RBAC)
    yield Admin(plane, tmp_path)
    plane.kubectl("delete", "--ignore-not-found", "--filename", installation.RBAC)
    installation.create_account(plane.kube)


@pytest.fixture
def stock():
    return yaml.safe_load(CUSTOMISED)


@pytest.mark.parametrize("flags", [[], ["--server-side"]], ids=["client-side", "server-side"])
def test_the_swap_changes_two_fields_and_the_way_back_restores_them(admin, stock, flags):
    admin.apply(stock, *flags)
    before = admin.deployment()

    admin.follow("Swap with kubectl")
    recorded = {"kpad/stock-image": STOCK, "kpad/stock-service-account": "platform"}
    assert admin.deployment() == running(before, IMAGE, "kpad") | {"annotations": before["annotations"] | recorded}
    admin.run("kubectl auth can-i list pods --as system:serviceaccount:knative-serving:kpad")

    admin.follow("Go back with kubectl")
    admin.follow("Remove what kpad left")
    assert admin.deployment() == before
    assert not admin.plane.kube.get(SERVICE_ACCOUNT, SYSTEM, "kpad")


def test_the_way_back_survives_upgrades_of_kpad_and_keeps_later_changes(admin, stock):
    admin.apply(stock)
    expected = admin.deployment()
    admin.run("deploy/swap.sh to-kpad mirror.example.com/renamed:1")
    admin.follow("Swap with kubectl")
    admin.run("kubectl -n knative-serving scale deployment/autoscaler --replicas=3")
    admin.follow("Go back with kubectl")
    expected["spec"]["replicas"] = 3
    assert admin.deployment() == expected


@pytest.mark.parametrize("swapped_again", [True, False])
def test_the_way_back_never_undoes_an_upgrade_of_knative(admin, stock, swapped_again):
    admin.apply(stock)
    before = admin.deployment()
    admin.follow("Swap with kubectl")
    admin.apply(running(stock, NEWER_STOCK, "platform"))
    if swapped_again:
        admin.follow("Swap with kubectl")
    admin.follow("Go back with kubectl")
    assert admin.deployment()["spec"] == running(before, NEWER_STOCK, "platform")["spec"]


def test_an_install_without_the_script_upgrades_with_it_and_the_way_back_asks_for_the_image(admin):
    admin.follow("Replace the whole Deployment")
    before = admin.deployment()
    admin.run(manual.example("upgrading.md", "sh"))
    assert "name the autoscaler's image" in admin.attempt("deploy/swap.sh to-stock").stderr
    assert admin.deployment()["spec"] == running(before, IMAGE, "kpad")["spec"]
    admin.run(f"deploy/swap.sh to-stock {STOCK}")
    assert admin.deployment() == running(before, STOCK, "controller")


def test_the_swap_in_another_namespace_passes_on_the_pull_secrets_of_the_account(admin, stock):
    kube, secrets = admin.plane.kube, [{"name": "mirror"}, {"name": "team"}]
    kube.create(NAMESPACE.new("serving"))
    kube.create(SERVICE_ACCOUNT.new("platform", "serving", imagePullSecrets=secrets))
    stock["metadata"]["namespace"] = admin.env["SYSTEM_NAMESPACE"] = "serving"
    admin.apply(stock)
    admin.follow("Swap with kubectl")
    assert container_of(admin.deployment(namespace="serving"))["image"] == IMAGE
    assert kube.get(SERVICE_ACCOUNT, "serving", "kpad")["imagePullSecrets"] == secrets
    admin.run("kubectl auth can-i -n serving create leases --as system:serviceaccount:serving:kpad")


def test_policies_that_name_the_old_account_stop_the_swap_unless_the_account_is_kept(admin, stock):
    kube, principal = admin.plane.kube, "cluster.local/ns/knative-serving/sa/"
    sources = {
        "by-principal": {"principals": [principal + "platform"]},
        "by-suffix": {"principals": ["*/sa/platform"]},
        "by-account": {"serviceAccounts": ["knative-serving/platform"]},
        "both": {"principals": [principal + "platform", principal + "kpad"]},
        "others": {"principals": [principal + "platform-2", "cluster.local/ns/shop/sa/platform"]},
    }
    kube.create(crds.definition(AUTHORIZATION_POLICY))
    installation.await_served(kube, AUTHORIZATION_POLICY)
    try:
        for name, source in sources.items():
            policy = AUTHORIZATION_POLICY.new(name, "default", spec={"rules": [{"from": [{"source": source}]}]})
            kube.request("POST", AUTHORIZATION_POLICY.path("default"), policy)
        admin.apply(stock)
        before = admin.deployment()
        done = admin.attempt('deploy/swap.sh to-kpad "$IMAGE"')
        assert done.returncode == 1 and ": default/by-account default/by-principal default/by-suffix." in done.stderr
        assert admin.deployment() == before

        admin.run("deploy/swap.sh to-kpad --keep-account mirror.example.com/renamed:1")
        admin.follow("Run in a service mesh")
        assert admin.deployment()["spec"] == running(before, IMAGE, "platform")["spec"]
        assert not kube.get(SERVICE_ACCOUNT, SYSTEM, "kpad")
        admin.run('deploy/swap.sh to-kpad --change-account "$IMAGE"')
        assert admin.deployment()["spec"] == running(before, IMAGE, "kpad")["spec"]
        admin.follow("Go back with kubectl")
        assert admin.deployment() == before
    finally:
        kube.delete(AUTHORIZATION_POLICY, "default")


OPERATOR = {"apiVersion": KNATIVE_SERVING.api_version, "kind": KNATIVE_SERVING.name, "name": "any", "uid": "1"}


@pytest.mark.parametrize(
    ("edit", "image", "cause"),
    [
        (lambda stock: stock["metadata"].update(ownerReferences=[OPERATOR]), IMAGE, "the Knative Operator owns"),
        (lambda stock: container_of(stock).update(command=["/ko-app/autoscaler"]), IMAGE, "/ko-app/autoscaler"),
        (lambda stock: container_of(stock).update(name="main"), IMAGE, "no container named autoscaler"),
        (lambda stock: None, 'kpad", "name": "other', "is not an image"),
        (lambda stock: None, "", "is not an image"),
    ],
    ids=["operator", "command", "container", "quotes", "empty"],
)
def test_a_swap_that_cannot_work_names_the_cause_and_changes_nothing(admin, stock, edit, image, cause):
    edit(stock)
    admin.plane.kube.create(stock)
    before = admin.deployment()
    admin.env["IMAGE"] = image
    done = admin.attempt('deploy/swap.sh to-kpad "$IMAGE"')
    assert done.returncode == 1 and cause in done.stderr
    assert admin.deployment() == before
    assert not admin.plane.kube.get(SERVICE_ACCOUNT, SYSTEM, "kpad")


def test_the_component_keeps_the_settings_and_outlasts_an_upgrade_of_knative(admin, stock, tmp_path):
    def sync(knative, kustomization):
        (tmp_path / "serving-core.yaml").write_text(yaml.safe_dump(knative))
        (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
        admin.plane.kubectl("apply", "--server-side", "--kustomize", tmp_path)
        return admin.deployment()

    (tmp_path / "kpad").symlink_to(ROOT)
    with_kpad = yaml.safe_load(manual.example("install.md", "yaml", "Swap with Kustomize"))
    without_kpad = with_kpad | {"components": []}
    upgraded = running(stock, NEWER_STOCK, "platform")

    before = sync(stock, without_kpad)
    assert sync(stock, with_kpad) == running(before, IMAGE, "kpad")
    admin.run("kubectl auth can-i list pods --as system:serviceaccount:knative-serving:kpad")
    assert sync(upgraded, with_kpad) == running(before, IMAGE, "kpad")
    assert sync(upgraded, without_kpad) == running(before, NEWER_STOCK, "platform")


def test_the_override_for_the_operator_keeps_the_rest_of_the_knative_serving(admin):
    kube, key = admin.plane.kube, (SYSTEM, "knative-serving")
    kube.create(crds.definition(KNATIVE_SERVING))
    installation.await_served(kube, KNATIVE_SERVING)
    own = {"registry": {"override": {"activator": "example.test/a"}}, "workloads": [{"name": "webhook", "replicas": 3}]}
    kube.create(KNATIVE_SERVING.new("knative-serving", SYSTEM, spec=own))
    swapped = own | {"registry": {"override": own["registry"]["override"] | {"autoscaler/autoscaler": IMAGE}}}

    admin.follow("Swap with the Operator")
    assert kube.get(KNATIVE_SERVING, *key)["spec"] == swapped
    admin.follow("Go back with the Operator")
    assert kube.get(KNATIVE_SERVING, *key)["spec"] == own

    shipped = (ROOT / "deploy/operator/knative-serving.yaml").read_text().replace(": kpad\n", f": {IMAGE}\n")
    assert kube.patch(KNATIVE_SERVING, *key, yaml.safe_load(shipped))["spec"] == swapped


def test_the_dry_run_leaves_the_autoscaler_alone(admin, stock):
    admin.apply(stock)
    before = admin.deployment()
    admin.follow("Try it in a dry run")
    assert container_of(admin.deployment("autoscaler-dry-run"))["image"] == IMAGE
    admin.follow("End the dry run")
    assert not admin.plane.kube.get(DEPLOYMENT, SYSTEM, "autoscaler-dry-run")
    assert admin.deployment() == before


def test_a_second_replica_and_the_network_policy_change_nothing_else(admin, stock):
    stock["spec"]["replicas"] = 1
    admin.apply(stock)
    before = admin.deployment()
    admin.follow("Run two replicas")
    admin.follow("Accept reports only from Knative")
    assert admin.deployment()["spec"] == before["spec"] | {"replicas": 2}
    admin.run("kubectl -n knative-serving delete poddisruptionbudget/autoscaler networkpolicy/autoscaler")
