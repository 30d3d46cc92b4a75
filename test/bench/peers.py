"""What talks to the autoscaler while it is measured. Each has its own process, so as not to skew the timings."""

import asyncio
import contextlib
import http.client
import multiprocessing
import time
from collections.abc import Callable, Iterator
from ctypes import c_double
from typing import cast

from harness.kpad import REPORT_PORT
from harness.kube import UNREACHABLE
from harness.plain_http import END_OF_HEAD, response
from harness.queue_proxy import PORT, PROTOBUF
from harness.wire import Stat

HOST = "127.0.0.1"
PROXY_URL = f"http://{HOST}:{PORT}"
PROBE_PERIOD = 0.002

# With default settings, two pods with this load need neither more nor fewer.
SCRAPE_REPLY = response(200, Stat("pod", concurrency=50, requests=50, uptime=3600).encode(), PROTOBUF)
UNEVEN_PODS = "127.9."  # Each pod there has as many requests as the end of its address says.
ACTIVATOR_REPLY = response(200, b"activator")


@contextlib.contextmanager
def running(peer: Callable[[c_double], None]) -> Iterator[c_double]:
    """Gives the figure that the peer keeps."""
    context = multiprocessing.get_context("spawn")
    figure = context.RawValue(c_double, 0)
    process = context.Process(target=peer, args=(figure,), daemon=True)
    process.start()
    try:
        yield figure
        assert process.is_alive(), f"{peer.__name__} ended early"
    finally:
        process.kill()
        process.join()


def answer_for_pods(scrapes: c_double) -> None:
    """Answers as every pod's queue-proxy, and for the activator behind every Service."""

    class Connection(asyncio.Protocol):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self.transport, self.received = cast(asyncio.Transport, transport), b""
            ip, self.reply = transport.get_extra_info("sockname")[0], SCRAPE_REPLY
            if ip.startswith(UNEVEN_PODS):
                load = int(ip.rpartition(".")[2])
                self.reply = response(200, Stat(ip, concurrency=load, requests=load, uptime=3600).encode(), PROTOBUF)

        def data_received(self, data: bytes) -> None:
            *heads, self.received = (self.received + data).split(END_OF_HEAD)
            for head in heads:
                is_scrape = b"/metrics " in head
                scrapes.value += is_scrape
                self.transport.write(self.reply if is_scrape else ACTIVATOR_REPLY)

    loop = asyncio.new_event_loop()
    loop.run_until_complete(loop.create_server(Connection, "0.0.0.0", PORT, backlog=4096))
    loop.run_forever()


def probe() -> bool:
    """The kubelet's probe."""
    with contextlib.closing(http.client.HTTPConnection(HOST, REPORT_PORT, timeout=30)) as connection:
        try:
            connection.request("GET", "/", headers={"User-Agent": "kube-probe/1.34"})
            return connection.getresponse().status == 200
        except UNREACHABLE:
            return False


def time_probes(slowest: c_double) -> None:
    """The event loop answers probes, so none waits less than the rest of the stall that it meets."""
    while True:
        began = time.monotonic()
        assert probe(), "a probe failed"
        slowest.value = max(slowest.value, time.monotonic() - began)
        time.sleep(PROBE_PERIOD)
