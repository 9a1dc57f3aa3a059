"""spec/streamable-http.md: each message is posted, and a response is JSON or a stream of events."""

from collections.abc import Hashable, Iterator

from plugwire.bindings import Binding, body_cases, http_cases
from plugwire.bindings.streamable import client_cases, server_cases
from plugwire.bindings.streamable.as_client import Server
from plugwire.bindings.streamable.as_server import Client
from plugwire.protocol import Protocol
from plugwire.session.reading import Event, Reader
from plugwire.session.recording import Entry
from plugwire.spec import OTHER_ROLE


class _Reader(Reader):
    def unreadable_rule(self, sender: str) -> str:
        return "SH-RESPONSE" if sender == _listener(self.protocol) else "SH-POST"

    def conversation(self, request: Entry, is_upgraded: bool) -> Hashable:
        return request.session or "plain"

    def request(self, conversation: Hashable, entry: Entry) -> Iterator[Event]:
        if entry.method == "POST":
            yield from self.read_all(entry)

    def response(self, conversation: Hashable, request: Entry, entry: Entry) -> Iterator[Event]:
        if request.method == "POST" and entry.status == 200 and entry.body:
            yield from self.read_all(entry)


def _listener(protocol: Protocol) -> str:
    return str(protocol.discovery.get("listener", "host"))


def describe(protocol: Protocol) -> Binding:
    server = _listener(protocol)
    return Binding(
        pages=("streamable-http.md", "http.md"),
        peers={server: Server, OTHER_ROLE[server]: Client},
        cases={server: (server_cases, body_cases, http_cases), OTHER_ROLE[server]: (client_cases,)},
        reader=_Reader,
        listener=server,
    )
