"""The runner as a WebSocket server, facing a plugin."""

import asyncio
import time
from collections.abc import Mapping

from plugwire.bindings.websocket.link import Line, SocketLine
from plugwire.engine.inbox import Inbox
from plugwire.engine.ports import Listener
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.session.peer import Peer
from plugwire.wire import http, launch, websocket


class Plugin(Peer):
    """The plugin under test. Set the attributes before it connects."""

    path_rule = "WS-UPGRADE"

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.path: str = scene.protocol.discovery.get("path", "/")
        self.turning_away = False
        """Cuts each connection at its request, so that attempts can be counted."""
        self.attempts: Inbox[float] = Inbox()
        """When each request came."""
        self.lines: Inbox[Line] = Inbox()
        self.listener: Listener | None = None

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if self.scene.testee:
            await self.scene.retire_testee()
            self.lines = Inbox()
        self.listener = self.listener or await self.scene.listen(self.scene.port, self._serve)
        await launch.launch_plugin(self.scene, env)
        self.scene.end_with_testee(self.lines)

    async def connect(self, seconds: float) -> Line | None:
        return await self.lines.take(seconds)

    async def next_line(self, rule: str, seconds: float = PATIENCE) -> Line:
        return await self.lines.expect(rule, "a new connection", seconds)

    async def first_line(self) -> Line:
        return await self.next_line(self.path_rule, self.scene.stage.settings.start_timeout)

    def accept(self, wire: http.Wire, request: http.Head) -> SocketLine:
        if fault := websocket.handshake_fault(request):
            wire.respond(400, "Bad Request", {})
            raise Broken("WS-UPGRADE", "a WebSocket handshake", fault)
        line = SocketLine(self, websocket.WebSocket.accept(wire, request))
        self.lines.put(line)
        return line

    async def take_request(self, wire: http.Wire, request: http.Head) -> bool:
        """True if another request may follow on this connection."""
        self.accept(wire, request)
        return False

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.scene.hear()
        wire = http.Wire(self.scene, reader, writer)
        while request := await wire.expect_request(self.path_rule, "an HTTP/1.1 request"):
            if request.target.partition("?")[0] != self.path:
                wire.respond(404, "Not Found", {})
                raise Broken(self.path_rule, f"a request for {self.path}", request.target)
            if not self.scene.count("messages"):
                return
            self.attempts.put(time.monotonic())
            if self.turning_away:
                wire.cut()
                return
            if not await self.take_request(wire, request):
                return
