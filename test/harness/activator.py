"""The activator's reports, over a real WebSocket."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping

import aiohttp

from harness import background
from harness.wire import Report, Stat, batch
from harness.workload import Load

Key = tuple[str, str]

PING_PERIOD = 10 / 3
REDIAL_PERIOD = 0.1


class Link:
    """One WebSocket to a report port, kept alive with pings. It redials until it is closed."""

    def __init__(self, *urls: str) -> None:
        self.urls = list(urls)  # Tried in order at each dial.
        self.connected_to: str | None = None
        self.close_codes: list[int | None] = []  # How each earlier connection ended.
        self.pongs = 0
        self._socket: aiohttp.ClientWebSocketResponse | None = None
        self._task = background.call(lambda: asyncio.create_task(self._keep_connected()))

    async def _keep_connected(self) -> None:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=3)) as session:
            while True:
                for url in list(self.urls):
                    with contextlib.suppress(aiohttp.ClientError, OSError):
                        await self._attend(url, await session.ws_connect(url, autoping=False))
                        break
                await asyncio.sleep(REDIAL_PERIOD)

    async def _attend(self, url: str, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket, self.connected_to = socket, url
        code = None
        unanswered = 0
        try:
            while unanswered <= 3 and not socket.closed:
                try:
                    message = await socket.receive(timeout=PING_PERIOD)
                except TimeoutError:
                    unanswered += 1
                    await socket.ping()
                    continue
                if message.type is aiohttp.WSMsgType.PONG:
                    unanswered = 0
                    self.pongs += 1
                elif message.type is aiohttp.WSMsgType.CLOSE:
                    code = message.data
        finally:
            self._socket = self.connected_to = None
            self.close_codes.append(code)
            await self._hang_up(socket)

    @staticmethod
    async def _hang_up(socket: aiohttp.ClientWebSocketResponse | None) -> None:
        if socket is not None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), REDIAL_PERIOD)

    async def deliver(self, message: bytes | str) -> None:
        """As with a real activator, a message is lost if there is no connection."""
        if self._socket is not None:
            with contextlib.suppress(ConnectionError):
                await (self._socket.send_str(message) if isinstance(message, str) else self._socket.send_bytes(message))

    def send(self, message: bytes | str) -> None:
        background.run(self.deliver(message))

    def redial(self, *urls: str) -> None:
        """Drops the connection and dials these instead; with none, it stays away."""
        self.urls = list(urls)
        background.run(self._hang_up(self._socket))

    def close(self) -> None:
        background.stop(self._task)


class Activator:
    """Reports, once a second, the load that `loads` says is passing through it."""

    def __init__(self, link: Link, loads: Callable[[], Mapping[Key, Load]], name: str = "activator-0") -> None:
        self.link = link
        self.copies = 1  # How many times each batch is sent.
        self.bunch = 1  # Batches are held back until there are so many.
        self._name, self._loads = name, loads
        self._tracked: set[Key] = set()
        self._announced: set[Key] = set()
        self._task = background.call(lambda: asyncio.create_task(self._report_each_second()))

    def notice(self, key: Key) -> None:
        """A request came. The first for a revision is reported at once, and left out of the next batch."""

        async def announce() -> None:
            if key not in self._tracked and self._loads().get(key):
                self._tracked.add(key)
                self._announced.add(key)
                await self.link.deliver(batch([Report(*key, Stat(self._name, concurrency=1, requests=1))]))

        background.run(announce())

    def _next_reports(self) -> list[Report]:
        busy = {key: load for key, load in self._loads().items() if load}
        reports = []
        for key in self._tracked | busy.keys():  # A revision that fell idle gets one report of zero.
            load, told = busy.get(key, Load()), key in self._announced
            stat = Stat(self._name, concurrency=max(0, load.concurrency - told), requests=max(0, load.rps - told))
            reports.append(Report(*key, stat))
        self._tracked, self._announced = set(busy), set()
        return reports

    async def _report_each_second(self) -> None:
        held: list[bytes] = []
        while True:
            await asyncio.sleep(1 - background.loop().time() % 1 + 0.001)
            if reports := self._next_reports():
                held.append(batch(reports))
            if len(held) >= self.bunch:
                for message in held * self.copies:
                    await self.link.deliver(message)
                held = []

    def close(self) -> None:
        background.stop(self._task)
        self.link.close()
