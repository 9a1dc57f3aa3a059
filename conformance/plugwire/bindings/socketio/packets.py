"""Socket.IO packets, read strictly."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from plugwire import envelopes, protocol, strict_json
from plugwire.engine.transcript import shorten
from plugwire.engine.verdict import Broken
from plugwire.wire.json_text import read_json
from plugwire.wire.websocket import Message, describe

SEPARATOR = "\x1e"
"""Between the packets of one polling body."""


class Kind(Enum):
    """The digits that a packet starts with."""

    OPEN = "0"
    CLOSE = "1"
    PING = "2"
    PONG = "3"
    UPGRADE = "5"
    NOOP = "6"
    CONNECT = "40"
    DISCONNECT = "41"
    EVENT = "42"
    ACK = "43"
    CONNECT_ERROR = "44"


_EVENT, _ACK = Kind.EVENT, Kind.ACK
"""To look a member of an enum up is slow."""
_BINARY = {"5": Kind.EVENT, "6": Kind.ACK}
_PLAIN = {kind.value[1:]: kind for kind in Kind}
_FORMS = {"2": "event", "3": "ack", "5": "event", "6": "ack"}
_MESSAGE = re.compile(
    r"4(?:(?P<plain>[0-4])|(?P<binary>[56])(?P<count>[0-9]{1,9})-)"
    r"(?:(?P<namespace>/[^,]*),?)?(?P<id>[0-9]{0,30})(?P<payload>.*)",
    re.DOTALL,
)


@dataclass(slots=True)
class Packet:
    kind: Kind
    text: str
    namespace: str = "/"
    id: int | None = None
    payload: Any = None
    attachments: list[bytes] = field(default_factory=list)

    def __str__(self) -> str:
        return shorten(self.text, 200)


def compose(
    kind: Kind,
    payload: Any = None,
    *,
    id: int | None = None,
    namespace: str = "/",
    attachments: int = 0,
) -> str:
    """`payload` is a JSON value, or as a `str` the text of one."""
    head = f"4{int(kind.value[1]) + 3}{attachments}-" if attachments else kind.value
    text = (
        payload
        if isinstance(payload, str)
        else ""
        if payload is None
        else strict_json.dumps(payload)
    )
    return (
        head
        + ("" if namespace == "/" else f"{namespace},")
        + ("" if id is None else str(id))
        + text
    )


def open_packet(sid: str, upgrades: Sequence[str] = (), **timers: int) -> str:
    """`timers` are members that take the place of the usual ones."""
    constants = protocol.built_in("socketio").constants
    opening = {
        "sid": sid,
        "upgrades": upgrades,
        "pingInterval": constants["ping_interval_ms"],
        "pingTimeout": constants["ping_timeout_ms"],
        "maxPayload": constants["max_payload_bytes"],
    }
    return compose(Kind.OPEN, opening | timers)


def is_ack(packet: Packet, id: int) -> bool:
    return (packet.kind, packet.namespace, packet.id) == (Kind.ACK, "/", id)


def is_event(packet: Packet, name: str) -> bool:
    return packet.kind is Kind.EVENT and packet.namespace == "/" and packet.payload[0] == name


def polled_message(part: str) -> Message:
    """What one part of a polling body stands for."""
    try:
        return base64.b64decode(f"{part[1:]}==") if part.startswith("b") else part
    except ValueError:
        raise Broken("SIO-PACKETS", "base64 behind a `b`", part) from None


def placeholder(number: int) -> dict[str, Any]:
    return {"_placeholder": True, "num": number}


def _malformed(expected: str, message: Message) -> Broken:
    return Broken("SIO-PACKETS", expected, shorten(describe(message), 200) or "an empty message")


def _placeholders(value: Any) -> Iterator[Any]:
    if isinstance(value, dict) and value.get("_placeholder") is True:
        yield value.get("num")
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _placeholders(inner)


def _parse_message(text: str) -> tuple[Packet, int]:
    match = _MESSAGE.fullmatch(text)
    if match is None:
        raise _malformed("a Socket.IO packet", text)
    plain, binary, announced, namespace, id, payload = match.groups()
    kind = _BINARY[binary] if binary else _PLAIN[plain]
    name = _FORMS.get(binary or plain)
    if not id and name == "ack":
        raise _malformed("an ack with its event's id", text)
    if payload and plain == "1":
        raise _malformed("a DISCONNECT without a payload", text)
    value = read_json(payload) if payload else None
    packet = Packet(kind, text, namespace or "/", int(id) if id else None, value)
    if name and protocol.built_in("socketio").schemas[name].fault(value):
        raise _malformed(f"a payload that is a valid `{name}`", text)
    count = int(announced) if announced else 0
    if count and any(
        type(each) is not int or not 0 <= each < count for each in _placeholders(packet.payload)
    ):
        raise _malformed(f"placeholders numbered below {count}", text)
    return packet, count


def read_packet(text: str) -> Packet:
    """One of Socket.IO's own, without its attachments."""
    return _parse_message(text)[0]


def message_of(
    declared: protocol.Protocol, sender: str, packet: Packet
) -> envelopes.Message | None:
    is_event = packet.kind is _EVENT
    if packet.namespace != "/" or not (is_event or packet.kind is _ACK):
        return None
    name = declared.name_of(packet.payload) or str(packet.payload[0]) if is_event else None
    return envelopes.Message(sender, packet.payload, name, packet.id)


def auth_fault(declared: protocol.Protocol, connect: Packet) -> str | None:
    schema = declared.schemas.get("auth")
    fault = schema and schema.fault({} if connect.payload is None else connect.payload)
    return f"{connect}: {fault}" if fault else None


class Decoder:
    """Turns one connection's messages into packets. It raises Broken for a malformed one."""

    def __init__(self) -> None:
        self._partial: Packet | None = None
        self._expected = 0

    def take(self, message: Message) -> Packet | None:
        """None while a packet still lacks attachments."""
        if isinstance(message, bytes):
            if self._partial is None:
                raise _malformed("text, since no packet announced an attachment", message)
            self._partial.attachments.append(message)
        elif not message.startswith("4"):
            return self._engine_packet(message)
        elif self._partial is not None:
            raise _malformed(f"the attachments of {self._partial}", message)
        else:
            self._partial, self._expected = _parse_message(message)
        if len(self._partial.attachments) < self._expected:
            return None
        whole, self._partial = self._partial, None
        return whole

    @staticmethod
    def _engine_packet(text: str) -> Packet:
        try:
            kind = Kind(text[:1])
        except ValueError:
            raise _malformed(
                "an Engine.IO packet, which starts with a digit from 0 to 6", text
            ) from None
        return Packet(kind, text, payload=read_json(text[1:]) if kind is Kind.OPEN else None)
