"""Reads the bytes of one connection as they pass, and changes none of them."""

import hashlib
import zlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Any

import h11
from wsproto import events
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.extensions import Extension, PerMessageDeflate

from plugwire.hiding import hidden
from plugwire.session.recording import Entry, text_or_bytes
from plugwire.spec import OTHER_ROLE, ROLES
from plugwire.wire.events import MEDIA_TYPE, EventReader
from plugwire.wire.frames import BadFrame, Framing

Sink = Callable[[Entry], None]

LONGEST_BODY = 64 << 20
TOO_LONG = f"a message of over {LONGEST_BODY >> 20} MiB"

_ZLIB_OR_GZIP = 47


class _Unreadable(Exception):
    pass


class Tap(ABC):
    def __init__(self, sink: Sink, connection: int) -> None:
        self._sink = sink
        self._connection = connection
        self._is_lost = False
        self._has_ended = False

    @abstractmethod
    def _read(self, sender: str, data: bytes) -> None:
        """`data` is empty when the sender has closed."""

    @abstractmethod
    def framed(self, sender: str, text: str) -> bytes | None:
        """A message as the sender would write it now. None if it could not."""

    def _add(self, sender: str, kind: str, body: str | bytes = "", **more: Any) -> None:
        self._sink(Entry(kind, self._connection, sender, body, **more))

    def _end(self, sender: str, code: int = 0) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._add(sender, "close", status=code)

    def feed(self, sender: str, data: bytes) -> None:
        try:
            if not self._is_lost:
                self._read(sender, data)
        except (_Unreadable, BadFrame, h11.RemoteProtocolError, zlib.error) as fault:
            self._is_lost = True
            # A connection may break at any moment, also in the middle of a message.
            if data or isinstance(fault, BadFrame):
                self._add(sender, "unreadable", str(fault))
        if not data:
            self._end(sender)


class StreamTap(Tap):
    def __init__(self, sink: Sink, framing: Framing) -> None:
        super().__init__(sink, 1)
        self._framing = framing
        self._frames = {role: framing.reader() for role in ROLES}

    def _read(self, sender: str, data: bytes) -> None:
        frames = self._frames[sender]
        frames.feed(data)
        while (body := frames.next()) is not None:
            self._add(sender, "message", text_or_bytes(body))
        if not data and frames.unfinished:
            raise BadFrame(f"{frames.unfinished}, and then the stream ended")

    def framed(self, sender: str, text: str) -> bytes | None:
        return None if self._frames[sender].unfinished else self._framing.frame(text)


def _decoded(body: bytes, head: h11.Request | h11.Response) -> str | bytes:
    if dict(head.headers).get(b"content-encoding", b"").lower() in (b"gzip", b"deflate"):
        body = zlib.decompressobj(_ZLIB_OR_GZIP).decompress(body, LONGEST_BODY + 1)
    if len(body) > LONGEST_BODY:
        raise _Unreadable(TOO_LONG)
    return text_or_bytes(body)


