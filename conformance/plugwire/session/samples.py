"""The messages that the runner sends. They come from the folder's vectors, or from its author."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from plugwire import pointer, vectors
from plugwire.engine.verdict import NoVerdict, Skip
from plugwire.protocol import Protocol
from plugwire.protocol.versioning import Version
from plugwire.strict_json import dumps, parsed

UNKNOWN_NAME = "plugwire/unknown"

FORMATS = {
    "date": "2030-01-02",
    "date-time": "2030-01-02T03:04:05Z",
    "duration": "PT1S",
    "email": "plugwire@example.invalid",
    "hostname": "plugwire.invalid",
    "idn-email": "plugwire@example.invalid",
    "idn-hostname": "plugwire.invalid",
    "ipv4": "127.0.0.1",
    "ipv6": "::1",
    "iri": "file:///plugwire",
    "json-pointer": "/plugwire",
    "relative-json-pointer": "0",
    "time": "03:04:05Z",
    "uri": "file:///plugwire",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
"""For a vector whose string lacks its `format`, which a schema allows but a peer may not."""


def _leaves(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_leaves, value.values() if isinstance(value, dict) else value))
    return 1


def is_heartbeat(protocol: Protocol, value: Any) -> bool:
    """It holds nothing but its name and id, so it asks for no work."""
    return _leaves(value) <= 1 + (protocol.envelope.read("", value).id is not None)


def probe_names(protocol: Protocol, sender: str) -> list[str]:
    """The requests that may be sent at any time and as often as need be."""
    return [
        name
        for name in protocol.probes.get(sender, protocol.sent_by(sender))
        if protocol.needs_answer(name)
        and protocol.is_repeatable(sender, name)
        and "takes" not in protocol.declared(name)
    ]


class Samples:
    def __init__(
        self, protocol: Protocol, given: Mapping[str, Any], confine: Callable[[str], str] = str
    ) -> None:
        self.protocol = protocol
        self.given = given
        self._envelope = protocol.envelope
        self._confine = confine
        # Under pytest, the current folder changes back while the case still runs.
        self._folder = protocol.folder.absolute()
        self._valid: dict[str, list[Any]] = {}

    def vectors(self, name: str, *, valid: bool) -> list[vectors.Vector]:
        found = vectors.load(self._folder)
        if found is None:
            raise Skip(vectors.advice(self.protocol.folder))
        own = (each for each in found if each.type == name and each.valid == valid)
        return [replace(each, text=self._confined(name, each.text, valid)) for each in own]

    def _confined(self, name: str, text: str, valid: bool) -> str:
        """Unless that changes its verdict, as where the schema fixes the value."""
        moved = self._confine(text)
        return moved if moved == text or self.is_valid(name, parsed(moved)) == valid else text

    def is_valid(self, name: str, value: Any) -> bool:
        return self.protocol.schemas[name].fault(value) is None

    def fits(self, name: str, value: Any) -> bool:
        """It is valid, and each of its strings has its `format`."""
        return not self.protocol.schemas[name].misformed(value)

    def travels(self, name: str, value: Any) -> bool:
        """A loose schema also allows values that would arrive as another message, or as none."""
        if name in self.protocol.messages:
            return self.protocol.name_of(value) == name and self._envelope.can_be(
                value, is_reply=False
            )
        is_reply = name.endswith(".reply")
        return self._envelope.can_be(value, is_reply=True) if is_reply else isinstance(value, dict)

    def _named(self, name: str, value: Any) -> Any:
        """A schema need not fix its message's name, and then its vectors have another, or none."""
        if name not in self.protocol.messages:
            return value
        return self._envelope.named(name, value, is_request=self.protocol.has_reply(name))

    def _with_formats(self, name: str, value: Any) -> Any:
        for fault in self.protocol.schemas[name].misformed(value):
            if text := FORMATS.get(fault.format):
                value = pointer.put(value, fault.pointer, parsed(self._confine(dumps(text))))
        return value

    def _find_valid(self, name: str) -> list[Any]:
        given = [parsed(each.text) for each in self.vectors(name, valid=True) if not each.exact]
        named = (self._named(name, each) for each in (self._envelope.bare(), *given))
        sound = [each for each in named if self.travels(name, each) and self.is_valid(name, each)]
        formed = (self._with_formats(name, each) for each in sound)
        found = [each for each in formed if self.fits(name, each)] or sound
        if found and self.protocol.handshake and name == self.protocol.handshake.message:
            self._check_version_place(name, found[0])
        return [self.with_version(name, each) for each in found]

    def valid(self, name: str) -> list[Any]:
        """The plainest first, and without those that a receiver on doubles could misread."""
        if name not in self._valid:
            self._valid[name] = self._find_valid(name)
        return self._valid[name]

    def invalid(self, name: str) -> list[str]:
        """Without those whose only fault is that they have another message's name."""
        found = []
        for vector in self.vectors(name, valid=False):
            value = parsed(vector.text)
            if self.protocol.name_of(value) in (name, None):
                found.append(vector.text)
            elif not (vector.exact or self.is_valid(name, named := self._named(name, value))):
                found.append(dumps(named))
        return found

    def sample(self, name: str) -> Any:
        """The author's, else the plainest vector, which has the schema's examples."""
        if name in self.given:
            return copy.deepcopy(self.given[name])
        if found := self.valid(name):
            return copy.deepcopy(found[0])
        is_message = name in self.protocol.messages
        named = f"its schema must allow that name at {self._envelope.tag}, or else " * is_message
        raise NoVerdict(
            f"there is no valid `{name}` among the vectors; {named}put one into SAMPLES in the "
            "protocol's cases.py"
        )

    # Versions

    def _check_version_place(self, name: str, sample: Any) -> None:
        """If the schema has renamed the member, the testee would find a made-up value in it, and be
        blamed for what it does with that."""
        assert self.protocol.handshake
        place = self.protocol.handshake.place
        is_open = self.is_valid(name, pointer.put(sample, place, []))
        if (
            is_open
            and pointer.get(sample, place) is None
            and not is_heartbeat(self.protocol, sample)
        ):
            raise NoVerdict(
                f"protocol.json has the handshake's version at {place}, "
                f"but the schema of `{name}` declares none there"
            )

    def with_version(self, name: str, value: Any, version: Any = None) -> Any:
        """The handshake and its answer state a version, by default the protocol's own."""
        handshake = self.protocol.handshake
        if handshake is None:
            return value
        answers = self.protocol.declared(handshake.message).get("answered_by", ())
        place = handshake.place_in(name)
        is_answer = (
            name in (f"{handshake.message}.reply", *answers)
            and pointer.get(value, place) is not None
        )
        if name != handshake.message and not is_answer:
            return value
        spelt = (pointer.put(value, place, each) for each in handshake.own)
        usual = next((each for each in spelt if self.is_valid(name, each)), value)
        if version is None:
            return usual
        # A schema may insist on the patch.
        has_patch = str(version).count(".") == 1 and not self.is_valid(
            name, pointer.put(usual, place, handshake.own[1])
        )
        return pointer.put(usual, place, f"{version}.0" if has_patch else version)

    # Ids and probes

    def has_id(self, name: str, place: str) -> bool:
        return bool(place) and any(
            pointer.get(each, place) is not None for each in self.valid(name)
        )

    def with_id(self, name: str, value: Any, place: str, *ids: Any) -> Any:
        """With the first of these ids that keeps it valid, or else as it is."""
        changed = [pointer.put(value, place, each) for each in ids]
        fitting = (each for each in changed if self.fits(name, each))
        valid = (each for each in changed if self.is_valid(name, each))
        return next(fitting, None) or next(valid, value)

    def probes(self, sender: str, version: Version) -> list[Any]:
        """The requests that show whether the other side serves, the smallest first."""
        names = (
            name
            for name in probe_names(self.protocol, sender)
            if self.protocol.since(name) <= version
        )
        found = [self.sample(name) for name in names if name in self.given or self.valid(name)]
        return sorted(found, key=lambda each: len(dumps(each)))

    def unknown(self, like: Any = None, *, is_request: bool = False) -> Any:
        """A message that differs from `like` in its name alone."""
        envelope = self._envelope
        bare = envelope.bare()
        plain = ["", {}] if isinstance(bare, list) else envelope.padded(bare, {})
        return envelope.named(UNKNOWN_NAME, plain if like is None else like, is_request=is_request)
