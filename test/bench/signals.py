"""What it costs to read the metrics pages of many pods."""

import asyncio
import time
from ctypes import c_double

from bench import peers
from bench.autoscaler import Autoscaler
from bench.fleet import is_awake, revision_name
from bench.measures import STEADY_SECONDS, Figures, settle
from bench.originals import NAMESPACE, POD_IPS
from harness.kube import REVISION, Kube
from harness.objects import scaling
from harness.plain_http import END_OF_HEAD, response

PODS, PAGE_BYTES, PORT = 200, 100_000, 8000
SIGNALS = "vllm:kv_cache_usage_perc=0.7; rate(vllm:generation_tokens_total)=900"
LABELS = 'engine="0",model_name="example/model"'


def model_server_page() -> bytes:
    """Mostly histograms, as vLLM's is. Its values ask for no more pods than there are."""
    lines = [f"vllm:kv_cache_usage_perc{{{LABELS}}} 0.6", f"vllm:generation_tokens_total{{{LABELS}}} 1.5e+06"]
    while sum(len(line) + 1 for line in lines) < PAGE_BYTES:
        name = f"vllm:request_phase_{len(lines)}_seconds"
        lines += [f"# HELP {name} Histogram of the time in one phase of a request.", f"# TYPE {name} histogram"]
        lines += [f'{name}_bucket{{{LABELS},le="{2**bound / 100}"}} {1000.0 * bound}' for bound in range(20)]
    return "\n".join([*lines, ""]).encode()


def serve_pages(served: c_double) -> None:
    reply = response(200, model_server_page())

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while await reader.readuntil(END_OF_HEAD):
                served.value += 1
                writer.write(reply)
        except (OSError, asyncio.IncompleteReadError):
            writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(answer, "0.0.0.0", PORT, backlog=PODS)).serve_forever()

    asyncio.run(serve())


def with_signals(kube: Kube, autoscaler: Autoscaler, size: int) -> Figures:
    """Lists signals on the revisions of 200 pods, or of all pods in a smaller fleet. The CPU is all of kpad's."""
    names = [revision_name(number) for number in range(size) if is_awake(number)][: PODS // len(POD_IPS)]

    def annotate(signals: str | None, port: int | None) -> None:
        patch = {"metadata": {"annotations": scaling(signals=signals, signals_port=port)}}
        for name in names:
            kube.patch(REVISION, NAMESPACE, name, patch)
        settle(kube)

    with peers.running(serve_pages) as served:
        annotate(SIGNALS, PORT)
        began, cpu, pages = time.monotonic(), autoscaler.cpu_seconds(), served.value
        time.sleep(STEADY_SECONDS)
        seconds = time.monotonic() - began
        figures = {
            "signals_pages_per_s": (served.value - pages) / seconds,
            "signals_cpu_percent": 100 * (autoscaler.cpu_seconds() - cpu) / seconds,
        }
        annotate(None, None)
    return figures
