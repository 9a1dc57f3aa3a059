"""The runner as a WebSocket client, facing a host."""

from collections.abc import Mapping

from plugwire.bindings import http, launch
from plugwire.bindings.envelopes.line import Line, SocketLine
from plugwire.bindings.websocket import WebSocket
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken


class Host:
    """The host under test."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.path: str = scene.protocol.discovery.get("path", "/")
        self.address = ""

    async def start(self, env: Mapping[str, str] | None = None) -> None:
        self.address = await launch.launch_host(self.scene, env)

    async def upgrade(
        self, headers: Mapping[str, str] | None = None, address: str = ""
    ) -> WebSocket:
        """Raises NoMessage."""
        dialling = WebSocket.dial(self.scene, address or self.address, self.path, headers or {})
        return await http.in_time(dialling, PATIENCE)

    async def open_socket(
        self, rule: str = "WS-UPGRADE", headers: Mapping[str, str] | None = None, address: str = ""
    ) -> SocketLine:
        try:
            return SocketLine(await self.upgrade(headers, address))
        except http.NoMessage as refusal:
            raise Broken(rule, "the WebSocket handshake succeeds", str(refusal)) from None

    async def open(self) -> Line:
        """A new connection, on which nothing has been sent."""
        return await self.open_socket()
