"""What a relay reads in this binding. Plain requests are taken to carry the same envelopes."""

import contextlib
from typing import Any

from plugwire import pointer, strict_json
from plugwire.bindings import http, websocket
from plugwire.bindings.envelopes.as_plugin import Host
from plugwire.bindings.envelopes.line import check_message
from plugwire.bindings.json_text import read_json
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken
from plugwire.spec import OTHER_ROLE
from plugwire.versions import samples
from plugwire.versions.meeting import read_version
from plugwire.versions.relays.port import PortRelay

_MAJORS_TO_TRY = 12
_MINORS_TO_TRY = 30


class Relay(PortRelay):
    _post_target = ""

    def _read(self, sender: str, data: websocket.Message) -> Any:
        protocol = self.conversation.protocol
        try:
            message = read_json(data)
            check_message(protocol, sender, message)
        except Broken as broken:
            found = broken.finding
            raise Broken(
                found.requirement, f"{found.expected} from the {sender}", found.received
            ) from None
        self.conversation.connected = True
        self.conversation.note_message(sender, message, pointer.get(message, protocol.id))
        return message

    def tap_socket(self, sender: str, message: websocket.Message) -> bool:
        id = pointer.get(self._read(sender, message), self.conversation.protocol.id)
        return bool(id != samples.PROBE_ID)

    def _is_handshake(self, body: bytes) -> bool:
        return bool(body and samples.stated_in(self.conversation.protocol, read_json(body)))

    def tap_request(self, request: http.Head) -> None:
        if request.method == "POST":
            self._post_target = request.target
            self._read("plugin", request.body)
            if self._is_handshake(request.body):
                self.conversation.note_arrival()

    def tap_response(self, request: http.Head, response: http.Head) -> None:
        if response.status != 200 and not response.body.lstrip().startswith(b"{"):
            return
        if self._is_handshake(request.body) and not self._is_handshake(response.body):
            self.conversation.note_refusal("host", "refused the handshake", explained=True)
        if self.conversation.refusal:
            # What answers a refused plugin's requests is the refusal again.
            self.conversation.open_requests.clear()
        self._read("host", response.body)

    async def make_request(self) -> bool:
        for sender in ("plugin", "host"):
            probe = samples.probe(self.conversation.protocol, sender)
            if probe is None or not (self.sockets or (self._post_target and sender == "plugin")):
                continue
            text = strict_json.dumps(probe.message)
            self.conversation.record(sender, f"{text}  (by the relay)")
            self._read(sender, text)
            if self.sockets:
                self.sockets[OTHER_ROLE[sender]].send(text)
                return True
            with contextlib.suppress(http.NoMessage):
                headers = {"Content-Type": "application/json"}
                asking = http.request_once(
                    self.host, self.address, "POST", self._post_target, headers, text
                )
                self.tap_response(http.Head({}), await http.in_time(asking, PATIENCE))
            return True
        return False

    async def _stated_to(self, version: str) -> Any:
        protocol = self.conversation.protocol
        host = Host(self.host)
        host.address = self.address
        line = await host.open()
        line.send(samples.handshake(protocol, version))
        found = await line.messages.take(1, lambda each: bool(samples.stated_in(protocol, each)))
        line.close()
        return samples.stated_in(protocol, found)

    async def host_version(self, plugin_version: str | None) -> str | None:
        known = read_version(plugin_version)
        major = known.major if known else self.conversation.protocol.major
        tries = [f"{each}.0" for each in (major, *range(major + _MAJORS_TO_TRY))]
        for version in (*tries, *(f"{major}.{minor}" for minor in range(1, _MINORS_TO_TRY))):
            if stated := await self._stated_to(version):
                return str(stated)
        return None
