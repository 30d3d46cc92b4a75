"""The protobuf messages of the activator and the queue-proxy, encoded from their field numbers."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

VARINT, DOUBLE, BYTES = 0, 1, 2


def varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def _field(number: int, wire_type: int, payload: bytes) -> bytes:
    return varint(number << 3 | wire_type) + payload


def message(number: int, body: bytes) -> bytes:
    """A field that has a length: a message or a string."""
    return _field(number, BYTES, varint(len(body)) + body)


@dataclass(frozen=True)
class Stat:
    pod_name: str
    concurrency: float = 0
    proxied_concurrency: float = 0
    requests: float = 0
    proxied_requests: float = 0
    uptime: float = 0
    timestamp: int = 0

    def encode(self) -> bytes:
        doubles = (self.concurrency, self.proxied_concurrency, self.requests, self.proxied_requests, self.uptime)
        fields = [message(1, self.pod_name.encode())]
        fields += [_field(number, DOUBLE, struct.pack("<d", value)) for number, value in enumerate(doubles, 2) if value]
        if self.timestamp:
            fields.append(_field(7, VARINT, varint(self.timestamp)))
        return b"".join(fields)


@dataclass(frozen=True)
class Report:
    namespace: str
    revision: str
    stat: Stat

    def encode(self) -> bytes:
        parts = (self.namespace.encode(), self.revision.encode(), self.stat.encode())
        return b"".join(message(number, part) for number, part in enumerate(parts, 1))


def batch(reports: Iterable[Report]) -> bytes:
    """One WebSocket message."""
    return b"".join(message(1, report.encode()) for report in reports)
