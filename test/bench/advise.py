"""Times `kpad advise` on a week of many Services in a real Prometheus: PYTHONPATH=test python3 -m bench.advise 200."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from harness import kpad
from harness.archive import Archive
from harness.subnet import Subnet
from harness.week import DAY, HOUR, daily, scaled, timer

WEEK = 7 * DAY


def fill(archive: Archive, services: int) -> None:
    """Four kinds of five never sleep, which is the most work."""
    chance = random.Random(1)
    kinds = [
        scaled("api", daily(chance, WEEK, 20, 400), 0.05, 100, minimum=2),
        scaled("shop", daily(chance, WEEK, 0.5, 10), 0.5, 4, minimum=3),
        scaled("model", daily(chance, WEEK, 0.05, 1), 12, 8, minimum=2, start=90),
        scaled("worker", daily(chance, WEEK, 0.3, 2), 2, 1),
        scaled("timer", timer(WEEK, HOUR), 2, 10),
    ]
    for number in range(services):
        archive.record(replace(kinds[number % len(kinds)], namespace=f"team-{number // len(kinds)}"))


def cpu_seconds(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(archive: Archive, flags: list[str]) -> dict[str, object]:
    command = [str(kpad.BINARY), "advise", "--prometheus", archive.url, "--until", archive.until, "-o", "json", *flags]
    began, server = time.monotonic(), cpu_seconds(archive.process.pid)
    # Through GNU time, since a child of this process would count all of its memory.
    done = subprocess.run(["time", "-f", "%U %S %M", *command], capture_output=True, text=True, check=True)
    user, system, kib = map(float, done.stderr.split()[-3:])
    return {
        "seconds": round(time.monotonic() - began),
        "cpu_seconds": round(user + system),
        "prometheus_cpu_seconds": round(cpu_seconds(archive.process.pid) - server),
        "peak_memory_mib": round(kib / 1024),
        **json.loads(done.stdout)["total"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("services", type=int)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for kpad advise")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, closing(Subnet()) as subnet, ExitStack() as owner:
        archive = Archive(owner, subnet.allocate(), Path(folder) / "prometheus")
        fill(archive, arguments.services)
        print(json.dumps(measure(archive, arguments.flags)))


if __name__ == "__main__":
    main()
