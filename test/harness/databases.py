"""Real time-series databases: a Prometheus that scrapes kpad, and a VictoriaMetrics that receives its OTLP."""

import http.client
import json
import ssl
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlencode

from harness.cluster import Cluster
from harness.kpad import METRICS_PORT, Kpad
from harness.kube import UNREACHABLE, Json
from harness.process import Process
from harness.waiting import PATIENCE, eventually

PORT = 9091


class Database:
    def __init__(self, owner: ExitStack, host: str, folder: Path) -> None:
        """It runs until `owner` is closed."""
        self.host = host
        self.address = f"{self.host}:{PORT}"
        self.prefix = ""
        self.folder = folder
        self.folder.mkdir()
        self.tls: ssl.SSLContext | None = None
        self.headers: Mapping[str, str] = {}
        self._owner = owner

    def _start(self, command: Sequence[str | Path]) -> None:
        self.process = Process(command, self.folder / "database.log")
        self._owner.callback(self.process.kill)
        eventually(self._is_ready, lambda: f"{command[0]} to be ready:\n{self.process.tail()}")

    def _is_ready(self) -> bool:
        try:
            return self._request("/-/ready")[0] == 200
        except UNREACHABLE:
            return False

    def _request(self, path: str, body: bytes | None = None) -> tuple[int, str]:
        plain = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        secure = self.tls and http.client.HTTPSConnection(self.address, timeout=PATIENCE, context=self.tls)
        with closing(secure or plain) as connection:
            connection.request("POST" if body else "GET", self.prefix + path, body, self.headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def ask(self, path: str, parameters: Mapping[str, str] | None = None) -> str:
        status, body = self._request(f"{path}?{urlencode(parameters or {})}")
        assert status == 200, f"{path} {parameters}: {body}"
        return body


class Prometheus(Database):
    def __init__(self, cluster: Cluster, kpad: Kpad, rules: Sequence[Path] = ()) -> None:
        super().__init__(cluster, cluster.plane.subnet.allocate(), cluster.folder / "prometheus")
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(path) for path in rules],
            "scrape_configs": [{"job_name": "kpad", "static_configs": [{"targets": [f"{kpad.ip}:{METRICS_PORT}"]}]}],
        }
        (self.folder / "config.json").write_text(json.dumps(config))
        self._start(
            [
                "prometheus",
                "--config.file=config.json",
                "--storage.tsdb.path=data",
                f"--web.listen-address={self.address}",
            ]
        )

    def query(self, expression: str) -> list[tuple[Json, float]]:
        """The labels and the present value of each series."""
        result = json.loads(self.ask("/api/v1/query", {"query": expression}))["data"]["result"]
        return [(series["metric"], float(series["value"][1])) for series in result]


class OtlpReceiver(Database):
    PATH = "/opentelemetry/v1/metrics"

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster, cluster.plane.subnet.allocate(), cluster.folder / "receiver")

    def start(self, *flags: str) -> "OtlpReceiver":
        self._start(["victoria-metrics", "-storageDataPath=data", f"-httpListenAddr={self.address}", *flags])
        return self

    def series(self, selector: str) -> list[tuple[Json, float]]:
        """The labels, with the resource's attributes among them, and the latest value of each series."""
        self.ask("/internal/force_flush")
        lines = map(json.loads, self.ask("/api/v1/export", {"match[]": selector}).splitlines())
        return [(line["metric"], line["values"][-1]) for line in lines]
