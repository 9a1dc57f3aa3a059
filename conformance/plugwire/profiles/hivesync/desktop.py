"""The runner as a plugin, facing a host over either transport."""

import asyncio
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugwire import envelopes, strict_json
from plugwire.bindings.websocket.as_plugin import Host
from plugwire.bindings.websocket.link import Line, SocketLine
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.wire import JSON_TYPE, Message, handshake, holds, screen
from plugwire.session.link import Link
from plugwire.strict_json import dumps
from plugwire.wire import http
from plugwire.wire.spellings import WORDS

_REPLIES = ("preview_ready", "refactor_applied", "refactor_failed", "error")
_FRAME_FAULTS = (1002, 1007, 1009)
_POLL_SECONDS = 20


def is_last_word(last: Message) -> bool:
    return last["type"] == "error" or (
        last["type"] == "desktop_status" and not last["payload"]["connected"]
    )


class HttpLine(Line):
    """One `client`. Its POSTs go one after another."""

    def __init__(self, desktop: "Desktop") -> None:
        super().__init__(desktop)
        self.query = f"client={secrets.token_hex(8)}"
        self._desktop = desktop
        self._outbox: Inbox[str] = Inbox()
        self._tasks = [self.scene.spawn(self._post_all())]

    def write_text(self, text: str, id: Any = None) -> None:
        self._outbox.put(text)

    def _close(self, abruptly: bool) -> None:
        for task in self._tasks:
            task.cancel()
        self.messages.end("the runner left")

    def _take(self, response: http.Head) -> Message | None:
        is_error = 400 <= response.status < 500 and holds(response.body, "error")
        if response.status == 200 or is_error:
            self.scene.count("messages")
            taken: Message = self.receive_text(response.body)
            return taken
        if response.status != 204:
            raise http.NoMessage(f"status {response.status}")
        return None

    async def post(self, text: str) -> Message | None:
        """Raises NoMessage, as `poll` does."""
        return self._take(await self._desktop.http_request("POST", self.query, text))

    async def poll(self, wait: int | None) -> Message | None:
        query = self.query if wait is None else f"{self.query}&wait={wait}"
        seconds = self.scene.real_seconds("longest_poll_ms") if wait is None else wait
        return self._take(
            await self._desktop.http_request("GET", query, seconds=seconds + PATIENCE)
        )

    async def _post_all(self) -> None:
        try:
            while True:
                if (text := await self._outbox.take(3600)) is not None:
                    await self.post(text)
        except http.NoMessage as fault:
            self.messages.end(f"{fault}, to a POST")

    async def _poll_all(self) -> None:
        try:
            while True:
                found = await self.poll(_POLL_SECONDS)
                await asyncio.sleep(0 if found and not is_last_word(found) else 0.1)
        except http.NoMessage as fault:
            self.messages.end(f"{fault}, to a poll")

    def keep_polling(self) -> None:
        self._tasks.append(self.scene.spawn(self._poll_all()))


