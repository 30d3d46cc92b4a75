"""The stored objects of some kinds, kept current by watches and by the replies to writes."""

import contextlib
import json
import socket
import threading
from collections.abc import Callable, Iterable
from typing import Any

from harness.kube import UNREACHABLE, ApiError, Json, Kind, Kube, key_of, kind_of

Key = tuple[str, str]


def satisfies(value: Any, patch: Any) -> bool:
    """Whether the merge patch would leave the value as it is."""
    if isinstance(patch, dict):
        return all(satisfies((value or {}).get(key), wanted) for key, wanted in patch.items())
    return bool(value == patch)


def version_of(obj: Json) -> int:
    return int(obj["metadata"]["resourceVersion"])


class Cache:
    """Objects that it hands out are shared: read them, and never edit them."""

    def __init__(self, kube: Kube, kinds: Iterable[Kind], observe: Callable[[Kind, Json], None]) -> None:
        """`observe` sees each version that a watch delivers, in order, on that watch's thread."""
        self.changed = threading.Event()
        self._kube, self._observe = kube, observe
        self._objects: dict[Kind, dict[Key, Json]] = {kind: {} for kind in kinds}
        self._deleted: dict[str, None] = {}  # The latest UIDs, so that a late event cannot bring one back.
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._sockets: dict[Kind, socket.socket] = {}
        for kind in self._objects:
            threading.Thread(target=self._follow, args=(kind, self._list(kind)), daemon=True).start()

    def get(self, kind: Kind, key: Key) -> Json | None:
        return self._objects[kind].get(key)

    def all(self, kind: Kind) -> list[Json]:
        with self._lock:
            return list(self._objects[kind].values())

    def create(self, obj: Json) -> Json:
        return self._store(kind_of(obj), self._kube.create(obj))

    def patch(self, kind: Kind, key: Key, patch: Json) -> Json:
        """A patch that has a status goes to that subresource."""
        return self._store(kind, self._kube.patch(kind, *key, patch, "status" if "status" in patch else None))

    def ensure(self, kind: Kind, obj: Json, patch: Json) -> Json:
        """Patches the object if it differs, on condition that it has not changed since."""
        if satisfies(obj, patch):
            return obj
        metadata = patch.get("metadata", {}) | {"resourceVersion": obj["metadata"]["resourceVersion"]}
        return self.patch(kind, key_of(obj), patch | {"metadata": metadata})

    def delete(self, kind: Kind, key: Key) -> None:
        if obj := self.get(kind, key):
            self._kube.delete(kind, *key)
            self._forget(kind, obj)

    def refresh(self, kind: Kind) -> None:
        """Catches up with the API server, for when the order of changes to two kinds matters."""
        self._list(kind)

    def start_over(self) -> None:
        """For after a restore, when older versions are the truth."""
        with self._lock:
            self._deleted.clear()
            for objects in self._objects.values():
                objects.clear()
        for kind in self._objects:
            self._list(kind)

    def close(self) -> None:
        self._closed.set()
        for open_socket in list(self._sockets.values()):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(open_socket, socket.SHUT_RDWR)  # Beneath TLS, which its reader is inside.

    def _store(self, kind: Kind, obj: Json) -> Json:
        obj["metadata"].pop("managedFields", None)
        with self._lock:
            known = self._objects[kind].get(key_of(obj))
            if obj["metadata"]["uid"] not in self._deleted and (not known or version_of(known) < version_of(obj)):
                self._objects[kind][key_of(obj)] = obj
                self.changed.set()
        return obj

    def _forget(self, kind: Kind, obj: Json) -> None:
        with self._lock:
            self._deleted[obj["metadata"]["uid"]] = None
            if len(self._deleted) > 10_000:
                del self._deleted[next(iter(self._deleted))]
            known = self._objects[kind].get(key_of(obj))
            if known and known["metadata"]["uid"] == obj["metadata"]["uid"]:
                del self._objects[kind][key_of(obj)]
                self.changed.set()

    def _list(self, kind: Kind) -> int:
        listing = self._kube.request("GET", kind.path())
        present = {obj["metadata"]["uid"] for obj in listing["items"]}
        for obj in self.all(kind):
            if obj["metadata"]["uid"] not in present and version_of(obj) <= version_of(listing):
                self._forget(kind, obj)
        for obj in listing["items"]:
            self._observe(kind, self._store(kind, obj))
        return version_of(listing)

    def _follow(self, kind: Kind, version: int | None) -> None:
        while True:
            with contextlib.suppress(ApiError, ValueError, *UNREACHABLE):
                self._watch(kind, version or self._list(kind))
            if self._closed.wait(0.2):
                return
            version = None

    def _watch(self, kind: Kind, version: int) -> None:
        with contextlib.closing(self._kube.connect(timeout=None)) as connection:
            connection.request("GET", f"{kind.path()}?watch=true&resourceVersion={version}", None, self._kube.headers)
            self._sockets[kind] = connection.sock
            response = connection.getresponse()
            while not self._closed.is_set() and response.status == 200:
                event = json.loads(response.readline())
                if event["type"] == "ERROR":
                    return
                if event["type"] == "DELETED":
                    self._forget(kind, event["object"])
                else:
                    self._observe(kind, self._store(kind, event["object"]))
