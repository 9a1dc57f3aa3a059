"""What a binding makes of a proxy's entries. It does no I/O."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum

from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.protocol import Protocol
from plugwire.session.recording import Entry
from plugwire.wire.json_text import read_json


class Sign(Enum):
    """What a binding says in its own words, outside the protocol's messages."""

    ARRIVAL = "arrives"
    ADMISSION = "is admitted"
    DISMISSAL = "sent DISCONNECT"
    REFUSAL = "refused the handshake"
    POLL = "poll"
    """One has been answered, in a protocol that has no other request."""


@dataclass(frozen=True)
class Typed:
    """A valid value of one of the protocol's types, which is not a message."""

    name: str


Event = Message | Sign | Typed | Broken


@dataclass(frozen=True)
class Repeat:
    """A request like the last of that method, with these changes."""

    method: str
    body: str | None = None
    query: str = ""


def posted_messages(protocol: Protocol, sender: str, body: str | bytes) -> list[Message]:
    if body.lstrip()[:1] not in ("[", "{", b"[", b"{"):
        return []
    if isinstance(value := read_json(body), list):
        return [protocol.envelope.read(sender, each) for each in value]
    message = protocol.envelope.read(sender, value)
    is_reply = message.id is not None and any(map(protocol.has_reply, protocol.messages))
    return [message] if message.name is not None or is_reply else []


class Reader:
    """For a binding in which each entry of the kind `message` is one."""

    frames_rule = "WS-FRAMES"
    usual_path = "/"

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.path = str(protocol.discovery.get("path", self.usual_path)).rstrip("/")

    def unreadable_rule(self, sender: str) -> str:
        return self.frames_rule

    def conversation(self, request: Entry, is_upgraded: bool) -> Hashable:
        """Plain requests are one conversation, and each WebSocket is another."""
        return request.connection if is_upgraded else "plain"

    def is_ours(self, request: Entry) -> bool:
        """A host may serve other things on its port."""
        return request.target.partition("?")[0].rstrip("/") == self.path

    def read(self, entry: Entry) -> Message:
        return self.protocol.envelope.read(entry.sender, read_json(entry.body))

    def read_all(self, entry: Entry) -> list[Message]:
        """The one message, or those of a batch."""
        protocol, value = self.protocol, read_json(entry.body)
        if not protocol.takes_batches:
            return [protocol.envelope.read(entry.sender, value)]
        return [protocol.envelope.read(entry.sender, each) for each in protocol.unbatched(value)]

    def posted(self, entry: Entry) -> list[Message]:
        """Those in a body that need not hold any. A receipt such as {"ok":true} is none."""
        return posted_messages(self.protocol, entry.sender, entry.body)

    def message(self, conversation: Hashable, entry: Entry) -> Iterable[Event]:
        return self.read_all(entry)

    def request(self, conversation: Hashable, entry: Entry) -> Iterator[Event]:
        yield from ()

    def response(self, conversation: Hashable, request: Entry, entry: Entry) -> Iterator[Event]:
        yield from ()

    # For a proxy that speaks in the name of one side

    def text_of(self, message: Message) -> str:
        """On a stream or a WebSocket."""
        return message.text

    def repeat(self, message: Message | None) -> Repeat | None:
        """Without either. `message` is None where the protocol has no request to send."""
        return Repeat("POST", message.text) if message else None
