"""An HTTP client whose requests and responses are separate steps."""

from collections.abc import Mapping

import h11

from plugwire.bindings.longpoll.responses import describe
from plugwire.engine import transcript
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.wire import http


class Connection(http.Wire):
    async def response(self) -> http.Head:
        """The next one, even if that is only `100 Continue`."""
        parser = h11.Connection(h11.CLIENT)
        # The parser reads a response only after it has seen a request.
        parser.send(h11.Request(method="GET", target="/", headers=[("Host", "")]))
        start = await self._next_event(parser)
        assert isinstance(start, h11.Response | h11.InformationalResponse)
        body = bytearray()
        while start.status_code >= 200 and isinstance(
            part := await self._next_event(parser), h11.Data
        ):
            body += part.data
        self.unread = parser.trailing_data[0]
        headers = {name.decode(): value.decode("latin-1") for name, value in start.headers}
        head = http.Head(headers, status=start.status_code, body=bytes(body))
        self.reusable = start.http_version == b"1.1" and not head.lists("connection", "close")
        self.record(transcript.RECEIVED, describe(head))
        return head


class Client:
    """Keeps its connection if the host lets it, and makes another if not."""

    def __init__(self, scene: Scene, address: str) -> None:
        self.scene = scene
        self.address = address
        self.connection: Connection | None = None
        self._to_repeat: tuple[bytes, str] | None = None

    def compose(
        self, method: str, target: str, headers: Mapping[str, str], body: str | None = None
    ) -> bytes:
        content = (body or "").encode()
        fields = {"Host": f"localhost:{self.scene.port}", **headers}
        fields |= {} if body is None else {"Content-Length": str(len(content))}
        lines = [f"{method} {target} HTTP/1.1", *(": ".join(each) for each in fields.items())]
        return "\r\n".join([*lines, "", ""]).encode() + content

    async def connect(self, rule: str) -> Connection:
        """A new connection, in place of any that it has."""
        self.close()
        try:
            connection = await Connection.connect(self.scene, self.address)
        except http.NoMessage as fault:
            raise Broken(rule, f"a connection to {self.address}", str(fault)) from None
        assert isinstance(connection, Connection)
        self.connection = connection
        return connection

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = self._to_repeat = None

    async def send_bytes(self, rule: str, data: bytes, label: str) -> None:
        reused = self.connection if self.connection and self.connection.reusable else None
        connection = reused or await self.connect(rule)
        self._to_repeat = (data, label) if reused else None
        connection.reusable = False
        connection.record(transcript.SENT, label)
        connection.write_message(data)

    async def send(
        self,
        rule: str,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: str | None = None,
    ) -> None:
        shown = {name: value for name, value in headers.items() if value != "application/json"}
        label = " ".join(filter(None, (method, target, http.label_of(shown), body)))
        await self.send_bytes(rule, self.compose(method, target, headers, body), label)

    async def try_response(self, rule: str, seconds: float = PATIENCE) -> http.Head:
        """Raises NoMessage if there is none. Interim responses are passed over."""
        assert self.connection
        try:
            while (head := await http.in_time(self.connection.response(), seconds)).status < 200:
                if not self.scene.count("messages"):
                    break
        except http.Closed:
            # A host may close an idle connection just as a request is sent on it.
            if not (again := self._to_repeat):
                raise
            await self.send_bytes(rule, *again)
            return await self.try_response(rule, seconds)
        return head

    async def response(self, rule: str, expected: str, seconds: float = PATIENCE) -> http.Head:
        try:
            return await self.try_response(rule, seconds)
        except http.NoMessage as fault:
            raise Broken(rule, expected, str(fault)) from None
