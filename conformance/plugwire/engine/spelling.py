"""How the runner spells what it sends, where a standard leaves it the choice."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

Frame = tuple[int, bytes]
"""Of WebSocket: its first byte, and its payload."""


@dataclass(frozen=True)
class Spelling:
    """It holds for all that a scene sends, so any exchange can be had in any spelling."""

    label: str = ""
    """Completes the words "when the runner sends"."""
    http: Callable[[bytes], bytes] | None = None
    """Respells a whole request or response."""
    frames: Callable[[bytes], list[Frame]] | None = None
    """Gives the frames of a WebSocket message that holds JSON."""
    cuts: Callable[[bytes], Iterable[int]] | None = None
    """Gives the places at which one write ends and, after a pause, the next begins."""
    gathers: bool = False
    """What is sent within a moment goes out in one write."""
    rule: str = ""
    """What a testee breaks if it goes wrong under this spelling, whatever it is seen to do."""


PLAIN = Spelling()
