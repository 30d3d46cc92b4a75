"""kpad advise, on a made-up week in a real Prometheus."""

import json
import random
from dataclasses import replace

from harness import kpad
from harness.archive import Archive, Recorded
from harness.cluster import Cluster
from harness.week import DAY, HOUR, daily, scaled, timer
from show.screen import Screen

WEEK = 7 * DAY


def advise(cluster: Cluster, screen: Screen) -> None:
    """What a cluster would save, from its history in Prometheus."""
    screen.say("A real Prometheus gets a made-up week of six Services, in the metrics of Knative's own autoscaler.")
    archive = Archive(cluster, cluster.plane.subnet.allocate(), cluster.folder / "prometheus")
    chance = random.Random(1)
    # Each has its namespace, its annotations, its GPUs and its history.
    services: list[tuple[str, dict[str, str], int, Recorded]] = [
        ("shop", {"min-scale": "6"}, 0, scaled("checkout", daily(chance, WEEK, 0.2, 3), 2, 4, minimum=6)),
        ("shop", {"min-scale": "1"}, 0, scaled("invoices", timer(WEEK, HOUR), 2, 10, minimum=1)),
        ("shop", {}, 0, scaled("search", daily(chance, WEEK, 0.5, 2), 0.2, 10)),
        ("models", {"min-scale": "3"}, 2, scaled("chat", daily(chance, WEEK, 0.05, 1), 12, 8, minimum=3, start=90)),
        ("models", {}, 1, scaled("embeddings", daily(chance, WEEK, 0.3, 1), 2, 1, start=40)),
        ("tools", {"scale-down-delay": "1h"}, 0, scaled("backup", timer(WEEK, 4 * HOUR), 5, 1, delay=HOUR)),
    ]
    manifests = []
    for namespace, settings, gpus, recorded in services:
        archive.record(replace(recorded, namespace=namespace))
        container = {"image": "example.com/app", "resources": {"limits": {"nvidia.com/gpu": gpus}}}
        template = {
            "metadata": {"annotations": {f"autoscaling.knative.dev/{key}": value for key, value in settings.items()}},
            "spec": {"containerConcurrency": round(recorded.target / 0.7), "containers": [container]},
        }
        kind = {"apiVersion": "serving.knative.dev/v1", "kind": "Service"}
        metadata = {"namespace": namespace, "name": recorded.service}
        manifests.append(json.dumps({**kind, "metadata": metadata, "spec": {"template": template}}))
    file, page = cluster.folder / "services.json", kpad.BINARY.parent / "advice.html"
    file.write_text("\n".join(manifests))

    flags = ["--prometheus", archive.url, "--price", "0.04", "--gpu-price", "2.5"]
    done = kpad.run("advise", *flags, "--until", archive.until, "-f", file, "--html", page)
    assert done.returncode == 0, done.stderr
    screen.quote(f"kpad advise {' '.join(flags)} -f {file.name} --html {page.name}", "")
    print(done.stdout, end="")
    screen.say(f"The report has a plot for each Service: {page.resolve().as_uri()}")
