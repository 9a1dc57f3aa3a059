"""What a relay reads in this binding. Its one request is the poll."""

from urllib.parse import parse_qsl, urlencode

from plugwire.bindings import http
from plugwire.bindings.envelopes.line import check_message
from plugwire.bindings.longpoll.responses import read_batch
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken
from plugwire.versions.relays.port import PortRelay


class Relay(PortRelay):
    _poll_target = ""

    def tap_request(self, request: http.Head) -> None:
        if request.method == "GET":
            self._poll_target = request.target
            self.conversation.connected = True

    def tap_response(self, request: http.Head, response: http.Head) -> None:
        if request.method == "GET":
            for message in read_batch(response):
                check_message(self.conversation.protocol, "host", message)
            self.conversation.exchanged = "poll"

    async def make_request(self) -> bool:
        """The plugin's own poll may be held for long, so it is repeated without a wait."""
        path, _, query = self._poll_target.partition("?")
        target = f"{path}?{urlencode(dict(parse_qsl(query)) | {'wait': '0'})}"
        self.conversation.record("plugin", f"GET {target}  (by the relay)")
        try:
            asking = http.request_once(self.host, self.address, "GET", target, {})
            response = await http.in_time(asking, PATIENCE)
        except http.NoMessage as fault:
            raise Broken("LP-BATCH", "an answer to the plugin's poll", str(fault)) from None
        self.tap_response(http.Head({}, "GET"), response)
        return True
