"""Reads the bytes of one connection as they pass, and changes none of them."""

import zlib
from abc import ABC, abstractmethod
from collections import deque
from typing import Any

import h11
from wsproto import events
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.extensions import Extension, PerMessageDeflate

from plugwire.bindings.stdio.frames import BadFrame, FrameReader
from plugwire.hiding import hidden
from plugwire.recording.file import Writer, text_or_bytes
from plugwire.spec import ROLES

LONGEST_BODY = 64 << 20
TOO_LONG = f"a message of over {LONGEST_BODY >> 20} MiB"

_ZLIB_OR_GZIP = 47


class _Unreadable(Exception):
    pass


class Tap(ABC):
    def __init__(self, writer: Writer, connection: int) -> None:
        self._writer = writer
        self._connection = connection
        self._is_lost = False
        self._has_ended = False

    @abstractmethod
    def _read(self, sender: str, data: bytes) -> None:
        """`data` is empty when the sender has closed."""

    def _add(self, sender: str, kind: str, body: str | bytes | None = None, **more: Any) -> None:
        self._writer.add(kind, body, connection=self._connection, **{"from": sender}, **more)

    def feed(self, sender: str, data: bytes) -> None:
        try:
            if not self._is_lost:
                self._read(sender, data)
        except (_Unreadable, BadFrame, h11.RemoteProtocolError, zlib.error) as fault:
            self._is_lost = True
            # A peer may leave at any moment, also in the middle of a message.
            if data:
                self._add(sender, "unreadable", str(fault))
        if not data and not self._has_ended:
            self._has_ended = True
            self._add(sender, "close")


class StreamTap(Tap):
    def __init__(self, writer: Writer) -> None:
        super().__init__(writer, 1)
        self._frames = {role: FrameReader() for role in ROLES}

    def _read(self, sender: str, data: bytes) -> None:
        self._frames[sender].feed(data)
        while (body := self._frames[sender].next()) is not None:
            self._add(sender, "message", text_or_bytes(body))


def _decoded(body: bytes, head: h11.Request | h11.Response) -> str | bytes:
    if dict(head.headers).get(b"content-encoding", b"").lower() in (b"gzip", b"deflate"):
        body = zlib.decompressobj(_ZLIB_OR_GZIP).decompress(body, LONGEST_BODY + 1)
    if len(body) > LONGEST_BODY:
        raise _Unreadable(TOO_LONG)
    return text_or_bytes(body)


class PortTap(Tap):
    """HTTP/1.1, and WebSocket after an upgrade."""

    def __init__(self, writer: Writer, connection: int) -> None:
        super().__init__(writer, connection)
        self._parsers = {"plugin": h11.Connection(h11.SERVER)}
        self._heads: dict[str, h11.Request | h11.Response] = {}
        self._bodies = {role: bytearray() for role in ROLES}
        self._requests: deque[h11.Request] = deque()
        self._unparsed = dict.fromkeys(ROLES, b"")
        """What has come while it cannot yet be known what it is."""
        self._sockets: dict[str, Connection] = {}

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
        if sender == "plugin" and sender not in self._parsers and not is_upgrading:
            self._parsers[sender] = h11.Connection(h11.SERVER)
        if sender == "host" and sender not in self._parsers:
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
                self._heads[sender] = event
            elif isinstance(event, h11.Data):
                self._collect(sender, event.data)
            elif isinstance(event, h11.EndOfMessage | h11.ConnectionClosed):
                self._finish(sender)
                if rest := self._parsers.pop(sender).trailing_data[0]:
                    self._read(sender, rest)
                return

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
            named = {
                "method": head.method.decode(),
                "target": hidden(head.target.decode("latin-1")),
            }
            self._add(sender, "request", _decoded(self._whole(sender), head), **named)
        elif head:
            if self._requests:
                self._requests.popleft()
            self._add(
                sender, "response", _decoded(self._whole(sender), head), status=head.status_code
            )

    def _upgrade(self, response: h11.InformationalResponse, rest: bytes) -> None:
        self._add("host", "response", status=101)
        agreed = dict(response.headers).get(b"sec-websocket-extensions", b"").decode("latin-1")
        for sender, reader in (("host", ConnectionType.CLIENT), ("plugin", ConnectionType.SERVER)):
            extensions: list[Extension] = []
            if agreed.startswith(PerMessageDeflate.name):
                extensions.append(PerMessageDeflate())
                extensions[0].finalize(agreed)
            self._sockets[sender] = Connection(reader, extensions)
        for sender, early in (("plugin", self._unparsed["plugin"]), ("host", rest)):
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
            if isinstance(event, events.Message):
                is_text = isinstance(event.data, str)
                self._collect(sender, event.data.encode() if is_text else event.data)
                if event.message_finished:
                    whole = self._whole(sender)
                    self._add(sender, "message", whole.decode() if is_text else whole)
