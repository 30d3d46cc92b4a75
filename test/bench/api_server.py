"""What the API server sees: requests, by its own metrics, and Deployments that wake."""

import contextlib
import json
import math
import re
import socket
import threading
import time
from collections.abc import Collection

from bench.fleet import deployment_name
from harness.kube import DEPLOYMENT, UNREACHABLE, Kube

SAMPLE = re.compile(r'^(\w+)\{.*?,resource="(\w*)".*verb="(\w+)".*\} (\S+)$', re.MULTILINE)
WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE")
WATCHED = ("podautoscalers", "metrics", "serverlessservices", "revisions", "routes", "services", "deployments", "pods")


class Requests:
    """The counts since the API server started."""

    def __init__(self, kube: Kube) -> None:
        with contextlib.closing(kube.connect()) as connection:
            connection.request("GET", "/metrics", headers=kube.headers)
            lines = connection.getresponse().read().decode().splitlines()
        wanted = ("apiserver_request_total{", "apiserver_longrunning_requests{")
        self._samples = SAMPLE.findall("\n".join(line for line in lines if line.startswith(wanted)))

    def _count(self, metric: str, verbs: Collection[str], resources: Collection[str]) -> float:
        return sum(
            float(n) for name, of, verb, n in self._samples if name == metric and verb in verbs and of in resources
        )

    def writes(self) -> float:
        """Lease renewals are left out."""
        return self._count("apiserver_request_total", WRITES, (*WATCHED, "events"))

    def all_listed_and_watched(self) -> bool:
        return all(
            self._count("apiserver_request_total", ["LIST"], [resource])
            and self._count("apiserver_longrunning_requests", ["WATCH"], [resource])
            for resource in WATCHED
        )


class Wakes:
    """Notes when a watch first shows each Deployment with replicas. Close it after use."""

    def __init__(self, kube: Kube) -> None:
        self._at: dict[str, float] = {}
        version = kube.request("GET", DEPLOYMENT.path() + "?limit=1")["metadata"]["resourceVersion"]
        self._connection = kube.connect(timeout=None)
        self._connection.request("GET", f"{DEPLOYMENT.path()}?watch=1&resourceVersion={version}", headers=kube.headers)
        self._events = self._connection.getresponse()
        assert self._events.status == 200, f"the watch was refused with {self._events.status}"
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with contextlib.suppress(*UNREACHABLE):
            for line in self._events:
                now, deployment = time.monotonic(), json.loads(line)["object"]
                if deployment["spec"]["replicas"]:
                    self._at.setdefault(deployment["metadata"]["name"], now)

    def last_of(self, numbers: Collection[int], patience: float) -> float:
        """Waits for these revisions. Gives the time when the last one woke, or infinity."""
        names, deadline = {deployment_name(number) for number in numbers}, time.monotonic() + patience
        while not names <= self._at.keys() and time.monotonic() < deadline:
            time.sleep(0.05)
        return max(self._at.get(name, math.inf) for name in names)

    def close(self) -> None:
        self._connection.sock.shutdown(socket.SHUT_RDWR)
        self._reader.join()
        self._connection.close()
