"""Holds one connection's messages to protocol.json, and matches answers with requests."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

from plugwire import pointer
from plugwire.engine.transcript import shorten
from plugwire.engine.verdict import Broken
from plugwire.protocol import Protocol
from plugwire.strict_json import dumps, same

_FAILURE = re.compile("error|fail", re.IGNORECASE)
_USUAL_REPLY_MS = 10_000
_MOST_IDLE = 100
"""Of the messages that only a failure would answer, the last so many are kept open."""


@dataclass(eq=False)
class Message:
    sender: str
    value: Any
    name: str | None
    """None for an untagged answer."""
    id: Any = None
    """What an untagged answer is matched by."""
    answer: "Message | None" = None
    is_judged: bool = True
    """False for what the runner has broken on purpose. It may get any answer, or none."""

    def __str__(self) -> str:
        return shorten(dumps(self.value), 200)


def envelope(protocol: Protocol, sender: str, value: Any) -> Message:
    """Of any binding but Socket.IO, whose ids lie outside the value."""
    return Message(sender, value, protocol.name_of(value), pointer.get(value, protocol.id))


def successes(protocol: Protocol, name: str | None) -> list[str]:
    """The tagged answers that are not named as failures."""
    answers = protocol.messages.get(name or "", {}).get("answered_by", ())
    return [each for each in answers if not _FAILURE.search(each)]


def needs_answer(protocol: Protocol, name: str | None) -> bool:
    return "reply" in protocol.messages.get(name or "", {}) or bool(successes(protocol, name))


def reply_seconds(protocol: Protocol) -> float:
    stated = protocol.constants.get("reply_timeout_ms")
    return float(_USUAL_REPLY_MS if stated is None or isinstance(stated, str) else stated) / 1000


def is_rpc_failure(value: Any) -> bool:
    return isinstance(value, dict) and "jsonrpc" in value and "error" in value


def is_undeclared(protocol: Protocol, name: str | None) -> bool:
    """JSON-RPC's own methods, such as `$/cancelRequest`, need no declaration."""
    if name is None or (protocol.binding == "stdio" and name.startswith("$/")):
        return False
    return name not in protocol.messages


class Ledger:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.open: list[Message] = []
        self._idle: deque[Message] = deque()
        self._broken = 0
        """How many broken messages may yet get an answer whose id cannot be foreseen."""

    def correlation_id(self, message: Message) -> Any:
        return pointer.get(message.value, self.protocol.id) if self.protocol.id else None

    def _takes_untagged(self, message: Message) -> bool:
        if self.protocol.binding in ("socketio", "stdio") or not message.is_judged:
            return message.id is not None
        return "reply" in self.protocol.messages.get(message.name or "", {})

    def _is_answer(self, message: Message, request: Message) -> bool:
        if request.sender == message.sender:
            return False
        if message.name is None:
            return self._takes_untagged(request) and same(request.id, message.id)
        answers = self.protocol.messages.get(request.name or "", {}).get("answered_by", ())
        ids = self.correlation_id(request), self.correlation_id(message)
        is_waiting = request.is_judged and request.answer is None
        return is_waiting and message.name in answers and (None in ids or same(*ids))

    def _request_of(self, message: Message) -> Message | None:
        """Without ids to tell, a failure is for a request that waits, before one that does not."""
        found = None
        for each in (each for each in self.open if self._is_answer(message, each)):
            has_ids = None not in (self.correlation_id(each), self.correlation_id(message))
            if has_ids or message.name is None or needs_answer(self.protocol, each.name):
                return each
            found = found or each
        return found

    def _keep_open(self, message: Message) -> None:
        self.open.append(message)
        if not (self._takes_untagged(message) or needs_answer(self.protocol, message.name)):
            self._idle.append(message)
        if len(self._idle) > _MOST_IDLE and (oldest := self._idle.popleft()) in self.open:
            self.open.remove(oldest)

    def lodge(self, message: Message) -> Message | None:
        """Notes a message without judging it. Returns the request that it answers."""
        request = self._request_of(message)
        if request:
            request.answer = message
            # An event that a message answers may still get the ack that it asked for.
            if message.name is None or request.id is None or self.protocol.id:
                self.open.remove(request)
        declared = self.protocol.messages.get(message.name or "", {})
        is_call = message.name is not None or not message.is_judged
        is_echo = request is not None and request.name == message.name
        if is_call and not is_echo and (self._takes_untagged(message) or "answered_by" in declared):
            self._keep_open(message)
        self._broken += not message.is_judged
        return request

    def take(self, message: Message) -> Message | None:
        """The same, and raises Broken if the message is not as declared."""
        request = self.lodge(message)
        if message.name is None:
            self._check_untagged(message, request)
        elif message.name in self.protocol.messages:
            try:
                self._check_declared(message, message.name)
            except Broken:
                message.is_judged = False
                raise
        return request

    def _check_declared(self, message: Message, name: str) -> None:
        protocol = self.protocol
        if not protocol.sends(message.sender, name):
            raise Broken("MSG-VALID", f"a message that a {message.sender} may send", str(message))
        if fault := protocol.schemas[name].fault(message.value):
            raise Broken("MSG-VALID", f"a valid `{name}`", f"{message}: {fault}")
        is_by_id = protocol.binding in ("socketio", "stdio")
        if is_by_id and message.id is None and "reply" in protocol.messages[name]:
            raise Broken("MSG-VALID", f"an id on `{name}`, for its reply", str(message))

    def _answers_broken(self, message: Message) -> bool:
        """A lenient receiver finds an id in a text that we cannot parse, or converts a bad one."""
        protocol = self.protocol
        if not self._broken or protocol.binding == "socketio":
            return False
        replies = [protocol.schemas.get(f"{name}.reply") for name in protocol.messages]
        fits = any(
            each and (message.id is not None or each.fault(message.value) is None)
            for each in replies
        )
        self._broken -= fits
        return fits

    def _check_untagged(self, message: Message, request: Message | None) -> None:
        protocol = self.protocol
        if request is None and message.id is None and is_rpc_failure(message.value):
            return
        if request is None and self._answers_broken(message):
            return
        if request is None:
            has_replies = any("reply" in each for each in protocol.messages.values())
            if message.id is None or not (has_replies or protocol.binding in ("socketio", "stdio")):
                raise Broken("MSG-VALID", f"a message with a name at {protocol.tag}", str(message))
            received = f"an answer with the id {dumps(message.id)}: {message}"
            raise Broken("MSG-ANSWERS", "one answer to each request, and no other", received)
        name = f"{request.name}.reply"
        schema = protocol.schemas.get(name)
        is_held = request.is_judged and not is_rpc_failure(message.value)
        if schema and is_held and (fault := schema.fault(message.value)):
            raise Broken("MSG-VALID", f"a valid `{name}`", f"{message}: {fault}")
