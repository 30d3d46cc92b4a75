"""Runs the stand-in controllers on one thread, each over all its objects, whenever anything changes."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from typing import Literal

from harness.cache import Cache, Key
from harness.controller import Controller
from harness.kube import (
    CONFIG_MAP,
    DEPLOYMENT,
    EVENT,
    METRIC,
    POD,
    POD_AUTOSCALER,
    REVISION,
    ROUTE,
    SERVICE,
    SKS,
    UNREACHABLE,
    ApiError,
    Json,
    Kind,
    Kube,
    key_of,
)
from harness.node import Node, revision_key
from harness.subnet import Subnet

Part = Literal["services", "routes", "labeler", "revisions", "sks", "pods", "garbage"]

KINDS = (SERVICE, ROUTE, REVISION, POD_AUTOSCALER, METRIC, SKS, DEPLOYMENT, POD, CONFIG_MAP, EVENT)
MALFORMED = (400, 415, 422)
SHORTEST_PASS = 0.03


class World:
    def __init__(self, kube: Kube, subnet: Subnet) -> None:
        self.steps: dict[Key, list[int]] = {}  # Every replica count that each revision has had.
        self.changes: list[tuple[Key, int]] = []  # The same, in their order across revisions.
        self.cache = Cache(kube, KINDS, self._record)
        self.node = Node(self.cache, subnet)
        self.lock = threading.RLock()  # Held during a pass. Hold it to make several changes appear as one.
        self._controller = controller = Controller(self.cache, self.node)
        self._parts: list[tuple[Part, Kind, Callable[[Json], None]]] = [
            ("revisions", REVISION, controller.sync_readiness),
            ("services", SERVICE, controller.sync_service),
            ("routes", ROUTE, controller.sync_route),
            ("labeler", REVISION, controller.sync_labels),
            ("revisions", REVISION, controller.sync_revision),
            ("pods", POD, self.node.sync_pod),
            ("pods", DEPLOYMENT, self.node.sync_deployment),
            ("sks", SKS, controller.sync_sks),
        ]
        for kind in (ROUTE, DEPLOYMENT, POD_AUTOSCALER, SKS, METRIC):
            self._parts.append(("garbage", kind, functools.partial(self._collect, kind)))
        self._paused: set[Part] = set()
        self._closed = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="world", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Call it after changing a workload."""
        self.cache.changed.set()

    def catch_up(self) -> None:
        """Runs the controllers once before it returns, so that a test's next step cannot overtake them."""
        with self.lock:
            self._pass()

    @contextlib.contextmanager
    def paused(self, *parts: Part) -> Iterator[None]:
        with self.lock:
            self._paused.update(parts)
        try:
            yield
        finally:
            with self.lock:
                self._paused.difference_update(parts)
            self.wake()

    def close(self) -> None:
        """Raises what stopped the controllers, if anything did."""
        self._closed = True
        self.wake()
        self._thread.join()
        self.cache.close()
        self.node.close()
        if self._error:
            raise self._error

    def _record(self, kind: Kind, obj: Json) -> None:
        if kind == DEPLOYMENT:
            steps = self.steps.setdefault(revision_key(obj), [])
            if steps[-1:] != [obj["spec"]["replicas"]]:
                steps.append(obj["spec"]["replicas"])
                self.changes.append((revision_key(obj), steps[-1]))

    def _collect(self, kind: Kind, obj: Json) -> None:
        if self._controller.is_orphan(obj):
            self.cache.delete(kind, key_of(obj))

    def _run(self) -> None:
        try:
            while not self._closed:
                self.cache.changed.clear()
                with self.lock:
                    settled = self._pass()
                time.sleep(SHORTEST_PASS)
                self.cache.changed.wait(None if settled and not self.node.has_starting_pods else 0.1)
        except Exception as error:
            self._error = error

    def _pass(self) -> bool:
        settled = True
        for part, kind, sync in self._parts:
            for obj in [] if part in self._paused else self.cache.all(kind):
                try:
                    sync(obj)
                except UNREACHABLE:
                    return False
                except ApiError as error:
                    if error.status in MALFORMED:
                        raise
                    settled = False
        return settled
