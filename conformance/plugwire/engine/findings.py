"""What one case has found so far, apart from what its body raises."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from plugwire.engine import transcript
from plugwire.engine.case import Case
from plugwire.engine.inbox import Inbox
from plugwire.engine.spelling import PLAIN, Spelling
from plugwire.engine.stage import Stage
from plugwire.engine.verdict import Broken

_MOST = {"messages": 10_000, "fragments": 500_000, "bytes": 64 << 20, "connections": 500}
_MOST_NOTED = 6
"""Of one requirement in one case."""


class Findings(ABC):
    def __init__(self, stage: Stage, case: Case) -> None:
        self.stage = stage
        self.case = case
        self.transcript = transcript.Transcript()
        self.halts: Inbox[BaseException] = Inbox()
        """What ends the case from outside its body."""
        self.warnings: list[Broken] = []
        self.noted: list[Broken] = []
        """Findings of any level that stand however the case ends."""
        self.unmet: dict[str, str] = {}
        """Becomes `Result.unmet`."""
        self.has_confessed = False
        """The testee has said that it failed within itself, as by HTTP's status 500."""
        self.spelling = PLAIN
        self._counts = dict.fromkeys(_MOST, 0)

    @abstractmethod
    def death(self) -> Broken | None:
        """The finding, if the testee has ended in a way that it must not."""

    def _is_death(self, broken: Broken) -> bool:
        return (death := self.death()) is not None and death.finding == broken.finding

    @contextlib.contextmanager
    def speaking(self, spelling: Spelling, rule: str) -> Iterator[None]:
        """For what has just worked without that spelling, so that a fault now breaks `rule`."""
        self.transcript.add(transcript.NOTE, f"from here on the runner sends {spelling.label}")
        self.spelling = replace(spelling, rule=rule)
        # Not in a `finally`: a finding is still on its way to `halt` when it leaves this block.
        yield
        self.spelling = PLAIN

    def halt(self, cause: BaseException) -> None:
        if isinstance(cause, Broken) and self.spelling.rule and not self._is_death(cause):
            cause = cause.blaming(
                self.spelling.rule, f"when the runner sends {self.spelling.label}"
            )
        if len(self.halts.items) < _MOST["connections"]:
            self.halts.put(cause)

    def report(self, requirement: str, expected: str, received: str) -> bool:
        """A broken MUST ends the case, and gives True. After a broken SHOULD it goes on."""
        broken, profile = Broken(requirement, expected, received), self.stage.profile
        if profile.excuses(requirement, self.case.role):
            return False
        if is_must := profile.rule(requirement).level == "MUST":
            self.halt(broken)
        elif all(each.finding.requirement != requirement for each in self.warnings):
            self.warnings.append(broken)
        return is_must

    def note(
        self, requirement: str, expected: str, received: str, *, is_timeless: bool = False
    ) -> None:
        """For a fault that the case can go on after, so that it hides no other."""
        broken = Broken(requirement, expected, received)
        broken.is_timeless = is_timeless
        alike = [each.finding for each in self.noted if each.finding.requirement == requirement]
        if len(alike) < _MOST_NOTED and all(
            each.expected != broken.finding.expected for each in alike
        ):
            self.noted.append(broken)

    def count(self, what: str, amount: int = 1) -> bool:
        """Counts the testee's traffic. False once it floods."""
        self._counts[what] += amount
        if self._counts[what] > _MOST[what]:
            self.report("RUN-NO-FLOOD", f"at most {_MOST[what]} {what}", "more")
        return self._counts[what] <= _MOST[what]
