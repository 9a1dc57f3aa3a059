"""The runner as one long-poll client that behaves as a plugin should."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from plugwire.bindings.longpoll.client import Client
from plugwire.bindings.longpoll.responses import describe, read_batch
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.session.link import Link
from plugwire.session.peer import Peer
from plugwire.session.reading import posted_messages
from plugwire.wire import http

JSON_BODY = {"Content-Type": "application/json"}
_MAILBOX = "plugwire"


class Session(Link):
    def __init__(self, peer: Peer, address: str) -> None:
        super().__init__(peer)
        self.path: str = self.protocol.discovery.get("path", "/")
        self.answers_posts = False
        """Whether a message has come in the response to a POST."""
        self._address = address
        self._outbox: Inbox[str] = Inbox()
        self._unposted = 0
        self._tasks: list[asyncio.Task[None]] = []

    @classmethod
    async def open(cls, peer: Peer, address: str) -> "Session":
        session, client = cls(peer, address), Client(peer.scene, address)
        try:
            response = await session._exchange(client, 0)
            if response.status in (400, 404) and session.path.endswith("/"):
                session.path += _MAILBOX
                response = await session._exchange(client, 0)
        except http.NoMessage as fault:
            raise Broken("LP-WAIT", "an answer to a poll with wait=0", str(fault)) from None
        client.close()
        session._take_batch(response)
        for work, what in ((session._keep_polling, "a poll"), (session._keep_posting, "a POST")):
            session._tasks.append(peer.scene.spawn(session._until_lost(work, what)))
        await asyncio.sleep(SETTLE / 4)
        return session

    async def _exchange(
        self, client: Client, wait: int | None, body: str | None = None
    ) -> http.Head:
        """A poll, or without `wait` a POST. Raises NoMessage."""
        method, target = (
            ("POST", self.path) if wait is None else ("GET", f"{self.path}?wait={wait}")
        )
        try:
            await client.send("LP-MANY", method, target, {} if body is None else JSON_BODY, body)
            return await client.try_response("LP-MANY", (wait or 0) + 2 * PATIENCE)
        except Broken as no_connection:
            raise http.NoMessage(no_connection.finding.received) from None

    async def _until_lost(self, work: Callable[[Client], Awaitable[None]], what: str) -> None:
        client = Client(self.scene, self._address)
        try:
            await work(client)
        except http.NoMessage as fault:
            self.is_stuck = isinstance(fault, http.Silence)
            self.end(f"{fault}, to {what}")
        finally:
            client.close()

    def _take(self, messages: list[Message]) -> None:
        for each in messages:
            if self.scene.count("messages"):
                self.receive(each)

    def _take_batch(self, response: http.Head) -> bool:
        self._take(batch := [self.envelope.read("host", each) for each in read_batch(response)])
        return bool(batch)

    async def _keep_polling(self, client: Client) -> None:
        while True:
            has_news = self._take_batch(await self._exchange(client, 5))
            await asyncio.sleep(0 if has_news else 0.02)

    async def _keep_posting(self, client: Client) -> None:
        while (text := await self._outbox.take(3600)) is not None:
            response = await self._exchange(client, None, text)
            if response.status >= 300:
                self.refusals.append(describe(response))
            self._take(messages := posted_messages(self.protocol, "host", response.body))
            self.answers_posts |= bool(messages)
            self._unposted -= 1

    def write_text(self, text: str, id: Any = None) -> None:
        self._unposted += 1
        self._outbox.put(text)

    async def catches_up(self) -> bool:
        return await self.until(3600, lambda: not self._unposted) and not self.ended

    def _close(self, abruptly: bool) -> None:
        while self._tasks:
            self._tasks.pop().cancel()
