"""The stand-ins and kpad's replicas, put together on a control plane for one test or one story."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from harness import installation, objects, resolver
from harness.activator import Activator, Key, Link
from harness.api_proxy import ApiProxy
from harness.control_plane import ControlPlane
from harness.handles import Configuration, Route, Service
from harness.kpad import Kpad
from harness.kube import CONFIG_MAP, LEASE, NAMESPACE, SYSTEM, Json, dig
from harness.service_network import ServiceNetwork
from harness.waiting import eventually
from harness.workload import Load
from harness.world import KINDS, World

ONLY_BUCKET = "autoscaler-bucket-00-of-01"

# The shortest window that Knative allows, and targets that mean what they say.
QUICK_CONFIG = {
    "config-autoscaler": {
        "stable-window": "6s",
        "scale-to-zero-grace-period": "1s",
        "container-concurrency-target-percentage": "100",
        "allow-zero-initial-scale": "true",
    },
    "config-observability": {"metrics-protocol": "prometheus"},
}


class Cluster(ExitStack):
    """Starts from an empty install; use it in a `with`. Leaving it fails if a replica of kpad ended badly."""

    def __init__(self, plane: ControlPlane) -> None:
        """The control plane must have been through `installation.install`."""
        super().__init__()
        self.plane, self.kube = plane, plane.kube
        self.replicas: list[Kpad] = []
        self.folder = Path(tempfile.mkdtemp(dir=plane.folder))
        if not plane.api_server.running:
            plane.start_api_server()
        installation.reset(self.kube, QUICK_CONFIG)
        self.world = World(self.kube, plane.subnet)
        self.callback(self.world.close)
        self.network = ServiceNetwork(plane.host, self.world.node.workloads.get)
        self.callback(self.network.close)
        self.activator = Activator(Link(), self._loads_at_activator)
        self.callback(self.activator.close)

    def _loads_at_activator(self) -> dict[Key, Load]:
        workloads = list(self.world.node.workloads.items())
        return {key: workload.load for key, workload in workloads if workload.behind_activator}

    def configure(self, config_map: str = "config-autoscaler", /, **settings: object) -> None:
        """`scale_down_delay="1h"` sets `scale-down-delay`; None removes a key."""
        self.edit_config(config_map, objects.spelt("", settings))

    def edit_config(self, config_map: str, data: Mapping[str, str | None]) -> None:
        self.world.cache.patch(CONFIG_MAP, (SYSTEM, config_map), {"data": dict(data)})

    def add_kpad(
        self,
        *flags: str,
        account: str = installation.ACCOUNT,
        proxied: bool = False,
        env: Mapping[str, str] | None = None,
        name: str | None = None,
        ip: str | None = None,
    ) -> Kpad:
        """A replica that is not started yet. With `proxied`, its `api` records requests and injects faults."""
        proxy = ApiProxy(self.plane) if proxied else None
        if proxy:
            self.callback(proxy.close)
        folder = self.folder / (name or f"autoscaler-{len(self.replicas)}")
        env = resolver.added_to(env or {}, self.plane.folder, self.network.ip, self.network.port)
        installation.await_rights(self.kube, account)
        replica = Kpad(self.plane, folder, account=account, proxy=proxy, flags=flags, env=env, ip=ip)
        self.callback(replica.stop)
        self.replicas.append(replica)
        if "--dry-run" not in flags:
            self.activator.link.urls.append(replica.report_url)
        return replica

    def start_kpad(
        self,
        *flags: str,
        account: str = installation.ACCOUNT,
        proxied: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> Kpad:
        """Starts a replica, and waits until it is ready and the activator is attached to some replica."""
        replica = self.add_kpad(*flags, account=account, proxied=proxied, env=env).start()
        if self.activator.link.urls:
            self.await_activator()
        return replica

    def restore(self) -> None:
        """Restores etcd from the control plane's last backup, while the stand-ins wait."""
        with self.world.lock:
            self.plane.restore()
            for kind in KINDS:
                installation.await_served(self.kube, kind)
            self.world.cache.start_over()
        self.plane.denials()  # A starting API server refuses everyone until it has read its roles.

    def await_activator(self) -> None:
        eventually(lambda: self.activator.link.connected_to, "the activator to connect")

    def holder(self, bucket: str = ONLY_BUCKET) -> str:
        """Empty if nobody holds the Lease."""
        return str(dig(self.kube.get(LEASE, SYSTEM, bucket), "spec", "holderIdentity", default=""))

    def service(self, name: str, namespace: str = "default") -> Service:
        if not self.kube.get(NAMESPACE, None, namespace):
            self.kube.create(NAMESPACE.new(namespace))
        return Service(self.world, self.activator, namespace, name)

    def configuration(self, name: str) -> Configuration:
        return Configuration(self.world, self.activator, "default", name)

    def route(self, name: str, traffic: list[Json]) -> Route:
        self.world.cache.create(objects.route("default", name, traffic))
        return Route(self.world, "default", name)
