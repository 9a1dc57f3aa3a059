"""Carries the messages of any protocol on this binding."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from plugwire.bindings import http, launch
from plugwire.bindings.json_text import read_json
from plugwire.bindings.longpoll import timers
from plugwire.bindings.longpoll.as_host import JSON, Plugin, Poll
from plugwire.bindings.longpoll.as_plugin import JSON_BODY
from plugwire.bindings.longpoll.client import Client
from plugwire.bindings.longpoll.responses import describe, read_batch
from plugwire.derived.channel import Channel
from plugwire.derived.stock import Stock
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.verdict import Broken
from plugwire.ledger import envelope
from plugwire.protocol import Protocol

_MAILBOX = "plugwire"


def posted_messages(protocol: Protocol, body: bytes) -> list[Any]:
    """Those in the body of a POST, or of its response. A receipt such as {"ok":true} is none."""
    if not body.lstrip().startswith((b"[", b"{")):
        return []
    value = read_json(body)
    if isinstance(value, list):
        return value
    message = envelope(protocol, "", value)
    is_reply = message.id is not None and any(
        "reply" in each for each in protocol.messages.values()
    )
    return [value] if message.name is not None or is_reply else []


class _Door(Plugin):
    def __init__(self, channel: "ToPlugin") -> None:
        super().__init__(channel.scene)
        self.channel = channel

    def screen(self, poll: Poll) -> None:
        """Any poll of the path will do."""

    async def listen(self) -> None:
        await self.scene.listen(self.scene.port, self._serve)

    async def _take(self, wire: http.Wire, request: http.Head) -> None:
        channel = self.channel
        if request.method != "POST" or not request.target.startswith(self.path):
            await super()._take(wire, request)
            return
        wire.respond(200, "OK", {"Content-Type": JSON}, "[]", keep_alive=wire.reusable)
        value = read_json(request.body)
        for each in value if isinstance(value, list) else [value]:
            channel.on_message(envelope(channel.protocol, "plugin", each))


class ToPlugin(Channel):
    def __init__(self, scene: Scene, stock: Stock) -> None:
        super().__init__(scene, stock)
        self.can_refuse = any(
            self.protocol.sends("plugin", each) for each in self.protocol.messages
        )
        self._door = _Door(self)
        self._outbox: Inbox[str] = Inbox()
        self._idle = asyncio.Event()
        """A poll is open, and nothing waits for it."""
        self._delivering: asyncio.Task[None] | None = None

    async def _deliver(self) -> None:
        while True:
            poll = await self._door.arrivals.take(3600, lambda each: not each.fate.ended)
            if poll is None:
                continue
            if not self._outbox.items:
                self._idle.set()
            deadline = poll.at + timers.scaled(self.scene, poll.wait)
            clock = asyncio.get_running_loop().time
            while not (self._outbox.items or poll.fate.ended) and clock() < deadline:
                await asyncio.sleep(0.005)
            if not poll.fate.ended:
                poll.respond(f"[{self._outbox.items.pop(0) if self._outbox.items else ''}]")

    async def launch(self) -> None:
        if self._delivering is None:
            await self._door.listen()
            self._delivering = self.scene.spawn(self._deliver())
        await self.scene.retire_testee()
        self._outbox.items.clear()
        self._idle.clear()
        await launch.launch_plugin(self.scene)

    async def connect(self, seconds: float) -> bool:
        """One that greets first may not poll before it is greeted, so its speaking is enough."""
        return True

    def write(self, text: str, id: Any) -> None:
        self._idle.clear()
        self._outbox.put(text)

    @property
    def patience(self) -> float:
        """A batch that it cannot read is a failed poll, after which a plugin may pause."""
        longest = timers.scaled(self.scene, timers.real_seconds("longest_retry_ms"))
        return max(longest, 2 * PATIENCE) + SLACK

    async def catches_up(self) -> bool:
        try:
            return await http.in_time(self._idle.wait(), self.patience)
        except http.Silence:
            return False

    def close(self) -> None:
        """There is no connection to close."""


class ToHost(Channel):
    def __init__(self, scene: Scene, stock: Stock) -> None:
        super().__init__(scene, stock)
        self._path: str = self.protocol.discovery.get("path", "/")
        self._address = ""
        self._outbox: Inbox[str] = Inbox()
        self._unposted = 0
        self._tasks: list[asyncio.Task[None]] = []

    async def launch(self) -> None:
        self.close()
        await self.scene.retire_testee()
        self._address = await launch.launch_host(self.scene)

    async def _exchange(
        self, client: Client, wait: int | None, body: str | None = None
    ) -> http.Head:
        """A poll, or without `wait` a POST. Raises NoMessage."""
        method, target = (
            ("POST", self._path) if wait is None else ("GET", f"{self._path}?wait={wait}")
        )
        try:
            await client.send("LP-MANY", method, target, {} if body is None else JSON_BODY, body)
            return await client.try_response("LP-MANY", (wait or 0) + 2 * PATIENCE)
        except Broken as no_connection:
            raise http.NoMessage(no_connection.finding.received) from None

    async def _until_lost(self, work: Callable[[], Awaitable[None]], what: str) -> None:
        try:
            await work()
        except http.NoMessage as fault:
            self.is_stuck = isinstance(fault, http.Silence)
            self.ending.end(f"{fault}, to {what}")

    def _take(self, values: list[Any]) -> None:
        for each in values:
            if self.scene.count("messages"):
                self.on_message(envelope(self.protocol, "host", each))

    async def _keep_polling(self) -> None:
        client = Client(self.scene, self._address)
        while True:
            self._take(batch := read_batch(await self._exchange(client, 5)))
            await asyncio.sleep(0 if batch else 0.02)

    async def _keep_posting(self) -> None:
        client = Client(self.scene, self._address)
        while True:
            if (text := await self._outbox.take(3600)) is None:
                continue
            response = await self._exchange(client, None, text)
            if response.status >= 300:
                self.on_refusal(describe(response))
            self._take(posted_messages(self.protocol, response.body))
            self._unposted -= 1

    async def connect(self, seconds: float) -> bool:
        self.close()
        client = Client(self.scene, self._address)
        try:
            response = await self._exchange(client, 0)
            if response.status in (400, 404) and self._path.endswith("/"):
                self._path += _MAILBOX
                response = await self._exchange(client, 0)
        except http.NoMessage as fault:
            raise Broken("LP-WAIT", "an answer to a poll with wait=0", str(fault)) from None
        client.close()
        self.ending, self._outbox, self._unposted = Inbox(), Inbox(), 0
        self._take(read_batch(response))
        self._tasks = [
            self.scene.spawn(self._until_lost(self._keep_polling, "a poll")),
            self.scene.spawn(self._until_lost(self._keep_posting, "a POST")),
        ]
        await asyncio.sleep(SETTLE / 4)
        return True

    def write(self, text: str, id: Any) -> None:
        self._unposted += 1
        self._outbox.put(text)

    async def catches_up(self) -> bool:
        while self._unposted and not await self.ending.ends_within(0.005):
            pass
        return self.ending.ended is None

    def close(self) -> None:
        while self._tasks:
            self._tasks.pop().cancel()
