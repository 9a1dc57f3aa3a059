"""What a message is: where it has its name and id, and how it is answered."""

from plugwire.envelopes.dap import Dap
from plugwire.envelopes.jsonrpc import JsonRpc
from plugwire.envelopes.socketio import Events
from plugwire.envelopes.tagged import Envelope, Message

__all__ = ["CARRIED", "FRAMINGS", "ON_STREAMS", "USUAL_BINDING", "Envelope", "Message", "make"]

_KINDS = {"tagged": Envelope, "jsonrpc": JsonRpc, "socketio": Events, "dap": Dap}
CARRIED = {
    "websocket": ("tagged", "jsonrpc"),
    "socketio": ("socketio",),
    "longpoll": ("tagged",),
    "stdio": ("jsonrpc", "dap", "tagged"),
    "stdio-lines": ("jsonrpc", "tagged"),
    "streamable-http": ("jsonrpc",),
}
"""By binding: those that it can carry, with its usual one first."""
USUAL_BINDING = "websocket"
ON_STREAMS = ("stdio", "stdio-lines")
"""The bindings on which the host starts its plugin."""
FRAMINGS = {"stdio": " (with Content-Length headers)", "stdio-lines": " (one message a line)"}
"""What tells those two apart, for a user who has to choose."""


def make(kind: str, binding: str, places: dict[str, str]) -> Envelope:
    """`places` are the members `tag`, `id` and `answer_id` that protocol.json has."""
    usual = {"tag": "/method", "id": "/id"} if binding == "longpoll" else {}
    return _KINDS[kind](**usual | places)
