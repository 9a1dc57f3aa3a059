"""spec/websocket.md: one message in each WebSocket message."""

from collections.abc import Hashable, Iterator

from plugwire.bindings import Binding
from plugwire.bindings.websocket import as_host, as_plugin, cases
from plugwire.protocol import Protocol
from plugwire.session.reading import Event, Reader, Sign
from plugwire.session.recording import Entry


class _Reader(Reader):
    """Plain requests to the same path are taken to carry the same messages."""

    def _is_handshake(self, entry: Entry) -> bool:
        return bool(entry.body) and self.protocol.stated_by(self.read(entry)) is not None

    def request(self, conversation: Hashable, entry: Entry) -> Iterator[Event]:
        if entry.method == "POST" and self.protocol.sent_by("plugin"):
            yield from [Sign.ARRIVAL] * self._is_handshake(entry)
            yield self.read(entry)

    def response(self, conversation: Hashable, request: Entry, entry: Entry) -> Iterator[Event]:
        if entry.status == 101:
            yield Sign.ARRIVAL
        elif messages := self.posted(entry):
            yield from messages
            is_greeted = any(self.protocol.stated_by(each) is not None for each in messages)
            if request.method == "POST" and not is_greeted and self._is_handshake(request):
                yield Sign.REFUSAL


def describe(_: Protocol) -> Binding:
    return Binding(
        pages=("websocket.md",),
        peers={"plugin": as_host.Plugin, "host": as_plugin.Host},
        cases={"plugin": (cases,), "host": (cases,)},
        reader=_Reader,
    )
