"""A proxy between one kpad replica and the API server, which records its requests and injects faults."""

import asyncio
import contextlib
import json
import re
import time
from dataclasses import dataclass, field
from typing import Any, Literal

import aiohttp
from aiohttp import web

from harness import background
from harness.control_plane import ControlPlane

HOP_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding", "expect", "date"}
REASONS = {
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    409: "Conflict",
    410: "Expired",
    429: "TooManyRequests",
}
WRITES = "POST|PUT|PATCH|DELETE"


@dataclass
class Exchange:
    method: str
    path: str  # With its query.
    headers: dict[str, str] = field(repr=False)
    body: Any
    at: float = field(default_factory=time.monotonic, repr=False)
    status: int | None = None  # None until there is an answer.


@dataclass
class Fault:
    """What happens to requests whose method and path match these regular expressions."""

    method: str = ".*"
    path: str = ""
    times: int | None = 1  # None: until it is cleared.
    delay: float = 0
    status: int | None = None  # Answers with this, without asking the API server.
    message: str = "injected fault"
    retry_after: int | None = None
    lose_reply: bool = False  # Passes the request on, and hangs up instead of answering.
    hits: int = 0

    def matches(self, exchange: Exchange) -> bool:
        wanted = re.fullmatch(self.method, exchange.method) and re.search(self.path, exchange.path)
        return bool(wanted) and self.hits != self.times


@dataclass(eq=False)
class _Watch:
    path: str
    upstream: aiohttp.ClientResponse
    silent: bool = False
    last_words: bytes = b""


def failure_status(code: int, message: str) -> dict[str, object]:
    reason = REASONS.get(code, "InternalError")
    return {
        "kind": "Status",
        "apiVersion": "v1",
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": message,
    }


def abort(transport: asyncio.Transport | None) -> None:
    """asyncio's TLS transport raises if it is aborted after it was closed."""
    if transport and not transport.is_closing():
        transport.abort()


class ApiProxy:
    """Speaks HTTP/1.1 over TLS, with the API server's own certificate, and passes credentials through."""

    def __init__(self, plane: ControlPlane, host: str | None = None) -> None:
        self.host, self.port = host or plane.host, 0
        self.exchanges: list[Exchange] = []
        self._plane = plane
        self._faults: list[Fault] = []
        self._watches: set[_Watch] = set()
        self._reachable = asyncio.Event()
        background.run(self._open())

    def writes(self, path: str = "", since: float = 0) -> list[Exchange]:
        """The writes whose path matches the regular expression, from that monotonic time on."""
        wanted = Fault(WRITES, path)
        return [exchange for exchange in self.exchanges if wanted.matches(exchange) and exchange.at >= since]

    def inject(self, fault: Fault) -> Fault:
        self._faults = [*self._faults, fault]
        return fault

    def outage(self) -> None:
        """Breaks every connection and refuses new ones, until `heal`."""
        background.call(self._hang_up)

    def partition(self) -> None:
        """Connections stay open, but nothing crosses until `heal`. Requests sent meanwhile are lost."""
        background.call(self._reachable.clear)

    def heal(self) -> None:
        """Ends an outage or a partition, and clears all faults."""
        self._faults = []
        background.run(self._listen())

    def silence_watches(self, path: str = "") -> None:
        """The matching watches that are open now deliver nothing more, and never end."""
        for watch in self._matching_watches(path):
            watch.silent = True

    def expire_watches(self, path: str = "", form: Literal["event", "status"] = "event") -> None:
        """Ends the matching watches with 410: as an ERROR event, or as the HTTP status of their resumption."""
        message = "too old resource version"
        for watch in self._matching_watches(path):
            if form == "event":
                watch.last_words = (
                    json.dumps({"type": "ERROR", "object": failure_status(410, message)}).encode() + b"\n"
                )
            else:
                resumption = re.escape(watch.path.partition("?")[0]) + r"\?.*watch="
                self.inject(Fault("GET", resumption, status=410, message=message))
            watch.silent = False
            background.call(watch.upstream.close)

    def close(self) -> None:
        self.outage()
        background.call(self._reachable.set)
        background.run(self._session.close())

    def _matching_watches(self, path: str) -> list[_Watch]:
        return background.call(lambda: [watch for watch in self._watches if re.search(path, watch.path)])

    async def _open(self) -> None:
        connector = aiohttp.TCPConnector(ssl=self._plane.kube.tls, limit=0)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=None))
        self._server = web.Server(self._handle, access_log=None)
        self._listener: asyncio.Server | None = None
        await self._listen()

    async def _listen(self) -> None:
        self._reachable.set()
        if not self._listener:
            tls = self._plane.serving.server_context()
            self._listener = await background.loop().create_server(self._server, self.host, self.port, ssl=tls)
            self.port = self._listener.sockets[0].getsockname()[1]

    def _hang_up(self) -> None:
        if self._listener:
            self._listener.close()
            self._listener = None
        for connection in self._server.connections:
            abort(connection.transport)
        for watch in self._watches:
            watch.upstream.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        with contextlib.suppress(aiohttp.ClientError, OSError):
            if (response := await self._answer(request)) is not None:
                return response
        abort(request.transport)
        raise asyncio.CancelledError

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse | None:
        if not self._listener:  # Its connection was still in the TLS handshake when the outage began.
            return None
        body = await request.read()
        headers = {name: value for name, value in request.headers.items() if name.lower() not in HOP_HEADERS}
        is_json = body and "json" in request.content_type
        exchange = Exchange(request.method, request.raw_path, headers, json.loads(body) if is_json else body)
        self.exchanges.append(exchange)
        if not self._reachable.is_set():
            await self._reachable.wait()
            return None

        fault = next((fault for fault in self._faults if fault.matches(exchange)), Fault())
        fault.hits += 1
        await asyncio.sleep(fault.delay)
        if self._session.closed:
            return None
        if fault.status:
            exchange.status = fault.status
            extra = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
            return web.json_response(failure_status(fault.status, fault.message), status=fault.status, headers=extra)

        url = f"https://{self._plane.host}:{self._plane.port}{request.raw_path}"
        async with self._session.request(request.method, url, headers=headers, data=body or None) as upstream:
            exchange.status = upstream.status
            kept = {
                name: upstream.headers[name] for name in ("Content-Type", "Retry-After") if name in upstream.headers
            }
            if "watch" in request.query and upstream.status == 200:
                return await self._stream(request, _Watch(request.raw_path, upstream), web.StreamResponse(headers=kept))
            answer = await upstream.read()
        await self._reachable.wait()
        return None if fault.lose_reply else web.Response(status=upstream.status, body=answer, headers=kept)

    async def _stream(
        self, request: web.BaseRequest, watch: _Watch, response: web.StreamResponse
    ) -> web.StreamResponse:
        self._watches.add(watch)
        try:
            await response.prepare(request)
            with contextlib.suppress(aiohttp.ClientError):
                unfinished = b""
                async for data in watch.upstream.content.iter_any():
                    events, newline, unfinished = (unfinished + data).rpartition(b"\n")
                    await self._reachable.wait()
                    if newline and not watch.silent:
                        await response.write(events + newline)
            while watch.silent and request.transport:
                await asyncio.sleep(0.2)
            await response.write_eof(watch.last_words)
            return response
        finally:
            self._watches.discard(watch)
