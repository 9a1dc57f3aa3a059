"""The messages that the runner sends. They come from the folder's vectors, or from its author."""

import copy
from collections.abc import Mapping
from typing import Any

from plugwire import ledger, pointer, strict_json, vectors
from plugwire.engine.verdict import NoVerdict, Skip
from plugwire.protocol import Protocol
from plugwire.versions.meeting import Version, read_version

UNKNOWN_NAME = "plugwire-unknown"


def parsed(text: str) -> Any:
    """None for a text that is not JSON."""
    try:
        return strict_json.loads(text)
    except strict_json.NotJson:
        return None


class Stock:
    def __init__(self, protocol: Protocol, samples: Mapping[str, Any]) -> None:
        self.protocol = protocol
        self._samples = samples
        is_rpc = protocol.binding == "stdio" and "initialize" in protocol.messages
        default = "initialize" if is_rpc else None
        self.greeting = protocol.handshake["message"] if protocol.handshake else default
        """The name of the message that opens a connection."""

    def _vectors(self, name: str, valid: bool) -> list[vectors.Vector]:
        found = vectors.load(self.protocol.folder)
        if found is None:
            raise Skip(vectors.advice(self.protocol.folder))
        return [each for each in found if each.type == name and each.valid == valid]

    def is_valid(self, name: str, value: Any) -> bool:
        return self.protocol.schemas[name].fault(value) is None

    def travels(self, name: str, value: Any) -> bool:
        """A loose schema also allows values that would arrive as another message, or as none."""
        is_message = name in self.protocol.messages
        if is_message and self.protocol.name_of(value) != name:
            return False
        if self.protocol.binding == "socketio":
            return isinstance(value, dict if name == "auth" else list)
        if self.protocol.binding == "stdio" and isinstance(value, dict):
            is_structured = isinstance(value.get("params", {}), dict | list)
            return is_structured if is_message else "result" in value
        return self.protocol.binding != "stdio"

    def valid(self, name: str) -> list[Any]:
        """Without those that a receiver on doubles could misread."""
        found = (parsed(each.text) for each in self._vectors(name, True) if not each.exact)
        return [self._with_version(name, each) for each in found if self.travels(name, each)]

    def invalid(self, name: str) -> list[str]:
        """Without those that have become another message, or an unknown one."""
        texts = (each.text for each in self._vectors(name, False))
        return [each for each in texts if self.protocol.name_of(parsed(each)) in (name, None)]

    def _with_version(self, name: str, value: Any) -> Any:
        """The handshake and its answer must state the protocol's own version."""
        protocol = self.protocol
        if not protocol.handshake or self.greeting is None:
            return value
        place = protocol.handshake["version"]
        answers = protocol.messages.get(self.greeting, {}).get("answered_by", ())
        if name == f"{self.greeting}.reply":
            for asked, answered in (("/params/", "/result/"), ("/1/", "/0/")):
                place = answered + place.removeprefix(asked) if place.startswith(asked) else place
        elif name != self.greeting and name not in answers:
            return value
        if name != self.greeting and pointer.get(value, place) is None:
            return value
        own = f"{protocol.major}.{protocol.minor}"
        spellings = (pointer.put(value, place, each) for each in (own, f"{own}.0"))
        return next((each for each in spellings if self.is_valid(name, each)), value)

    def sample(self, name: str) -> Any:
        """The author's, else the smallest."""
        if name in self._samples:
            return copy.deepcopy(self._samples[name])
        if found := self.valid(name):
            return min(found, key=lambda each: len(strict_json.dumps(each)))
        raise NoVerdict(f"there is no valid `{name}` among the vectors; give one in SAMPLES")

    def has_id(self, name: str) -> bool:
        place = self.protocol.id
        return bool(place) and any(
            pointer.get(each, place) is not None for each in self.valid(name)
        )

    def with_id(self, name: str, value: Any, *ids: Any) -> Any:
        """With the first of these ids that keeps it valid, or else as it is."""
        changed = (pointer.put(value, self.protocol.id, each) for each in ids)
        return next((each for each in changed if self.is_valid(name, each)), value)

    def since(self, name: str) -> Version:
        return read_version(self.protocol.messages[name].get("since")) or Version(0, 0)

    def ends(self, name: str | None) -> bool:
        return bool(self.protocol.messages.get(name or "", {}).get("ends"))

    def probe(self, sender: str, version: Version) -> Any:
        """The request that shows whether the other side serves: the named one, else the smallest.
        None if there is none."""
        names = [
            name
            for name in self.protocol.messages
            if self.protocol.sends(sender, name)
            and ledger.needs_answer(self.protocol, name)
            and self.since(name) <= version
            and not (name == self.greeting or self.ends(name))
            and (name in self._samples or self.valid(name))
        ]
        named = self.protocol.constants.get(f"{sender}_probe")
        preferred = [name for name in names if name == named] or names
        samples = map(self.sample, preferred)
        return min(samples, key=lambda each: len(strict_json.dumps(each)), default=None)

    def unknown(self, like: Any) -> Any:
        """A message that differs from `like` in its name alone."""
        bare: Any = ["", {}] if self.protocol.binding == "socketio" else {}
        return pointer.put(bare if like is None else like, self.protocol.tag, UNKNOWN_NAME)
