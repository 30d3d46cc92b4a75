"""Plays kpad's stories on a real API server on loopback: `make demo`, or `make demo STORY=name`."""

import argparse
import signal
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))

from harness import installation, kpad
from harness.cluster import Cluster
from harness.control_plane import ControlPlane
from show.screen import Screen
from show.stories import STORIES

FIRST_STORY = "burst"


def menu() -> str:
    others = [(name, story.__doc__) for name, story in STORIES.items() if name != FIRST_STORY]
    return "\n".join(f"  make demo STORY={name:<16} {summary}" for name, summary in others)


def play(names: list[str]) -> None:
    print("Starting etcd and kube-apiserver on loopback...", flush=True)
    with ControlPlane(audit=False) as plane:
        installation.install(plane.kube)
        print("kpad is the real program. Knative's controller, pods and activator are stand-ins, with a 6 s window.")
        print(f"Look around meanwhile: kubectl --kubeconfig {plane.kubeconfig} get podautoscalers,pods")
        for name in names:
            story = STORIES[name]
            with Cluster(plane) as cluster, Screen(cluster.start_kpad(), f"{name}: {story.__doc__}") as screen:
                story(cluster, screen)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("story", nargs="?", default=FIRST_STORY, choices=[*STORIES, "all"])
    chosen = parser.parse_args().story
    if not kpad.BINARY.exists():
        parser.error(f"{kpad.BINARY} is missing; run make first")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        play(list(STORIES) if chosen == "all" else [chosen])
    except KeyboardInterrupt:
        print("\nStopped, and cleaned up.")
        return 128 + signal.SIGINT
    if chosen == FIRST_STORY:
        print(f"\nThings that kpad does and Knative's autoscaler does not:\n{menu()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
