"""Carries the messages of any protocol on this binding."""

from plugwire.bindings import websocket
from plugwire.bindings.json_text import read_json
from plugwire.derived.channels.sockets import Awaiting, Dialling, SocketChannel
from plugwire.ledger import envelope


class _Envelopes(SocketChannel):
    def take(self, data: websocket.Message) -> None:
        self.on_message(envelope(self.protocol, self.role, read_json(data)))


class ToHost(_Envelopes, Dialling):
    pass


class ToPlugin(_Envelopes, Awaiting):
    pass
