"""The runner as a Socket.IO client on the polling transport, one request at a time."""

import base64
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from plugwire.bindings.socketio.as_plugin import Host, check_host_packet
from plugwire.bindings.socketio.packets import SEPARATOR, Decoder, Kind, Packet
from plugwire.engine.scene import PATIENCE
from plugwire.engine.transcript import quoted
from plugwire.engine.verdict import Broken, Skip
from plugwire.wire import http

QUERY = "EIO=4&transport=polling"
_RULE = "SIO-POLL-PACKETS"
_MOST_POLLS = 20


class Polling:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.opening: dict[str, Any] = {}
        self.received: list[Packet] = []
        self._decoder = Decoder()

    @classmethod
    async def open(cls, host: Host) -> "Polling":
        session = cls(host)
        try:
            response = await http.in_time(host.http_request("GET", QUERY), PATIENCE)
        except http.NoMessage:
            response = None
        if response is None or response.status != 200:
            raise Skip("needs a host that offers polling, which is optional")
        session._take(response.body)
        if not session.received or session.received[0].kind is not Kind.OPEN:
            raise Broken("SIO-OPEN", "an open packet first", quoted(response.body))
        session.opening = session.received.pop(0).payload
        return session

    @property
    def sid(self) -> str:
        return quote(self.opening["sid"], safe="")

    def _take(self, body: bytes) -> None:
        try:
            packets = [
                self._decoder.take(
                    base64.b64decode(text[1:], validate=True) if text.startswith("b") else text
                )
                for text in body.decode().split(SEPARATOR)
            ]
        except (Broken, ValueError):
            raise Broken(_RULE, "valid packets, with 0x1e between them", quoted(body)) from None
        for packet in filter(None, packets):
            check_host_packet(packet)
            self.received.append(packet)

    async def _request(self, rule: str, method: str, body: str | None = None) -> http.Head:
        exchange = self.host.http_request(method, f"{QUERY}&sid={self.sid}", body)
        try:
            response = await http.in_time(exchange, PATIENCE)
        except http.NoMessage as fault:
            received = str(fault)
        else:
            if response.status == 200:
                return response
            received = f"status {response.status}"
        refusal = Broken(rule, f"status 200 for the {method}", received)
        # A host forgets the session of a runner that is too late for the heartbeat.
        refusal.may_be_giving_up = True
        raise refusal

    async def post(self, *packets: str) -> None:
        await self._request(_RULE, "POST", SEPARATOR.join(packets))

    async def poll(self, rule: str = _RULE) -> None:
        self._take((await self._request(rule, "GET")).body)
        # On a slow machine a case outlasts the heartbeat.
        for ping in [each for each in self.received if each.kind is Kind.PING]:
            self.received.remove(ping)
            await self.post(Kind.PONG.value)

    async def expect(self, what: str, wanted: Callable[[Packet], bool]) -> Packet:
        for _ in range(_MOST_POLLS):
            if found := next(filter(wanted, self.received), None):
                self.received.remove(found)
                return found
            await self.poll()
        raise Broken(_RULE, what, f"{_MOST_POLLS} responses without it")
