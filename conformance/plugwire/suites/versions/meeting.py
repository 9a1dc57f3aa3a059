"""One meeting with the testee, as a peer of some version."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from plugwire.engine.scene import Scene
from plugwire.engine.verdict import NoVerdict
from plugwire.protocol.versioning import Version, read_version
from plugwire.session.peer import Peer

REACTION = 1.5
"""Seconds for a reaction that the testee is free not to have."""
RETRY_WATCH = 6.0
"""Seconds, scaled, in which a plugin that retries at all is taken to do so."""

Offer = Callable[[Version], Any]
"""From the testee's version to the one that the runner states; None for no handshake."""


@dataclass
class Meeting:
    own: Version
    offered: Any
    is_malformed: bool
    is_other: bool
    """The offer is a version, but none that the testee can go on with."""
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
    answered: Any = None
    """The version with which it accepted the offer."""
    agreed: str | None = None
    """What its driver reported."""
    sent: list[str] = field(default_factory=list)
    """The names of the messages that it sent after the offer."""

    @property
    def fits(self) -> bool:
        return self.offered is not None and not (self.is_malformed or self.is_other)


def begin(peer: Peer, stated: Any, offer: Offer) -> Meeting:
    """`stated` is the testee's version, if it has said."""
    protocol, handshake = peer.protocol, peer.protocol.handshake
    assert handshake
    declared = Version(protocol.major, protocol.minor)
    own = (handshake.has_minors and read_version(stated)) or declared
    if own.major != declared.major:
        raise NoVerdict(f"the testee speaks version {own}, and the protocol is version {declared}")
    major = handshake.major_of(offered := offer(own))
    is_known = major == handshake.major_of(handshake.own[0]) or offered in handshake.known
    return Meeting(
        own, offered, offered is not None and major is None, major is not None and not is_known
    )


def stating(peer: Peer, name: str, version: Any) -> Any:
    """The handshake or its reply, with that version. None stands for the protocol's own."""
    greeting, samples, protocol = peer.greeting(name), peer.samples, peer.protocol
    if version is None and protocol.handshake and protocol.handshake.has_minors:
        # Without a patch, which is a row of its own.
        plain = samples.with_version(name, greeting, f"{protocol.major}.{protocol.minor}")
        if samples.is_valid(name, plain):
            return plain
    return samples.with_version(name, greeting, version)


async def comes_back(plugin: Peer, seconds: float) -> bool:
    """Closes as a host would, unless the plugin has."""
    can_return = plugin.reconnects and plugin.has_connection
    return can_return and await plugin.rejoin(seconds, greets=False)


def driver_has(scene: Scene, name: str) -> bool:
    return any(name in each for each in (scene.stage.offers or (), *scene.driver.hellos.items))
