"""The runner as an HTTP server, facing a client."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from plugwire.bindings.streamable.as_client import JSON
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import SETTLE, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes import Message
from plugwire.session.peer import Peer
from plugwire.session.rpc import RpcLink
from plugwire.strict_json import same
from plugwire.wire import events, http, launch
from plugwire.wire.json_text import read_json

Spell = Callable[[str], Iterable[bytes]]
"""From a message's text to the pieces of a stream of events that carries it."""


def _plainly(text: str) -> list[bytes]:
    return [events.event(text)]


class _Response:
    """One that is open. Each piece of a stream is a chunk, in a TCP segment of its own."""

    def __init__(self, wire: http.Wire, headers: Mapping[str, str]) -> None:
        self.wire = wire
        self.headers = headers
        self.texts: Inbox[str] = Inbox()

    async def stream(self, spell: Spell, most: float) -> None:
        self.wire.begin_stream({"Content-Type": events.MEDIA_TYPE, **self.headers})
        while most and (text := await self.texts.take(3600)) is not None:
            self.wire.record(transcript.SENT, text)
            for piece in spell(text):
                self.wire.write_chunk(piece)
                await asyncio.sleep(0 if spell is _plainly else 0.01)
            most -= 1
        self.wire.write_chunk(b"")


class Session(RpcLink):
    peer: "Client"

    def __init__(self, peer: "Client", name: str) -> None:
        super().__init__(peer)
        self.name = name
        self.is_named = False
        """Whether a response has told the client that name."""
        self.stream: _Response | None = None
        self._unsent: list[str] = []
        self._responses: list[tuple[Any, _Response]] = []

    def write_text(self, text: str, id: Any = None) -> None:
        (self.stream.texts.put if self.stream else self._unsent.append)(text)

    def write_answer(self, text: str, request: Message | None) -> None:
        waiting = (each for id, each in self._responses if request and same(id, request.id))
        if response := next(waiting, None):
            response.texts.put(text)
        else:
            self.write_text(text)

    def _close(self, abruptly: bool) -> None:
        self.end("the runner ended the session")
        if self.stream:
            self.stream.texts.end("closed")

    async def need_stream(self) -> None:
        if not await self.until(5 * SETTLE, lambda: self.stream):
            raise Skip("needs a client that asks for the stream of the server's own messages")

    async def is_answered(self, request: Message) -> bool:
        await self.need_stream()
        return await super().is_answered(request)

    async def catches_up(self) -> bool:
        await self.need_stream()
        return await super().catches_up()

    async def take_get(self, wire: http.Wire, headers: Mapping[str, str]) -> None:
        self.stream = stream = _Response(wire, headers)
        stream.texts.items, self._unsent = self._unsent, []
        await stream.stream(_plainly, float("inf"))

    async def take_post(
        self, wire: http.Wire, message: Message, headers: Mapping[str, str]
    ) -> None:
        if message.name is None or message.id is None:
            wire.respond(202, "Accepted", headers, keep_alive=wire.reusable)
            self.receive(message)
            return
        self._responses.append(waiting := (message.id, _Response(wire, headers)))
        self.receive(message)
        if spell := self.peer.spell:
            await waiting[1].stream(spell, 1)
        elif (text := await waiting[1].texts.take(3600)) is not None:
            wire.respond(
                200, "OK", {"Content-Type": JSON, **headers}, text, keep_alive=wire.reusable
            )
        self._responses.remove(waiting)
        self.is_named = True


class Client(Peer):
    """The client under test."""

    may_finish = True
    reconnects = False
    link: Session

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.spell: Spell | None = None
        """How a request is answered, if not with plain JSON."""
        self.offers_stream = True
        self._header: str = self.protocol.discovery.get("session_header", "")
        self._sessions: list[Session] = []
        self._arrivals: Inbox[Session] = Inbox()
        self._is_listening = False

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if self.scene.testee:
            await self.scene.retire_testee()
            self._sessions, self._arrivals = [], Inbox()
        if not self._is_listening:
            self._is_listening = bool(await self.scene.listen(self.scene.port, self._serve))
        await launch.launch_plugin(self.scene, env)

    async def connect(self, seconds: float) -> Session | None:
        return await self._arrivals.take(seconds)

    async def expect_work(self) -> None:
        """A client need not take requests, and a case that has some for it asks for the stream."""
        if await self.link.until(5 * SETTLE, lambda: self.link.stream):
            await super().expect_work()

    def _session_of(self, request: http.Head, message: Message | None) -> Session:
        last = self._sessions[-1] if self._sessions else None
        named = request.headers.get(self._header.lower())
        begins = message is not None and message.name in self.protocol.opening[:1] and named is None
        if last is None or (begins and last.is_named):
            self._sessions.append(last := Session(self, f"session-{len(self._sessions) + 1}"))
            self._arrivals.put(last)
            self.scene.end_with_testee(
                last.messages, last.requests, last.notifications, last.responses
            )
        elif self._header and last.is_named and all(each.name != named for each in self._sessions):
            raise Broken("SH-SESSION", f"{self._header}: {last.name}", named or "no such header")
        return next((each for each in self._sessions if each.name == named), last)

    def check(self, request: http.Head) -> None:
        path, is_post = self.protocol.discovery.get("path", "/"), request.method == "POST"
        accepted = {
            each.partition(";")[0].strip().lower()
            for each in request.headers.get("accept", "").split(",")
        }
        wanted = {JSON, events.MEDIA_TYPE} if is_post else {events.MEDIA_TYPE}
        if request.target.partition("?")[0] != path:
            raise Broken("SH-POST", f"a request for {path}", request.target)
        if is_post and request.media_type != JSON:
            raise Broken("SH-POST", f"Content-Type: {JSON}", request.media_type or "no such header")
        if request.method != "DELETE" and not accepted >= wanted:
            expected = f"Accept: {', '.join(sorted(wanted))}"
            raise Broken("SH-POST", expected, request.headers.get("accept", "no such header"))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.scene.hear()
        wire = http.Wire(self.scene, reader, writer)
        while request := await wire.expect_request("SH-POST", "an HTTP/1.1 request"):
            self.check(request)
            is_post = request.method == "POST"
            message = (
                self.protocol.envelope.read(self.role, read_json(request.body)) if is_post else None
            )
            session = self._session_of(request, message)
            headers = {self._header: session.name} if self._header else {}
            if message:
                await session.take_post(wire, message, headers)
            elif request.method == "GET" and self.offers_stream:
                await session.take_get(wire, headers)
            else:
                wire.respond(405, "Method Not Allowed", {"Allow": "POST"}, keep_alive=wire.reusable)
            if not (wire.reusable and self.scene.count("messages")):
                break
        wire.close()
