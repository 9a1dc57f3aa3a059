"""The relay for every binding that has a port. It passes on HTTP requests and whole WebSocket
messages, and shows each to a tap that knows the binding."""

import asyncio
import contextlib
from abc import ABC, abstractmethod

from plugwire.bindings import http, launch, websocket
from plugwire.bindings.websocket import BadFrame, WebSocket
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.verdict import Broken
from plugwire.spec import OTHER_ROLE
from plugwire.versions.relays.conversation import Conversation

_OWN_HEADERS = {
    *("host", "connection", "keep-alive", "upgrade", "expect", "accept-encoding"),
    *("content-length", "transfer-encoding"),
    *("sec-websocket-key", "sec-websocket-version", "sec-websocket-extensions"),
}
_UNSENDABLE_CODES = (None, 1005, 1006)


def _passed_on(head: http.Head) -> dict[str, str]:
    return {name: value for name, value in head.headers.items() if name not in _OWN_HEADERS}


class PortRelay(ABC):
    """A binding adds what it reads in the traffic. That may raise Broken."""

    frames_rule = "WS-FRAMES"

    def __init__(self, host: Scene, plugin: Scene, conversation: Conversation) -> None:
        self.host = host
        self.plugin = plugin
        self.conversation = conversation
        self.address = ""
        self.sockets: dict[str, WebSocket] = {}
        """To each role, while a WebSocket is open."""

    def tap_socket(self, sender: str, message: websocket.Message) -> bool:
        """False keeps it from the other side."""
        return True

    @abstractmethod
    def tap_request(self, request: http.Head) -> None: ...

    @abstractmethod
    def tap_response(self, request: http.Head, response: http.Head) -> None: ...

    @abstractmethod
    async def make_request(self) -> bool:
        """Makes one in the name of the side that would. False if it cannot."""

    async def host_version(self, plugin_version: str | None) -> str | None:
        """Asks a host that has refused without stating it."""
        return None

    async def start(self) -> None:
        self.address = await launch.launch_host(self.host)
        await self.plugin.listen(self.plugin.port, self._serve)
        await launch.launch_plugin(self.plugin)

    async def _pump(self, sender: str, source: WebSocket, sink: WebSocket) -> None:
        spoke = False
        # What a host says unasked must not pass for its reaction to the plugin's first message.
        await asyncio.sleep(SETTLE / 2 if sender == "plugin" else 0)
        try:
            async for message in source.messages():
                spoke = True
                self.conversation.record(sender, websocket.describe(message))
                if self.tap_socket(sender, message):
                    sink.send(message)
        except BadFrame as fault:
            raise Broken(
                self.frames_rule, f"frames as in RFC 6455 from the {sender}", str(fault)
            ) from None
        if self.sockets.get(sender) is source:
            self.sockets = {}
            self.conversation.record(sender, f"<{source.ending}>")
            spoke &= self.conversation.host_has_reacted or not self.conversation.protocol.handshake
            spoke |= "host" in self.conversation.stated
            explained = spoke if sender == "host" else source.close_code is not None
            self.conversation.note_refusal(sender, "closed", explained=explained)
        if source.close_code in _UNSENDABLE_CODES:
            sink.wire.close()
        else:
            sink.close(source.close_code or 1000)

    async def _join(self, front: http.Wire, back: http.Wire, request: http.Head) -> None:
        try:
            to_host = await http.in_time(
                WebSocket.open(back, request.target, _passed_on(request)), PATIENCE
            )
        except http.NoMessage as refusal:
            self.conversation.record("host", f"<no upgrade: {refusal}>")
            front.respond(400, "Bad Request", {})
            return
        if fault := websocket.handshake_fault(request):
            raise Broken(self.frames_rule, "a WebSocket handshake from the plugin", fault)
        self.conversation.note_arrival()
        to_plugin = WebSocket.accept(front, request, to_host.subprotocol)
        sockets = self.sockets = {"host": to_host, "plugin": to_plugin}
        pumps = (self._pump(role, sockets[role], sockets[OTHER_ROLE[role]]) for role in sockets)
        await asyncio.gather(*pumps)

    async def _pass_on(self, front: http.Wire, back: http.Wire, request: http.Head) -> bool:
        """False if either side has left."""
        body = request.body.decode(errors="replace")
        self.conversation.record("plugin", f"{request.method} {request.target} {body}".rstrip())
        self.tap_request(request)
        has_body = request.body or request.method == "POST"
        asking = asyncio.ensure_future(
            back.request(
                request.method, request.target, _passed_on(request), body if has_body else None
            )
        )
        leaving = asyncio.ensure_future(front.peer_leaves())
        try:
            await asyncio.wait([asking, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            asking.cancel()
            response, _ = await asyncio.gather(asking, leaving, return_exceptions=True)
        if not isinstance(response, http.Head):
            return False
        text = response.body.decode(errors="replace")
        self.conversation.record("host", f"{response.status} {text}".rstrip())
        self.tap_response(request, response)
        reusable = front.reusable and not response.lists("connection", "close")
        front.respond(response.status, "Relayed", _passed_on(response), text, keep_alive=reusable)
        return reusable

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.plugin.hear()
        front = http.Wire(self.plugin, reader, writer)
        with contextlib.closing(front), contextlib.suppress(http.NoMessage):
            request = await front.read_request()
            with contextlib.closing(await http.Wire.connect(self.host, self.address)) as back:
                while not request.lists("upgrade", "websocket"):
                    if not await self._pass_on(front, back, request):
                        return
                    request = await front.read_request()
                await self._join(front, back, request)
