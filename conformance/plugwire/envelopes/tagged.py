"""The plainest envelope: an object with its name at one place, and perhaps an id at another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from plugwire import pointer, strict_json


@dataclass(eq=False, slots=True)
class Message:
    sender: str
    value: Any
    name: str | None
    """None for an untagged answer."""
    id: Any = None
    """Of an untagged answer: its request's."""
    at: float = 0.0
    index: int = 0
    """Counts the messages of both sides."""
    answer: "Message | None" = None
    request: "Message | None" = None
    """What it answers."""
    is_sound: bool = True
    """False if it is invalid or out of turn. It may then get any answer, or none."""
    is_junk: bool = False
    """It is broken on purpose, so that even its id may be read in other ways."""
    holds_reply: bool = False
    """Its reply must be valid, even if it is not itself."""
    is_failure: bool = False
    line: int = 0
    """In a transcript."""

    @property
    def text(self) -> str:
        return strict_json.dumps(self.value)

    def spaced(self, length: int) -> str:
        """Its text, made that long with white space, which no schema can forbid."""
        text = self.text
        return text[0] + text[1:].rjust(length - 1)


def record(required: dict[str, Any], **optional: Any) -> dict[str, Any]:
    return {"type": "object", "properties": required | optional, "required": list(required)}


ID = {"type": ["string", "integer"]}


class Envelope:
    """The others are made from this one."""

    usual_tag, usual_id = "/type", "/request_id"
    payload = "/payload"
    result = "/payload"
    pages: tuple[str, ...] = ()
    """The specifications that it adds to its binding's."""
    rule = "MSG-VALID"
    """What a message breaks that has none of its forms."""
    asks_by_id = False
    """Whether a message with an id gets one untagged answer, whatever is declared."""
    answers_unknown = False
    """Whether even a request of an unknown name does."""
    has_codes = False
    """Whether it has JSON-RPC's errors."""
    has_forms = False
    """Whether `fault` can find any."""
    echoed: Mapping[str, Any] = {}
    """The members that an answer repeats from its request, each with a valid value."""
    is_numbered = False
    """Whether each sender counts its messages."""
    chooses_ids = True
    """Whether a sender is free in its ids, and puts them into the value."""

    def __init__(self, tag: str = "", id: str = "", answer_id: str = "") -> None:
        self.tag = tag or self.usual_tag
        self.id = id or self.usual_id
        self.answer_id = answer_id or self.id
        self._tag_in, self._id_in, self._answer_id_in = (
            pointer.getter(place) if place else lambda _: None
            for place in (self.tag, self.id, self.answer_id)
        )

    # Reading

    def name_of(self, value: Any) -> str | None:
        name = self._tag_in(value)
        return name if isinstance(name, str) else None

    def read(self, sender: str, value: Any) -> Message:
        name = self.name_of(value)
        return Message(sender, value, name, (self._id_in if name else self._answer_id_in)(value))

    def repeated_id(self, answer: Message) -> Any:
        """The id by which a tagged answer names its request."""
        return self._answer_id_in(answer.value)

    def fault(self, value: Any) -> tuple[str, str] | None:
        """What was expected and what came, if the value has none of the envelope's forms."""
        return None

    def number_of(self, value: Any) -> int | None:
        """Where each sender counts its messages."""
        return None

    def is_failure(self, value: Any) -> bool:
        return False

    def calls_invalid(self, value: Any) -> int | None:
        """The code of an answer that calls its request malformed, unknown or invalid."""
        return None

    def needs_no_declaration(self, name: str) -> bool:
        return False

    # Making

    def bare(self) -> Any:
        return {}

    def named(self, name: str, value: Any, *, is_request: bool = False) -> Any:
        return pointer.put(value, self.tag, name) if isinstance(value, dict) else value

    def can_be(self, value: Any, *, is_reply: bool) -> bool:
        """A loose schema also allows values that would arrive as something else."""
        return True

    def wrap(self, value: Any, id: Any, number: int) -> Any:
        """A message as it travels. `id` is None unless it asks for an untagged answer, and
        `number` counts the sender's messages."""
        return value

    def reply(self, request: Message, value: Any, number: int) -> Any:
        return value if request.id is None else pointer.put(value, self.answer_id, request.id)

    def decline(self, request: Message, number: int) -> Any:
        """The answer to a request that has no declared one. None where none is due."""
        return None

    def refusal(self, code: int, reason: str) -> Any:
        """For `reply`: the envelope's own form of a failure, with that code of JSON-RPC's."""
        return None

    def padded(self, value: Any, members: dict[str, Any]) -> Any:
        """With further members, in its payload if it has one."""
        inner = pointer.get(value, self.payload)
        if isinstance(inner, dict):
            return pointer.put(value, self.payload, inner | members)
        return value | members

    # Schemas of whole messages, from those of their payloads

    def whole(self, name: str, payload: Any, *, is_request: bool, is_optional: bool) -> Any:
        ids = {pointer.last_step(self.id): ID}
        head = {pointer.last_step(self.tag): {"const": name}} | (ids if is_request else {})
        return self._holding(
            head, self.payload, payload, is_optional, **({} if is_request else ids)
        )

    def whole_reply(self, name: str, result: Any) -> Any:
        return self._holding(
            {pointer.last_step(self.answer_id): ID}, self.result, result, result is True
        )

    @staticmethod
    def _holding(
        head: dict[str, Any], place: str, part: Any, is_optional: bool, **more: Any
    ) -> Any:
        held = {pointer.last_step(place): part}
        return record(head, **held | more) if is_optional else record(head | held, **more)
