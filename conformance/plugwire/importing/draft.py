"""What a reader is asked for, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from plugwire import envelopes
from plugwire.errors import UsageError
from plugwire.importing.shapes import Shapes, name_of
from plugwire.spec import OTHER_ROLE

SCHEMAS = "schemas.json"

Place = tuple[str, ...]


@dataclass(frozen=True)
class Wishes:
    """The options of an import."""

    binding: str = ""
    tag: str = ""
    from_host: Sequence[str] = ()
    from_plugin: Sequence[str] = ()
    describes: str = ""
    channel: str = ""
    senders: Mapping[str, str] = field(default_factory=dict)
    """Each `from` that the user has written into protocol.json."""

    def patterns(self, role: str) -> Sequence[str]:
        return self.from_host if role == "host" else self.from_plugin


@dataclass(frozen=True)
class Gap:
    """Something that the source does not show."""

    text: str
    """Its `{}` stands for the labels of the places that are still open."""
    places: Mapping[str, Place] = field(default_factory=dict)
    """In protocol.json. One that the user has changed is settled."""


@dataclass
class Draft:
    kind: str
    shapes: Shapes
    members: dict[str, Any] = field(default_factory=dict)
    """Those of protocol.json, but for the next."""
    messages: dict[str, dict[str, Any]] = field(default_factory=dict)
    guesses: list[str] = field(default_factory=list)
    """What follows only from names."""
    gaps: list[Gap] = field(default_factory=list)

    def reference(self, schema: Any, label: str) -> str:
        """For protocol.json. A schema that has no name of its own is named after `label`."""
        while (name := name_of(schema)) and name_of(self.shapes.definitions[name]):
            schema = self.shapes.definitions[name]
        return f"{SCHEMAS}#/$defs/{name or self.shapes.define(label, schema)}"

    def part(self, schema: Any, label: str) -> str | bool:
        """The same for a `payload` or a `result`, which the source may leave open."""
        return True if schema in (None, True) else self.reference(schema, label)

    def lacks(self, text: str, names: Sequence[str], key: str) -> None:
        if names:
            self.gaps.append(Gap(text, {name: ("messages", name, key) for name in names}))

    def travel_on(self, binding: str, envelope: str, *, is_known: object) -> None:
        if envelope not in envelopes.CARRIED[binding]:
            raise UsageError(
                f"its messages have the envelope {envelope}, which the binding {binding} cannot "
                "carry; choose another --binding"
            )
        if not is_known:
            others = [
                name + envelopes.FRAMINGS.get(name, "")
                for name, carried in envelopes.CARRIED.items()
                if envelope in carried and name != binding
            ]
            assumed = binding + envelopes.FRAMINGS.get(binding, "")
            text = f"How do messages travel? The import assumed {assumed}."
            text += f" --binding can choose {', '.join(others)}." * bool(others)
            self.gaps.append(Gap(text))
        self.members["binding"] = binding
        if envelope != envelopes.CARRIED[binding][0]:
            self.members["envelope"] = envelope


def usual_binding(envelope: str) -> str:
    return next(name for name, carried in envelopes.CARRIED.items() if carried[0] == envelope)


def roles_on(binding: str) -> dict[str, str]:
    """The roles of a server and a client. A host listens, or else starts its plugin."""
    server = "plugin" if binding in envelopes.ON_STREAMS else "host"
    return {"server": server, "client": OTHER_ROLE[server]}


def role_names(binding: str) -> dict[str, str]:
    return dict(sorted((role, name) for name, role in roles_on(binding).items()))


def sender_of(senders: set[str]) -> str:
    return next(iter(senders)) if len(senders) == 1 else "both"
