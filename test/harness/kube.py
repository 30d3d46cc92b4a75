"""A small blocking client for the Kubernetes API. Any thread may use it."""

import http.client
import json
import ssl
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

SYSTEM = "knative-serving"


@dataclass(frozen=True)
class Kind:
    api_version: str
    name: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None, subresource: str | None = None) -> str:
        root = "/apis" if "/" in self.api_version else "/api"
        scope = namespace and f"namespaces/{namespace}"
        return "/".join(part for part in (root, self.api_version, scope, self.plural, name, subresource) if part)

    def new(self, name: str, namespace: str | None = None, metadata: Json | None = None, **fields: Any) -> Json:
        identity = {"name": name, "namespace": namespace} if namespace else {"name": name}
        return {"apiVersion": self.api_version, "kind": self.name, "metadata": identity | (metadata or {}), **fields}


SERVICE = Kind("serving.knative.dev/v1", "Service", "services")
ROUTE = Kind("serving.knative.dev/v1", "Route", "routes")
REVISION = Kind("serving.knative.dev/v1", "Revision", "revisions")
POD_AUTOSCALER = Kind("autoscaling.internal.knative.dev/v1alpha1", "PodAutoscaler", "podautoscalers")
METRIC = Kind("autoscaling.internal.knative.dev/v1alpha1", "Metric", "metrics")
SKS = Kind("networking.internal.knative.dev/v1alpha1", "ServerlessService", "serverlessservices")
DEPLOYMENT = Kind("apps/v1", "Deployment", "deployments")
POD = Kind("v1", "Pod", "pods")
EVENT = Kind("v1", "Event", "events")
CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps")
NAMESPACE = Kind("v1", "Namespace", "namespaces")
SERVICE_ACCOUNT = Kind("v1", "ServiceAccount", "serviceaccounts")
CORE_SERVICE = Kind("v1", "Service", "services")
ENDPOINTS = Kind("v1", "Endpoints", "endpoints")
ENDPOINT_SLICE = Kind("discovery.k8s.io/v1", "EndpointSlice", "endpointslices")
LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases")
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions")


def kind_of(obj: Json) -> Kind:
    return Kind(obj["apiVersion"], obj["kind"], obj["kind"].lower().removesuffix("s") + "s")


def key_of(obj: Json) -> tuple[str, str]:
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


def dig(obj: Any, *path: str, default: Any = None) -> Any:
    """Follows the keys, and gives the default where one is missing."""
    for key in path:
        obj = obj.get(key) if obj else None
    return default if obj is None else obj


class ApiError(Exception):
    def __init__(self, request: str, status: int, body: bytes) -> None:
        super().__init__(f"{request}: {status} {body.decode(errors='replace')[:600]}")
        self.status = status


# What a request raises when the API server is away.
UNREACHABLE = (OSError, http.client.HTTPException)


class Kube:
    def __init__(self, host: str, port: int, token: str, tls: ssl.SSLContext) -> None:
        self.host, self.port, self.tls = host, port, tls
        self.headers = {"Authorization": f"Bearer {token}", "User-Agent": "harness"}
        self._idle: list[http.client.HTTPSConnection] = []

    def connect(self, timeout: float | None = 60) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self.host, self.port, context=self.tls, timeout=timeout)

    def disconnect(self) -> None:
        """Closes the connections that were kept for later requests."""
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def request(self, method: str, path: str, body: Json | None = None) -> Json:
        try:
            connection = self._idle.pop()
        except IndexError:
            return self._exchange(self.connect(), method, path, body)
        try:
            return self._exchange(connection, method, path, body)
        except (ConnectionError, ssl.SSLEOFError):  # The server had closed the kept connection.
            return self._exchange(self.connect(), method, path, body)

    def _exchange(self, connection: http.client.HTTPSConnection, method: str, path: str, body: Json | None) -> Json:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        payload = None if body is None else json.dumps(body).encode()
        try:
            connection.request(method, path, payload, self.headers | {"Content-Type": content_type})
            response = connection.getresponse()
            answer = response.read()
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        if response.status >= 300:
            raise ApiError(f"{method} {path}", response.status, answer)
        return dict(json.loads(answer)) if answer.startswith(b"{") else {}

    def get(self, kind: Kind, namespace: str | None, name: str) -> Json | None:
        try:
            return self.request("GET", kind.path(namespace, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def items(self, kind: Kind, namespace: str | None = None) -> list[Json]:
        return list(self.request("GET", kind.path(namespace))["items"])

    def create(self, obj: Json) -> Json:
        return self.request("POST", kind_of(obj).path(key_of(obj)[0]), obj)

    def patch(self, kind: Kind, namespace: str | None, name: str, patch: Json, subresource: str | None = None) -> Json:
        return self.request("PATCH", kind.path(namespace, name, subresource), patch)

    def delete(self, kind: Kind, namespace: str | None, name: str | None = None) -> None:
        """Deletes at once, with no grace period; without a name, all of that kind in the namespace."""
        self.request("DELETE", kind.path(namespace, name), {"gracePeriodSeconds": 0})
