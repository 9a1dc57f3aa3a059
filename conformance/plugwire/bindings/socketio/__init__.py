"""spec/socketio.md: Socket.IO 5 over Engine.IO 4."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from urllib.parse import parse_qs

from plugwire.bindings import Binding, frame_cases, http_cases
from plugwire.bindings.socketio import as_host, as_plugin, host_cases, plugin_cases, polling_cases
from plugwire.bindings.socketio.link import USUAL_PATH
from plugwire.bindings.socketio.packets import (
    SEPARATOR,
    Decoder,
    Kind,
    auth_fault,
    compose,
    message_of,
    polled_message,
)
from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.protocol import Protocol
from plugwire.session.reading import Event, Reader, Repeat, Sign, Typed
from plugwire.session.recording import Entry

_PACKET_HEADS = (
    *("", "1", "2", "3", "4", "5", "6", "7", "40", "41", "43", "44", "47", "4a", "42/x,", "42/x"),
    *("40/x,", "450-", "451-", "45-", "461-0", "42-1", f"42{2**53}", f"43{2**64}"),
)
_ALIASES = {"WS:FRAMES": "SIO-FRAMES", "WS:FRAGMENTS": "SIO-FRAGMENTS"}
_SIGNS = {
    Kind.CONNECT: Sign.ADMISSION,
    Kind.CONNECT_ERROR: Sign.REFUSAL,
    Kind.DISCONNECT: Sign.DISMISSAL,
}


class _Reader(Reader):
    frames_rule = "SIO-FRAMES"
    usual_path = USUAL_PATH

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self._decoders: dict[tuple[Hashable, str], Decoder] = defaultdict(Decoder)

    def conversation(self, request: Entry, is_upgraded: bool) -> Hashable:
        return parse_qs(request.target.partition("?")[2]).get("sid", [""])[0] or request.connection

    def _take(self, conversation: Hashable, sender: str, data: str | bytes) -> list[Event]:
        packet = self._decoders[conversation, sender].take(data)
        if packet is None or packet.namespace != "/":
            return []
        if message := message_of(self.protocol, sender, packet):
            return [message]
        if (packet.kind, sender) != (Kind.CONNECT, "plugin"):
            return [_SIGNS[packet.kind]] if packet.kind in _SIGNS else []
        if fault := auth_fault(self.protocol, packet):
            return [Sign.ARRIVAL, Broken("MSG-VALID", "a valid `auth`", fault)]
        return [Sign.ARRIVAL, *[Typed("auth")] * ("auth" in self.protocol.schemas)]

    def message(self, conversation: Hashable, entry: Entry) -> list[Event]:
        return self._take(conversation, entry.sender, entry.body)

    def request(self, conversation: Hashable, entry: Entry) -> Iterator[Event]:
        body = entry.body if isinstance(entry.body, str) else entry.body.decode(errors="replace")
        for part in filter(None, body.split(SEPARATOR)):
            try:
                yield from self._take(conversation, entry.sender, polled_message(part))
            except Broken as broken:
                yield broken

    def response(self, conversation: Hashable, request: Entry, entry: Entry) -> Iterator[Event]:
        if (request.method, entry.status) == ("GET", 200):
            yield from self.request(conversation, entry)

    def text_of(self, message: Message) -> str:
        return compose(Kind.EVENT, message.text, id=message.id)

    def repeat(self, message: Message | None) -> Repeat | None:
        return Repeat("POST", self.text_of(message)) if message else None


def describe(_: Protocol) -> Binding:
    return Binding(
        pages=("socketio.md", "frames.md", "http.md"),
        peers={"plugin": as_host.Plugin, "host": as_plugin.Host},
        cases={
            "plugin": (plugin_cases, frame_cases),
            "host": (host_cases, polling_cases, frame_cases, http_cases),
        },
        aliases={
            "plugin": _ALIASES | {"WS:UPGRADE": "SIO-REQUEST"},
            "host": _ALIASES | {"WS:UPGRADE": "SIO-OPEN"},
        },
        reader=_Reader,
        preface="auth",
        packets=_PACKET_HEADS,
    )
