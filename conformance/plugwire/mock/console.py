"""What the mock prints."""

import contextlib
import itertools
import time
from collections import Counter
from typing import TextIO

from plugwire import hiding
from plugwire.engine.case import Profile
from plugwire.envelopes import Message
from plugwire.reports.text import harmless
from plugwire.spec import OTHER_ROLE

_LONGEST_TEXT = 2000


class Console:
    def __init__(self, profile: Profile, role: str, stream: TextIO) -> None:
        """`role` is the mock's."""
        self._profile, self._role, self._stream = profile, role, stream
        self._numbers = itertools.count(1)
        self._began = time.monotonic()
        self.counts: Counter[str] = Counter()
        """Of messages, by their sender."""
        self.broken: Counter[str] = Counter()
        """The other side's rules."""

    def say(self, text: str) -> None:
        with contextlib.suppress(OSError):
            print(harmless(hiding.hidden(text)), file=self._stream, flush=True)

    def _line(self, mark: str, text: str, connection: int = 0) -> None:
        if len(text) > _LONGEST_TEXT:
            text = f"{hiding.beginning(text, _LONGEST_TEXT)}... ({len(text)} characters)"
        number = f"#{connection}" if connection > 1 else ""
        self.say(
            f"{time.monotonic() - self._began:8.3f} {number:<3}{mark:<2} {text}".replace(
                "\n", "\\n"
            )
        )

    def begin(self) -> int:
        """Gives a conversation its number."""
        self.note("a conversation begins", number := next(self._numbers))
        return number

    def note(self, text: str, connection: int = 0) -> None:
        self._line("", text, connection)

    def message(self, message: Message, connection: int) -> None:
        self.counts[message.sender] += 1
        self._line("->" if message.sender == self._role else "<-", message.text, connection)

    def breach(self, role: str, rule: str, expected: str, received: str, connection: int) -> None:
        if self._profile.excuses(rule, role):
            return
        if role != self._role:
            self.broken[rule] += 1
        who = "the mock" if role == self._role else f"the {self._profile.protocol.role_names[role]}"
        level = self._profile.rule(rule).level
        text = f"{who} breaks {rule} ({level}): expected {expected}"
        text += f"; {received}" * bool(received)
        self._line("!!", text, connection)

    @property
    def has_broken_must(self) -> bool:
        return any(self._profile.rule(each).level == "MUST" for each in self.broken)

    def conclude(self) -> None:
        other = OTHER_ROLE[self._role]
        name = self._profile.protocol.role_names[other]
        rules = ", ".join(f"{rule} ({count}x)" for rule, count in self.broken.items()) or "no rule"
        counts = f"{self.counts[self._role]} from the mock, {self.counts[other]} from the {name}"
        self.say(f"Messages: {counts}. The {name} broke {rules}.")
