"""Carries the messages of any protocol on this binding."""

import asyncio
import itertools
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs

from plugwire import protocol
from plugwire.bindings import http, websocket
from plugwire.bindings.socketio.as_plugin import check_host_packet
from plugwire.bindings.socketio.packets import (
    SEPARATOR,
    Decoder,
    Kind,
    Packet,
    compose,
    open_packet,
)
from plugwire.derived.channels.sockets import Awaiting, Dialling, SocketChannel
from plugwire.derived.stock import Stock, parsed
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.ledger import Message
from plugwire.protocol import Protocol


def message_of(declared: Protocol, sender: str, packet: Packet) -> Message | None:
    if packet.namespace != "/" or packet.kind not in (Kind.EVENT, Kind.ACK):
        return None
    if packet.kind is Kind.ACK:
        return Message(sender, packet.payload, None, packet.id)
    name = declared.name_of(packet.payload)
    return Message(
        sender, packet.payload, str(packet.payload[0]) if name is None else name, packet.id
    )


def check_auth(declared: Protocol, connect: Packet) -> None:
    schema = declared.schemas.get("auth")
    if fault := schema and schema.fault({} if connect.payload is None else connect.payload):
        raise Broken("MSG-VALID", "a valid `auth`", f"{connect}: {fault}")


class _Packets(SocketChannel):
    frames_rule = "SIO-FRAMES"
    usual_path = "/socket.io/"

    def __init__(self, scene: Scene, stock: Stock) -> None:
        super().__init__(scene, stock)
        self._ids = itertools.count()
        self._decoder = Decoder()
        self.openings: Inbox[Packet] = Inbox()

    def screen(self, packet: Packet) -> None:
        """Does what any peer would do about it."""

    async def begin(self) -> None:
        self._decoder, self.openings = Decoder(), Inbox()

    async def opening(self, rule: str, what: str) -> Packet:
        if packet := await self.openings.take(PATIENCE):
            return packet
        raise Broken(rule, what, self.ending.silence(PATIENCE))

    def take(self, data: websocket.Message) -> None:
        if (packet := self._decoder.take(data)) is None:
            return
        self.screen(packet)
        if message := message_of(self.protocol, self.role, packet):
            self.on_message(message)
        elif packet.namespace == "/" and packet.kind in (Kind.DISCONNECT, Kind.CLOSE):
            self.ending.end(f"the packet {packet}")
            self.socket.pongs.end("left")
        elif packet.namespace == "/" and packet.kind in (
            Kind.OPEN,
            Kind.CONNECT,
            Kind.CONNECT_ERROR,
        ):
            self.openings.put(packet)

    def wrap(self, value: Any, *, asks: bool) -> Message:
        id = next(self._ids) if asks else None
        return Message(self.own_role, value, self.protocol.name_of(value), id)

    def wrap_text(self, text: str) -> Message:
        """With an id where one is declared, so that a handler finds its callback."""
        declared = self.protocol.messages.get(self.protocol.name_of(parsed(text)) or "", {})
        message = self.wrap(parsed(text), asks="reply" in declared)
        # Digits in place of a payload are read as an id.
        message.id = int(text) if text.isascii() and text.isdigit() else message.id
        return message

    def write(self, text: str, id: Any) -> None:
        self.socket.send(compose(Kind.EVENT, text, id=None if text.isdigit() else id))

    def reply(self, request: Message, value: Any) -> Message:
        self.socket.send(compose(Kind.ACK, value, id=request.id))
        return Message(self.own_role, value, None, request.id)


class ToHost(_Packets, Dialling):
    upgrade_rule = "SIO-OPEN"
    query = "?EIO=4&transport=websocket"

    def screen(self, packet: Packet) -> None:
        check_host_packet(packet)
        if packet.kind is Kind.PING:
            self.socket.send(Kind.PONG.value + packet.text[1:])

    async def begin(self) -> None:
        await super().begin()
        if (first := await self.opening("SIO-OPEN", "an open packet")).kind is not Kind.OPEN:
            raise Broken("SIO-OPEN", "an open packet first", str(first))
        auth = self.stock.sample("auth") if "auth" in self.protocol.schemas else None
        self.socket.send(compose(Kind.CONNECT, self.auth or auth))
        answer = await self.opening("SIO-ADMIT", "an answer to CONNECT")
        if answer.kind is not Kind.CONNECT:
            raise NoVerdict(f"the host sent {answer}; give an `auth` that it admits in SAMPLES")
        # A host may set its handlers a moment after it has said that it admits a plugin.
        await asyncio.sleep(SETTLE / 8)


def _query(request: http.Head) -> dict[str, list[str]]:
    return parse_qs(request.target.partition("?")[2])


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


class ToPlugin(_Packets, Awaiting):
    upgrade_rule = "SIO-REQUEST"

    def __init__(self, scene: Scene, stock: Stock) -> None:
        super().__init__(scene, stock)
        self._polled: dict[str, _Polled] = {}
        """By sid."""
        self._upgrading: dict[websocket.WebSocket, _Polled] = {}

    def meet(self, wire: http.Wire, request: http.Head) -> websocket.WebSocket | None:
        query = _query(request)
        session = self._polled.get(query.get("sid", [""])[0])
        if (query.get("EIO"), query.get("transport")) != (["4"], ["polling"]):
            socket = super().meet(wire, request)
            if socket and session:
                self._upgrading[socket] = session
            return socket
        if session:
            session.serve(wire, request)
        else:
            self._polled[sid := f"polled-{len(self._polled)}"] = _Polled()
            _respond(wire, open_packet(sid, ["websocket"]))
        return None

    async def connect(self, seconds: float) -> bool:
        if await super().connect(seconds):
            return True
        if any(not each.is_probed for each in self._polled.values()):
            raise NoVerdict("the plugin stays on polling, and the runner needs it to upgrade")
        return False

    def take(self, data: websocket.Message) -> None:
        session = self._upgrading.get(self.socket)
        if session and data == "2probe":
            self.socket.send("3probe")
            session.is_probed = True
            session.end_polls()
        elif session and data == Kind.UPGRADE.value:
            for each in self._upgrading.pop(self.socket).posted:
                super().take(each)
        else:
            super().take(data)

    def request_fault(self, request: http.Head) -> str | None:
        query = _query(request)
        if (query.get("EIO"), query.get("transport")) != (["4"], ["websocket"]):
            return f"{request.target}, which lacks EIO=4 or transport=websocket"
        return super().request_fault(request)

    def screen(self, packet: Packet) -> None:
        if packet.kind in (Kind.OPEN, Kind.PING, Kind.UPGRADE, Kind.CONNECT_ERROR):
            raise Broken("SIO-PACKETS", "a packet that a plugin may send", str(packet))

    async def _keep_pinging(self, socket: websocket.WebSocket, seconds: float) -> None:
        while not await socket.pongs.ends_within(seconds):
            socket.send(Kind.PING.value)

    async def begin(self) -> None:
        await super().begin()
        constants, number = protocol.built_in("socketio").constants, self.socket.wire.number
        if self.socket not in self._upgrading:
            self.socket.send(open_packet(f"session-{number}"))
        self.scene.spawn(self._keep_pinging(self.socket, constants["ping_interval_ms"] / 1000))
        check_auth(self.protocol, await self.opening("SIO-CONNECT", "CONNECT"))
        self.socket.send(compose(Kind.CONNECT, {"sid": f"socket-{number}"}))
        await asyncio.sleep(SETTLE / 8)
