"""The runner as a WebSocket client, facing a host."""

from collections.abc import Mapping

from plugwire.bindings.websocket.link import Line, SocketLine
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.session.peer import Peer
from plugwire.wire import http, launch
from plugwire.wire.websocket import WebSocket


class Host(Peer):
    """The host under test."""

    is_listened_to = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.path: str = scene.protocol.discovery.get("path", "/")

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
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
            return SocketLine(self, await self.upgrade(headers, address))
        except http.NoMessage as refusal:
            raise Broken(rule, "the WebSocket handshake succeeds", str(refusal)) from None

    async def connect(self, seconds: float) -> Line:
        return await self.open_socket()
