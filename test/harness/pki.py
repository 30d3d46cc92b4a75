"""A throw-away certificate authority."""

import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class KeyPair:
    certificate: Path
    key: Path

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        return context


class Authority:
    def __init__(self, folder: Path, name: str = "ca") -> None:
        self._folder = folder
        self._own = self._create(name, f"/CN={name}", "-addext", "keyUsage=critical,keyCertSign")
        self.certificate = self._own.certificate

    def issue(self, name: str, *alt_names: str, subject: str | None = None) -> KeyPair:
        """For a server or a client. Alternative names are spelt `IP:127.0.0.1` or `DNS:localhost`."""
        options = ["-CA", str(self._own.certificate), "-CAkey", str(self._own.key)]
        options += ["-addext", "basicConstraints=critical,CA:FALSE"]
        if alt_names:
            options += ["-addext", "subjectAltName=" + ",".join(alt_names)]
        return self._create(name, subject or f"/CN={name}", *options)

    def client_context(self, identity: KeyPair | None = None) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.certificate)
        if identity:
            context.load_cert_chain(identity.certificate, identity.key)
        return context

    def _create(self, name: str, subject: str, *options: str) -> KeyPair:
        pair = KeyPair(self._folder / f"{name}.crt", self._folder / f"{name}.key")
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        command += ["-days", "7", "-subj", subject, "-keyout", str(pair.key), "-out", str(pair.certificate)]
        subprocess.run([*command, *options], check=True, capture_output=True)
        return pair
