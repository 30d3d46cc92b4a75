"""What a revision's own containers show: a metrics page on each pod, and their usage in metrics.k8s.io."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Iterator

from harness import background
from harness.crds import ANY
from harness.handles import Revision
from harness.kube import CRD, ApiError, Kind, Kube
from harness.objects import serving, timestamp
from harness.plain_http import END_OF_HEAD, Request, response
from harness.waiting import POLL, eventually
from harness.workload import Pod

SERVING_PORT = 8080
POD_METRICS = Kind("metrics.k8s.io/v1beta1", "PodMetrics", "pods")

# The bytes of a whole response, in the pieces in which they are sent.
Reply = Callable[[Pod], Iterable[bytes]]


def page(text: str) -> list[bytes]:
    return [response(200, text.encode(), "text/plain; version=0.0.4")]


def chunked(pieces: Iterable[bytes], content_type: str = "text/plain") -> Iterator[bytes]:
    yield f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nTransfer-Encoding: chunked".encode() + END_OF_HEAD
    for piece in pieces:
        yield b"%x\r\n%s\r\n" % (len(piece), piece)
    yield b"0" + END_OF_HEAD


class Pages(contextlib.AbstractContextManager["Pages"]):
    """Listens on each pod that the revision has or gets. `reply` is asked on the background loop."""

    def __init__(self, revision: Revision, reply: Reply, port: int = SERVING_PORT) -> None:
        self.reply = reply
        self.targets: list[str] = []  # Of every request so far.
        self.accepted = ""  # The formats that the last one asked for.
        self._workload, self._port = revision.workload, port
        self._task = background.call(lambda: background.loop().create_task(self._listen()))

    def __exit__(self, *_: object) -> None:
        background.stop(self._task)

    async def _listen(self) -> None:
        listening: set[Pod] = set()
        with contextlib.ExitStack() as servers:
            while True:
                for pod in set(self._workload.pods) - listening:
                    listening.add(pod)
                    servers.callback((await self._serve(pod)).close)
                await asyncio.sleep(POLL)

    async def _serve(self, pod: Pod) -> asyncio.AbstractServer:
        async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
                while not self._task.done():
                    request = Request.parse(await reader.readuntil(END_OF_HEAD))
                    self.targets.append(request.target)
                    self.accepted = request.headers.get("accept", "")
                    for piece in self.reply(pod):
                        writer.write(piece)
                        await writer.drain()
                        await asyncio.sleep(0)

        return await asyncio.start_server(answer, pod.ip, self._port)


class MetricsApi(contextlib.AbstractContextManager["MetricsApi"]):
    """A CRD stands in for metrics-server, so that the real API server checks the path, the selector and the right."""

    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        group, version = POD_METRICS.api_version.split("/")
        self._name = f"{POD_METRICS.plural}.{group}"
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": POD_METRICS.name, "plural": POD_METRICS.plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": ANY}}],
        }
        approval = {"annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}}
        kube.create(CRD.new(self._name, metadata=approval, spec=spec))
        eventually(self._is_served, "metrics.k8s.io to be served")

    def __exit__(self, *_: object) -> None:
        self._kube.request("DELETE", CRD.path(name=self._name))
        eventually(lambda: not self._is_served(), "metrics.k8s.io to go")

    def _is_served(self) -> bool:
        with contextlib.suppress(ApiError):
            return bool(self._kube.request("GET", POD_METRICS.path()))
        return False

    def publish(self, revision: Revision, pod: Pod, **usage_by_container: dict[str, str]) -> None:
        """Usage that was measured just now."""
        labels = {"labels": serving(revision=revision.name)}
        containers = [{"name": name, "usage": usage} for name, usage in usage_by_container.items()]
        metrics = POD_METRICS.new(
            pod.name, revision.namespace, labels, timestamp=timestamp(2), window="0s", containers=containers
        )
        self._kube.request("POST", POD_METRICS.path(revision.namespace), metrics)
