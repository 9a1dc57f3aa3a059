"""Holds a transcript to protocol.json, as spec/messages.md says."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import parse_qs

from plugwire import ledger
from plugwire.bindings import http
from plugwire.bindings.json_text import read_json
from plugwire.bindings.longpoll.responses import read_batch
from plugwire.bindings.socketio.packets import SEPARATOR, Decoder, Kind, polled_message
from plugwire.bindings.stdio.rpc import check_envelope
from plugwire.derived.channels.longpoll import posted_messages
from plugwire.derived.channels.socketio import check_auth, message_of
from plugwire.engine.verdict import Broken, Finding, NoVerdict
from plugwire.ledger import Ledger, Message, envelope
from plugwire.protocol import Protocol
from plugwire.recording.file import Entry
from plugwire.recording.tap import TOO_LONG
from plugwire.spec import OTHER_ROLE

_FRAMES_RULES = {"socketio": "SIO-FRAMES", "stdio": "RPC-FRAMES", "longpoll": "LP-POLL"}


@dataclass(frozen=True)
class Fault:
    line: int
    role: str
    finding: Finding


@dataclass
class _Talk:
    """One plugin's conversation, which may take many connections."""

    ledger: Ledger
    decoders: dict[str, Decoder] = field(default_factory=lambda: defaultdict(Decoder))
    asked: dict[Message, Entry] = field(default_factory=dict)
    last_heard: float = 0.0
    is_readable: bool = True


def _as_bytes(body: str | bytes) -> bytes:
    return body.encode() if isinstance(body, str) else body


