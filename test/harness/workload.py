"""The part of a revision that is not on the API server: its pods, how they behave, and the requests in flight."""

import time
from dataclasses import dataclass, field

from harness.pod_states import Failure
from harness.queue_proxy import QueueProxy, Scraping
from harness.wire import Stat


@dataclass(frozen=True)
class Load:
    concurrency: float = 0
    rps: float = 0

    def __bool__(self) -> bool:
        return bool(self.concurrency or self.rps)


@dataclass
class Workload:
    load: Load = field(default_factory=Load)
    start_delay: float = 0
    failure: Failure | None = None
    spared: int = 0  # So many of the oldest pods escape the failure.
    scraping: Scraping = field(default_factory=Scraping)
    answers_probe: bool = True

    # Kept by the stand-ins. The list is replaced, never edited, so that other threads can read it.
    pods: list["Pod"] = field(default_factory=list)
    proxy_mode: bool = True
    refused: bool = False  # By the node's quota.
    probes: int = 0
    service_scrapes: int = 0

    @property
    def ready_pods(self) -> list["Pod"]:
        return [pod for pod in self.pods if pod.ready]

    @property
    def behind_activator(self) -> bool:
        return self.proxy_mode or not self.ready_pods


class Pod:
    def __init__(self, workload: Workload, name: str, ip: str) -> None:
        self.name, self.ip = name, ip
        self.long_requests = 0  # In flight on this pod alone, and unknown to the activator.
        self.scraping: Scraping | None = None  # Replaces the workload's.
        self.ready = False
        self.written: tuple[Failure | None] | None = None  # The state that its stored status shows.
        self._born = time.monotonic()
        self._workload = workload
        self.queue_proxy = QueueProxy(ip, self._stat, lambda: self.scraping or workload.scraping)

    @property
    def age(self) -> float:
        return time.monotonic() - self._born

    def _stat(self) -> Stat:
        load = self._workload.load
        share = 1 / max(1, len(self._workload.ready_pods)) if self.ready else 0
        proxied = share if self._workload.behind_activator else 0
        return Stat(
            self.name,
            concurrency=load.concurrency * share + self.long_requests,
            proxied_concurrency=load.concurrency * proxied,
            requests=load.rps * share,
            proxied_requests=load.rps * proxied,
            uptime=self.age,
        )
