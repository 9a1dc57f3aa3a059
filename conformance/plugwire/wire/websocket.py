"""WebSocket (RFC 6455) in either role, with control over how messages are cut."""

import base64
import binascii
import contextlib
import os
import struct
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence

from wsproto import events
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.frame_protocol import CloseReason, XorMaskerSimple
from wsproto.utilities import generate_accept_token

from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.spelling import Frame
from plugwire.engine.verdict import Broken
from plugwire.wire.http import Head, NoMessage, Wire, label_of
from plugwire.wire.spellings import BINARY, CLOSE, FINAL, PING, PONG, TEXT

Message = str | bytes
_PING = b"plugwire"


class BadFrame(Exception):
    """The peer broke RFC 6455."""


def handshake_fault(request: Head) -> str | None:
    """Why `request` is not a WebSocket handshake."""
    try:
        key = base64.b64decode(request.headers.get("sec-websocket-key", ""), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    faults = {
        f"the method {request.method}": request.method != "GET",
        "HTTP/1.0": request.is_old,
        "no `Upgrade: websocket`": not request.lists("upgrade", "websocket"),
        "no `Connection: Upgrade`": not request.lists("connection", "upgrade"),
        "no `Sec-WebSocket-Version: 13`": request.headers.get("sec-websocket-version") != "13",
        "no `Sec-WebSocket-Key` of 16 bytes in base64": len(key) != 16,
    }
    return next((fault for fault, applies in faults.items() if applies), None)


def _acceptance_fault(response: Head, key: bytes) -> str | None:
    """Why a client has to fail the connection after this status 101."""
    fields, token = response.headers, generate_accept_token(key).decode()
    faults = {
        "no `Upgrade: websocket`": fields.get("upgrade", "").lower() != "websocket",
        "no `Connection: Upgrade`": not response.lists("connection", "upgrade"),
        "a wrong Sec-WebSocket-Accept": fields.get("sec-websocket-accept") != token,
        "an extension that it cannot have": bool(fields.get("sec-websocket-extensions")),
        "a subprotocol that was not offered": bool(fields.get("sec-websocket-protocol")),
    }
    return next((fault for fault, applies in faults.items() if applies), None)


def _encoded(frame: Frame, mask: bytes) -> tuple[bytes, bytes]:
    """As it travels, and with its payload in the clear. wsproto sends only whole characters."""
    first, payload = frame
    size, flag = len(payload), 0x80 * bool(mask)
    if size < 126:
        head = struct.pack("!BB", first, flag | size)
    elif size < 1 << 16:
        head = struct.pack("!BBH", first, flag | 126, size)
    else:
        head = struct.pack("!BBQ", first, flag | 127, size)
    masked = XorMaskerSimple(mask).process(bytearray(payload)) if mask else payload
    return head + mask + masked, head + mask + payload


def describe(message: Message) -> str:
    return message if isinstance(message, str) else f"<{len(message)} bytes: {message[:32].hex()}>"


class WebSocket:
    def __init__(self, wire: Wire, side: ConnectionType) -> None:
        self.wire = wire
        self.pongs: Inbox[bytes] = Inbox()
        self.ending = "the connection closed without a close frame"
        self.close_code: int | None = None
        self._frames = Connection(side)
        """It only reads."""
        self._masks = side is ConnectionType.CLIENT
        self._has_closed = False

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
        if fault := _acceptance_fault(response, key):
            raise NoMessage(f"status 101 with {fault}")
        return cls(wire, ConnectionType.CLIENT)

    @classmethod
    async def dial(
        cls, scene: Scene, address: str, target: str, extra: Mapping[str, str]
    ) -> "WebSocket":
        """On a new connection. Raises NoMessage."""
        return await cls.open(await Wire.connect(scene, address), target, extra)

    def send_frames(self, frames: Sequence[Frame], shown: str = "") -> None:
        """In one write. Nothing follows a close frame."""
        if shown:
            self.wire.record(transcript.SENT, shown)
        if not self._has_closed:
            both = [_encoded(each, os.urandom(4 * self._masks)) for each in frames]
            self.wire.write(*(b"".join(each) for each in zip(*both, strict=True)))

    def _frames_of(self, message: Message) -> list[Frame]:
        self.wire.record(transcript.SENT, describe(message))
        if isinstance(message, bytes):
            return [(FINAL | BINARY, message)]
        cut, is_json = self.wire.scene.spelling.frames, message.endswith(("}", "]"))
        return cut(message.encode()) if cut and is_json else [(FINAL | TEXT, message.encode())]

    def send(self, *messages: Message) -> None:
        """Sends them in one TCP segment, as far as they fit."""
        self.send_frames([frame for each in messages for frame in self._frames_of(each)])

    async def answers_ping(self, payload: bytes = _PING) -> bool:
        self.send_frames([(FINAL | PING, payload)], f"<ping frame of {len(payload)} bytes>")
        return await self.pongs.take(PATIENCE, payload.__eq__) is not None

    async def expect_pong(self, rule: str, payload: bytes = _PING) -> None:
        if not await self.answers_ping(payload):
            expected = "a pong frame with the ping frame's payload"
            raise Broken(rule, expected, self.pongs.silence(PATIENCE))

    def close_with(self, payload: bytes) -> None:
        if not self._has_closed:
            code = struct.unpack_from("!H", payload)[0] if payload else "without a code"
            self.send_frames([(FINAL | CLOSE, payload)], f"<close frame {code}>")
            self._has_closed = True

    def close(self, code: int = 1000) -> None:
        self.close_with(struct.pack("!H", code))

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
        if self._frames.state is ConnectionState.OPEN:
            raise BadFrame(event.reason or "a malformed frame")
        self.close_code = int(event.code)
        is_bare = event.code == CloseReason.NO_STATUS_RCVD
        told = "without a code" if is_bare else f"with code {self.close_code}"
        self.ending = f"a close frame {told}"
        self.close_with(b"" if is_bare else struct.pack("!H", self.close_code))

    async def messages(self) -> AsyncGenerator[Message, None]:
        """Whole messages, until the connection ends; `ending` then says how it did."""
        parts: list[bytes] = []
        is_finding = False
        try:
            while data := await self.wire.read():
                self._frames.receive_data(data)
                for event in self._frames.events():
                    is_whole = getattr(event, "message_finished", True)
                    if not self.wire.scene.count("messages" if is_whole else "fragments"):
                        return
                    if isinstance(event, events.CloseConnection):
                        self._take_close(event)
                        return
                    if isinstance(event, events.Ping):
                        self.send_frames([(FINAL | PONG, bytes(event.payload))])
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
