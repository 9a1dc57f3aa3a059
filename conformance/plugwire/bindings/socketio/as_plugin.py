"""The runner as a Socket.IO client, facing a host."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Mapping
from typing import Any

from plugwire import protocol
from plugwire.bindings.socketio.link import USUAL_PATH, Link
from plugwire.bindings.socketio.packets import Kind, Packet, compose
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.session.peer import Peer
from plugwire.wire import http, launch
from plugwire.wire.spellings import WORDS
from plugwire.wire.websocket import BadFrame, Message, WebSocket

_PAYLOADS = {
    Kind.OPEN: ("open", "SIO-OPEN"),
    Kind.CONNECT: ("connect", "SIO-ADMIT"),
    Kind.CONNECT_ERROR: ("connect_error", "SIO-ADMIT"),
}


def check_host_packet(packet: Packet) -> None:
    if packet.kind is Kind.UPGRADE or (packet.kind is Kind.PONG and packet.text != "3probe"):
        raise Broken("SIO-PACKETS", "a packet that a host may send", str(packet))
    if packet.kind in _PAYLOADS and packet.namespace == "/":
        name, rule = _PAYLOADS[packet.kind]
        if fault := protocol.built_in("socketio").schemas[name].fault(packet.payload):
            raise Broken(rule, f"a valid `{name}`", f"{packet}: {fault}")


def answers_connect(packet: Packet) -> bool:
    return packet.kind in (Kind.CONNECT, Kind.CONNECT_ERROR)


class HostLink(Link):
    peer: "Host"

    def __init__(self, peer: "Host", socket: WebSocket) -> None:
        super().__init__(peer, socket)
        self.opening: dict[str, Any] = {}
        self.ponging = True
        self._admitted_at = 0.0

    def _screen(self, packet: Packet) -> None:
        check_host_packet(packet)
        if packet.kind is Kind.PING and self.ponging:
            self.send(Kind.PONG.value + packet.text[1:])

    async def opens(self) -> None:
        first = await self.expect("SIO-OPEN", "an open packet", lambda _: True)
        if first.kind is not Kind.OPEN:
            raise Broken("SIO-OPEN", "an open packet first", str(first))
        self.opening = first.payload

    async def is_admitted(self, rule: str | None = None) -> None:
        """After a CONNECT that deserves it."""
        answer = await self.expect(rule or "SIO-ADMIT", "an answer to CONNECT", answers_connect)
        if (answer.kind, answer.namespace) != (Kind.CONNECT, "/"):
            if not (rule or self.scene.stage.profile.is_shipped):
                raise NoVerdict(
                    f"the host sent {answer}; put an `auth` that it admits into SAMPLES in the "
                    "protocol's cases.py"
                )
            raise Broken(rule or self.peer.admit_rule, "CONNECT", str(answer))
        self._admitted_at = time.monotonic()

    async def settled(self) -> None:
        """A host may register a plugin a moment after it has said that it admits it."""
        await asyncio.sleep(max(0, self._admitted_at + SETTLE / 2 - time.monotonic()))

    async def stays(self, rule: str, seconds: float = SETTLE) -> None:
        if leaving := await self.leaves_within(seconds):
            raise Broken(rule, f"connection {self.socket.wire.number} stays", leaving)

    async def is_turned_away(self, rule: str, what: str) -> None:
        """After a CONNECT that does not deserve admission. Any way of saying no will do."""
        refusals = (Kind.CONNECT_ERROR, Kind.DISCONNECT, Kind.CLOSE)
        refusal = await self.packets.take(PATIENCE, lambda each: each.kind in refusals)
        if refusal is None and not self.packets.ended:
            admitted = any(answers_connect(each) for each in self.packets.items)
            seen = (
                f"admission, and then {self.packets.silence(PATIENCE)}"
                if admitted
                else self.packets.silence(PATIENCE)
            )
            raise Broken(rule, f"a refusal of {what}", seen)


class Host(Peer):
    """The host under test."""

    is_listened_to = True
    admit_rule = "SIO-ADMIT"

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._names = (f"plugin-{number}" for number in itertools.count(1))

    def target(self, query: str = "EIO=4&transport=websocket") -> str:
        return f"{self.protocol.discovery.get('path', USUAL_PATH)}?{query}"

    def auth(self, name: str) -> Any:
        """A valid one. In a profile, those of different names do not clash."""
        return self.sample("auth") if "auth" in self.protocol.schemas else {}

    def new_auth(self) -> Any:
        return self.auth(next(self._names))

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        self.address = await launch.launch_host(self.scene, env)

    async def connect(self, seconds: float) -> HostLink:
        link = await self.open()
        link.send(compose(Kind.CONNECT, self.preface or self.new_auth()))
        await link.is_admitted()
        await link.settled()
        return link

    @classmethod
    def has_round_trip(cls, protocol: protocol.Protocol, role: str) -> bool:
        return True

    async def round_trip(self, rule: str) -> None:
        """Without a request to send, a CONNECT is all that gets an answer."""
        if self.probe() is not None:
            await super().round_trip(rule)
        else:
            await self.join(self.auth(f"{WORDS}-{next(self._names)}"), rule)

    async def start(self) -> HostLink:
        """Starts the host and joins it, so that a later refusal has a cause."""
        await self.launch()
        link = await self.join()
        await link.stays(self.admit_rule, 0.1)
        return link

    async def upgrade(
        self, target: str, headers: Mapping[str, str] | None = None, address: str = ""
    ) -> HostLink:
        """Raises NoMessage if the host does not take the WebSocket."""

        dialling = WebSocket.dial(self.scene, address or self.address, target, headers or {})
        return HostLink(self, await http.in_time(dialling, PATIENCE))

    async def open(
        self, rule: str = "SIO-OPEN", headers: Mapping[str, str] | None = None, address: str = ""
    ) -> HostLink:
        try:
            link = await self.upgrade(self.target(), headers, address)
        except http.NoMessage as refusal:
            raise Broken(rule, "the WebSocket handshake succeeds", str(refusal)) from None
        await link.opens()
        return link

    async def join(self, auth: Any = None, rule: str | None = None) -> HostLink:
        link = await self.open(rule or "SIO-OPEN")
        link.send(compose(Kind.CONNECT, self.new_auth() if auth is None else auth))
        await link.is_admitted(rule)
        if self.protocol.opening or self.prepare:
            await link.settled()
            self.link = link
            await self.greet(link)
        return link

    async def http_request(
        self,
        method: str,
        query: str,
        body: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> http.Head:
        """One plain request on a connection of its own. Raises NoMessage."""
        fields = {} if body is None else {"Content-Type": "text/plain;charset=UTF-8"}
        fields |= headers or {}
        label = http.label_of(headers or {})
        return await http.request_once(
            self.scene, self.address, method, self.target(query), fields, body, label
        )

    async def _first_message(self, query: str, headers: Mapping[str, str]) -> Message | None:
        socket = await WebSocket.dial(self.scene, self.address, self.target(query), headers)
        # Stock servers refuse some upgrades by writing HTTP behind their 101.
        with contextlib.suppress(BadFrame), contextlib.closing(socket.wire):
            async with contextlib.aclosing(socket.messages()) as messages:
                return await anext(messages, None)
        return None

    async def opens_no_session(
        self, rule: str, what: str, query: str, headers: Mapping[str, str] | None = None
    ) -> None:
        """Tries both transports; `query` has `{}` for the transport's name. Any refusal will do."""
        expected = f"a refusal of {what}"
        try:
            first = await http.in_time(
                self._first_message(query.format("websocket"), headers or {}), PATIENCE
            )
        except http.Silence as silence:
            raise Broken(rule, expected, str(silence)) from None
        except http.NoMessage:
            first = None
        if isinstance(first, str) and first.startswith(Kind.OPEN.value):
            raise Broken(rule, expected, f"a session: {first}")
        with contextlib.suppress(http.NoMessage):
            response = await http.in_time(
                self.http_request("GET", query.format("polling"), None, headers), PATIENCE
            )
            if response.status == 200 and response.body.startswith(Kind.OPEN.value.encode()):
                raise Broken(rule, expected, "status 200, with an open packet")

    async def admits(
        self, rule: str, headers: Mapping[str, str] | None = None, address: str = ""
    ) -> None:
        await self.open(rule, headers, address)

    async def refuses(self, rule: str, what: str, headers: Mapping[str, str]) -> None:
        await self.opens_no_session(rule, what, "EIO=4&transport={}", headers)
