"""How a case ends."""

import time
from contextvars import ContextVar
from dataclasses import astuple, dataclass, field
from enum import Enum

from plugwire.engine.case import Case
from plugwire.engine.tally import Tally
from plugwire.engine.transcript import Transcript, shorten

SILENT = ContextVar("silent", default=False)
"""Whether this task's last wait ended without what it was for."""


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    WARNED = "warned"
    SKIPPED = "skipped"
    KNOWN = "known"
    """It failed or warned as the user's list of known failures says."""
    ERROR = "error"
    """The runner's or the set-up's fault, so no verdict on the testee."""


@dataclass(frozen=True)
class Finding:
    requirement: str
    expected: str
    received: str


class Broken(Exception):
    """The testee broke a requirement. Its level decides whether that fails or warns."""

    def __init__(self, requirement: str, expected: str, received: str) -> None:
        super().__init__(requirement)
        self.finding = Finding(
            requirement, shorten(expected, is_ours=True), shorten(received, is_ours=True)
        )
        self.moment = time.monotonic()
        self.follows_silence = SILENT.get()
        self.may_be_giving_up = False
        """It is also what a testee does that has given a late runner up."""
        self.is_timeless = False
        """No lateness of the runner's can have caused it."""

    def mark_in(self, record: Transcript) -> None:
        rule, expected, received = astuple(self.finding)
        record.mark(rule, expected, received, self.moment)

    def blaming(self, requirement: str, circumstance: str) -> "Broken":
        """The same sighting, with the deeper cause that the circumstance points to."""
        found = self.finding
        deeper = Broken(requirement, f"{found.expected}, also {circumstance}", found.received)
        deeper.moment, deeper.follows_silence = self.moment, self.follows_silence
        deeper.may_be_giving_up = self.may_be_giving_up
        return deeper


class Skip(Exception):
    """The case cannot be run here. The text says what would unlock it."""


class Absent(Skip):
    """The case is about something optional that the testee lacks, so nothing is left unchecked."""

    PREFIX = "not offered: "

    def __init__(self, what: str) -> None:
        super().__init__(f"{self.PREFIX}{what}")


class NeedsFresh(Skip):
    """The testee outlives the case, which would have to start or end it."""

    def __init__(self, otherwise: str = "") -> None:
        super().__init__(f"needs a fresh process (a run without --attach or --connect){otherwise}")


class NoVerdict(Exception):
    """Something went wrong that is not the testee's conduct on the wire."""


class SetUpFault(NoVerdict):
    """A fault of the set-up that may have caused all else that the case saw, and outranks it."""


@dataclass
class Result:
    case: Case
    outcome: Outcome
    reason: str = ""
    """Of an outcome that has no findings."""
    findings: list[Finding] = field(default_factory=list)
    completed: bool = False
    """Whether the case got to its end, so that all it covers was checked."""
    seconds: float = 0.0
    transcript: Transcript = field(default_factory=Transcript)
    stderr: str = ""
    stdout: str = ""
    tally: Tally = field(default_factory=Tally)
    doubted: list[str] = field(default_factory=list)
    """What earlier runs of the case found, each with the reason for not believing it."""
    unsupported: list[str] = field(default_factory=list)
    """What the plugin used of its editor, and the stand-in for that only pretends to have."""
    clock_speed: int = 1
    why_real_time: str = ""
    """Of a case that --fake-clock was to speed up."""
    unmet: dict[str, str] = field(default_factory=dict)
    """Covered requirements that the testee had no occasion to break, each with the reason as a
    Skip would give it. The reason is empty where other cases are to say."""

    @property
    def checked(self) -> set[str]:
        broken = {finding.requirement for finding in self.findings}
        return broken | ({*self.case.covers} - self.unmet.keys()) if self.completed else broken

    @property
    def message(self) -> str:
        described = (
            f"{finding.requirement}: expected {finding.expected}; received {finding.received}"
            for finding in self.findings
        )
        return self.reason or "\n".join(described)
