"""The messages that the runner sends. They come from the folder's vectors, or from its author."""

import copy
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from plugwire import ledger, pointer, strict_json, vectors
from plugwire.engine.verdict import NoVerdict, Skip
from plugwire.protocol import Protocol
from plugwire.versions.meeting import Version, read_version
from plugwire.versions.samples import check_version_place

UNKNOWN_NAME = "plugwire-unknown"

_LSP_ENDING = ("shutdown", "exit")
_DRASTIC = re.compile(
    "shut|exit|quit|stop|close|kill|restart|reset|delete|remove|log.?out|disconnect|bye",
    re.IGNORECASE,
)


def parsed(text: str) -> Any:
    """None for a text that is not JSON."""
    try:
        return strict_json.loads(text)
    except strict_json.NotJson:
        return None


class Stock:
    def __init__(
        self, protocol: Protocol, samples: Mapping[str, Any], confine: Callable[[str], str] = str
    ) -> None:
        self.protocol = protocol
        self._confine = confine
        self._samples = samples
        # Under pytest, the current folder changes back while the case still runs.
        self._folder = protocol.folder.absolute()
        self._valid: dict[str, list[Any]] = {}
        self._is_lsp = protocol.binding == "stdio" and protocol.messages.keys() >= {*_LSP_ENDING}
        is_rpc = protocol.binding == "stdio" and "initialize" in protocol.messages
        default = "initialize" if is_rpc else None
        self.greeting = protocol.handshake["message"] if protocol.handshake else default
        """The name of the message that opens a connection."""

    def _vectors(self, name: str, valid: bool) -> list[vectors.Vector]:
        found = vectors.load(self._folder)
        if found is None:
            raise Skip(vectors.advice(self.protocol.folder))
        own = (each for each in found if each.type == name and each.valid == valid)
        return [replace(each, text=self._confined(each)) for each in own]

    def _confined(self, vector: vectors.Vector) -> str:
        """Unless that changes its verdict, as where the schema fixes the value."""
        text = self._confine(vector.text)
        is_alike = text == vector.text or self.is_valid(vector.type, parsed(text)) == vector.valid
        return text if is_alike else vector.text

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

    def _named(self, name: str, value: Any) -> Any:
        """A schema need not fix its message's name, and then its vectors have another, or none."""
        is_container = isinstance(value, list if self.protocol.binding == "socketio" else dict)
        if name not in self.protocol.messages or not is_container:
            return value
        return pointer.put([""] if value == [] else value, self.protocol.tag, name)

    def _find_valid(self, name: str) -> list[Any]:
        given = [parsed(each.text) for each in self._vectors(name, True) if not each.exact]
        bare: Any = [] if self.protocol.binding == "socketio" else {}
        named = (self._named(name, each) for each in (*given, bare))
        found = [each for each in named if self.travels(name, each) and self.is_valid(name, each)]
        if found and self.protocol.handshake and name == self.greeting:
            check_version_place(self.protocol, found[0])
        return [self._with_version(name, each) for each in found]

    def valid(self, name: str) -> list[Any]:
        """Without those that a receiver on doubles could misread."""
        if name not in self._valid:
            self._valid[name] = self._find_valid(name)
        return self._valid[name]

    def invalid(self, name: str) -> list[str]:
        """Without those whose only fault is that they have another message's name."""
        found = []
        for vector in self._vectors(name, False):
            value = parsed(vector.text)
            if self.protocol.name_of(value) in (name, None):
                found.append(vector.text)
            elif not (vector.exact or self.is_valid(name, named := self._named(name, value))):
                found.append(strict_json.dumps(named))
        return found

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
        versions = (protocol.version, own, f"{own}.0", protocol.major)
        spellings = (pointer.put(value, place, each) for each in versions)
        return next((each for each in spellings if self.is_valid(name, each)), value)

    def sample(self, name: str) -> Any:
        """The author's, else the smallest."""
        if name in self._samples:
            return copy.deepcopy(self._samples[name])
        if found := self.valid(name):
            return copy.deepcopy(min(found, key=lambda each: len(strict_json.dumps(each))))
        is_message = name in self.protocol.messages
        named = f"its schema must allow that name at {self.protocol.tag}, or else " * is_message
        raise NoVerdict(f"there is no valid `{name}` among the vectors; {named}give one in SAMPLES")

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
        usual = self._is_lsp and name in _LSP_ENDING
        return bool(self.protocol.messages.get(name or "", {}).get("ends", usual))

    def prelude(self, name: str) -> Any:
        """The request that must come first, or None. Without it, LSP's `exit` is a failure."""
        return self.sample("shutdown") if self._is_lsp and name == "exit" else None

    def probe(self, sender: str, version: Version) -> Any:
        """The request that shows whether the other side serves: the named one, else the smallest
        that does not sound drastic. None if there is none."""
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
        preferred = [name for name in names if name == named] or [
            name for name in names if not _DRASTIC.search(name)
        ]
        samples = map(self.sample, preferred)
        return min(samples, key=lambda each: len(strict_json.dumps(each)), default=None)

    def unknown(self, like: Any) -> Any:
        """A message that differs from `like` in its name alone."""
        bare: Any = ["", {}] if self.protocol.binding == "socketio" else {}
        return pointer.put(bare if like is None else like, self.protocol.tag, UNKNOWN_NAME)
