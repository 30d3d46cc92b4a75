"""A real Prometheus that is given days of made-up history, in the series that Knative would have left in it."""

import json
import math
import struct
import time
from array import array
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from harness.databases import Database
from harness.pki import Authority
from harness.wire import message, varint

Labels = Mapping[str, str]

# The NaN with which Prometheus marks the end of a series.
STALE = struct.pack("<Q", 0x7FF0000000000002)
OLD_NAMES = {
    "k8s_namespace_name": "namespace_name",
    "kn_service_name": "service_name",
    "kn_configuration_name": "configuration_name",
    "kn_revision_name": "revision_name",
    "kn_revision_pods_count": "autoscaler_actual_pods",
    "kn_revision_pods_not_ready_count": "autoscaler_not_ready_pods",
    "kn_revision_pods_terminating_count": "autoscaler_terminating_pods",
    "kn_revision_concurrency_stable": "autoscaler_stable_request_concurrency",
    "kn_revision_concurrency_panic": "autoscaler_panic_request_concurrency",
    "kn_revision_concurrency_target": "autoscaler_target_concurrency_per_pod",
    "http_server_request_duration_seconds_count": "activator_request_latencies_count",
    "http_server_request_duration_seconds_sum": "activator_request_latencies_sum",
}


def snappy(data: bytes) -> bytes:
    """One literal, which is valid and not compressed."""
    return varint(len(data)) + bytes([63 << 2]) + struct.pack("<I", len(data) - 1) + data


@dataclass
class Recorded:
    """One revision. Each list has a value for each sample, and the last is at `ends` samples before the end."""

    service: str
    pods: Sequence[float]
    rps: Sequence[float]
    request_seconds: float = 1
    target: float = 70
    namespace: str = "default"
    revision: int = 1
    ends: int = 0
    starting: Sequence[float] = ()
    counted: bool = True
    old_names: bool = False
    labels: Labels = field(default_factory=dict)


class Archive(Database):
    def __init__(
        self,
        owner: ExitStack,
        host: str,
        folder: Path,
        interval: int = 30,
        flags: Sequence[str] = (),
        prefix: str = "",
        authority: Authority | None = None,
    ) -> None:
        super().__init__(owner, host, folder)
        self.interval, self.prefix = interval, prefix
        self.end = int(time.time()) // 3600 * 3600
        self.url = f"http{'s' if authority else ''}://{self.address}{prefix}"
        self._layouts: dict[tuple[int, int], bytes] = {}
        web = {}
        if authority:
            pair, self.tls = authority.issue("prometheus", f"IP:{host}"), authority.client_context()
            web = {"tls_server_config": {"cert_file": str(pair.certificate), "key_file": str(pair.key)}}
        (folder / "web.json").write_text(json.dumps(web))
        (folder / "config.json").write_text("{}")
        self._start(
            [
                "prometheus",
                "--config.file=config.json",
                "--web.config.file=web.json",
                f"--web.listen-address={self.address}",
                f"--web.route-prefix={prefix or '/'}",
                "--web.enable-remote-write-receiver",
                "--storage.tsdb.path=data",
                # It takes samples that are as old as half of this.
                "--storage.tsdb.min-block-duration=30d",
                "--storage.tsdb.max-block-duration=30d",
                *flags,
            ]
        )

    @property
    def until(self) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.end))

    def write(self, labels: Labels, values: Iterable[float], ends: int = 0) -> None:
        """A series that ends early is marked as stale, as a scrape would mark it."""
        doubles = array("d", values).tobytes() + (STALE if ends else b"")
        samples = bytearray(self._layout(len(doubles) // 8, max(0, ends - 1)))
        for byte in range(8):
            samples[3 + byte :: 18] = doubles[byte::8]
        pairs = (message(1, name.encode()) + message(2, value.encode()) for name, value in sorted(labels.items()))
        series = b"".join(message(1, pair) for pair in pairs) + samples
        status, body = self._request("/api/v1/write", snappy(message(1, series)))
        assert status == 204, body

    def _layout(self, count: int, ends: int) -> bytes:
        """Samples of 18 bytes, whose values are still 0. A scrape is a little earlier than the round time."""
        if (count, ends) not in self._layouts:
            times = ((self.end - back * self.interval) * 1000 - 700 for back in range(count + ends - 1, ends - 1, -1))
            self._layouts[count, ends] = b"".join(message(2, b"\x09" + bytes(8) + b"\x10" + varint(at)) for at in times)
        return self._layouts[count, ends]

    def record(self, revision: Recorded) -> None:
        labels = {
            "k8s_namespace_name": revision.namespace,
            "kn_service_name": revision.service,
            "kn_configuration_name": revision.service,
            "kn_revision_name": f"{revision.service}-{revision.revision:05}",
            **revision.labels,
        }
        load = [rps * revision.request_seconds for rps in revision.rps]
        series: dict[str, Iterable[float]] = {
            "kn_revision_pods_count": revision.pods,
            "kn_revision_pods_not_ready_count": revision.starting or [0] * len(load),
            "kn_revision_pods_terminating_count": [0] * len(load),
            "kn_revision_concurrency_stable": [(a + b) / 2 for a, b in zip([*load[:1], *load], load, strict=False)],
            "kn_revision_concurrency_panic": load,
            "kn_revision_concurrency_target": [revision.target] * len(load),
        }
        if revision.counted:
            answers = [math.floor(total * self.interval + 1e-6) for total in accumulate(revision.rps)]
            each = revision.request_seconds * (1000 if revision.old_names else 1)
            series["http_server_request_duration_seconds_count"] = answers
            series["http_server_request_duration_seconds_sum"] = [count * each for count in answers]
        renamed = OLD_NAMES if revision.old_names else {}
        for name, values in series.items():
            job = "activator" if name.startswith("http") else "autoscaler"
            own = {renamed.get(key, key): value for key, value in labels.items()}
            self.write({"__name__": renamed.get(name, name), "job": job, **own}, values, revision.ends)
