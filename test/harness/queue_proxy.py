"""The metrics port of a pod's queue-proxy."""

import asyncio
import enum
import errno
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from harness import background
from harness.plain_http import END_OF_HEAD, Request, response
from harness.wire import Stat

PORT = 9090
PROTOBUF = "application/protobuf"


class Answer(enum.Enum):
    """What a scrape gets."""

    STAT = enum.auto()
    RESET = enum.auto()
    SILENCE = enum.auto()
    GARBAGE = enum.auto()
    MESH = enum.auto()  # A sidecar answers 503, so only the private Service reaches the pod.
    PASSTHROUGH = enum.auto()  # The same, unless the request names that Service and asks for this very pod.


@dataclass(frozen=True)
class Scraping:
    answer: Answer = Answer.STAT
    delay: float = 0


class QueueProxy:
    """Listens from its creation. `stat` and `scraping` are asked at each request, on the background loop."""

    def __init__(self, ip: str, stat: Callable[[], Stat], scraping: Callable[[], Scraping] = Scraping) -> None:
        self.stat, self.scraping = stat, scraping
        self.scrapes = 0  # Requests to the pod's own address.
        self.connections = 0
        self.open: set[asyncio.Transport] = set()
        try:
            self._server = background.run(self._listen(ip))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                error.add_note(f"Stop the program that listens on *:{PORT}; Prometheus does by default.")
            raise

    async def _listen(self, ip: str) -> asyncio.AbstractServer:
        return await background.loop().create_server(lambda: _Connection(self), ip, PORT)

    def reply(self, request: Request, through_service: bool = False) -> bytes | None:
        """The bytes to send: empty for silence, None to hang up."""
        answer = self.scraping().answer
        passes = request.headers.get("knative-direct-lb") == "true" and "-private." in request.headers["host"]
        if answer is Answer.RESET:
            return None
        if answer is Answer.SILENCE:
            return b""
        if not through_service and (answer is Answer.MESH or (answer is Answer.PASSTHROUGH and not passes)):
            return response(503, b"upstream connect error")
        if not request.target.endswith("/metrics") or request.headers.get("accept") != PROTOBUF:
            return response(404)
        return response(200, b"\xff" * 40 if answer is Answer.GARBAGE else self.stat().encode(), PROTOBUF)

    def close(self) -> None:
        def hang_up() -> None:
            self._server.close()
            for transport in list(self.open):
                transport.abort()

        background.call(hang_up)


class _Connection(asyncio.Protocol):
    def __init__(self, proxy: QueueProxy) -> None:
        self._proxy = proxy
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._proxy.open.add(self._transport)
        self._proxy.connections += 1

    def connection_lost(self, exc: Exception | None) -> None:
        self._proxy.open.discard(self._transport)

    def data_received(self, data: bytes) -> None:
        *heads, self._received = (self._received + data).split(END_OF_HEAD)
        for head in heads:
            self._proxy.scrapes += 1
            background.loop().call_later(self._proxy.scraping().delay, self._answer, Request.parse(head))

    def _answer(self, request: Request) -> None:
        reply = self._proxy.reply(request)
        if reply is None:
            self._transport.abort()
        elif not self._transport.is_closing():
            self._transport.write(reply)
