"""What the channels of both bindings on WebSocket share."""

import contextlib
from abc import abstractmethod
from typing import Any

from plugwire.bindings import http, launch, websocket
from plugwire.bindings.envelopes.as_host import Plugin
from plugwire.bindings.websocket import BadFrame, WebSocket
from plugwire.derived.channel import Channel
from plugwire.derived.stock import Stock
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken


class SocketChannel(Channel):
    upgrade_rule = "WS-UPGRADE"
    frames_rule = "WS-FRAMES"
    usual_path = "/"
    socket: WebSocket

    @abstractmethod
    def take(self, data: websocket.Message) -> None: ...

    async def begin(self) -> None:
        """Does what the binding asks for on a new WebSocket."""

    @property
    def path(self) -> str:
        return str(self.protocol.discovery.get("path", self.usual_path))

    async def adopt(self, socket: WebSocket) -> None:
        self.socket, self.ending = socket, Inbox()
        self.scene.spawn(self._read(socket, self.ending))
        await self.begin()

    async def _read(self, socket: WebSocket, ending: Inbox[None]) -> None:
        try:
            async with contextlib.aclosing(socket.messages()) as messages:
                async for data in messages:
                    if socket is self.socket:
                        self.take(data)
        except BadFrame as fault:
            raise Broken(self.frames_rule, "frames as in RFC 6455", str(fault)) from None
        socket.wire.record(transcript.NOTE, socket.ending)
        ending.end(socket.ending)
        socket.pongs.end(socket.ending)

    def write(self, text: str, id: Any) -> None:
        self.socket.send(text)

    async def catches_up(self) -> bool:
        return await self.socket.answers_ping()

    def close(self) -> None:
        self.socket.close()
        self.socket.wire.close()


class Dialling(SocketChannel):
    """To a host."""

    query = ""
    _address = ""

    async def launch(self) -> None:
        await self.scene.retire_testee()
        self._address = await launch.launch_host(self.scene)

    async def connect(self, seconds: float) -> bool:
        try:
            dialling = WebSocket.dial(self.scene, self._address, self.path + self.query, {})
            socket = await http.in_time(dialling, PATIENCE)
        except http.NoMessage as refusal:
            expected = "the WebSocket handshake succeeds"
            raise Broken(self.upgrade_rule, expected, str(refusal)) from None
        await self.adopt(socket)
        return True


class _Door(Plugin):
    def __init__(self, channel: "Awaiting") -> None:
        super().__init__(channel.scene)
        self.channel = channel
        self.path, self.path_rule = channel.path, channel.upgrade_rule
        self.sockets: Inbox[WebSocket] = Inbox()

    async def take_request(self, wire: http.Wire, request: http.Head) -> bool:
        if socket := self.channel.meet(wire, request):
            self.sockets.put(socket)
        return socket is None


class Awaiting(SocketChannel):
    """To a plugin."""

    def __init__(self, scene: Scene, stock: Stock) -> None:
        super().__init__(scene, stock)
        self._door = _Door(self)

    def request_fault(self, request: http.Head) -> str | None:
        return websocket.handshake_fault(request)

    def meet(self, wire: http.Wire, request: http.Head) -> WebSocket | None:
        """None for a request that the binding serves without one."""
        if fault := self.request_fault(request):
            wire.respond(400, "Bad Request", {})
            raise Broken(self.upgrade_rule, "a WebSocket handshake", fault)
        offered = request.headers.get("sec-websocket-protocol", "").partition(",")[0].strip()
        return WebSocket.accept(wire, request, offered)

    async def launch(self) -> None:
        await self.scene.retire_testee()
        self._door.sockets.items.clear()
        await self._door.launch()

    async def connect(self, seconds: float) -> bool:
        if socket := await self._door.sockets.take(seconds):
            await self.adopt(socket)
        return socket is not None
