"""What a binding reports of one meeting with the testee, and how it is asked for one."""

import importlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from plugwire.engine.scene import Scene
from plugwire.engine.verdict import NoVerdict
from plugwire.errors import UsageError

REACTION = 1.5
"""Seconds for a reaction that the testee is free not to have."""
RETRY_WATCH = 6.0
"""Seconds, scaled, in which a plugin that retries at all is taken to do so."""

_PART = "(0|[1-9][0-9]{0,8})"
_VERSION = re.compile(rf"{_PART}\.{_PART}(\.{_PART})?")

_MEETERS = {
    "stdio": "plugwire.versions.meetings.stdio",
    "websocket": "plugwire.versions.meetings.websocket",
}


class Version(NamedTuple):
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def read_version(text: object) -> Version | None:
    match = _VERSION.fullmatch(text) if isinstance(text, str) else None
    return Version(int(match[1]), int(match[2])) if match else None


def own_version(scene: Scene, stated: object) -> Version:
    """The version that the testee has stated, else the protocol's."""
    declared = Version(scene.protocol.major, scene.protocol.minor)
    own = read_version(stated) or declared
    if own.major != declared.major:
        raise NoVerdict(f"the testee speaks version {own}, and the protocol is version {declared}")
    return own


def driver_has(scene: Scene, name: str) -> bool:
    return any(name in each for each in (scene.stage.offers or (), *scene.driver.hellos.items))


Offer = Callable[[Version], str | None]
"""From the testee's version to the one that the runner states; None for no handshake."""


@dataclass
class Meeting:
    own: Version
    offered: str | None
    went_on: bool | None = None
    """None if the testee shows no difference between going on and refusing."""
    story: str = ""
    """What happened, in a few words."""
    explained: bool = False
    """A host sent a message with its refusal."""
    retried: bool = False
    """A plugin connected again."""
    took_for_invalid: bool = True
    """The malformed version was treated as any invalid message is."""
    agreed: str | None = None
    """What its driver reported."""
    sent: list[str] = field(default_factory=list)
    """The names of the messages that it sent after the offer."""


class Meeter(Protocol):
    """A binding's module. It first meets the testee with the testee's own version, to learn what
    going on looks like."""

    PAGES: tuple[str, ...]
    """The specifications whose requirements it may blame."""

    def counterpart(self, scene: Scene) -> Any:
        """For a protocol that has no profile to make one."""

    async def meet(self, counterpart: Any, offer: Offer) -> Meeting: ...


def meeter(binding: str) -> Meeter:
    if binding not in _MEETERS:
        raise UsageError(f"the {binding} binding has no handshake to check")
    found: Meeter = importlib.import_module(_MEETERS[binding])
    return found
