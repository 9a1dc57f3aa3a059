"""One Socket.IO connection."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from plugwire.bindings.socketio.packets import (
    Decoder,
    Kind,
    Packet,
    compose,
    message_of,
    read_packet,
)
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.envelopes import Message
from plugwire.session import link
from plugwire.session.peer import Peer
from plugwire.wire import websocket

USUAL_PATH = "/socket.io/"


class Link(link.Link):
    def __init__(self, peer: Peer, socket: websocket.WebSocket) -> None:
        super().__init__(peer)
        self.socket = socket
        self.packets: Inbox[Packet] = Inbox()
        """All that have come. It ends with the socket, and `messages` with the main namespace."""
        self._decoder = Decoder()
        self._highest_id = 0
        self.scene.spawn(self._read())

    @abstractmethod
    def _screen(self, packet: Packet) -> None:
        """Checks a packet, raising Broken, and does what any peer would do about it."""

    def take(self, data: websocket.Message) -> None:
        if (packet := self._decoder.take(data)) is None:
            return
        self._screen(packet)
        if message := message_of(self.protocol, self.role, packet):
            self.receive(message)
        elif packet.namespace == "/" and packet.kind in (Kind.DISCONNECT, Kind.CLOSE):
            self.is_dismissed |= packet.kind is Kind.DISCONNECT
            self.end(f"the packet {packet}")
        self.packets.put(packet)

    async def _read(self) -> None:
        self.end(ending := await self.socket.read_all(self.take, "SIO-FRAMES"))
        self.packets.end(ending)

    def fresh_number(self) -> int:
        self._highest_id = max(self._highest_id + 1, super().fresh_number())
        return self._highest_id

    def send(self, *packets: Any) -> None:
        """As they are, in one TCP segment. The case itself judges what they cause."""
        for text in (each for each in packets if isinstance(each, str) and len(each) < 1 << 16):
            try:
                packet = read_packet(text)
            except (Broken, NoVerdict):
                continue
            message = message_of(self.protocol, self.peer.own_role, packet)
            if message and not (message.name and self.monitor.is_open(message.sender, message.id)):
                self.enter(message).is_sound = False
        self.socket.send(*packets)

    def write_text(self, text: str, id: Any = None) -> None:
        self.socket.send(compose(Kind.EVENT, text, id=None if text.isdigit() else id))

    def write_answer(self, text: str, request: Message | None) -> None:
        self.socket.send(compose(Kind.ACK, text, id=(request and request.id) or 0))

    def read_junk(self, text: str) -> Message:
        """With an id where one is declared, so that a handler finds its callback."""
        message = super().read_junk(text)
        message.id = self.fresh_number() if self.protocol.has_reply(message.name) else None
        # Digits in place of a payload are read as an id.
        message.id = int(text) if text.isascii() and text.isdigit() else message.id
        return message

    def _close(self, abruptly: bool) -> None:
        self.socket.leave(abruptly)

    async def catches_up(self) -> bool:
        return await self.socket.answers_ping() and not self.ended

    async def expect(
        self, rule: str, what: str, wanted: Callable[[Packet], bool], seconds: float = PATIENCE
    ) -> Packet:
        return await self.packets.expect(rule, what, seconds, wanted)

    async def leaves_within(self, seconds: float) -> str | None:
        """How the testee left the main namespace or the connection; None if it stayed."""
        return self.ended if await self.messages.ends_within(seconds) else None
