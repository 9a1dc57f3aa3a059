"""The runner as a Socket.IO server, facing a plugin."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs

from plugwire import protocol
from plugwire.bindings.socketio.link import USUAL_PATH, Link
from plugwire.bindings.socketio.packets import (
    SEPARATOR,
    Kind,
    Packet,
    auth_fault,
    compose,
    is_ack,
    open_packet,
)
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.ports import Listener
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.envelopes import Message
from plugwire.session.monitor import shown
from plugwire.session.peer import Peer
from plugwire.strict_json import parsed, same
from plugwire.wire import http, launch, websocket

_USUAL_MS = {"first_retry_ms": 1000, "longest_retry_ms": 10_000, "back_within_ms": 10_000}
"""For a protocol without these constants. Stock clients keep within them."""


def _respond(wire: http.Wire, text: str) -> None:
    wire.respond(200, "OK", {"Content-Type": "text/plain; charset=UTF-8"}, text, keep_alive=True)


@dataclass
class _Polled:
    """A session that began on polling, as stock clients do. It gets nothing until it upgrades."""

    posted: list[str] = field(default_factory=list)
    polls: list[http.Wire] = field(default_factory=list)
    is_probed: bool = False

    def serve(self, wire: http.Wire, request: http.Head) -> None:
        if request.method == "POST":
            self.posted += request.body.decode(errors="replace").split(SEPARATOR)
            _respond(wire, "ok")
        else:
            self.polls.append(wire)
            self.end_polls()

    def end_polls(self) -> None:
        while self.is_probed and self.polls:
            _respond(self.polls.pop(), Kind.NOOP.value)


class PluginLink(Link):
    peer: "Plugin"

    def __init__(self, peer: "Plugin", socket: websocket.WebSocket, polled: _Polled | None) -> None:
        super().__init__(peer, socket)
        self.auth: Any = None
        self.pongs: Inbox[Packet] = Inbox()
        self._asked_to_join = False
        self._polled = polled
        """Until the upgrade is complete."""

    def take(self, data: websocket.Message) -> None:
        if self._polled and data == "2probe":
            self.socket.send("3probe")
            self._polled.is_probed = True
            self._polled.end_polls()
        elif self._polled and data == Kind.UPGRADE.value:
            posted, self._polled = self._polled.posted, None
            for each in posted:
                super().take(each)
        else:
            super().take(data)

    def _screen(self, packet: Packet) -> None:
        if packet.kind is Kind.PING:
            raise Broken("SIO-NO-PING", "no ping from the plugin", str(packet))
        if packet.kind in (Kind.OPEN, Kind.UPGRADE, Kind.CONNECT_ERROR):
            raise Broken("SIO-PACKETS", "a packet that a plugin may send", str(packet))
        if not packet.text.startswith("4"):
            return
        if not self._asked_to_join and (packet.kind, packet.namespace) != (Kind.CONNECT, "/"):
            raise Broken("SIO-CONNECT", "CONNECT for the main namespace", str(packet))
        self._asked_to_join = True
        if (packet.kind, packet.namespace) == (Kind.CONNECT, "/"):
            self.auth = packet.payload
            if fault := auth_fault(self.protocol, packet):
                raise Broken(self.peer.auth_rule, "a valid `auth`", fault)

    async def keep_pinging(self, interval: float, timeout: float) -> None:
        await self.until(PATIENCE, lambda: not self._polled)
        while not await self.packets.ends_within(interval):
            self.send(Kind.PING.value)
            pong = await self.packets.take(timeout + SLACK / 2, lambda each: each.text == "3")
            if pong is None and not self.packets.ended:
                raise Broken("SIO-PONG", f"a pong within {timeout:g} s", "none in time")
            if pong:
                self.pongs.put(pong)
        self.pongs.end(str(self.packets.ended))

    def prepare(
        self, event: Any, *, message: str | None = None, id: int | None = None, attachments: int = 0
    ) -> tuple[int, str]:
        """An event's id and packet. Its ack is held to the schema if it is a declared message,
        which for an event given as text is what `message` says."""
        id = self.fresh_number() if id is None else id
        self._highest_id = max(self._highest_id, id)
        name = event[0] if isinstance(event, list) else message
        value = parsed(event) if isinstance(event, str) else event
        self.enter(
            Message("host", value, str(name), id, holds_reply=self.protocol.sends("host", name))
        )
        return id, compose(Kind.EVENT, event, id=id, attachments=attachments)

    def emit(self, event: Any, *, message: str | None = None, id: int | None = None) -> int:
        id, packet = self.prepare(event, message=message, id=id)
        self.send(packet)
        return id

    async def ack(self, id: int, rule: str | None = None, seconds: float | None = None) -> Packet:
        name = next((each.name for each in reversed(self.log) if each.id == id and each.name), None)
        return await self.expect(
            rule or self.protocol.rule("answered", name),
            f"the ack of event {id}",
            lambda each: is_ack(each, id),
            seconds or self.answer_seconds(name),
        )

    async def still_answers(self, rule: str = "") -> None:
        """Without a request to send, the heartbeat shows it."""
        if self.peer.probe() is not None:
            await super().still_answers(rule)
        else:
            self.send(Kind.PING.value)
            await self.expect(rule or "SIO-PONG", "a pong", lambda each: each.text == "3")

    async def telling_ack(self) -> Message:
        """The ack of a plain probe, if the ack of a refused request could be told from it."""
        plain = await self.answer_to(self.ask(self.peer.probe()))
        if not plain.is_failure:
            return plain
        alike = await self.answer_to(self.ask(self.peer.probe()))
        other = self.peer.other_probe
        unlike = await self.answer_to(self.ask(other)) if other else plain
        if same(plain.value, alike.value) and not same(plain.value, unlike.value):
            return plain
        raise Skip(
            "needs a plugin whose failure acks say what failed, such as the command's id; "
            "otherwise a refused request looks like any other failure"
        )

    async def probe_is_answered(self, probe: Message, rule: str) -> None:
        """An ack has no code that would tell a refusal from any other failure."""
        answer = await self.answer_to(probe, rule)
        if answer.is_failure and rule.startswith("JSON-"):
            plain = await self.telling_ack()
            if not same(plain.value, answer.value):
                raise Broken(rule, f"an ack like the plain event's, {shown(plain)}", shown(answer))


class Plugin(Peer):
    """The plugin under test. Set the attributes before it connects."""

    link: PluginLink
    auth_rule = "MSG-VALID"
    polling_rule = ""
    """What a plugin breaks by beginning on polling, if the profile forbids that."""
    other_probe: Any = None
    """A harmless request that asks for something else than the probe."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        constants = protocol.built_in("socketio").constants
        self.ping_interval_ms: int = constants["ping_interval_ms"]
        self.ping_timeout_ms: int = constants["ping_timeout_ms"]
        self.pinging = True
        self.turning_away = False
        """Cuts each connection at its request, so that attempts can be counted."""
        self.attempts: Inbox[float] = Inbox()
        """When each request came."""
        self._links: Inbox[PluginLink] = Inbox()
        self._polled: dict[str, _Polled] = {}
        """By sid."""
        self.listener: Listener

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if self.scene.testee:
            await self.scene.retire_testee()
            self._links, self.attempts = Inbox(), Inbox()
        if not hasattr(self, "listener"):
            self.listener = await self.scene.listen(self.scene.port, self._serve)
        await launch.launch_plugin(self.scene, env)
        self.scene.end_with_testee(self._links, self.attempts)

    async def _has_link(self, seconds: float) -> bool:
        if link := await self._links.take(seconds):
            self._links.items.insert(0, link)
        elif any(not each.is_probed for each in self._polled.values()):
            raise NoVerdict(
                "the plugin stays on HTTP polling, and the runner can test it only over "
                "WebSocket; let it upgrade, or give it the transport `websocket`"
            )
        return link is not None

    async def connect(self, seconds: float) -> PluginLink | None:
        if not await self._has_link(seconds):
            return None
        link = await self.admit()
        # A plugin may set its handlers a moment after it is admitted.
        await asyncio.sleep(SETTLE / 8)
        return link

    async def start(self) -> PluginLink:
        """Starts the plugin and admits it."""
        await self.launch()
        await self.greet(link := await self.admit())
        return link

    async def start_working(self) -> PluginLink:
        """The same, and shows that it answers, so that a later silence has a cause."""
        link = await self.start()
        await link.still_answers()
        return link

    async def knocks(self, rule: str = "SIO-REQUEST", seconds: float = PATIENCE) -> PluginLink:
        """The plugin's next connection, once it has sent CONNECT."""
        if not await self._has_link(seconds):
            raise Broken(rule, "a new WebSocket connection", self._links.silence(seconds))
        self.link = link = self._links.items.pop(0)
        await link.expect("SIO-CONNECT", "CONNECT", lambda each: each.kind is Kind.CONNECT)
        return link

    async def admit(self, rule: str = "SIO-REQUEST", seconds: float = PATIENCE) -> PluginLink:
        link = await self.knocks(rule, seconds)
        link.send(compose(Kind.CONNECT, {"sid": f"socket-{link.socket.wire.number}"}))
        return link

    def timer(self, constant: str) -> float:
        """In seconds, scaled."""
        milliseconds = self.protocol.constants.get(constant, _USUAL_MS[constant])
        return float(milliseconds) / 1000 / self.scene.stage.settings.time_scale

    @property
    def return_seconds(self) -> float:
        return self.timer("back_within_ms") + SLACK

    @property
    def first_retry_window(self) -> float:
        """Long enough to see the first retry of a plugin that makes one."""
        return 2 * self.timer("first_retry_ms") + SETTLE

    async def comes_back(self, rule: str, extra_seconds: float = 0) -> PluginLink:
        link = await self.admit(rule, self.return_seconds + extra_seconds)
        await self.greet(link)
        await link.still_answers(rule)
        return link

    async def stays_away(self, rule: str, seconds: float, link: PluginLink | None = None) -> None:
        self.attempts.items.clear()
        began = time.monotonic()
        if (attempt := await self.attempts.take(seconds)) is not None:
            raise Broken(rule, "no new connection", f"one after {attempt - began:.1f} s")
        if link and (again := await link.packets.take(0, lambda each: each.kind is Kind.CONNECT)):
            raise Broken(rule, "no new CONNECT", str(again))

    def _request_fault(self, request: http.Head, query: Mapping[str, list[str]]) -> Broken | None:
        wanted = self.protocol.discovery.get("path", USUAL_PATH)
        seen = transcript.shorten(f"{request.method} {request.target}", 200)
        if request.target.partition("?")[0] != wanted or query.get("EIO") != ["4"]:
            return Broken("SIO-REQUEST", f"a request for {wanted} with EIO=4", seen)
        if query.get("transport") == ["polling"]:
            rule = self.polling_rule
            return Broken(rule, "transport=websocket", "transport=polling") if rule else None
        has_stray_sid = any(each not in self._polled for each in query.get("sid", ()))
        if query.get("transport") != ["websocket"] or has_stray_sid:
            return Broken("SIO-REQUEST", "transport=websocket, and no sid but a polled one", seen)
        fault = websocket.handshake_fault(request)
        return Broken("SIO-REQUEST", "a WebSocket handshake", fault) if fault else None

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.scene.hear()
        wire = http.Wire(self.scene, reader, writer)
        while request := await wire.expect_request("SIO-REQUEST", "a WebSocket handshake"):
            query = parse_qs(request.target.partition("?")[2])
            polled = self._polled.get(query.get("sid", [""])[0])
            if polled is None:
                self.attempts.put(time.monotonic())
            if broken := self._request_fault(request, query):
                wire.respond(400, "Bad Request", {})
                raise broken
            if self.turning_away or not self.scene.count("messages"):
                wire.cut()
                return
            timers = {"pingInterval": self.ping_interval_ms, "pingTimeout": self.ping_timeout_ms}
            if query["transport"] == ["websocket"]:
                self._links.put(
                    link := PluginLink(self, websocket.WebSocket.accept(wire, request), polled)
                )
                if polled is None:
                    link.send(open_packet(f"session-{wire.number}", (), **timers))
                if self.pinging:
                    await link.keep_pinging(
                        self.ping_interval_ms / 1000, self.ping_timeout_ms / 1000
                    )
                return
            if polled:
                polled.serve(wire, request)
            else:
                self._polled[sid := f"polled-{len(self._polled)}"] = _Polled()
                _respond(wire, open_packet(sid, ["websocket"], **timers))
