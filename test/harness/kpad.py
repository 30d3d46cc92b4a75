"""The program under test: its subcommands, and one replica of the daemon."""

import http.client
import json
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from harness.api_proxy import ApiProxy
from harness.control_plane import ROOT, ControlPlane
from harness.installation import ACCOUNT
from harness.kube import SYSTEM, UNREACHABLE, Json
from harness.process import Process
from harness.service_network import DOMAIN
from harness.waiting import PATIENCE, eventually

BINARY = Path(os.environ.get("KPAD", ROOT / "build/kpad")).absolute()
REPORT_PORT, EXPLAIN_PORT, PEER_PORT, METRICS_PORT = 8080, 8008, 8443, 9090

SANITIZER_REPORT = re.compile(r"(Address|Leak|UndefinedBehavior)Sanitizer|: runtime error: ")
SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)


def environment(home: Path) -> dict[str, str]:
    """None of the developer's own kubeconfig or proxies can reach kpad through this."""
    kept = ("PATH", "UBSAN_OPTIONS", "LSAN_OPTIONS", "LLVM_PROFILE_FILE", "GCOV_PREFIX")
    # ASan would refuse to start behind a preloaded library.
    own = {"HOME": str(home), "ASAN_OPTIONS": "verify_asan_link_order=0:" + os.environ.get("ASAN_OPTIONS", "")}
    return {name: os.environ[name] for name in kept if name in os.environ} | own


def run(*args: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs a subcommand to its end."""
    env = environment(Path("/nonexistent"))
    done = subprocess.run(
        [BINARY, *args], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
    )
    assert done.returncode >= 0 and not SANITIZER_REPORT.search(done.stderr), f"kpad crashed:\n{done.stderr}"
    return done


class Kpad:
    """A replica with in-cluster credentials and an address of its own. Edit `flags` and `env` before `start`."""

    def __init__(
        self,
        plane: ControlPlane,
        folder: Path,
        *,
        account: str = ACCOUNT,
        proxy: ApiProxy | None = None,
        flags: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        ip: str | None = None,
    ) -> None:
        """The folder's name is the pod's. With a proxy, the API server is reached through it."""
        self.name, self.folder, self.ip = folder.name, folder, ip or plane.subnet.allocate()
        self._proxy = proxy
        self._process: Process | None = None
        self._killed = False
        self._log = folder / f"{self.name}.log"

        self.credentials = folder / "serviceaccount"
        self.credentials.mkdir(parents=True)
        (self.credentials / "token").write_text(plane.token(account))
        (self.credentials / "ca.crt").write_text(plane.authority.certificate.read_text())
        (self.credentials / "namespace").write_text(SYSTEM)
        self._log.touch()

        host = f"[{self.ip}]" if ":" in self.ip else self.ip
        self.report_url = f"ws://{host}:{REPORT_PORT}"
        self.explain_address = f"{host}:{EXPLAIN_PORT}"
        self.command: list[str | Path] = [BINARY]
        self.flags = ["--bind-address", self.ip, "--explain-address", self.explain_address]
        self.flags += ["--service-account-dir", str(self.credentials), *flags]
        server = proxy or plane
        self.env = environment(folder) | {
            "SYSTEM_NAMESPACE": SYSTEM,
            "POD_NAME": self.name,
            "POD_IP": self.ip,
            "CLUSTER_DOMAIN": DOMAIN,
            "KUBERNETES_SERVICE_HOST": server.host,
            "KUBERNETES_SERVICE_PORT": str(server.port),
            **(env or {}),
        }

    @property
    def is_proxied(self) -> bool:
        return self._proxy is not None

    @property
    def api(self) -> ApiProxy:
        assert self._proxy, "this replica was not given a proxy"
        return self._proxy

    @property
    def process(self) -> Process:
        assert self._process, "this replica was not started"
        return self._process

    @property
    def identity(self) -> str:
        return f"{self.name}_{self.env['POD_IP']}"

    def start(self, ready: bool = True, stderr: int | None = None) -> "Kpad":
        self._process = Process([*self.command, *self.flags], self._log, self.env, stderr)
        self._killed = False
        if ready:
            self.await_ready()
        return self

    def is_ready(self) -> bool:
        self.process.require_running()
        try:
            return self.get(REPORT_PORT, "/", {"User-Agent": "kube-probe/1.34"})[0] == 200
        except UNREACHABLE:
            return False

    def await_ready(self) -> None:
        eventually(self.is_ready, f"{self.name} to be ready")

    def signal(self, number: signal.Signals) -> None:
        self.process.signal(number)

    def kill(self) -> None:
        self._killed = True
        self.process.kill()

    def await_exit(self) -> int:
        """For an exit that is expected, whatever its status."""
        self._killed = True
        return self.process.wait()

    def stop(self) -> None:
        """Sends SIGTERM. Fails on a sanitizer's report, and on any exit but 0 that was not asked for."""
        if self._process:
            status = self._process.terminate()
            assert not SANITIZER_REPORT.search(self.output), f"a sanitizer reported:\n{self._process.tail(80)}"
            assert status == 0 or self._killed, f"{self.name} exited with {status}:\n{self._process.tail()}"

    def restart(self) -> None:
        self.stop()
        self.start()

    @property
    def output(self) -> str:
        """All that it has printed, across restarts."""
        return self._log.read_text(errors="replace")

    def log(self, *words: str, **fields: object) -> list[Json]:
        """The JSON lines that have these fields, and each of the words in some value."""
        entries = [json.loads(line) for line in self.output.split("\n")[:-1] if line.startswith("{")]
        return [
            entry
            for entry in entries
            if fields.items() <= entry.items() and all(any(word in str(v) for v in entry.values()) for word in words)
        ]

    def logs(self, *words: str, **fields: object) -> Json:
        """Waits for such a line."""
        return eventually(lambda: self.log(*words, **fields), f"a log line with {words} {fields or ''}")[0]

    def get(self, port: int, path: str, headers: Mapping[str, str] | None = None) -> tuple[int, str]:
        with closing(http.client.HTTPConnection(self.ip, port, timeout=PATIENCE)) as connection:
            connection.request("GET", path, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def metric(self, name: str, **labels: str) -> float | None:
        """The sum of the series that have these labels, or None if there are none."""
        values = [
            float(value)
            for found, pairs, value in SAMPLE.findall(self.get(METRICS_PORT, "/metrics")[1])
            if found == name and labels.items() <= dict(re.findall(r'(\w+)="(.*?)"', pairs)).items()
        ]
        return sum(values) if values else None

    def explain(self, *args: str) -> subprocess.CompletedProcess[str]:
        return run("explain", "--explain-address", self.explain_address, *args)
