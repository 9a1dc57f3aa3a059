"""The runner as a Socket.IO server, facing a plugin."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from plugwire import protocol
from plugwire.bindings import http, launch, websocket
from plugwire.bindings.socketio.link import Dialect, Link
from plugwire.bindings.socketio.packets import Kind, Packet, compose, is_ack, open_packet
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.ports import Listener
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.strict_json import same


class PluginLink(Link):
    role = "plugin"

    def __init__(self, socket: websocket.WebSocket, dialect: Dialect) -> None:
        super().__init__(socket, dialect)
        self.auth: Any = None
        self.stray_ack_rule = "SIO-ACK-ID"
        """What an ack of no event breaks. A case that tempts the plugin into one knows better."""
        self.pongs: Inbox[Packet] = Inbox()
        self._asked_to_join = False
        self._next_id = 1
        self._replies: dict[int, str | None] = {}
        self._acked: set[int] = set()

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
        if packet.namespace != "/":
            return
        if packet.kind is Kind.CONNECT:
            self.auth = packet.payload
            if fault := self.scene.protocol.schemas["auth"].fault(packet.payload):
                raise Broken(self.dialect.auth_rule, "a valid `auth`", f"{packet}: {fault}")
        elif packet.kind is Kind.ACK:
            self._check_ack(packet)
        elif packet.kind is Kind.EVENT:
            self._check_event(packet)

    def _check_ack(self, ack: Packet) -> None:
        if ack.id in self._acked:
            raise Broken("SIO-ACK-ID", f"one ack of event {ack.id}", f"a second one: {ack}")
        if ack.id not in self._replies:
            expected = "acks only of the events sent on this connection and namespace"
            raise Broken(self.stray_ack_rule, expected, str(ack))
        self._acked.add(ack.id)
        reply = self._replies[ack.id]
        if reply and (fault := self.scene.protocol.schemas[reply].fault(ack.payload)):
            rule = self.dialect.other_rules.get(reply, self.dialect.reply_rule)
            raise Broken(rule, f"a valid `{reply}`", f"{ack}: {fault}")

    async def keep_pinging(self, interval: float, timeout: float) -> None:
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
        id = self._next_id if id is None else id
        self._next_id = max(self._next_id, id + 1)
        name = event[0] if isinstance(event, list) else message
        self._replies[id] = f"{name}.reply" if self.scene.protocol.sends("host", name) else None
        return id, compose(Kind.EVENT, event, id=id, attachments=attachments)

    def emit(self, event: Any, *, message: str | None = None, id: int | None = None) -> int:
        id, packet = self.prepare(event, message=message, id=id)
        self.send(packet)
        return id

    @property
    def ack_seconds(self) -> float:
        return max(self.scene.seconds(self.dialect.probe_timeout) + SLACK, PATIENCE)

    async def ack(self, id: int, rule: str | None = None, seconds: float | None = None) -> Packet:
        return await self.expect(
            rule or self.dialect.answer_rule,
            f"the ack of event {id}",
            lambda each: is_ack(each, id),
            seconds or self.ack_seconds,
        )

    async def still_answers(self, rule: str | None = None) -> None:
        """Proves that the plugin is alive, and has read all that was sent before."""
        await self.ack(self.emit(self.dialect.probe("")), rule)

    async def telling_ack(self) -> Packet:
        """The ack of a plain probe, if the ack of a refused request could be told from it."""
        plain = await self.ack(self.emit(self.dialect.probe("one")))
        if self.dialect.succeeded(plain.payload):
            return plain
        alike = await self.ack(self.emit(self.dialect.probe("another")))
        unlike = await self.ack(self.emit(self.dialect.other_probe))
        if same(plain.payload, alike.payload) and not same(plain.payload, unlike.payload):
            return plain
        raise Skip("needs a plugin whose failures say what they are about, such as a command's id")


class Plugin:
    """The plugin under test. Set the attributes before it connects."""

    def __init__(self, scene: Scene, dialect: Dialect) -> None:
        constants = protocol.built_in("socketio").constants
        self.scene = scene
        self.dialect = dialect
        self.ping_interval_ms: int = constants["ping_interval_ms"]
        self.ping_timeout_ms: int = constants["ping_timeout_ms"]
        self.pinging = True
        self.turning_away = False
        """Cuts each connection at its request, so that attempts can be counted."""
        self.attempts: Inbox[float] = Inbox()
        """When each request came."""
        self._links: Inbox[PluginLink] = Inbox()
        self.listener: Listener

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        self.listener = await self.scene.listen(self.scene.port, self._serve)
        await launch.launch_plugin(self.scene, env)
        self.scene.end_with_testee(self._links, self.attempts)

    async def start(self) -> PluginLink:
        """Starts the plugin and admits it."""
        await self.launch()
        return await self.admit()

    async def start_working(self) -> PluginLink:
        """The same, and shows that it answers, so that a later silence has a cause."""
        link = await self.start()
        await link.still_answers()
        return link

    async def knocks(self, rule: str = "SIO-REQUEST", seconds: float = PATIENCE) -> PluginLink:
        """The plugin's next connection, once it has sent CONNECT."""
        link = await self._links.expect(rule, "a new WebSocket connection", seconds)
        await link.expect("SIO-CONNECT", "CONNECT", lambda each: each.kind is Kind.CONNECT)
        return link

    async def admit(self, rule: str = "SIO-REQUEST", seconds: float = PATIENCE) -> PluginLink:
        link = await self.knocks(rule, seconds)
        link.send(compose(Kind.CONNECT, {"sid": f"socket-{link.socket.wire.number}"}))
        return link

    @property
    def return_seconds(self) -> float:
        return self.scene.seconds(self.dialect.return_timeout) + SLACK

    @property
    def first_retry_window(self) -> float:
        """Long enough to see the first retry of a plugin that makes one."""
        return 2 * self.scene.seconds(self.dialect.first_retry) + SETTLE

    async def comes_back(self, rule: str, extra_seconds: float = 0) -> PluginLink:
        link = await self.admit(rule, self.return_seconds + extra_seconds)
        await link.still_answers(rule)
        return link

    async def stays_away(self, rule: str, seconds: float, link: PluginLink | None = None) -> None:
        self.attempts.items.clear()
        began = time.monotonic()
        if (attempt := await self.attempts.take(seconds)) is not None:
            raise Broken(rule, "no new connection", f"one after {attempt - began:.1f} s")
        if link and (again := await link.packets.take(0, lambda each: each.kind is Kind.CONNECT)):
            raise Broken(rule, "no new CONNECT", str(again))

    def _request_fault(self, request: http.Head) -> Broken | None:
        path, _, query = request.target.partition("?")
        parameters = parse_qs(query)
        wanted = self.scene.protocol.discovery["path"]
        seen = transcript.shorten(f"{request.method} {request.target}", 200)
        if path != wanted or parameters.get("EIO") != ["4"]:
            return Broken("SIO-REQUEST", f"a request for {wanted} with EIO=4", seen)
        if parameters.get("transport") == ["polling"]:
            return Broken(self.dialect.transport_rule, "transport=websocket", "transport=polling")
        if parameters.get("transport") != ["websocket"] or "sid" in parameters:
            return Broken("SIO-REQUEST", "transport=websocket, and no sid", seen)
        fault = websocket.handshake_fault(request)
        return Broken("SIO-REQUEST", "a WebSocket handshake", fault) if fault else None

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.scene.hear()
        wire = http.Wire(self.scene, reader, writer)
        request = await wire.expect_request("SIO-REQUEST", "a WebSocket handshake")
        if request is None:
            return
        self.attempts.put(time.monotonic())
        if broken := self._request_fault(request):
            wire.respond(400, "Bad Request", {})
            raise broken
        if self.turning_away:
            wire.cut()
            return
        link = PluginLink(websocket.WebSocket.accept(wire, request), self.dialect)
        timers = {"pingInterval": self.ping_interval_ms, "pingTimeout": self.ping_timeout_ms}
        link.send(open_packet(f"session-{wire.number}", (), **timers))
        self._links.put(link)
        if self.pinging:
            await link.keep_pinging(self.ping_interval_ms / 1000, self.ping_timeout_ms / 1000)
