"""One connection that carries a message at a time."""

from typing import Any

from plugwire.engine.scene import PATIENCE
from plugwire.session.link import Wanted
from plugwire.session.peer import Peer
from plugwire.session.rpc import RpcLink
from plugwire.wire.websocket import WebSocket


class Line(RpcLink):
    """A profile may put one on something else than a WebSocket."""

    async def expect(self, rule: str, what: str, wanted: Wanted, seconds: float = PATIENCE) -> Any:
        return await self.messages.expect(rule, what, seconds, wanted)


class SocketLine(Line):
    def __init__(self, peer: Peer, socket: WebSocket) -> None:
        super().__init__(peer)
        self.socket = socket
        self.scene.spawn(self._read())

    def write_text(self, text: str, id: Any = None) -> None:
        self.socket.send(text)

    def _close(self, abruptly: bool) -> None:
        self.socket.leave(abruptly)

    async def _read(self) -> None:
        self.end(await self.socket.read_all(self.receive_text, "WS-FRAMES"))

    async def catches_up(self) -> bool:
        return await self.socket.answers_ping()
