"""What a relay reads in this binding."""

from urllib.parse import parse_qs

from plugwire.bindings import http, websocket
from plugwire.bindings.socketio.packets import (
    SEPARATOR,
    Decoder,
    Kind,
    Packet,
    compose,
    polled_message,
)
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Broken
from plugwire.spec import OTHER_ROLE
from plugwire.versions import samples
from plugwire.versions.relays.conversation import Conversation
from plugwire.versions.relays.port import PortRelay

_OWN_ID = 999_999_999


class Relay(PortRelay):
    frames_rule = "SIO-FRAMES"

    def __init__(self, host: Scene, plugin: Scene, conversation: Conversation) -> None:
        super().__init__(host, plugin, conversation)
        self._decoders = {role: Decoder() for role in OTHER_ROLE}

    def _check(self, sender: str, schema: str, packet: Packet) -> None:
        found = self.conversation.protocol.schemas.get(schema)
        if found and (fault := found.fault(packet.payload)):
            raise Broken("MSG-VALID", f"a valid `{schema}` from the {sender}", f"{packet}: {fault}")

    def _take(self, sender: str, packet: Packet) -> None:
        conversation = self.conversation
        if packet.kind is Kind.CONNECT and sender == "plugin":
            conversation.note_arrival()
            self._check(sender, "auth", packet)
        elif packet.kind is Kind.CONNECT:
            conversation.connected = True
        elif packet.kind in (Kind.CONNECT_ERROR, Kind.DISCONNECT):
            conversation.note_refusal(sender, f"sent {packet.kind.name}", explained=True)
        elif packet.kind is Kind.EVENT and conversation.protocol.sends(sender, packet.payload[0]):
            self._check(sender, packet.payload[0], packet)
            if packet.id is not None:
                conversation.note_message(sender, packet.payload, packet.id)
        elif packet.kind is Kind.ACK:
            for request in list(conversation.open_requests):
                if (request[0], request[2]) == (OTHER_ROLE[sender], packet.id):
                    self._check(sender, f"{request[1]}.reply", packet)
                    conversation.note_answer(request)

    def tap_socket(self, sender: str, message: websocket.Message) -> bool:
        packet = self._decoders[sender].take(message)
        if packet and packet.namespace == "/":
            self._take(sender, packet)
        return not (packet and packet.kind is Kind.ACK and packet.id == _OWN_ID)

    def _tap_body(self, sender: str, request: http.Head, body: bytes) -> None:
        if parse_qs(request.target.partition("?")[2]).get("transport") == ["polling"]:
            for part in body.decode(errors="replace").split(SEPARATOR):
                self.tap_socket(sender, polled_message(part))

    def tap_request(self, request: http.Head) -> None:
        if request.method == "POST":
            self._tap_body("plugin", request, request.body)

    def tap_response(self, request: http.Head, response: http.Head) -> None:
        if request.method == "GET" and response.status == 200:
            self._tap_body("host", request, response.body)

    async def make_request(self) -> bool:
        for sender in OTHER_ROLE:
            if self.sockets and (probe := samples.probe(self.conversation.protocol, sender)):
                text = compose(Kind.EVENT, probe.message, id=_OWN_ID)
                self.conversation.record(sender, f"{text}  (by the relay)")
                self.conversation.note_message(sender, probe.message, _OWN_ID)
                self.sockets[OTHER_ROLE[sender]].send(text)
                return True
        return False
