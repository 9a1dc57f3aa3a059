"""A protocol folder: its protocol.json and its schemas."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from plugwire import envelopes, pointer, resources
from plugwire.errors import UsageError
from plugwire.oracle import Schema, Shelf
from plugwire.protocol import manifest
from plugwire.protocol.states import States
from plugwire.protocol.versioning import Handshake, Version, read_version
from plugwire.spec import OTHER_ROLE, ROLES
from plugwire.strict_json import same

USUAL_ANSWER_SECONDS = 10.0
GENERAL_RULES = {
    "valid": "MSG-VALID",
    "reply": "MSG-VALID",
    "answered": "MSG-ANSWERS",
    "in_time": "MSG-ANSWERS",
    "stray": "MSG-ANSWERS",
    "needs": "MSG-NEEDS",
    "every": "MSG-EVERY",
}
"""Those of spec/messages.md, by the name under which a protocol can put its own in their place."""
_BEHAVIOUR = ("probe", "rules", "failures", "answer_within_ms", "every_ms")


class Protocol:
    schema_kind = Schema
    takes_batches = False
    """Whether an array of messages may travel in the place of one."""
    watcher: Callable[[Any], Any] | None = None
    """Makes a monitor's `Watcher`, for the rules that protocol.json cannot state."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "protocol.json"
        self.manifest = manifest.read(self.path)
        self.members = members = self.manifest.members
        self.name: str = members["name"]
        self.version: str = members["version"]
        self.major, self.minor = map(int, self.version.split(".")[:2])
        self.role_names: dict[str, str] = {role: role for role in ROLES} | members.get("roles", {})
        self.bindings = manifest.bindings_of(members)
        self.binding = self.bindings[0]
        """The one in use."""
        places: dict[str, str] = {
            name: members[name] for name in ("tag", "id", "answer_id") if name in members
        }
        self.envelope = envelopes.make(manifest.envelope_of(members), self.binding, places)
        self.name_of = self.envelope.name_of
        self.discovery: dict[str, Any] = members.get("discovery", {})
        self.constants: dict[str, Any] = members.get("constants", {})
        self.messages: dict[str, dict[str, Any]] = members["messages"]
        self._failures = [
            each
            if isinstance(each, str)
            else [(pointer.getter(place), wanted) for place, wanted in each.items()]
            for each in members.get("failures", ())
        ]
        self.cancel: dict[str, Any] = members.get("cancel", {})
        self.probes: dict[str, list[str]] = members.get("probe", {})
        stated = members.get("handshake")
        self.handshake = (
            Handshake(stated, self.version, self._in_answer(stated)) if stated else None
        )
        self.states = States(members.get("states"), [*filter(self.ends, self.messages)])
        self.schemas = dict(self._schemas())

    def _in_answer(self, handshake: Mapping[str, Any]) -> str:
        """A result usually has the version where the payload has it."""
        place, payload = str(handshake["version"]), f"{self.envelope.payload}/"
        if self.has_reply(handshake["message"]) and place.startswith(payload):
            return f"{self.envelope.result}/{place.removeprefix(payload)}"
        return place

    def _schemas(self) -> Iterator[tuple[str, Schema]]:
        shelf = Shelf()
        at = partial(Schema.at, self.path, shelf=shelf)

        def of_part(part: str | bool, around: Any) -> Schema:
            return (
                self.schema_kind.at(self.path, part, around, shelf)
                if isinstance(part, str)
                else self.schema_kind(around(part))
            )

        for name, reference in self.members.get("types", {}).items():
            yield name, at(reference)
        for name, message in self.messages.items():
            if (payload := message.get("payload")) is None:
                yield name, at(message["schema"])
            else:
                is_optional = payload is True or message.get("payload_optional", False)
                whole = partial(
                    self.envelope.whole,
                    name,
                    is_request=self.has_reply(name),
                    is_optional=is_optional,
                )
                yield name, of_part(payload, whole)
            if "reply" in message:
                yield f"{name}.reply", at(message["reply"])
            elif "result" in message:
                yield (
                    f"{name}.reply",
                    of_part(message["result"], partial(self.envelope.whole_reply, name)),
                )

    def over(self, binding: str) -> "Protocol":
        if binding not in self.bindings:
            raise UsageError(
                f"{self.name} travels on {' and '.join(self.bindings)}, and not on {binding}"
            )
        changed = copy.copy(self)
        changed.binding = binding
        return changed

    def like(self, ours: "Protocol") -> "Protocol":
        """A copy of a shipped folder in format 1 gets the shipped one's present behaviour."""
        if not self.manifest.is_migrated:
            return self
        changed, theirs = copy.copy(self), ours.members
        changed.members = self.members | {
            name: theirs[name] for name in _BEHAVIOUR if name in theirs
        }
        changed.probes, changed.cancel = ours.probes, ours.cancel
        changed.messages = {
            name: own
            | {key: each for key, each in ours.declared(name).items() if key in _BEHAVIOUR}
            for name, own in self.messages.items()
        }
        changed.members |= {"messages": changed.messages}
        return changed

    # Roles and messages

    def role_named(self, word: str) -> str:
        """`word` is a role, or the protocol's own name for one."""
        return next((role for role, name in self.role_names.items() if name == word), word)

    def declared(self, name: str | None) -> Mapping[str, Any]:
        return self.messages.get(name or "", {})

    def sends(self, role: str, message: object) -> bool:
        declared = self.messages.get(message) if isinstance(message, str) else None
        return declared is not None and declared["from"] in (role, "both")

    def sent_by(self, role: str) -> list[str]:
        return [name for name in self.messages if self.sends(role, name)]

    def unbatched(self, value: Any) -> list[Any]:
        return value if self.takes_batches and isinstance(value, list) and value else [value]

    def is_undeclared(self, name: str | None) -> bool:
        is_known = name in self.messages or name == self.cancel.get("message")
        return not (name is None or is_known or self.envelope.needs_no_declaration(name))

    def rejects_unknown(self, receiver: str) -> bool:
        stated = self.members.get("unknown_messages")
        return bool((stated.get(receiver) if isinstance(stated, dict) else stated) == "reject")

    def rule_against_unknown(self, sender: str) -> str:
        """What it breaks by a name that is not declared. Empty if that is lawful."""
        if self.members.get("only_declared"):
            return "MSG-ONLY-DECLARED"
        return "MSG-DECLARED" * self.rejects_unknown(OTHER_ROLE[sender])

    def ends(self, name: str | None) -> bool:
        return bool(self.declared(name).get("ends"))

    def is_harmful(self, name: str | None) -> bool:
        return bool(self.declared(name).get("harmful"))

    def is_once(self, sender: str, name: str) -> bool:
        """Whether a conversation is no longer an ordinary one after it."""
        working = self.states.working
        return self.ends(name) or self.states.after(working, sender, name) != working

    def is_repeatable(self, sender: str, name: str) -> bool:
        """Whether the runner can send it again and again in the middle of a conversation."""
        return not (name in self.opening or self.is_once(sender, name) or self.is_harmful(name))

    def since(self, name: str | None) -> Version:
        return read_version(self.declared(name).get("since")) or Version(0, 0)

    @property
    def opening(self) -> list[str]:
        """The messages that open a connection, in their order."""
        moves = [each.name for each in self.states.way_in if each.name in self.messages]
        return moves or ([self.handshake.message] if self.handshake else [])

    def stated_by(self, message: envelopes.Message) -> Any:
        """The version in a handshake or its answer. None for any other message."""
        names = (message.name, message.request and message.request.name)
        if self.handshake is None or self.handshake.message not in names:
            return None
        return self.handshake.stated_in(message.value, message.name)

    # Answers

    def has_reply(self, name: str | None) -> bool:
        return "reply" in (declared := self.declared(name)) or "result" in declared

    def successes(self, name: str | None) -> list[str]:
        """The tagged answers that are not failures."""
        failures = self.members.get("failures", ())
        return [each for each in self.declared(name).get("answered_by", ()) if each not in failures]

    def needs_answer(self, name: str | None) -> bool:
        return self.has_reply(name) or bool(self.successes(name))

    def is_failure(self, answer: envelopes.Message) -> bool:
        for each in self._failures:
            if isinstance(each, str):
                if each == answer.name:
                    return True
                continue
            for value_in, wanted in each:
                if (value := value_in(answer.value)) != wanted or not same(value, wanted):
                    break
            else:
                return True
        return self.envelope.is_failure(answer.value)

    # Timers, in seconds

    def _seconds(self, time: int | str | None) -> float:
        milliseconds = self.constants[time] if isinstance(time, str) else time
        return float("inf") if milliseconds is None else float(milliseconds) / 1000

    def answer_seconds(self, name: str | None) -> float | None:
        """None where the protocol does not say."""
        owners = (
            each for each in (self.declared(name), self.members) if "answer_within_ms" in each
        )
        return next((self._seconds(each["answer_within_ms"]) for each in owners), None)

    def periodic(self, role: str) -> dict[str, float]:
        timed = (name for name in self.sent_by(role) if self.messages[name].get("every_ms"))
        return {name: self._seconds(self.messages[name]["every_ms"]) for name in timed}

    # Requirements

    def rule(self, kind: str, name: str | None = None) -> str:
        """`kind` is a key of GENERAL_RULES."""
        own = self.members.get("rules", {}) | self.declared(name).get("rules", {})
        wider = {"reply": "valid", "in_time": "answered", "stray": "answered"}.get(kind)
        return str(own.get(kind) or own.get(wider) or GENERAL_RULES[kind])

    def named_rules(self) -> Iterator[tuple[Sequence[str], str]]:
        """Each id that protocol.json has, with its place."""
        owners: dict[tuple[str, ...], Any] = {(): self.members}
        for part in ("messages", "states"):
            owners |= {(part, name): each for name, each in self.members.get(part, {}).items()}
        for place, members in owners.items():
            yield from (
                ((*place, "rules", kind), id) for kind, id in members.get("rules", {}).items()
            )
            if id := members.get("otherwise", {}).get("rule"):
                yield (*place, "otherwise", "rule"), id


@cache
def built_in(name: str, major: int = 1) -> Protocol:
    return Protocol(resources.SCHEMAS / name / f"v{major}")
