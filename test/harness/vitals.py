"""What a replica of kpad costs: processor time, memory, descriptors, log lines and requests."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from harness.kpad import Kpad

# A busy loop takes all of a core that it can get; kpad at work in a test takes a few hundredths.
BUSY = 0.2


def _proc(kpad: Kpad) -> Path:
    return Path("/proc", str(kpad.process.pid))


def cpu_seconds(kpad: Kpad) -> float:
    user, system = (_proc(kpad) / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def heap_kib(kpad: Kpad) -> int:
    """Resident memory, less the pages of the program and its libraries."""
    return int((_proc(kpad) / "status").read_text().partition("RssAnon:")[2].split()[0])


def descriptors(kpad: Kpad) -> list[int]:
    return [int(entry.name) for entry in (_proc(kpad) / "fd").iterdir()]


def is_sanitized(kpad: Kpad) -> bool:
    """Such a build holds freed memory back, and reserves terabytes of addresses."""
    return "libasan" in (_proc(kpad) / "maps").read_text()


def is_stopped(kpad: Kpad) -> bool:
    return (_proc(kpad) / "stat").read_text().rpartition(")")[2].split()[0] == "T"


@contextlib.contextmanager
def calm(kpad: Kpad, lines: int = 25) -> Iterator[None]:
    """Fails if, within the block, kpad ran a busy loop, hammered the API server or logged more than so many lines."""
    began, cpu, logged = time.monotonic(), cpu_seconds(kpad), kpad.output.count("\n")
    requests = len(kpad.api.exchanges) if kpad.is_proxied else 0
    yield
    kpad.process.require_running()
    seconds = time.monotonic() - began
    cpu, logged = cpu_seconds(kpad) - cpu, kpad.output.count("\n") - logged
    assert cpu < 0.3 + BUSY * seconds, f"{kpad.name} used {cpu:.1f} s of processor time in {seconds:.1f} s"
    assert logged <= lines, f"{kpad.name} logged {logged} lines in {seconds:.1f} s"
    if kpad.is_proxied:
        requests = len(kpad.api.exchanges) - requests
        assert requests < 60 + 10 * seconds, f"{kpad.name} sent {requests} requests in {seconds:.1f} s"
