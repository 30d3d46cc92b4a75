"""What an install of Knative Serving and kpad leaves on the API server: CRDs, accounts and ConfigMaps."""

import copy
import functools
from collections.abc import Callable, Iterable
from pathlib import Path

import yaml

from harness import crds
from harness.control_plane import ROOT
from harness.kube import (
    CONFIG_MAP,
    CORE_SERVICE,
    DEPLOYMENT,
    ENDPOINT_SLICE,
    ENDPOINTS,
    EVENT,
    LEASE,
    NAMESPACE,
    POD,
    SERVICE_ACCOUNT,
    SYSTEM,
    ApiError,
    Json,
    Kind,
    Kube,
    dig,
    key_of,
    kind_of,
)
from harness.waiting import eventually

RBAC = ROOT / "deploy/base/rbac.yaml"
ACCOUNT = "kpad"

ROLE = Kind("rbac.authorization.k8s.io/v1", "Role", "roles")
ROLE_BINDING = Kind("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings")
CLUSTER_ROLE = Kind("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles")
CLUSTER_ROLE_BINDING = Kind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings")
ACCESS_REVIEW = Kind("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews")

STOCK_CONFIG: dict[str, dict[str, str]] = {
    "config-autoscaler": {},
    "config-deployment": {"queue-sidecar-image": "example.test/queue"},
    "config-leader-election": {},
    "config-logging": {},
    "config-network": {},
    "config-observability": {},
}


def install(kube: Kube) -> None:
    """Creates the CRDs, the system namespace, and kpad's account with the rights that it is shipped with."""
    for kind in crds.SPEC_AND_STATUS:
        kube.create(crds.definition(kind))
    kube.create(NAMESPACE.new(SYSTEM))
    create_account(kube)
    for kind in crds.SPEC_AND_STATUS:
        await_served(kube, kind)


def create_account(kube: Kube) -> None:
    for obj in read_manifests(RBAC):
        kube.create(obj)


def await_served(kube: Kube, kind: Kind) -> None:
    def served() -> bool:
        try:
            # Version 0 is answered from the watch cache, so that cache is ready afterwards.
            return bool(kube.request("GET", kind.path() + "?resourceVersion=0"))
        except ApiError:
            return False

    eventually(served, f"the API server to serve {kind.plural}")


def await_rights(kube: Kube, account: str) -> None:
    """The authorizer learns of roles and bindings through watches, so a new account is refused for a moment."""
    subject = {"kind": SERVICE_ACCOUNT.name, "name": account, "namespace": SYSTEM}
    for binding in kube.items(CLUSTER_ROLE_BINDING) + kube.items(ROLE_BINDING, SYSTEM):
        if subject not in binding.get("subjects", []):
            continue
        kind, namespace = (ROLE, SYSTEM) if binding["roleRef"]["kind"] == ROLE.name else (CLUSTER_ROLE, None)
        for rule in dig(kube.get(kind, namespace, binding["roleRef"]["name"]), "rules", default=[])[:1]:
            eventually(functools.partial(_is_allowed, kube, account, rule), f"{account} to be granted {rule}")


def _is_allowed(kube: Kube, account: str, rule: Json) -> bool:
    resource, _, subresource = rule["resources"][0].partition("/")
    request = {
        "namespace": SYSTEM,
        "verb": rule["verbs"][0],
        "group": rule["apiGroups"][0],
        "resource": resource,
        "subresource": subresource,
        "name": rule.get("resourceNames", [""])[0],
    }
    spec = {"user": f"system:serviceaccount:{SYSTEM}:{account}", "resourceAttributes": request}
    return bool(kube.request("POST", ACCESS_REVIEW.path(), {"spec": spec})["status"]["allowed"])


def read_manifests(path: Path) -> list[Json]:
    return [obj for obj in yaml.safe_load_all(path.read_text()) if obj]


def reset(kube: Kube, config: dict[str, dict[str, str]] | None = None) -> None:
    """Removes every workload and all that kpad made, and writes the ConfigMaps afresh, with `config` added."""
    for kind in (*crds.SPEC_AND_STATUS, DEPLOYMENT, POD, EVENT):
        for namespace in {key_of(obj)[0] for obj in kube.items(kind)}:
            kube.delete(kind, namespace)
    for kind in (CONFIG_MAP, LEASE, CORE_SERVICE, ENDPOINTS, ENDPOINT_SLICE):
        kube.delete(kind, SYSTEM)
    for name, data in STOCK_CONFIG.items():
        kube.create(CONFIG_MAP.new(name, SYSTEM, data=data | (config or {}).get(name, {})))


def derive_account(kube: Kube, name: str, edit: Callable[[list[Json]], Iterable[Json]]) -> str:
    """Makes an account like kpad's, with each role's rules passed through `edit`, or updates it. Returns its name."""
    for obj in read_manifests(RBAC):
        obj["metadata"]["name"] = name if obj["kind"] == SERVICE_ACCOUNT.name else f"{name}-{obj['metadata']['name']}"
        if "rules" in obj:
            obj["rules"] = [rule for rule in edit(copy.deepcopy(obj["rules"])) if rule["resources"] and rule["verbs"]]
        if "roleRef" in obj:
            obj["roleRef"]["name"] = f"{name}-{obj['roleRef']['name']}"
            obj["subjects"] = [{"kind": SERVICE_ACCOUNT.name, "name": name, "namespace": SYSTEM}]
        if kube.get(kind_of(obj), *key_of(obj)):
            kube.patch(kind_of(obj), *key_of(obj), obj)
        else:
            kube.create(obj)
    return name


def without(rules: list[Json], *resources: str) -> list[Json]:
    return [rule | {"resources": [name for name in rule["resources"] if name not in resources]} for rule in rules]


def account_before_1_22(kube: Kube) -> str:
    """Like Knative's role up to 1.21: the Deployment itself and Endpoints, but no /scale and no EndpointSlices."""
    older = [
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["patch"]},
        {"apiGroups": [""], "resources": ["endpoints"], "verbs": ["get", "create", "update", "patch"]},
    ]
    return derive_account(
        kube, "before-1-22", lambda rules: without(rules, "deployments/scale", "endpointslices") + older
    )


def read_only_account(kube: Kube) -> str:
    def reads(rule: Json) -> Json:
        return rule | {"verbs": [verb for verb in rule["verbs"] if verb in ("get", "list", "watch")]}

    return derive_account(kube, "read-only", lambda rules: map(reads, rules))
