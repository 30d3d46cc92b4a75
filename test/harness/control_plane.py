"""A real etcd and kube-apiserver, with RBAC, on a loopback address of their own."""

import functools
import json
import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness.kube import SERVICE_ACCOUNT, SYSTEM, UNREACHABLE, ApiError, Json, Kube, dig
from harness.pki import Authority
from harness.process import Process
from harness.subnet import Subnet
from harness.waiting import eventually

ROOT = Path(__file__).resolve().parents[2]
PORT = 6443

# Several control planes share a small machine, and Go's collector is most of what an idle one costs.
GO_TUNING = {"GOGC": "300"}

AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived", "ResponseStarted"],
    "rules": [{"level": "Metadata", "userGroups": [f"system:serviceaccounts:{SYSTEM}"]}],
}


@functools.cache
def programs() -> Path:
    return Path(subprocess.check_output([ROOT / "hack/control-plane.sh"], text=True).strip())


class ControlPlane(ExitStack):
    """Starts when created; use it in a `with`. `kube` and `kubeconfig` have full rights."""

    def __init__(self, audit: bool = True) -> None:
        """`audit` makes `denials` work, for a little of the API server's time."""
        super().__init__()
        self._audit = audit
        self._audited = 0
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        self.subnet = Subnet()
        self.callback(self.subnet.close)
        self.folder = Path(tempfile.mkdtemp(prefix="kpad-cluster-"))
        self.callback(shutil.rmtree, self.folder)
        self.host, self.port = self.subnet.gateway, PORT
        self.authority = Authority(self.folder)
        self.serving = self.authority.issue("apiserver", f"IP:{self.host}", "IP:::1", "DNS:kubernetes")

        token = secrets.token_hex(16)
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        self.kube = Kube(self.host, self.port, token, self.authority.client_context())
        self.callback(self.kube.disconnect)
        self.kubeconfig = self.write_kubeconfig(self.folder / "kubeconfig", {"token": token})

        self._start_etcd()
        self.start_api_server()

    def _run(self, program: str, flags: dict[str, object]) -> Process:
        command = [str(programs() / program), *(f"--{flag}={value}" for flag, value in flags.items())]
        return Process(command, self.folder / f"{program}.log", {"PATH": os.environ["PATH"], **GO_TUNING})

    def _start_etcd(self) -> None:
        clients, peers = f"http://{self.host}:2379", f"http://{self.host}:2380"
        flags: dict[str, object] = {
            "data-dir": "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "quota-backend-bytes": 8 << 30,
            "unsafe-no-fsync": "true",
        }
        self._etcd = self._run("etcd", flags)
        self.callback(self._etcd.kill)

    def back_up(self) -> None:
        """Copies etcd's data while it is stopped. The API server stays up, and waits for it."""
        self._etcd.terminate()
        shutil.rmtree(self.folder / "backup", ignore_errors=True)
        shutil.copytree(self.folder / "etcd", self.folder / "backup")
        self._start_etcd()
        eventually(self._is_ready, "the API server to find etcd again")

    def restore(self) -> None:
        """Goes back to the last backup, resource versions included."""
        self.stop_api_server()
        self._etcd.kill()
        shutil.rmtree(self.folder / "etcd")
        (self.folder / "backup").rename(self.folder / "etcd")
        self._start_etcd()
        self.start_api_server()

    def start_api_server(self) -> None:
        flags: dict[str, object] = {
            "etcd-servers": f"http://{self.host}:2379",
            "bind-address": self.host,
            "advertise-address": self.host,
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",  # Endpoints cannot hold a loopback address.
            "tls-cert-file": self.serving.certificate,
            "tls-private-key-file": self.serving.key,
            "client-ca-file": self.authority.certificate,
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "disable-admission-plugins": "ServiceAccount",  # No controller makes the accounts that it asks for.
            "service-cluster-ip-range": "10.96.0.0/16",
            "service-account-issuer": "harness",
            "service-account-key-file": self.serving.certificate,
            "service-account-signing-key-file": self.serving.key,
        }
        if self._audit:
            flags |= {"audit-policy-file": "audit-policy.json", "audit-log-path": "audit.log"}
        self.api_server = self._run("kube-apiserver", flags)
        self.callback(self.api_server.kill)
        eventually(self._is_ready, lambda: f"the API server:\n{self.api_server.tail()}", within=180)

    def stop_api_server(self) -> None:
        self.api_server.kill()
        self.kube.disconnect()

    def _is_ready(self) -> bool:
        self.api_server.require_running()
        try:
            self.kube.request("GET", "/readyz")
        except (ApiError, *UNREACHABLE):
            return False
        return True

    def token(self, account: str) -> str:
        """A new token for a service account of the system namespace."""
        path = SERVICE_ACCOUNT.path(SYSTEM, account, "token")
        return str(self.kube.request("POST", path, {"spec": {"expirationSeconds": 86400}})["status"]["token"])

    def write_kubeconfig(self, path: Path, user: Json) -> Path:
        cluster = {
            "server": f"https://{self.host}:{self.port}",
            "certificate-authority": str(self.authority.certificate),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *args: str | Path) -> str:
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/kubectl"]
        done = subprocess.run([programs() / "kubectl", *options, *args], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, f"kubectl {args[0]}: {done.stderr}"
        return done.stdout

    def denials(self) -> list[tuple[str, str]]:
        """The account and the request of each refusal by RBAC since the last call."""
        with (self.folder / "audit.log").open("rb") as log:
            log.seek(self._audited)
            lines = [line for line in log if line.endswith(b"\n")]
        self._audited += sum(map(len, lines))
        return [
            (entry["user"]["username"].rpartition(":")[2], f"{entry['verb']} {entry['requestURI']}")
            for entry in map(json.loads, lines)
            if dig(entry, "annotations", "authorization.k8s.io/decision") == "forbid"
        ]
