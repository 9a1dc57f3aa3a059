"""WebSocket (RFC 6455) in either role, with control over how messages are cut."""

import asyncio
import base64
import binascii
import contextlib
import os
from collections.abc import AsyncGenerator, Callable, Mapping
from itertools import pairwise

from wsproto import events
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.utilities import generate_accept_token

from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.wire.http import Head, NoMessage, Wire, label_of

Message = str | bytes
_PING = b"plugwire"


class BadFrame(Exception):
    """The peer broke RFC 6455."""


def handshake_fault(request: Head) -> str | None:
    """Why `request` is no WebSocket handshake."""
    try:
        key = base64.b64decode(request.headers.get("sec-websocket-key", ""), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    faults = {
        f"the method {request.method}": request.method != "GET",
        "no `Upgrade: websocket`": not request.lists("upgrade", "websocket"),
        "no `Connection: Upgrade`": not request.lists("connection", "upgrade"),
        "no `Sec-WebSocket-Version: 13`": not request.lists("sec-websocket-version", "13"),
        "no `Sec-WebSocket-Key` of 16 bytes in base64": len(key) != 16,
    }
    return next((fault for fault, applies in faults.items() if applies), None)


def describe(message: Message) -> str:
    return message if isinstance(message, str) else f"<{len(message)} bytes: {message[:32].hex()}>"


class WebSocket:
    def __init__(self, wire: Wire, side: ConnectionType) -> None:
        self.wire = wire
        self.pongs: Inbox[bytes] = Inbox()
        self.ending = "the connection closed without a close frame"
        self.close_code: int | None = None
        self._frames = Connection(side)
        self._held: list[bytes] | None = None
        """What waits for the end of a frame that is going out in pieces."""

    @classmethod
    def accept(cls, wire: Wire, request: Head) -> "WebSocket":
        """With the first subprotocol that is offered, since some clients insist on one."""
        subprotocol = request.headers.get("sec-websocket-protocol", "").partition(",")[0].strip()
        token = generate_accept_token(request.headers["sec-websocket-key"].encode()).decode()
        headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": token}
        headers |= {"Sec-WebSocket-Protocol": subprotocol} if subprotocol else {}
        wire.respond(101, "Switching Protocols", headers)
        return cls(wire, ConnectionType.SERVER)

    @classmethod
    async def open(cls, wire: Wire, target: str, extra: Mapping[str, str]) -> "WebSocket":
        key = base64.b64encode(os.urandom(16))
        headers = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": key.decode(),
            **extra,
        }
        response = await wire.request("GET", target, headers, label=label_of(extra))
        if response.status != 101:
            raise NoMessage(f"status {response.status}")
        if response.headers.get("sec-websocket-accept") != generate_accept_token(key).decode():
            raise NoMessage("status 101 with a wrong Sec-WebSocket-Accept")
        return cls(wire, ConnectionType.CLIENT)

    @classmethod
    async def dial(
        cls, scene: Scene, address: str, target: str, extra: Mapping[str, str]
    ) -> "WebSocket":
        """On a new connection. Raises NoMessage."""
        return await cls.open(await Wire.connect(scene, address), target, extra)

    def _write(self, data: bytes) -> None:
        if self._held is None:
            self.wire.write(data)
        else:
            self._held.append(data)

    def _encode(self, event: events.Event) -> bytes:
        return self._frames.send(event) if self._frames.state is ConnectionState.OPEN else b""

    def _frame(self, message: Message, note: str = "") -> bytes:
        self.wire.record(transcript.SENT, describe(message) + note)
        return self._encode(
            events.TextMessage(message)
            if isinstance(message, str)
            else events.BytesMessage(message)
        )

    def send(self, *messages: Message) -> None:
        """Sends them in one TCP segment, as far as they fit."""
        self._write(b"".join(self._frame(message) for message in messages))

    def send_behind_pong(self, text: str) -> None:
        """As the second frame of a TCP segment, where the protocol has nothing to send first."""
        pong = self._encode(events.Pong(b"unasked"))
        self._write(pong + self._frame(text, "  (in one segment with a pong frame)"))

    def send_fragmented(self, text: str) -> None:
        """In four fragments, one of them empty, with control frames between them."""
        self.wire.record(transcript.SENT, f"{text}  (in fragments, around a pong and a ping frame)")
        cuts = [0, 1, len(text) // 2, len(text) // 2, len(text)]
        controls = [events.Pong(b"unasked"), events.Ping(b"between"), None, None]
        for (start, end), control in zip(pairwise(cuts), controls, strict=True):
            self._write(
                self._encode(events.TextMessage(text[start:end], message_finished=end == len(text)))
            )
            if control:
                self._write(self._encode(control))

    async def send_slowly(self, text: str) -> None:
        """In segments that cut the frame's header, and any character of several bytes."""
        frame = self._frame(text, "  (a few bytes at a time)")
        tail = len(frame) - len(text.encode())
        inside = [tail + at for at, byte in enumerate(text.encode()) if byte & 0xC0 == 0x80]
        cuts = sorted({0, 1, 2, 3, 5, *inside[:4], len(frame) - 1, len(frame)})
        self._held = []
        for start, end in pairwise(cuts):
            self.wire.write(frame[start:end])
            await asyncio.sleep(0.02)
        held, self._held = self._held, None
        self.wire.write(b"".join(held))

    async def answers_ping(self) -> bool:
        self.wire.record(transcript.SENT, "<ping frame>")
        self._write(self._encode(events.Ping(_PING)))
        return await self.pongs.take(PATIENCE, lambda payload: payload == _PING) is not None

    def close(self, code: int = 1000) -> None:
        self.wire.record(transcript.SENT, f"<close frame {code}>")
        self._write(self._encode(events.CloseConnection(code)))

    async def expect_pong(self, rule: str) -> None:
        if not await self.answers_ping():
            raise Broken(
                rule, "a pong frame with the ping frame's payload", self.pongs.silence(PATIENCE)
            )

    def leave(self, abruptly: bool) -> None:
        if abruptly:
            self.wire.cut()
        else:
            self.close()

    async def read_all(self, take: Callable[[Message], object], rule: str) -> str:
        """Returns how the connection has ended. A malformed frame breaks `rule`."""
        try:
            async with contextlib.aclosing(self.messages()) as messages:
                async for message in messages:
                    take(message)
        except BadFrame as fault:
            raise Broken(rule, "frames as in RFC 6455", str(fault)) from None
        self.wire.record(transcript.NOTE, self.ending)
        self.pongs.end(self.ending)
        return self.ending

    def _take_close(self, event: events.CloseConnection) -> None:
        # wsproto reports a frame that it cannot parse as a close that changes no state.
        if self._frames.state in (ConnectionState.OPEN, ConnectionState.LOCAL_CLOSING):
            raise BadFrame(event.reason or "a malformed frame")
        self.close_code = int(event.code)
        self.ending = f"a close frame with code {int(event.code)}"
        if self._frames.state is ConnectionState.REMOTE_CLOSING:
            self._write(self._frames.send(event.response()))

    async def messages(self) -> AsyncGenerator[Message, None]:
        """Whole messages, until the connection ends; `ending` then says how it did."""
        parts: list[bytes] = []
        is_finding = False
        try:
            while data := await self.wire.read():
                self._frames.receive_data(data)
                for event in self._frames.events():
                    if not self.wire.scene.count(
                        "messages", getattr(event, "frame_finished", True)
                    ):
                        return
                    if isinstance(event, events.CloseConnection):
                        self._take_close(event)
                        return
                    if isinstance(event, events.Ping):
                        self._write(self._encode(event.response()))
                    elif isinstance(event, events.Pong):
                        self.pongs.put(bytes(event.payload))
                    elif isinstance(event, events.Message):
                        is_text = isinstance(event.data, str)
                        parts.append(event.data.encode() if is_text else event.data)
                        if event.message_finished:
                            whole, parts = b"".join(parts), []
                            message = whole.decode() if is_text else whole
                            self.wire.record(transcript.RECEIVED, describe(message))
                            yield message
        except (BadFrame, GeneratorExit):
            # The reader has found a fault. If we hung up now, a testee that dies of that would be
            # blamed for a crash too, so the end of the case closes the connection.
            is_finding = True
            raise
        finally:
            if not is_finding:
                self.wire.close()
