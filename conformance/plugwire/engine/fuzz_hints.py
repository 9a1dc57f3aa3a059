"""What a shipped profile tells the fuzzer beyond its protocol.json, in its module `fuzzing`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from plugwire.engine.scene import Scene


@dataclass(frozen=True)
class Hints:
    samples: Callable[[Scene], Mapping[str, Any]] = lambda _: {}
    """Those that a testee accepts: its greeting, and a harmless request as the probe."""
    opener: str = ""
    """A message that is due on each connection, though it is not a handshake. It needs a sample."""
    ends: Collection[str] = ()
    """Names, or other strings in a message, after which a testee may leave or fall silent."""
    known: Mapping[str, str] = field(default_factory=dict)
    """Values that mean something to a testee, by the name of their member."""
    known_in: Callable[[Scene], Mapping[str, str]] = lambda _: {}
    """More of those, which differ from one life of the testee to the next."""
    posts: Collection[str] = ()
    """Types that a host takes in place of messages, and whose content it passes on unjudged."""
    may_drop: Callable[[Any], bool] = lambda _: False
    """Whether it is only a SHOULD that this valid request is served."""
    needs_own_peers: bool = False
    """Its testees do not start without what the profile's own peers set up."""
