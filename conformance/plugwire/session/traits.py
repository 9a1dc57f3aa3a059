"""What a protocol says of one name, worked out once, since a monitor asks for each message."""

from dataclasses import dataclass
from functools import lru_cache

from plugwire.oracle import Schema
from plugwire.protocol import Protocol
from plugwire.spec import ROLES


@dataclass(frozen=True, slots=True)
class Traits:
    schema: Schema | None
    """None if it is not declared."""
    senders: tuple[str, ...]
    reply: Schema | None
    answered_by: tuple[str, ...] | None
    needs_answer: bool
    answer_seconds: float | None
    answers: tuple[str, ...]
    """The requests that it can be the tagged answer to."""
    has_needs: bool

    @classmethod
    def of(cls, protocol: Protocol, name: str | None) -> "Traits":
        declared, messages = protocol.declared(name), protocol.messages
        return cls(
            protocol.schemas[name] if name in messages else None,
            tuple(role for role in ROLES if protocol.sends(role, name)),
            protocol.schemas[f"{name}.reply"] if protocol.has_reply(name) else None,
            tuple(declared["answered_by"]) if "answered_by" in declared else None,
            protocol.needs_answer(name),
            protocol.answer_seconds(name),
            tuple(each for each in messages if name in messages[each].get("answered_by", ())),
            "needs" in declared,
        )


class TraitsByName(dict[str | None, Traits]):
    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        is_answered = any("answered_by" in each for each in protocol.messages.values())
        self.has_tagged_answers = is_answered or bool(protocol.members.get("failures"))

    def __missing__(self, name: str | None) -> Traits:
        """A testee can make up any number of names, and they are all alike."""
        if name is not None and name not in self._protocol.messages:
            return self[None]
        return self.setdefault(name, Traits.of(self._protocol, name))


traits_of = lru_cache(16)(TraitsByName)
