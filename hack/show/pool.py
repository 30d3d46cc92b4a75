"""Three model servers on four GPUs."""

import time

from harness.cluster import Cluster
from harness.objects import gpus, scaling
from show.screen import Screen


def pool(cluster: Cluster, screen: Screen) -> None:
    """Idle pods make way for waiting requests when GPUs are few."""
    screen.say("Three models share four GPUs. One sleeps, one keeps an idle pod warm, and a batch job takes the rest.")
    cluster.edit_config("config-autoscaler", {"pool.gpus": "4 nvidia.com/gpu"})
    chat = screen.watch(cluster.service("chat").deploy_asleep(scaling(target=4, priority=10), **gpus(1)))
    draw = screen.watch(cluster.service("draw").deploy(scaling(keep_warm="4h"), **gpus(1)))
    bulk = screen.watch(cluster.service("bulk").deploy(scaling(target=4, keep_warm="4h"), **gpus(1)))
    bulk.load(12)
    bulk.runs(3)

    screen.say("A request comes for the model that sleeps. The pool is full, so the idle pod goes.")
    chat.load(3)
    chat.runs(1)
    draw.runs(0)

    screen.say("The load grows. No pod is idle now, but this Service has the higher priority.")
    chat.load(12)
    chat.reaches(3, within=60)
    chat.runs(3)
    screen.quote("kpad explain --pool gpus", screen.kpad.explain("--pool", "gpus").stdout)
    time.sleep(3)

    screen.say("When that load ends, the batch job gets its GPUs back.")
    chat.load(0)
    bulk.reaches(3, within=60)
