"""Feeds a proxy's entries to a monitor for each conversation, live or from a transcript."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

from plugwire.engine.verdict import Broken, Finding, NoVerdict
from plugwire.envelopes import Message
from plugwire.session.monitor import Breach, Monitor
from plugwire.session.reading import Event, Reader, Sign, Typed
from plugwire.session.recording import Entry
from plugwire.session.tap import TOO_LONG

_SLACK = 0.5
"""Seconds by which a timer may be late, since a proxy sees only when a message arrives."""


@dataclass(frozen=True)
class Fault:
    line: int
    role: str
    finding: Finding
    is_of_time: bool = False


@dataclass
class _Conversation:
    """It may take many connections."""

    key: Hashable
    monitor: Monitor
    last: Entry = field(default_factory=lambda: Entry("end"))
    """The latest entry while it went on."""
    is_readable: bool = True
    is_continuous: bool = False
    """It has a socket or a stream. A gap between plain requests may be one between two runs."""


class Audit:
    def __init__(
        self, reader: Reader, rule_for: Callable[[Breach], str], answer_seconds: float | None = None
    ) -> None:
        """`answer_seconds` is in place of the protocol's."""
        self.protocol = reader.protocol
        self.faults: list[Fault] = []
        self.unjudged: list[tuple[int, str]] = []
        """What could not be read, by line."""
        self.seen: dict[tuple[str, str], int] = defaultdict(int)
        """By sender and name. That may be the name of an untagged answer's schema, or of a type."""
        self.still_open = 0
        """Requests whose conversation ended before their answer was due."""
        self.upgraded: set[int] = set()
        """The connections that have become WebSockets."""
        self.on_event: Callable[[Entry, Message | Sign], None] = lambda *_: None
        self._reader = reader
        self._rule_for = rule_for
        self._answer_seconds = answer_seconds
        self._every: list[_Conversation] = []
        self._by_key: dict[Hashable, _Conversation] = {}
        self._by_connection: dict[int, _Conversation] = {}
        self._open: set[int] = set()
        self._latest = Entry("end")
        self._requests: dict[int, deque[Entry]] = defaultdict(deque)

    def _begin(self, key: Hashable, entry: Entry) -> _Conversation:
        self._by_key[key] = begun = _Conversation(
            key, Monitor(self.protocol, entry.seconds, slack=_SLACK)
        )
        begun.monitor.answer_seconds = self._answer_seconds
        self._every.append(begun)
        return begun

    def _leave(self, connection: int) -> None:
        if connection in self._open:
            self._by_connection[connection].last = self._latest
            self._open.remove(connection)

    def _enter(self, connection: int, own: _Conversation) -> _Conversation:
        self._leave(connection)
        self._open.add(connection)
        self._by_connection[connection] = own
        return own

    def _join(self, entry: Entry, key: Hashable) -> _Conversation:
        return self._enter(entry.connection, self._by_key.get(key) or self._begin(key, entry))

    def _current(self, entry: Entry) -> _Conversation:
        return self._by_connection.get(entry.connection) or self._join(entry, entry.connection)

    def _events_around_messages(self, entry: Entry) -> Iterator[Event]:
        reader, requests = self._reader, self._requests[entry.connection]
        if entry.kind == "request":
            requests.append(entry)
            if reader.is_ours(entry):
                yield from reader.request(
                    self._join(entry, reader.conversation(entry, False)).key, entry
                )
        elif (
            entry.kind == "response" and requests and reader.is_ours(request := requests.popleft())
        ):
            is_upgraded = entry.status == 101
            own = (
                self._join(entry, reader.conversation(request, True))
                if is_upgraded
                else self._current(entry)
            )
            own.is_continuous |= is_upgraded
            self.upgraded |= {entry.connection} if is_upgraded else set()
            if entry.session:
                self._by_key.setdefault(entry.session, own)
            yield from reader.response(own.key, request, entry)
        elif entry.kind == "unreadable":
            self._current(entry).is_readable = False
            if entry.body == TOO_LONG:
                raise NoVerdict(TOO_LONG)
            raise Broken(
                reader.unreadable_rule(entry.sender), "what the binding allows", str(entry.body)
            )

    def _note(self, own: _Conversation, line: int, breaches: list[Breach]) -> None:
        for each in breaches:
            if not each.follows_junk and (own.is_continuous or each.kind != "every"):
                finding = Broken(self._rule_for(each), each.expected, each.received).finding
                at = each.message.line if each.message and each.kind == "answered" else line
                self.faults.append(Fault(at, each.role, finding, each.is_of_time))

    def _begins_anew(self, own: _Conversation, message: Message) -> bool:
        states = self.protocol.states
        is_first = bool(states.way_in) and message.name == states.way_in[0].name
        return is_first and own.monitor.state != states.first

    def _take_message(self, entry: Entry, message: Message) -> None:
        own = self._by_connection[entry.connection]
        if own.key == "plain" and not entry.session and self._begins_anew(own, message):
            own = self._enter(entry.connection, self._begin(own.key, entry))
        message.line = entry.line
        if breaches := own.monitor.take(message, entry.seconds):
            self._note(own, entry.line, breaches)
            if any(each.kind in ("form", "valid", "reply", "stray") for each in breaches):
                return
        name = message.name or f"{message.request.name if message.request else 'unknown'}.reply"
        self.seen[message.sender, name] += 1
        self.on_event(entry, message)
        # Without this cycle, a pair is freed at once and costs the collector nothing.
        message.request = None

    def take(self, entry: Entry) -> None:
        try:
            if entry.kind == "message":
                own = self._by_connection.get(entry.connection) or self._current(entry)
                own.is_continuous = own.is_continuous or own.key == entry.connection
                events = self._reader.message(own.key, entry)
            else:
                events = self._events_around_messages(entry)
            for event in events:
                if isinstance(event, Message):
                    self._take_message(entry, event)
                elif isinstance(event, Broken):
                    self.faults.append(Fault(entry.line, entry.sender, event.finding))
                elif isinstance(event, Typed):
                    self.seen[entry.sender, event.name] += 1
                else:
                    self.on_event(entry, event)
        except Broken as broken:
            self.faults.append(Fault(entry.line, entry.sender, broken.finding))
            if entry.connection in self._by_connection:
                self._current(entry).monitor.take(
                    Message(entry.sender, None, None, is_junk=True), entry.seconds
                )
        except NoVerdict as problem:
            self.unjudged.append((entry.line, str(problem)))
        self._latest = entry
        if entry.kind == "close":
            self._leave(entry.connection)

    def finish(self) -> None:
        for connection in list(self._open):
            self._leave(connection)
        for own in self._every:
            if own.is_readable:
                self._note(own, own.last.line, own.monitor.expire(own.last.seconds))
            self.still_open += sum(
                own.monitor.due(each) < float("inf") for each in own.monitor.open
            )
        self.faults.sort(key=lambda each: each.line)
