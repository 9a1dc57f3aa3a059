"""spec/longpoll.md"""

from collections.abc import Hashable, Iterator

from plugwire.bindings import Binding, body_cases, http_cases
from plugwire.bindings.longpoll import as_host, host_cases, plain_host, plugin_cases
from plugwire.bindings.longpoll.responses import read_batch
from plugwire.envelopes import Message
from plugwire.protocol import Protocol
from plugwire.session.reading import Event, Reader, Repeat, Sign
from plugwire.session.recording import Entry
from plugwire.wire import http
from plugwire.wire.json_text import read_json


class _Reader(Reader):
    def unreadable_rule(self, sender: str) -> str:
        return "LP-BATCH" if sender == "host" else "LP-POLL"

    def is_ours(self, request: Entry) -> bool:
        """The rest of the path may name a mailbox."""
        return super().is_ours(request) or request.target.startswith(f"{self.path}/")

    def request(self, conversation: Hashable, entry: Entry) -> Iterator[Event]:
        if entry.method == "GET":
            yield Sign.ADMISSION
        elif entry.method == "POST" and as_host.takes_posts(self.protocol):
            value = read_json(entry.body)
            values = value if isinstance(value, list) else [value]
            yield from (self.protocol.envelope.read("plugin", each) for each in values)

    def response(self, conversation: Hashable, request: Entry, entry: Entry) -> Iterator[Event]:
        if request.method == "POST":
            yield from self.posted(entry)
        elif (request.method, entry.status) == ("GET", 200):
            body = entry.body.encode() if isinstance(entry.body, str) else entry.body
            batch = read_batch(http.Head({}, status=200, body=body))
            yield from (self.protocol.envelope.read("host", each) for each in batch)
            if not any(map(self.protocol.needs_answer, self.protocol.messages)):
                yield Sign.POLL

    def repeat(self, message: Message | None) -> Repeat | None:
        """The plugin's own poll may be held for long."""
        return Repeat("POST", message.text) if message else Repeat("GET", query="wait=0")


def describe(_: Protocol) -> Binding:
    return Binding(
        pages=("longpoll.md", "http.md"),
        peers={"plugin": as_host.Plugin, "host": plain_host.PlainHost},
        cases={"plugin": (plugin_cases, body_cases), "host": (host_cases, body_cases, http_cases)},
        reader=_Reader,
    )
