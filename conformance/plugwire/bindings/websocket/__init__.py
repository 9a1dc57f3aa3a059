"""spec/websocket.md: one message in each WebSocket message."""

from collections.abc import Hashable, Iterator

from plugwire.bindings import Binding, frame_cases, http_cases
from plugwire.bindings.websocket import as_host, as_plugin
from plugwire.protocol import Protocol
from plugwire.session.reading import Event, Reader, Sign
from plugwire.session.recording import Entry
from plugwire.spec import ROLES

_ALIASES = {f"WS:{each}": f"WS-{each}" for each in ("UPGRADE", "FRAMES", "FRAGMENTS")}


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
        pages=("websocket.md", "frames.md", "http.md"),
        peers={"plugin": as_host.Plugin, "host": as_plugin.Host},
        cases={"plugin": (frame_cases,), "host": (frame_cases, http_cases)},
        aliases=dict.fromkeys(ROLES, _ALIASES),
        reader=_Reader,
    )