class PortTap(Tap):
    """HTTP/1.1, and WebSocket after an upgrade."""

    def __init__(self, sink: Sink, connection: int, server: str, session_header: str) -> None:
        super().__init__(sink, connection)
        self.last_request: h11.Request | None = None
        self._server, self._client = server, OTHER_ROLE[server]
        self._session_header = session_header.lower().encode()
        self._events: EventReader | None = None
        """While a response is a stream of them."""
        self._parsers = {self._client: h11.Connection(h11.SERVER)}
        self._heads: dict[str, h11.Request | h11.Response] = {}
        self._bodies = {role: bytearray() for role in ROLES}
        self._requests: deque[h11.Request] = deque()
        self._unparsed = dict.fromkeys(ROLES, b"")
        """What has come while it cannot yet be known what it is."""
        self._sockets: dict[str, Connection] = {}

    @property
    def is_upgraded(self) -> bool:
        return bool(self._sockets)

    def _read(self, sender: str, data: bytes) -> None:
        if self._sockets:
            self._read_frames(sender, data)
        elif (parser := self._parser_of(sender)) is None:
            self._unparsed[sender] = (self._unparsed[sender] + data)[:LONGEST_BODY]
        elif data or sender in self._heads:
            waiting, self._unparsed[sender] = self._unparsed[sender], b""
            parser.receive_data(waiting + data)
            self._read_http(sender, parser)

    def _parser_of(self, sender: str) -> h11.Connection | None:
        """Each message has a new one, since requests may be sent ahead of their responses."""
        is_upgrading = self._requests and b"upgrade" in dict(self._requests[-1].headers)
        if sender == self._client and sender not in self._parsers and not is_upgrading:
            self._parsers[sender] = h11.Connection(h11.SERVER)
        if sender == self._server and sender not in self._parsers:
            asked = self._requests[0] if self._requests else None
            headers = [each for each in (asked.headers if asked else ()) if each[0] == b"upgrade"]
            parser = self._parsers[sender] = h11.Connection(h11.CLIENT)
            method = asked.method if asked else b"GET"
            parser.send(h11.Request(method=method, target="/", headers=[(b"Host", b""), *headers]))
        return self._parsers.get(sender)

    def _read_http(self, sender: str, parser: h11.Connection) -> None:
        while (event := parser.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
            if isinstance(event, h11.InformationalResponse) and event.status_code == 101:
                self._upgrade(event, parser.trailing_data[0])
                return
            if isinstance(event, h11.Request | h11.Response):
                self._begin(sender, event)
            elif (
                isinstance(event, h11.Data) and sender == self._server and self._events is not None
            ):
                for each in self._events.feed(bytes(event.data)):
                    self._add(sender, "message", text_or_bytes(each))
                if len(self._events) > LONGEST_BODY:
                    raise _Unreadable(TOO_LONG)
            elif isinstance(event, h11.Data):
                self._collect(sender, event.data)
            elif isinstance(event, h11.EndOfMessage | h11.ConnectionClosed):
                self._finish(sender)
                if rest := self._parsers.pop(sender).trailing_data[0]:
                    self._read(sender, rest)
                return

    def _session(self, head: h11.Request | h11.Response) -> str:
        """The value itself may be all that it takes to act in a user's name."""
        value = dict(head.headers).get(self._session_header)
        return hashlib.sha256(value).hexdigest()[:12] if value else ""

    def _begin(self, sender: str, head: h11.Request | h11.Response) -> None:
        self._heads[sender] = head
        is_stream = (
            dict(head.headers).get(b"content-type", b"").lower().startswith(MEDIA_TYPE.encode())
        )
        if isinstance(head, h11.Response) and is_stream:
            self._add(sender, "response", status=head.status_code, session=self._session(head))
            self._events = EventReader()

    def _collect(self, sender: str, data: bytes | bytearray) -> None:
        self._bodies[sender] += data
        if len(self._bodies[sender]) > LONGEST_BODY:
            raise _Unreadable(TOO_LONG)

    def _whole(self, sender: str) -> bytes:
        body, self._bodies[sender] = bytes(self._bodies[sender]), bytearray()
        return body

    def _finish(self, sender: str) -> None:
        head = self._heads.pop(sender, None)
        if isinstance(head, h11.Request):
            self._requests.append(head)
            self.last_request = head
            named = {
                "method": head.method.decode(),
                "target": hidden(head.target.decode("latin-1")),
            }
            self._add(
                sender,
                "request",
                _decoded(self._whole(sender), head),
                session=self._session(head),
                **named,
            )
        elif head:
            if self._requests:
                self._requests.popleft()
            if self._events is None:
                body = _decoded(self._whole(sender), head)
                self._add(
                    sender, "response", body, status=head.status_code, session=self._session(head)
                )
            self._events = None

    def framed(self, sender: str, text: str) -> bytes | None:
        if not self._sockets or self._has_ended or self._bodies[sender]:
            return None
        side = ConnectionType.SERVER if sender == self._server else ConnectionType.CLIENT
        return Connection(side).send(events.TextMessage(text))

    def _upgrade(self, response: h11.InformationalResponse, rest: bytes) -> None:
        self._add(self._server, "response", status=101)
        agreed = dict(response.headers).get(b"sec-websocket-extensions", b"").decode("latin-1")
        for sender, reader in (
            (self._server, ConnectionType.CLIENT),
            (self._client, ConnectionType.SERVER),
        ):
            extensions: list[Extension] = []
            if agreed.startswith(PerMessageDeflate.name):
                extensions.append(PerMessageDeflate())
                extensions[0].finalize(agreed)
            self._sockets[sender] = Connection(reader, extensions)
        for sender, early in ((self._client, self._unparsed[self._client]), (self._server, rest)):
            if early:
                self.feed(sender, early)

    def _read_frames(self, sender: str, data: bytes) -> None:
        socket = self._sockets[sender]
        if not data or socket.state is not ConnectionState.OPEN:
            return
        socket.receive_data(data)
        for event in socket.events():
            # wsproto reports a frame that it cannot parse as a close that changes no state.
            if isinstance(event, events.CloseConnection) and socket.state is ConnectionState.OPEN:
                raise _Unreadable(event.reason or "a malformed frame")
            if isinstance(event, events.CloseConnection):
                self._end(sender, int(event.code))
            if isinstance(event, events.Message):
                is_text = isinstance(event.data, str)
                self._collect(sender, event.data.encode() if is_text else event.data)
                if event.message_finished:
                    whole = self._whole(sender)
                    self._add(sender, "message", whole.decode() if is_text else whole)
