"""How a protocol spells its versions, and where its handshake has them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from plugwire import pointer

_PART = "(0|[1-9][0-9]{0,8})"
_VERSION = re.compile(rf"{_PART}\.{_PART}(\.{_PART})?")


class Version(NamedTuple):
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def read_version(text: object) -> Version | None:
    match = _VERSION.fullmatch(text) if isinstance(text, str) else None
    return Version(int(match[1]), int(match[2])) if match else None


class Handshake:
    def __init__(self, members: Mapping[str, Any], version: str, usual_answer: str) -> None:
        self.message: str = members["message"]
        self.place: str = members["version"]
        self.answer_place: str = members.get("answer", usual_answer)
        self.negotiates = members.get("mismatch") == "negotiate"
        scheme = members.get("scheme", "major.minor")
        self.has_minors = scheme == "major.minor"
        self.known: Sequence[str] = scheme if isinstance(scheme, list) else ()
        major, minor = version.split(".")[:2]
        spellings = (version, f"{major}.{minor}", f"{major}.{minor}.0", int(major))
        self.own: Sequence[Any] = self.known[:1] or (
            spellings if self.has_minors else (int(major), major)
        )
        """The protocol's own version, in each spelling that a schema may want."""

    def place_in(self, name: str | None) -> str:
        return self.place if name == self.message else self.answer_place

    def stated_in(self, value: Any, name: str | None) -> Any:
        """By the handshake, or by its answer. A JSON-RPC error states it in its `data`."""
        place = self.place_in(name)
        in_error = pointer.get(value, f"/error/data/{place.rpartition('/')[2]}")
        stated = pointer.get(value, place)
        return in_error if stated is None else stated

    def major_of(self, stated: Any) -> object:
        """Two versions fit if this is the same. None for a malformed one."""
        if self.has_minors:
            return version.major if (version := read_version(str(stated))) else None
        return None if stated is None else str(stated)
