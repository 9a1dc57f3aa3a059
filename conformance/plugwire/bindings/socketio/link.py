"""One Socket.IO connection. Whatever a case is about, all that the testee sends is checked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from plugwire.bindings.socketio.packets import Decoder, Kind, Packet
from plugwire.bindings.websocket import BadFrame, WebSocket
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken


@dataclass(frozen=True)
class Dialect:
    """What the binding needs to know of a profile: samples, and the ids of its requirements."""

    auth: Callable[[str], Any]
    """A valid auth for the plugin of that name. Plugins of different names do not clash."""
    probe: Callable[[str], list[Any]]
    """A harmless event that every plugin must ack, padded with that text. It ends in an object."""
    other_probe: list[Any]
    """One that asks for something else."""
    succeeded: Callable[[Any], bool]
    """Whether that payload of a probe's ack is a success."""
    probe_timeout: str
    """The constant that says how soon."""
    return_timeout: str
    """The constant that says how soon a plugin is back after losing its transport."""
    first_retry: str
    longest_retry: str
    transport_rule: str
    auth_rule: str
    admit_rule: str
    event_rule: str
    """That a declared event is valid, and asks for an ack if it has a reply."""
    answer_rule: str
    reply_rule: str
    """That the ack of a declared event is valid."""
    other_rules: Mapping[str, str] = field(default_factory=dict)
    """By the name of an event or a reply: its rule, where that is not one of those two."""


class Link(ABC):
    role = ""
    """The testee's."""

    def __init__(self, socket: WebSocket, dialect: Dialect) -> None:
        self.socket = socket
        self.scene = socket.wire.scene
        self.dialect = dialect
        self.packets: Inbox[Packet] = Inbox()
        self.send = socket.send
        self.scene.spawn(self._read())

    @abstractmethod
    def _screen(self, packet: Packet) -> None:
        """Checks a packet, raising Broken, and does what any peer would do about it."""

    async def _read(self) -> None:
        decoder = Decoder()
        try:
            async for message in self.socket.messages():
                if packet := decoder.take(message):
                    self._screen(packet)
                    self.packets.put(packet)
        except BadFrame as fault:
            raise Broken("SIO-FRAMES", "frames as in RFC 6455", str(fault)) from None
        self.socket.wire.record(transcript.NOTE, self.socket.ending)
        self.packets.end(self.socket.ending)

    def _check_event(self, event: Packet) -> None:
        name = event.payload[0]
        if event.namespace != "/" or not self.scene.protocol.sends(self.role, name):
            return
        rule = self.dialect.other_rules.get(name, self.dialect.event_rule)
        if fault := self.scene.protocol.schemas[name].fault(event.payload):
            finding = rule, f"a valid `{name}`", f"{event}: {fault}"
            if self.scene.stage.profile.requirements[rule].level == "MUST":
                raise Broken(*finding)
            self.scene.report(*finding)
        if event.id is None and "reply" in self.scene.protocol.messages[name]:
            raise Broken(rule, f"an ack id on `{name}`", str(event))

    async def expect(
        self, rule: str, what: str, wanted: Callable[[Packet], bool], seconds: float = PATIENCE
    ) -> Packet:
        return await self.packets.expect(rule, what, seconds, wanted)

    async def leaves_within(self, seconds: float) -> str | None:
        """How the testee left the main namespace or the connection; None if it stayed."""
        leaving = await self.packets.take(
            seconds,
            lambda each: each.kind in (Kind.DISCONNECT, Kind.CLOSE) and each.namespace == "/",
        )
        return str(leaving) if leaving else self.packets.ended

    async def expect_pong_frame(self) -> None:
        if not await self.socket.answers_ping():
            expected = "a pong frame with the ping frame's payload"
            raise Broken("SIO-FRAMES", expected, self.packets.silence(PATIENCE))
