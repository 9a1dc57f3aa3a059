"""The runner as an HTTP client, facing a server."""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any

from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.session.monitor import shown
from plugwire.session.peer import Peer
from plugwire.session.rpc import RpcLink
from plugwire.strict_json import parsed
from plugwire.wire import events, http, launch

JSON = "application/json"


class Session(RpcLink):
    peer: "Server"

    def __init__(self, peer: "Server") -> None:
        super().__init__(peer)
        self.has_stream: Inbox[bool] = Inbox()
        """Gets whether the server has opened one for the runner's GET."""
        self.session: dict[str, str] = {}
        """The header that names it, if it has one."""
        self._outbox: Inbox[str] = Inbox()
        self._tasks = [self.scene.spawn(self._post_all())]
        self._unposted = 0

    def write_text(self, text: str, id: Any = None) -> None:
        self._unposted += 1
        self._outbox.put(text)

    def _close(self, abruptly: bool) -> None:
        while self._tasks:
            self._tasks.pop().cancel()

    def on_open(self) -> None:
        super().on_open()
        self._tasks.append(self.scene.spawn(self._listen()))

    async def _post_all(self) -> None:
        """In order. A request's response is not awaited, since it may wait for a later message."""
        while (text := await self._outbox.take(3600)) is not None:
            sent = self.envelope.read(self.peer.own_role, parsed(text))
            self._tasks.append(posting := self.scene.spawn(self.post(text)))
            is_request = sent.name is not None and sent.id is not None
            await asyncio.wait([posting], timeout=0.01 if is_request else None)

    def _take_events(self, reader: events.EventReader, wire: http.Wire, data: bytes) -> None:
        for each in reader.feed(data):
            if self.scene.count("messages"):
                wire.record_received(each)
                self.receive_text(each)

    async def exchange(
        self, method: str, headers: Mapping[str, str], text: str | None
    ) -> http.Head:
        """Takes the messages of a stream of events as they come. Raises NoMessage."""
        name = self.protocol.discovery.get("session_header", "")
        with contextlib.closing(await self.peer.open_wire()) as wire:
            fields = {**self.session, **headers}
            head, body = await wire.begin_request(method, self.peer.path, fields, text)
            if name.lower() in head.headers and not self.session:
                self.session = {name: head.headers[name.lower()]}
            if (head.status, head.media_type) != (200, events.MEDIA_TYPE):
                return await wire.finish_request(head, body)
            wire.record_received(f"200 ({events.MEDIA_TYPE})".encode())
            if method == "GET":
                self.has_stream.put(True)
            reader = events.EventReader()
            async for data in body:
                self._take_events(reader, wire, data)
            return head

    async def _listen(self) -> None:
        expected = "a stream of events, or status 405"
        try:
            head = await self.exchange("GET", {"Accept": events.MEDIA_TYPE}, None)
        except http.Closed:
            return
        except http.NoMessage as fault:
            raise Broken("SH-GET", expected, str(fault)) from None
        if head.status != 405 and (head.status, head.media_type) != (200, events.MEDIA_TYPE):
            self.scene.report(
                "SH-GET", expected, f"status {head.status}, {head.media_type or 'no type'}"
            )
        self.has_stream.put(False)

    def _check_response(self, sent: Message, head: http.Head, rule: str) -> None:
        seen = f"status {head.status}, {head.media_type or 'no type'}"
        if sent.name is None or sent.id is None:
            if head.status != 202 or head.body:
                self.scene.report(
                    rule or "SH-ACCEPTED", f"status 202 and no body for {shown(sent)}", seen
                )
        elif head.status != 200 or head.media_type not in (JSON, events.MEDIA_TYPE):
            raise Broken(
                rule or "SH-RESPONSE", f"status 200, with JSON or events, for {shown(sent)}", seen
            )

    def _entered(self, value: Any) -> Message | None:
        """A case may post a request with other members than those that it has entered."""
        like = self.envelope.read(self.peer.own_role, value)
        for each in (each for each in reversed(self.log) if each.sender == like.sender):
            has_its_id = like.id is not None and (each.name, each.id) == (like.name, like.id)
            if has_its_id or each.value == value:
                return each
        return None

    async def post(self, text: str, rule: str = "") -> None:
        """With `rule` it is the case's own POST."""
        usual = {"Content-Type": JSON, "Accept": f"{JSON}, {events.MEDIA_TYPE}"}
        sent = self._entered(parsed(text))
        is_sound = (
            sent is not None
            and sent.is_sound
            and (sent.name is not None or sent.request is not None)
        )
        try:
            head = await self.exchange("POST", usual, text)
        except http.NoMessage as fault:
            self.end(f"{fault}, to a POST")
            return
        finally:
            self._unposted -= not rule
        body: Any = parsed(head.body.decode(errors="replace")) if head.media_type == JSON else None
        # Beside a refusal in HTTP's terms, a response of JSON-RPC is optional, and so is its id.
        is_error = head.status >= 400 and body is not None and self.envelope.fault(body) is None
        if is_error and sent and not sent.is_junk and sent.name and sent.id is not None:
            self.receive(self.envelope.read(self.role, body | {"id": sent.id}))
        elif (is_error and self.stray_rule is None) or (head.status, head.media_type) == (
            200,
            JSON,
        ):
            self.receive_text(head.body)
        elif head.status >= 400:
            self.refusals.append(f"status {head.status}")
        if is_sound and sent and not (is_error and sent.answer):
            self._check_response(sent, head, rule)

    async def catches_up(self) -> bool:
        return await self.until(PATIENCE, lambda: not self._unposted) and await super().catches_up()


class Server(Peer):
    """The server under test."""

    is_listened_to = True
    link: Session

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.path: str = self.protocol.discovery.get("path", "/")

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if hasattr(self, "link"):
            self.link.close()
        self.address = await launch.launch_host(self.scene, env)

    async def open_wire(self) -> http.Wire:
        return await http.Wire.connect(self.scene, self.address)

    async def connect(self, seconds: float) -> Session:
        return Session(self)