class Session:
    """A connection on which the runner behaves as a plugin should."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.scene = line.scene
        self.send = line.send
        self.pinging = True
        self._pings = 0
        self._is_counting = False
        self._last_id = 0
        self.scene.spawn(self._beat())

    def ping(self, text: str = '{"type":"ping"}') -> None:
        self.count_ping()
        self.send(text)

    async def _beat(self) -> None:
        interval = self.scene.seconds("ping_interval_ms")
        while not await self.line.messages.ends_within(interval):
            if self.pinging and not self._is_counting:
                self.ping()

    def count_ping(self) -> None:
        """For one that was sent by other means."""
        self._pings += 1

    async def all_answered(self, rule: str) -> None:
        """Pongs need not have an id, so they are counted.

        The heartbeat rests meanwhile, or its pongs would prolong the wait for a lost one for ever.
        """
        messages, is_pong = self.line.messages, self.line.named("pong")
        self._is_counting = True
        while (pongs := sum(map(is_pong, self.line.history))) < self._pings:
            if not await messages.take(PATIENCE, is_pong):
                received = f"{pongs} of them, and then {messages.ended or 'no more in time'}"
                raise Broken(rule, f"a `pong` for each of {self._pings} pings", received)
        self._is_counting = False
        if pongs > self._pings:
            raise Broken(rule, f"{self._pings} `pong` in all", f"{pongs}")

    async def still_answers(self, rule: str = "HS-PING-REPLY") -> None:
        """Proves that the host is alive, and has read all that was sent before."""
        self.ping()
        await self.all_answered(rule)

    async def reply(self, rule: str, id: str, seconds: float = PATIENCE) -> Message:
        found: Message = await self.line.expect(
            rule, f"a reply to request {id}", self.line.named(*_REPLIES), seconds
        )
        if not strict_json.same(found.get("request_id"), id):
            raise Broken("HS-REQUEST-ID", f"request_id {dumps(id)}", dumps(found))
        return found

    def begin(self, type: str, **payload: Any) -> str:
        self._last_id += 1
        self.send({"type": type, "request_id": f"r{self._last_id}", "payload": payload})
        return f"r{self._last_id}"

    async def ask(self, rule: str, type: str, **payload: Any) -> Message:
        """The first reply."""
        return await self.reply(rule, self.begin(type, **payload))

    async def gets_no_reply(self, rule: str) -> None:
        await self.still_answers(rule)
        if stray := await self.line.messages.take(SETTLE, self.line.named(*_REPLIES)):
            raise Broken(rule, "no further reply", dumps(stray))


def expect_error(rule: str, reply: Message, code: str) -> None:
    if reply["type"] != "error" or reply["payload"]["code"] != code:
        raise Broken(rule, f"`error` with the code {code}", dumps(reply))


class Desktop(Host):
    """The host under test."""

    _session: Session

    @property
    def root(self) -> Path:
        return Path(self.scene.workspace)

    def take(self, link: Link, message: envelopes.Message) -> None:
        screen(link, message)
        super().take(link, message)

    async def start(self, env: Mapping[str, str] | None = None) -> None:
        await self.launch(env)

    async def http_request(
        self,
        method: str,
        query: str,
        body: str | None = None,
        headers: Mapping[str, str] | None = None,
        address: str = "",
        seconds: float = PATIENCE,
    ) -> http.Head:
        """On a connection of its own. Raises NoMessage."""
        fields = {**({} if body is None else JSON_TYPE), **(headers or {})}
        target, label = f"{self.path}?{query}", http.label_of(headers or {})
        exchange = http.request_once(
            self.scene, address or self.address, method, target, fields, body, label
        )
        return await http.in_time(exchange, seconds)

    async def _watch_close(self, line: SocketLine) -> None:
        ending = await line.messages.ending()
        excused = line.closed_by_runner or line.socket.close_code in _FRAME_FAULTS
        if not excused and not (line.history and is_last_word(line.history[-1])):
            # What the case was waiting for says more, so it gets to come first.
            await asyncio.sleep(0.05)
            raise Broken("HS-LAST-WORD", "a status or error before the close", ending)

    def open_http(self) -> HttpLine:
        """It does not poll yet."""
        return HttpLine(self)

    async def open(self) -> Line:
        if self.scene.case.transport == "http":
            client = self.open_http()
            client.keep_polling()
            return client
        line = await self.open_socket()
        self.scene.spawn(self._watch_close(line))
        return line

    async def join(self) -> Session:
        """A new connection, with the handshake sent and a ping answered."""
        session = Session(await self.open())
        session.send(handshake())
        await session.still_answers()
        return session

    async def start_working(self) -> Session:
        await self.start()
        return await self.join()

    async def begin_round_trips(self) -> None:
        self._session = await self.start_working()
        self.link = self._session.line

    async def round_trip(self, rule: str) -> None:
        id = f"{WORDS}{next(self.numbers)}"
        self._session.ping(dumps({"type": "ping", "request_id": id}))
        await self._session.all_answered(rule)
        if all(each.get("request_id") != id for each in self.link.history):
            raise Broken(
                rule, f"a `pong` with request_id {dumps(id)}", dumps(self.link.history[-1])
            )

    async def _is_served_by_post(
        self, headers: Mapping[str, str] | None, address: str
    ) -> str | None:
        """Why a ping gets no pong; None if it does."""
        try:
            response = await self.http_request(
                "POST", "client=net", '{"type":"ping"}', headers, address
            )
        except http.NoMessage as fault:
            return str(fault)
        return None if holds(response.body, "pong") else f"status {response.status}"

    async def admits(
        self, rule: str, headers: Mapping[str, str] | None = None, address: str = ""
    ) -> None:
        await Session(await self.open_socket(rule, headers, address)).still_answers(rule)

    async def refuses(self, rule: str, what: str, headers: Mapping[str, str]) -> None:
        try:
            line = SocketLine(self, await self.upgrade(headers))
        except http.Silence as silence:
            raise Broken(rule, f"a refusal of {what}", str(silence)) from None
        except http.NoMessage:
            pass
        else:
            line.send({"type": "ping"})
            if await line.messages.take(PATIENCE, line.named("pong")):
                raise Broken(rule, f"a refusal of {what}", "a `pong` over WebSocket")
        if await self._is_served_by_post(headers, "") is None:
            raise Broken(rule, f"a refusal of {what}", "a `pong` over HTTP")
