"""Cluster DNS and Services, as one server that every name leads to (see resolver.py). It tells them apart by Host."""

import asyncio
import contextlib
import random
from collections.abc import Callable
from urllib.parse import urlsplit

from harness import background, queue_proxy
from harness.plain_http import END_OF_HEAD, Request, response
from harness.workload import Workload

DOMAIN = "cluster.local"


class ServiceNetwork:
    def __init__(self, ip: str, find: Callable[[tuple[str, str]], Workload | None]) -> None:
        """`find` gives the workload of a namespace and a revision's name."""
        self.tunnels: dict[str, tuple[str, int]] = {}  # Where a connection or a CONNECT to each "name:port" leads.
        self.requests: list[Request] = []  # All but scrapes.
        self._find = find
        self._random = random.Random(1)
        self._clients: set[asyncio.StreamWriter] = set()
        self._server = background.run(asyncio.start_server(self._serve, ip, 0))
        self.ip, self.port = self._server.sockets[0].getsockname()
        self.url = f"http://{ip}:{self.port}"  # For use as an HTTPS proxy.

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(writer)
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
            head = await reader.readuntil(END_OF_HEAD)
            request = Request.parse(head)
            if request.headers["host"] in self.tunnels:
                await self._tunnel(head, reader, writer)
            elif (reply := await self._answer(request)) is not None:
                writer.write(reply.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
                await reader.read()
        self._clients.discard(writer)

    async def _answer(self, request: Request) -> bytes | None:
        url = urlsplit("//" + request.headers["host"])
        name, _, rest = (url.hostname or "").partition(".")
        namespace, _, suffix = rest.partition(".")
        if url.port == queue_proxy.PORT and name.endswith("-private"):
            return await self._scrape(self._find((namespace, name.removesuffix("-private"))), request)
        self.requests.append(request)
        workload = self._find((namespace, name))
        if not workload or suffix != f"svc.{DOMAIN}" or url.port not in (None, 80, 81):
            return response(502, b"no such Service")
        workload.probes += 1
        if not workload.answers_probe:
            return response(503, b"no healthy upstream")
        expected = request.headers.get("k-network-probe") == "activator"
        return response(200, b"activator") if expected and workload.behind_activator else response(400, b"queue")

    async def _scrape(self, workload: Workload | None, request: Request) -> bytes | None:
        if not workload or not (pods := workload.ready_pods):
            return response(503, b"no healthy upstream")
        workload.service_scrapes += 1
        chosen = self._random.choice(pods).queue_proxy
        await asyncio.sleep(chosen.scraping().delay)
        return chosen.reply(request, through_service=True)

    async def _tunnel(self, head: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = Request.parse(head)
        self.requests.append(request)
        far_reader, far_writer = await asyncio.open_connection(*self.tunnels[request.headers["host"]])
        if request.method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK" + END_OF_HEAD)
        else:
            far_writer.write(head)
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    def close(self) -> None:
        def hang_up() -> None:
            self._server.close()
            for client in self._clients:
                client.close()

        background.call(hang_up)


async def pipe(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.closing(sink), contextlib.suppress(OSError):
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()
