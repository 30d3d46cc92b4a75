"""Revisions by the thousand, a fifth of them awake with two pods each.

They are written straight to etcd, as copies of objects that the API server made. That is many times faster than
creating each, and the API server serves them like any others.
"""

import base64
import http.client
import json
import re
from collections.abc import Iterable
from contextlib import closing

from bench import originals, peers
from harness import objects
from harness.control_plane import ControlPlane
from harness.kube import DEPLOYMENT, Json, key_of, kind_of
from harness.waiting import eventually

ETCD_PORT = 2379
ORIGINAL = "original"
UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def is_awake(number: int) -> bool:
    return number % 5 == 0


def revision_name(number: int) -> str:
    return f"s{number}-a"


def deployment_name(number: int) -> str:
    return f"{revision_name(number)}-deployment"


def etcd_key(obj: Json) -> str:
    group = obj["apiVersion"].partition("/")[0]
    custom = f"{group}/" if "." in group else ""
    return f"/registry/{custom}{kind_of(obj).plural}/{'/'.join(key_of(obj))}"


def as_stored(obj: Json) -> str:
    """Its times are put an hour back, so that no window or grace period is still running."""
    del obj["metadata"]["resourceVersion"]
    text = json.dumps(obj, separators=(",", ":"))
    return UID.sub(lambda uid: uid[0][:24] + "<uid>", TIMESTAMP.sub(objects.timestamp(-3600), text))


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


class Fleet:
    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._originals: dict[bool, dict[str, str]] = {}
        for awake in (False, True):
            stored = originals.create(plane.kube, ORIGINAL, awake)
            for obj in stored:
                plane.kube.delete(kind_of(obj), *key_of(obj))
            self._originals[awake] = {etcd_key(obj): as_stored(obj) for obj in stored}

    def mean_bytes(self) -> int:
        """The JSON of one revision's objects."""
        return sum(len(text) for number in range(5) for text in self._originals[is_awake(number)].values()) // 5

    def add(self, numbers: Iterable[int]) -> None:
        """Also puts revisions that exist back as they were. Returns when the API server has caught up."""
        last = max(numbers := list(numbers))
        self._write(
            [{"request_put": {"key": encoded(key), "value": encoded(self._copy(text, number))}} for key, text in group]
            for number in numbers
            for group in self._groups(number)
        )
        cached = (
            DEPLOYMENT.path(originals.NAMESPACE)
            + f"?resourceVersion=0&fieldSelector=metadata.name={deployment_name(last)}"
        )
        eventually(lambda: bool(self._plane.kube.request("GET", cached)["items"]), "the API server to catch up", 600)

    def grow(self, number: int, pods: int) -> None:
        """Gives an awake revision so many pods, whose loads differ."""
        key, text = self._groups(number)[-1][0]
        name = key.rpartition("/")[2]

        def put(pod: int) -> list[Json]:
            copy = text.replace(originals.POD_IPS[-1], f"{peers.UNEVEN_PODS}{number // 5 % 250}.{pod}")
            value = self._copy(copy, number).replace(name, f"{name}-{pod}")
            return [{"request_put": {"key": encoded(f"{key}-{pod}"), "value": encoded(value)}}]

        self._write(map(put, range(len(originals.POD_IPS), pods)))

    def remove(self, numbers: Iterable[int]) -> None:
        self._write(
            [{"request_delete_range": {"key": encoded(key)}} for key, _ in group]
            for number in numbers
            for group in self._groups(number)
        )

    def _groups(self, number: int) -> list[list[tuple[str, str]]]:
        """One transaction gives one resourceVersion, which two objects of a kind must not share: the last pod waits."""
        pairs = [(key.replace(ORIGINAL, f"s{number}"), text) for key, text in self._originals[is_awake(number)].items()]
        return [pairs[:-1], pairs[-1:]] if is_awake(number) else [pairs]

    @staticmethod
    def _copy(text: str, number: int) -> str:
        for pod, ip in enumerate(originals.POD_IPS):
            text = text.replace(ip, f"127.{pod + 1}.{number // 5 // 250 % 250}.{number // 5 % 250 + 1}")
        return text.replace(ORIGINAL, f"s{number}").replace("<uid>", f"{number:012x}")

    def _write(self, transactions: Iterable[list[Json]]) -> None:
        with closing(http.client.HTTPConnection(self._plane.host, ETCD_PORT, timeout=120)) as etcd:
            for operations in transactions:
                etcd.request("POST", "/v3/kv/txn", json.dumps({"success": operations}).encode())
                reply = etcd.getresponse()
                body = reply.read()
                assert reply.status == 200, f"etcd answered {reply.status}: {body!r}"