class Audit:
    def __init__(self, protocol: Protocol, reply_seconds: float) -> None:
        self.protocol = protocol
        self.faults: list[Fault] = []
        self.unjudged: list[tuple[int, str]] = []
        """What could not be read, by line."""
        self.seen: Counter[tuple[str, str]] = Counter()
        """By sender and name. That of an untagged answer is its schema's."""
        self.still_open = 0
        """Requests whose conversation ended before their answer was due."""
        self._reply_seconds = reply_seconds
        self._talks: dict[Hashable, _Talk] = defaultdict(lambda: _Talk(Ledger(protocol)))
        self._open: dict[int, _Talk] = {}
        """By connection."""
        self._requests: dict[int, deque[Entry]] = defaultdict(deque)

    def run(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.kind != "end":
                self._judged(entry, self._take)
            for talk in self._open.values():
                talk.last_heard = entry.seconds
        for talk in self._talks.values():
            self._close(talk)
        self.faults.sort(key=lambda each: each.line)

    def _judged(self, entry: Entry, step: Callable[[Entry], object]) -> None:
        try:
            step(entry)
        except Broken as broken:
            self.faults.append(Fault(entry.line, entry.sender, broken.finding))
        except NoVerdict as problem:
            self.unjudged.append((entry.line, str(problem)))

    def _close(self, talk: _Talk) -> None:
        for request, entry in talk.asked.items():
            is_due = request.is_judged and ledger.needs_answer(self.protocol, request.name)
            waited = talk.last_heard - entry.seconds
            if request.answer or not is_due:
                continue
            if waited < self._reply_seconds or not talk.is_readable:
                self.still_open += 1
                continue
            missing = Finding("MSG-ANSWERS", f"an answer to {request}", f"none for {waited:.0f} s")
            self.faults.append(Fault(entry.line, OTHER_ROLE[entry.sender], missing))

    def _talk_of(self, request: Entry, response: Entry | None = None) -> _Talk:
        """Plain requests are one conversation, unless they name a Socket.IO session."""
        session = parse_qs(request.target.partition("?")[2]).get("sid", [""])[0]
        if self.protocol.binding == "socketio":
            return self._talks[session or request.connection]
        return self._talks[request.connection if response and response.status == 101 else "plain"]

    def _take(self, entry: Entry) -> None:
        number = entry.connection
        if entry.kind == "request":
            self._requests[number].append(entry)
            self._open[number] = talk = self._talk_of(entry)
            if entry.method == "POST" and self._is_ours(entry):
                self._take_body(talk, entry, entry)
        elif entry.kind == "response" and self._requests[number]:
            request = self._requests[number].popleft()
            self._open[number] = talk = self._talk_of(request, entry)
            if self._is_ours(request) and entry.status != 101:
                self._take_body(talk, request, entry)
        elif entry.kind == "message":
            self._take_text(self._open.setdefault(number, self._talks[number]), entry, entry.body)
        elif entry.kind == "close" and number in self._open:
            self._open.pop(number).last_heard = entry.seconds
        elif entry.kind == "unreadable":
            self._open.get(number, self._talks[number]).is_readable = False
            if entry.body == TOO_LONG:
                raise NoVerdict(TOO_LONG)
            rule = _FRAMES_RULES.get(self.protocol.binding, "WS-FRAMES")
            is_batch = (rule, entry.sender) == ("LP-POLL", "host")
            raise Broken(
                "LP-BATCH" if is_batch else rule, "what the binding allows", str(entry.body)
            )

    def _is_ours(self, request: Entry) -> bool:
        """A host may serve other things on its port."""
        usual = "/socket.io" if self.protocol.binding == "socketio" else "/"
        path = self.protocol.discovery.get("path", usual).rstrip("/")
        target = request.target.partition("?")[0].rstrip("/")
        # On long-poll the rest of the path may name a mailbox.
        is_below = self.protocol.binding == "longpoll" and target.startswith(f"{path}/")
        return (target == path or is_below) and request.method in ("GET", "POST")

    def _take_body(self, talk: _Talk, request: Entry, entry: Entry) -> None:
        protocol, body = self.protocol, _as_bytes(entry.body)
        is_poll = entry.kind == "response" and request.method == "GET"
        if protocol.binding == "socketio":
            if entry.kind == "request" or (is_poll and entry.status == 200):
                for part in filter(None, body.decode(errors="replace").split(SEPARATOR)):
                    self._judged(entry, partial(self._take_polled, talk, part))
            return
        if protocol.binding == "longpoll" and is_poll:
            values = read_batch(http.Head({}, status=200, body=body)) if entry.status == 200 else []
        elif entry.kind == "response":
            values = posted_messages(protocol, body)
        elif any(protocol.sends("plugin", each) for each in protocol.messages):
            value = read_json(body)
            values = (
                value if isinstance(value, list) and protocol.binding == "longpoll" else [value]
            )
        else:
            values = []
        for value in values:
            self._note(talk, entry, envelope(protocol, entry.sender, value))

    def _take_polled(self, talk: _Talk, part: str, entry: Entry) -> None:
        self._take_text(talk, entry, polled_message(part))

    def _take_text(self, talk: _Talk, entry: Entry, data: str | bytes) -> None:
        protocol = self.protocol
        if protocol.binding != "socketio":
            value = read_json(data)
            if protocol.binding == "stdio":
                check_envelope(value)
            self._note(talk, entry, envelope(protocol, entry.sender, value))
        elif packet := talk.decoders[entry.sender].take(data):
            if (packet.kind, packet.namespace, entry.sender) == (Kind.CONNECT, "/", "plugin"):
                self.seen["plugin", "auth"] += "auth" in protocol.schemas
                check_auth(protocol, packet)
            elif message := message_of(protocol, entry.sender, packet):
                self._note(talk, entry, message)

    def _note(self, talk: _Talk, entry: Entry, message: Message) -> None:
        def take(_: Entry) -> None:
            request = talk.ledger.take(message)
            name = message.name or f"{request.name if request else 'unknown'}.reply"
            self.seen[message.sender, name] += 1
            if self.protocol.rejects_unknown and ledger.is_undeclared(self.protocol, message.name):
                raise Broken("MSG-DECLARED", "only declared messages", str(message))

        self._judged(entry, take)
        if talk.ledger.open[-1:] == [message]:
            talk.asked[message] = entry
