"""One connection to the testee. Whatever a case is about, all that the testee sends is checked."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from plugwire import strict_json
from plugwire.bindings.json_text import read_json
from plugwire.bindings.websocket import BadFrame, WebSocket
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.protocol import Protocol

Wanted = Callable[[Any], bool]


def check_message(protocol: Protocol, sender: str, message: Any) -> None:
    name = protocol.name_of(message)
    if name is None:
        expected, fault = "a message", f"it has no string at {protocol.tag}"
    elif name not in protocol.messages:
        return
    elif not protocol.sends(sender, name):
        expected, fault = f"a message that a {sender} may send", "only the other side may"
    else:
        expected, fault = f"a valid `{name}`", protocol.schemas[name].fault(message) or ""
    if fault:
        seen = transcript.shorten(strict_json.dumps(message), 200)
        raise Broken("MSG-VALID", expected, f"{seen}: {fault}")


class Line(ABC):
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.messages: Inbox[Any] = Inbox()
        self.history: list[Any] = []
        """All that has come, taken or not."""
        self.sent: list[str] = []
        self.closed_by_runner = False
        self.on_message: Callable[[Any], None] = lambda _: None

    @abstractmethod
    def _write(self, text: str) -> None: ...

    @abstractmethod
    def _close(self, abruptly: bool) -> None: ...

    def send(self, message: Any) -> None:
        """A string is sent as the message's text."""
        self.sent.append(message if isinstance(message, str) else strict_json.dumps(message))
        self._write(self.sent[-1])

    def close(self, *, abruptly: bool = False) -> None:
        self.closed_by_runner = True
        self._close(abruptly)

    def receive(self, data: str | bytes) -> Any:
        message = read_json(data)
        check_message(self.scene.protocol, self.scene.case.role, message)
        self.history.append(message)
        self.messages.put(message)
        self.on_message(message)
        return message

    def named(self, *names: str) -> Wanted:
        return lambda message: self.scene.protocol.name_of(message) in names

    async def expect(self, rule: str, what: str, wanted: Wanted, seconds: float = PATIENCE) -> Any:
        return await self.messages.expect(rule, what, seconds, wanted)

    async def stays_open(self, rule: str, seconds: float) -> None:
        if await self.messages.ends_within(seconds):
            raise Broken(rule, "the connection stays open", str(self.messages.ended))


class SocketLine(Line):
    def __init__(self, socket: WebSocket) -> None:
        super().__init__(socket.wire.scene)
        self.socket = socket
        self.scene.spawn(self._read())

    def _write(self, text: str) -> None:
        self.socket.send(text)

    def _close(self, abruptly: bool) -> None:
        if abruptly:
            self.socket.wire.cut()
        else:
            self.socket.close()

    async def _read(self) -> None:
        try:
            async with contextlib.aclosing(self.socket.messages()) as messages:
                async for data in messages:
                    self.receive(data)
        except BadFrame as fault:
            raise Broken("WS-FRAMES", "frames as in RFC 6455", str(fault)) from None
        self.socket.wire.record(transcript.NOTE, self.socket.ending)
        self.messages.end(self.socket.ending)
        self.socket.pongs.end(self.socket.ending)

    async def expect_pong_frame(self) -> None:
        if not await self.socket.answers_ping():
            expected = "a pong frame with the ping frame's payload"
            raise Broken("WS-FRAMES", expected, self.messages.silence(PATIENCE))
