"""What was said in one case, bounded however much that was."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from plugwire import hiding

SENT = "runner -> testee"
RECEIVED = "testee -> runner"
ACTION = "runner -> driver"
REPORT = "driver -> runner"
NOTE = ""

_LONGEST_TEXT = 400
_FIRST_LINES = 20
_LAST_LINES = 180


def shorten(text: str, longest: int = _LONGEST_TEXT) -> str:
    """All text of a testee's passes here on its way to a report, and loses its secrets."""
    if len(text) <= longest:
        return hiding.hidden(text)
    return f"{hiding.beginning(text, longest)}... ({len(text)} characters)"


def quoted(data: str | bytes) -> str:
    """The beginning of what may be no text at all."""
    return hiding.beginning(repr(data[: 1 << 16]), _LONGEST_TEXT // 2)


@dataclass(frozen=True)
class Line:
    ms: int
    direction: str
    text: str
    connection: int | None = None


class Transcript:
    def __init__(self) -> None:
        self._origin = time.monotonic()
        self._first: list[Line] = []
        self._last: deque[Line] = deque(maxlen=_LAST_LINES)
        self._count = 0
        self._frozen = False
        self.connections = 0

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "Transcript":
        """Of lines that `lines` once gave."""
        made = cls()
        made._first, made._count = list(lines), min(len(lines), _FIRST_LINES + _LAST_LINES)
        made.connections = max((line.connection or 0 for line in lines), default=0)
        return made

    def next_connection(self) -> int:
        self.connections += 1
        return self.connections

    def add(self, direction: str, text: str, connection: int | None = None) -> None:
        if self._frozen:
            return
        ms = round((time.monotonic() - self._origin) * 1000)
        self._count += 1
        kept = self._first if len(self._first) < _FIRST_LINES else self._last
        kept.append(Line(ms, direction, shorten(text), connection))

    def restart_clock(self) -> None:
        """Waiting for a turn to start is no part of the story."""
        if not self._count:
            self._origin = time.monotonic()

    def freeze(self) -> None:
        """What the runner's own tidying causes is left out."""
        self._frozen = True

    def lines(self, most: int = _FIRST_LINES + _LAST_LINES) -> list[Line]:
        """The beginning and the end, with a note where some are left out."""
        kept = [*self._first, *self._last]
        if self._count <= min(most, len(kept)):
            return kept
        head = min(most // 5, _FIRST_LINES)
        tail = kept[head - min(most, len(kept)) :]
        gap = Line(tail[0].ms, NOTE, f"({self._count - head - len(tail)} lines left out)")
        return [*kept[:head], gap, *tail]
