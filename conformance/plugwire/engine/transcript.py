"""What was said in one case, bounded however much that was."""

import math
import re
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from plugwire import hiding

SENT = "runner -> testee"
RECEIVED = "testee -> runner"
ACTION = "runner -> driver"
REPORT = "driver -> runner"
NOTE = ""

_LONGEST_TEXT = 400
_FIRST_LINES = 20
_LAST_LINES = 180
_QUOTED = 190
"""A finding quotes at least so much of a message."""
_NAME = re.compile(r"[A-Za-z]\w+(?:[./:]\w+)+")
"""Such as a command's or a file's, which no sentence has by chance."""


def shorten(text: str, longest: int = _LONGEST_TEXT, *, is_ours: bool = False) -> str:
    """All text of a testee's passes here on its way to a report, and loses its secrets."""
    if len(text) <= longest:
        return hiding.hidden(text, is_ours=is_ours)
    return f"{hiding.beginning(text, longest, is_ours=is_ours)}... ({len(text)} characters)"


def quoted(data: str | bytes) -> str:
    """The beginning of what may not be text at all."""
    return hiding.beginning(repr(data[: 1 << 16]).removeprefix("b"), _LONGEST_TEXT // 2)


@dataclass(frozen=True)
class Line:
    ms: int
    direction: str
    text: str
    connection: int | None = None
    breaks: str = ""
    """The requirement whose finding is about this line."""


def _letters(text: str) -> str:
    """The wire and a finding space and wrap the same message differently."""
    return re.sub(r"\W", "", text)


def _quoted_in(sentence: str, lines: Sequence[Line]) -> Line | None:
    """The last of the lines of which most is quoted."""
    letters = _letters(sentence)

    def length(line: Line) -> int:
        value = re.search(r"[\[{].*", line.text, re.DOTALL)
        key = _letters((value[0] if value else line.text)[:_QUOTED])
        return len(key) if len(key) > 3 and key in letters else 0

    return max(filter(length, reversed(lines)), key=length, default=None)


def _named_in(sentence: str, lines: Sequence[Line]) -> Line | None:
    """The line with all names that it has, if there is only one."""
    names = _NAME.findall(sentence)
    found = [line for line in lines if names and all(name in line.text for name in names)]
    return found[0] if len(found) == 1 else None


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
        is_ours = direction not in (RECEIVED, REPORT)
        kept = self._first if len(self._first) < _FIRST_LINES else self._last
        kept.append(Line(ms, direction, shorten(text, is_ours=is_ours), connection))

    def mark(self, rule: str, expected: str, received: str, moment: float = math.inf) -> None:
        """Marks the line that a finding quotes, or else its moment. A guess could be wrong."""
        ms = (moment - self._origin) * 1000
        before = [each for each in self.lines() if each.ms <= ms + 1]
        ours = [each for each in before if each.direction in (SENT, ACTION)]
        theirs = [each for each in before if each.direction not in (SENT, ACTION)]
        found = _quoted_in(received, theirs) or _named_in(received, theirs)
        found = found or _quoted_in(expected, ours)
        lines = self.lines()
        if found and not found.breaks:
            lines = [replace(each, breaks=rule) if each is found else each for each in lines]
        elif not found and lines and moment < math.inf and lines[-1].breaks != rule:
            lines.append(Line(round(ms), NOTE, f"(at this point {rule} was broken)", None, rule))
        self._first, self._count = sorted(lines, key=lambda each: each.ms), 0
        self._last.clear()
        self.freeze()

    def restart_clock(self) -> None:
        """Waiting for a turn to start is not part of the story."""
        if not self._count:
            self._origin = time.monotonic()

    def freeze(self) -> None:
        """What the runner's own tidying causes is left out."""
        self._frozen = True

    def thaw(self) -> None:
        self._frozen = False

    def lines(self) -> list[Line]:
        """The beginning and the end, with a note where some are left out."""
        if (lost := self._count - len(self._first) - len(self._last)) <= 0:
            return [*self._first, *self._last]
        gap = Line(self._last[0].ms, NOTE, f"({lost} lines left out)")
        return [*self._first, gap, *self._last]
