"""Services that share too few GPUs, whichever replicas scale them."""

import random

from harness.cluster import Cluster
from harness.objects import gpus, scaling

GPUS, TARGET = 5, 4


class Sharers:
    def __init__(self, cluster: Cluster) -> None:
        self.world = cluster.world
        cluster.edit_config("config-autoscaler", {"pool.gpus": f"{GPUS} nvidia.com/gpu"})
        settings = scaling(target=TARGET, keep_warm="1h")
        self.apps = [
            cluster.service(f"model{number}").deploy_asleep(settings, timeoutSeconds=5, **gpus(1))
            for number in range(4)
        ]
        self.excused = False  # After a restore, which turns back the Deployments and the ledger at different moments.
        self.begin_afresh()

    def begin_afresh(self) -> None:
        self.excused, self.first_change = False, len(self.world.changes)

    def change_load(self, dice: random.Random) -> None:
        dice.choice(self.apps).load(dice.choice([0, 0, 3, 7, 40]))

    def faults(self) -> list[str]:
        """Fails if the pool was ever exceeded. Once all is calm, each load has a pod, and no GPU lies unused."""
        replicas = dict.fromkeys((app.key for app in self.apps), 0)
        for index, (key, count) in enumerate(list(self.world.changes)):
            if key in replicas:
                replicas[key] = count
            if index >= self.first_change and not self.excused:
                assert sum(replicas.values()) <= GPUS, f"the pool was exceeded: {replicas}"
        if sum(replicas.values()) > GPUS:
            return [f"the pool is still exceeded: {replicas}"]
        short = [app for app in self.apps if (app.replicas or 0) * TARGET < app.workload.load.concurrency]
        return [f"{app} lacks pods: {replicas}" for app in short if not app.replicas or sum(replicas.values()) < GPUS]
