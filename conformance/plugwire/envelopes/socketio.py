"""Socket.IO's events and acks: arrays, whose ids travel in the packet around them."""

from typing import Any

from plugwire import pointer
from plugwire.envelopes.tagged import Envelope, Message


def _array(items: list[Any], least: int) -> dict[str, Any]:
    return {"type": "array", "prefixItems": items, "minItems": least}


class Events(Envelope):
    usual_tag, usual_id = "/0", ""
    payload, result = "/1", "/0"
    asks_by_id = True
    chooses_ids = False

    def bare(self) -> Any:
        return []

    def named(self, name: str, value: Any, *, is_request: bool = False) -> Any:
        return pointer.put(value or [""], self.tag, name) if isinstance(value, list) else value

    def can_be(self, value: Any, *, is_reply: bool) -> bool:
        return isinstance(value, list)

    def reply(self, request: Message, value: Any, number: int) -> Any:
        return value

    def padded(self, value: Any, members: dict[str, Any]) -> Any:
        *first, last = value
        return [*first, last | members] if isinstance(last, dict) else value

    def whole(self, name: str, payload: Any, *, is_request: bool, is_optional: bool) -> Any:
        return _array([{"const": name}, payload], 1 if is_optional else 2)

    def whole_reply(self, name: str, result: Any) -> Any:
        return _array([result], 0 if result is True else 1)
