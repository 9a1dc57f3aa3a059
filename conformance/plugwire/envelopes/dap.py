"""The envelope of the Debug Adapter Protocol: numbered requests, responses and events."""

from collections.abc import Mapping
from typing import Any

from plugwire.envelopes.tagged import Envelope, Message, record
from plugwire.oracle import Schema
from plugwire.strict_json import dumps

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_NAME_MEMBERS = {"request": "command", "event": "event"}


def _head(type: str, **members: Any) -> dict[str, Any]:
    return {"seq": _NUMBER, "type": {"const": type}, **members}


def _response(command: Any, success: Any) -> dict[str, Any]:
    return _head("response", request_seq=_NUMBER, success=success, command=command)


_FORMS = {
    "request": Schema(record(_head("request", command=_TEXT))),
    "event": Schema(record(_head("event", event=_TEXT))),
    "response": Schema(record(_response(_TEXT, {"type": "boolean"}))),
}


def _type_of(value: Any) -> str:
    found = value.get("type") if isinstance(value, dict) else None
    return found if isinstance(found, str) else ""


class Dap(Envelope):
    usual_tag, usual_id = "/command", "/seq"
    payload, result = "/arguments", "/body"
    pages = ("dap.md",)
    rule = "DAP-ENVELOPE"
    asks_by_id = answers_unknown = has_forms = is_numbered = True
    chooses_ids = False
    echoed: Mapping[str, Any] = {"request_seq": 1, "command": "any"}

    def name_of(self, value: Any) -> str | None:
        member = _NAME_MEMBERS.get(_type_of(value))
        return value[member] if member and isinstance(value.get(member), str) else None

    def read(self, sender: str, value: Any) -> Message:
        member = {"request": "seq", "response": "request_seq"}.get(_type_of(value))
        return Message(sender, value, self.name_of(value), value.get(member) if member else None)

    def fault(self, value: Any) -> tuple[str, str] | None:
        if (type := _type_of(value)) not in _FORMS:
            return "a request, a response or an event", dumps(value)
        fault = _FORMS[type].fault(value)
        return (f"a valid {type}", fault) if fault else None

    def number_of(self, value: Any) -> int | None:
        number = value.get("seq") if isinstance(value, dict) else None
        return number if isinstance(number, int) else None

    def is_failure(self, value: Any) -> bool:
        return _type_of(value) == "response" and value.get("success") is False

    def named(self, name: str, value: Any, *, is_request: bool = False) -> Any:
        if not isinstance(value, dict):
            return value
        type = "request" if is_request else "event"
        return value | {"type": type, _NAME_MEMBERS[type]: name}

    def can_be(self, value: Any, *, is_reply: bool) -> bool:
        return isinstance(value, dict) and not self.is_failure(value)

    def wrap(self, value: Any, id: Any, number: int) -> Any:
        return {"seq": 0, **value} | {"seq": number}

    def reply(self, request: Message, value: Any, number: int) -> Any:
        head = {"seq": number, "type": "response", "request_seq": request.id}
        return {**head, "success": True, **value, **head, "command": request.name}

    def decline(self, request: Message, number: int) -> Any:
        refusal = self.refusal(0, "Unknown command")
        return None if request.id is None else self.reply(request, refusal, number)

    def refusal(self, code: int, reason: str) -> Any:
        return {"success": False, "message": reason}

    def padded(self, value: Any, members: dict[str, Any]) -> Any:
        arguments = value.get("arguments", {})
        return value | {"arguments": arguments | members} if isinstance(arguments, dict) else value

    def whole(self, name: str, payload: Any, *, is_request: bool, is_optional: bool) -> Any:
        type, place = ("request", self.payload) if is_request else ("event", self.result)
        head = _head(type, **{_NAME_MEMBERS[type]: {"const": name}})
        return self._holding(head, place, payload, is_optional)

    def whole_reply(self, name: str, result: Any) -> Any:
        head = _response({"const": name}, {"const": True})
        return self._holding(head, self.result, result, result is True)
