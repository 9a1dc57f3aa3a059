"""HTTP/1.1 over a connection whose every byte the runner controls."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar, cast

import h11

from plugwire.engine import transcript
from plugwire.engine.ports import take_reset_for_close
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import SILENT, Broken
from plugwire.errors import is_of_the_machine
from plugwire.wire.outlet import Outlet

_LONGEST_HEAD = 1 << 16

Answer = TypeVar("Answer")


class NoMessage(Exception):
    """The connection ended, or carried something that is not HTTP. The text says which."""


class Closed(NoMessage):
    def __init__(self) -> None:
        super().__init__("the connection closed")
        SILENT.set(True)


class Silence(NoMessage):
    pass


async def in_time(exchange: Awaitable[Answer], seconds: float) -> Answer:
    """Before Python 3.12, asyncio.wait_for swallows a cancellation that meets the result."""
    task = asyncio.ensure_future(exchange)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    try:
        await asyncio.wait([task], timeout=seconds)
    finally:
        is_late = task.cancel()
    SILENT.set(is_late or isinstance(task.exception(), Closed))
    if is_late:
        raise Silence(f"no response for {seconds:g} s")
    return task.result()


@dataclass(frozen=True)
class Head:
    headers: Mapping[str, str]
    """By lower-case name."""
    method: str = ""
    target: str = ""
    status: int = 0
    body: bytes = b""
    is_old: bool = False
    """It is a request of HTTP/1.0."""

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    def lists(self, header: str, token: str) -> bool:
        return token in (each.strip().lower() for each in self.headers.get(header, "").split(","))


def _headers(event: h11.Request | h11.Response | h11.InformationalResponse) -> dict[str, str]:
    joined: dict[str, str] = {}
    for raw_name, raw_value in event.headers:
        name, value = raw_name.decode(), raw_value.decode("latin-1")
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return joined


def label_of(headers: Mapping[str, str]) -> str:
    """The headers that a case is about, for the transcript."""
    return " ".join(f"({name}: {value[:60]})" for name, value in headers.items())


class Wire:
    """One TCP connection, with its number in the transcript."""

    def __init__(
        self, scene: Scene, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.scene = scene
        self.number = scene.transcript.next_connection()
        self.unread = b""
        """What came behind an HTTP head."""
        self.reusable = False
        """Whether the last request that was read allows another on this connection."""
        self._closed = False
        scene.on_close(writer.close)  # Holding it also keeps the garbage collector from doing so.
        self._reader = reader
        self._writer = writer
        self._outlet = Outlet(scene, self._put)
        self._is_old = False
        """The client speaks HTTP/1.0, and so knows neither chunks nor interim responses."""

    @classmethod
    async def connect(cls, scene: Scene, address: str, *, has_tls: bool = False) -> "Wire":
        try:
            reader, writer = await asyncio.open_connection(address, scene.port, ssl=has_tls or None)
        except OSError as error:
            if is_of_the_machine(error):
                raise
            raise NoMessage(f"no connection: {error.strerror or error}") from None
        scene.adopt(writer)
        take_reset_for_close(reader)
        return cls(scene, reader, writer)

    def record(self, direction: str, text: str) -> None:
        self.scene.transcript.add(direction, text, self.number)

    def record_received(self, data: bytes) -> None:
        self.record(transcript.RECEIVED, data.decode(errors="replace").rstrip())

    def _put(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    def write(self, data: bytes, unmasked: bytes = b"") -> None:
        if not self._closed:
            self._outlet.write(data, unmasked)

    def write_message(self, data: bytes) -> None:
        """A whole request or response, which the scene's spelling may respell."""
        respell = self.scene.spelling.http
        self.write(respell(data) if respell and not self._is_old else data)

    async def read(self) -> bytes:
        """Empty at the end, however the connection ended: a reset is as good as a close."""
        # A full buffer never suspends, and a flooding testee would starve the other cases.
        await asyncio.sleep(0)
        if data := self.unread:
            self.unread = b""
            return data
        try:
            data = await self._reader.read(1 << 16)
        except OSError:
            return b""
        return data if self.scene.count("bytes", len(data)) else b""

    async def peer_leaves(self) -> None:
        """Returns when the peer closes. What it sends meanwhile is kept for the next read."""
        kept = b""
        try:
            while data := await self.read():
                kept += data
        finally:
            self.unread = kept + self.unread

    def close(self) -> None:
        self._closed = True
        # asyncio fails to abort a transport that was closed with output left, as the scene will.
        if self._outlet.is_busy or self._writer.transport.get_write_buffer_size():
            asyncio.get_running_loop().call_later(0.05, self.close)
        else:
            self._writer.close()

    def stop_reading(self) -> None:
        """As a frozen program does, so that the peer's writes soon block."""
        self.record(transcript.NOTE, "the runner stops reading")
        cast(asyncio.ReadTransport, self._writer.transport).pause_reading()

    def cut(self) -> None:
        self.record(transcript.NOTE, "the runner cuts the connection")
        self._writer.transport.abort()

    async def _next_event(self, parser: h11.Connection) -> h11.Event:
        seen = b""
        while True:
            try:
                event = parser.next_event()
            except h11.RemoteProtocolError as error:
                if not seen:
                    raise Closed from None
                self.record(transcript.RECEIVED, transcript.quoted(seen))
                raise NoMessage(f"something that is not HTTP/1.1: {error}") from None
            if isinstance(event, h11.ConnectionClosed):
                raise Closed
            if isinstance(event, h11.Event):
                return event
            data = await self.read()
            seen = (seen + data)[:_LONGEST_HEAD]
            parser.receive_data(data)

    async def read_request(self) -> Head:
        """Reads the next request, with its body. That of an upgrade ends with its head."""
        parser = h11.Connection(h11.SERVER, _LONGEST_HEAD)
        request = await self._next_event(parser)
        assert isinstance(request, h11.Request)
        if parser.they_are_waiting_for_100_continue:
            self.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        headers = _headers(request)
        parts = []
        while "upgrade" not in headers or headers.keys() & {"content-length", "transfer-encoding"}:
            if not isinstance(part := await self._next_event(parser), h11.Data):
                break
            parts.append(bytes(part.data))
        self.unread = parser.trailing_data[0]
        self._is_old = request.http_version != b"1.1"
        method, target = request.method.decode(), request.target.decode("latin-1")
        head = Head(headers, method, target, body=b"".join(parts), is_old=self._is_old)
        self.reusable = not (self._is_old or head.lists("connection", "close"))
        self.record(
            transcript.RECEIVED,
            f"{head.method} {head.target} {head.body.decode(errors='replace')}".rstrip(),
        )
        return head

    async def expect_request(self, rule: str, expected: str) -> Head | None:
        """None if the peer closes first, as does a client that races both address families."""
        try:
            return await self.read_request()
        except Closed:
            self.close()
            return None
        except NoMessage as fault:
            raise Broken(rule, expected, str(fault)) from None

    def respond(
        self,
        status: int,
        phrase: str,
        headers: Mapping[str, str],
        body: str = "",
        *,
        keep_alive: bool = False,
    ) -> None:
        lines = [
            f"HTTP/1.1 {status} {phrase}",
            *(f"{name}: {value}" for name, value in headers.items()),
        ]
        if status >= 200 and status != 204:
            lines.append(f"Content-Length: {len(body.encode())}")
        if status >= 200 and not keep_alive:
            lines.append("Connection: close")
        self.record(transcript.SENT, f"{lines[0]} {body}".rstrip())
        self.write_message(("\r\n".join(lines) + "\r\n\r\n" + body).encode())

    def begin_stream(self, headers: Mapping[str, str]) -> None:
        """A response whose body follows in chunks, of which an empty one is the last."""
        fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.record(transcript.SENT, f"HTTP/1.1 200 OK {label_of(headers)}")
        self.write(f"HTTP/1.1 200 OK\r\n{fields}Transfer-Encoding: chunked\r\n\r\n".encode())

    def write_chunk(self, data: bytes) -> None:
        self.write(b"%X\r\n%s\r\n" % (len(data), data))

    async def begin_request(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: str | None = None,
        label: str = "",
    ) -> tuple[Head, AsyncIterator[bytes]]:
        """The response's head, and its body as that comes. `label` is added in the transcript."""
        parser = h11.Connection(h11.CLIENT, _LONGEST_HEAD)
        content = (body or "").encode()
        fields = {"Host": f"localhost:{self.scene.port}", **headers}
        fields |= {} if body is None else {"Content-Length": str(len(content))}
        events = (
            h11.Request(method=method, target=target, headers=list(fields.items())),
            h11.Data(content),
            h11.EndOfMessage(),
        )
        self.record(transcript.SENT, " ".join(filter(None, (method, target, label, body))))
        self.write_message(b"".join(parser.send(event) or b"" for event in events))
        response = await self._next_event(parser)
        while isinstance(response, h11.InformationalResponse) and response.status_code != 101:
            response = await self._next_event(parser)
        assert isinstance(response, h11.Response | h11.InformationalResponse)
        status = response.status_code
        self.scene.has_confessed |= status == 500

        async def parts() -> AsyncIterator[bytes]:
            while status != 101 and isinstance(part := await self._next_event(parser), h11.Data):
                yield bytes(part.data)
            self.unread = parser.trailing_data[0]

        return Head(_headers(response), status=status), parts()

    async def finish_request(self, head: Head, parts: AsyncIterator[bytes]) -> Head:
        body = b"".join([each async for each in parts])
        self.record_received(b"%d %s" % (head.status, body))
        return replace(head, body=body)

    async def request(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: str | None = None,
        label: str = "",
    ) -> Head:
        """Sends a request and reads its whole response."""
        return await self.finish_request(
            *await self.begin_request(method, target, headers, body, label)
        )


async def request_once(
    scene: Scene,
    address: str,
    method: str,
    target: str,
    headers: Mapping[str, str],
    body: str | None = None,
    label: str = "",
) -> Head:
    """On a connection of its own. Raises NoMessage."""
    with contextlib.closing(await Wire.connect(scene, address)) as wire:
        return await wire.request(method, target, headers, body, label)
