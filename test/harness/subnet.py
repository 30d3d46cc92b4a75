"""Loopback addresses. Linux answers on all of 127.0.0.0/8, so each cluster and each pod has its own, unprivileged."""

import itertools
import socket

CLAIM_PORT = 6442


class Subnet:
    """A 127.N.0.0/16 that no other copy of the harness uses. A listening socket is the claim, so none goes stale."""

    def __init__(self) -> None:
        self._hosts = itertools.cycle(f"{high}.{low}" for high in range(1, 255) for low in range(1, 255))
        for number in range(10, 250):
            self._prefix = f"127.{number}"
            self.gateway = f"{self._prefix}.0.1"
            try:
                self._claim = socket.create_server((self.gateway, CLAIM_PORT))
            except OSError:
                continue
            return
        raise RuntimeError(f"port {CLAIM_PORT} is taken on every loopback address")

    def allocate(self) -> str:
        return f"{self._prefix}.{next(self._hosts)}"

    def close(self) -> None:
        self._claim.close()
