"""Measures the API server alone, kpad, and optionally another autoscaler, on one fleet in one run."""

import argparse
import fcntl
import json
import math
import os
import resource
import socket
import struct
import sys
import time
from pathlib import Path

from bench import measures, peers
from bench.autoscaler import Autoscaler
from bench.fleet import Fleet
from bench.measures import Figures
from bench.pool import with_pool
from bench.scale_down import mass_scale_down
from bench.signals import with_signals
from bench.wait_goal import with_wait_goal
from harness import installation
from harness.control_plane import ControlPlane, programs
from harness.kpad import BINARY
from harness.kube import CONFIG_MAP, SERVICE_ACCOUNT, SYSTEM, Kind, Kube

ISOLATED = "KPAD_BENCH_ISOLATED"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
SMALLEST = 25
BINDING = Kind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings")


def isolate() -> None:
    """Starts again in a network namespace with only loopback, where fixed ports are free and nobody can connect."""
    if ISOLATED not in os.environ:
        programs()  # It may have to download.
        os.execvpe("unshare", ["unshare", "--net", "--map-root-user", *sys.orig_argv], os.environ | {ISOLATED: "1"})
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


def make_account(plane: ControlPlane) -> str:
    """The token of an account that any autoscaler can work under. Priority and Fairness applies to it."""
    plane.kube.create(SERVICE_ACCOUNT.new("bench", SYSTEM))
    subject = {"kind": SERVICE_ACCOUNT.name, "name": "bench", "namespace": SYSTEM}
    plane.kube.create(
        BINDING.new("bench", roleRef={"kind": "ClusterRole", "name": "cluster-admin"}, subjects=[subject])
    )
    return plane.token("bench")


def run(size: int, binaries: dict[str, Path], churn: int, logs: Path) -> dict[str, Figures]:
    began = time.monotonic()

    def say(step: str) -> None:
        print(f"{time.monotonic() - began:5.0f} s  {step}", file=sys.stderr)

    with peers.running(peers.answer_for_pods) as scrapes, ControlPlane(audit=False) as plane:
        kube, sleepers = plane.kube, measures.sleepers(size)
        installation.install(kube)
        installation.reset(kube)
        token, fleet = make_account(plane), Fleet(plane)
        say(f"storing {size} revisions, of {fleet.mean_bytes() // 1000} KB each")
        fleet.add(range(size))
        measures.settle(kube)

        say("the API server alone")
        columns = {"API server": measures.api_server_alone(Kube(plane.host, plane.port, token, kube.tls), sleepers)}
        for name, binary in binaries.items():
            say(f"{name}: start, steady state, wake-ups")
            fleet.add(range(size) if "other" in columns else sleepers)  # The other may have scaled any revision.
            with Autoscaler(plane, binary, token, logs / f"{size}-{name}.log") as autoscaler:
                measures.settle(kube)
                figures = columns[name] = {"ready_after_s": autoscaler.ready_after}
                figures |= measures.steady(kube, autoscaler, scrapes) | measures.wakes(kube, autoscaler, sleepers)
                figures["peak_memory_mib"] = autoscaler.memory_mib(peak=True)
                if name == "kpad":
                    say("kpad: a ConfigMap change, then a relist")
                    figures |= measures.stalls(plane) | {"peak_with_relist_mib": autoscaler.memory_mib(peak=True)}
                if name == "kpad" and churn:
                    say(f"kpad: {churn} revisions come and go")
                    figures |= measures.churn(kube, fleet, autoscaler, range(size, size + churn))

        # The woken revisions go back to sleep, so that these figures compare with the first ones.
        fleet.add(sleepers)
        kube.patch(CONFIG_MAP, SYSTEM, "config-autoscaler", {"data": {"scale-down-delay": None}})
        with Autoscaler(plane, BINARY, token, logs / f"{size}-kpad-features.log") as autoscaler:
            measures.settle(kube)
            say("kpad: every revision in one pool")
            columns["kpad"] |= with_pool(kube, autoscaler, scrapes, size)
            say("kpad: a wait goal on every revision")
            columns["kpad"] |= with_wait_goal(kube, autoscaler, scrapes)
            say("kpad: the steady state with scale-down-delay")
            columns["kpad"] |= measures.steady_with_delay(kube, autoscaler, scrapes)
            say("kpad: pods with large metrics pages")
            columns["kpad"] |= with_signals(kube, autoscaler, size)
            say("kpad: a mass scale-down")
            columns["kpad"] |= mass_scale_down(kube, fleet, autoscaler, size)
        say("done")
    return columns


def print_table(columns: dict[str, Figures]) -> None:
    print(f"{'':24}" + "".join(f"{name:>12}" for name in columns))
    for row in columns["kpad"]:
        print(f"{row:24}" + "".join(f"{each[row]:12.2f}" if row in each else " " * 12 for each in columns.values()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="revisions; a fifth are awake, with two pods each")
    parser.add_argument("--other", type=lambda path: Path(path).expanduser().resolve(), help="another autoscaler")
    parser.add_argument("--churn", type=int, default=0, help="revisions to create and delete afterwards")
    parser.add_argument("--output", type=Path, required=True, help="a JSON file; the logs go beside it")
    args = parser.parse_args()
    # kpad goes last, since its churn and the restart leave the API server in another state.
    binaries = ({"other": args.other} if args.other else {}) | {"kpad": BINARY}
    if args.size < SMALLEST:
        parser.error(f"--size must be at least {SMALLEST}")
    for binary in binaries.values():
        if not (binary.is_file() and os.access(binary, os.X_OK)):
            parser.error(f"{binary} is not a program")

    isolate()
    args.output.parent.mkdir(parents=True, exist_ok=True)
    columns = run(args.size, binaries, args.churn, args.output.parent.resolve())
    burst = len(measures.sleepers(args.size)) - measures.SINGLES
    print(f"\n{args.size} revisions, a burst of {burst}, {os.cpu_count()} cores; inf is a wake-up that timed out")
    print_table(columns)
    finite = {name: {row: n if math.isfinite(n) else None for row, n in each.items()} for name, each in columns.items()}
    run_facts = {"revisions": args.size, "burst": burst, "churn": args.churn, "cores": os.cpu_count()}
    args.output.write_text(json.dumps(run_facts | {"figures": finite}, indent=2) + "\n")


if __name__ == "__main__":
    main()
