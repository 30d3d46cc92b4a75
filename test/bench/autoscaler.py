"""An autoscaler under measurement. kpad and any other get the same flags, environment and rights."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from bench import originals, peers
from bench.fleet import revision_name
from harness import resolver
from harness.activator import Link
from harness.cluster import ONLY_BUCKET
from harness.control_plane import ControlPlane
from harness.kpad import REPORT_PORT, environment
from harness.kube import LEASE, SYSTEM, dig
from harness.process import Process
from harness.queue_proxy import PORT
from harness.waiting import eventually
from harness.wire import Report, Stat, batch

ENVIRONMENT = {
    "SYSTEM_NAMESPACE": SYSTEM,
    "POD_NAME": "autoscaler",
    "POD_IP": "192.0.2.1",  # It is only written down, in an EndpointSlice, which cannot hold a loopback address.
    "CLUSTER_DOMAIN": "cluster.local",
    "http_proxy": peers.PROXY_URL,  # For an autoscaler in Go, which the preloaded resolver does not reach.
}


class Autoscaler(ExitStack):
    """Starts when created, and returns once it leads; use it in a `with`."""

    def __init__(self, plane: ControlPlane, binary: Path, token: str, log: Path) -> None:
        super().__init__()
        self._kube = plane.kube
        kubeconfig = plane.write_kubeconfig(plane.folder / "autoscaler.kubeconfig", {"token": token})
        log.unlink(missing_ok=True)
        began = time.monotonic()
        env = resolver.added_to(environment(plane.folder) | ENVIRONMENT, plane.folder, peers.HOST, PORT)
        self._process = Process([binary, "--kubeconfig", kubeconfig], log, env)
        self.callback(self._stop)
        eventually(self._is_ready, f"{binary} to be ready", 600)
        self.ready_after = time.monotonic() - began
        eventually(self._leads, "a leader", 120)
        self._activator = Link(f"ws://{peers.HOST}:{REPORT_PORT}")
        self.callback(self._activator.close)
        eventually(lambda: self._activator.connected_to, "the activator to connect")

    def _is_ready(self) -> bool:
        self._process.require_running()
        return peers.probe()

    def _leads(self) -> bool:
        return bool(dig(self._kube.get(LEASE, SYSTEM, ONLY_BUCKET), "spec", "holderIdentity"))

    def _stop(self) -> None:
        self._process.terminate()
        self._kube.delete(LEASE, SYSTEM)

    def report(self, numbers: Iterable[int], concurrency: float) -> None:
        """One message for each revision, as an activator sends on a first request."""
        stat = Stat("activator", concurrency=concurrency, requests=concurrency)
        for number in numbers:
            self._activator.send(batch([Report(originals.NAMESPACE, revision_name(number), stat)]))

    def _proc(self, name: str) -> str:
        self._process.require_running()
        return Path(f"/proc/{self._process.pid}/{name}").read_text()

    def cpu_seconds(self) -> float:
        user, system = self._proc("stat").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def connections_to(self, port: int) -> int:
        own = set()
        for descriptor in Path(f"/proc/{self._process.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                own.add(str(descriptor.readlink()))
        sockets = (line.split() for line in self._proc("net/tcp").splitlines()[1:])
        return sum(fields[2].endswith(f":{port:04X}") and f"socket:[{fields[9]}]" in own for fields in sockets)

    def count_log_lines(self, words: str) -> int:
        return sum(words in line for line in self._process.log.read_text().splitlines())

    def memory_mib(self, peak: bool = False) -> float:
        """Resident memory, shared libraries included."""
        return int(re.findall(r"VmHWM:\s*(\d+)" if peak else r"VmRSS:\s*(\d+)", self._proc("status"))[0]) / 1024
