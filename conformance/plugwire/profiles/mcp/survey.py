"""What is known of a testee before its cases begin, and so which revision each is played in."""

from dataclasses import dataclass, field
from typing import Any

from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Absent, NoVerdict, Skip
from plugwire.profiles.mcp import revisions
from plugwire.profiles.mcp.definitions import HANDSHAKE, REVISIONS, STATELESS
from plugwire.session.monitor import Breach
from plugwire.suites.published import Conversant

STATELESS_SUFFIX = "-stateless"
IN_ONE_ERA = ("bad-messages-", "unknown-members-", "stream-is-")
"""How the names begin of the cases about reading, which a testee does alike in both eras."""
SURVEY, OPENING = "survey", "opens-"
"""How the names of the surveys begin, and those of the cases that do the same for a verdict."""


@dataclass
class Survey:
    is_pinned: bool = False
    """The user has named the revision."""
    spoken: dict[bool, str | None] = field(default_factory=dict)
    """By whether the era is stateless: the newest revision of it that the testee has."""
    capabilities: dict[str, Any] = field(default_factory=dict)
    """By revision."""
    tools: dict[str, list[Any]] = field(default_factory=dict)
    """Likewise."""
    usual: set[tuple[str, str]] = field(default_factory=set)
    """The faults that it makes in every conversation."""

    def revision_for(self, case: str, stated: str) -> str:
        """`stated` is the profile's."""
        own = next((each for each in REVISIONS if case.endswith(each)), None)
        is_stateless = stated == STATELESS if self.is_pinned else case.endswith(STATELESS_SUFFIX)
        if case.startswith(IN_ONE_ERA) and not self.spoken.get(False):
            is_stateless |= bool(self.spoken.get(True))
        usual = stated if self.is_pinned or not is_stateless else STATELESS
        if case.startswith(SURVEY):
            return usual
        newest = self.spoken.get(is_stateless, None if usual != stated else usual)
        if self.is_pinned and newest != stated:
            has = f", but {newest}" if newest else ", or did not start; try the profile `mcp`"
            raise NoVerdict(f"the testee does not speak revision {stated}{has}")
        if newest is None and is_stateless and not any(self.spoken.values()):
            raise Skip("the testee has not said which revisions it speaks")
        if newest is None and (is_stateless or self.spoken.get(True)):
            raise Absent(
                f"revision {STATELESS}" if is_stateless else "any revision with a handshake"
            )
        if newest not in (None, *REVISIONS):
            raise NoVerdict(f"the testee speaks revision {newest}, which Plugwire does not know")
        return own or newest or HANDSHAKE[-1]


class Surveyed(Conversant):
    """A peer of either role, in the revision that its case and the survey call for."""

    protocol: revisions.Revision

    def __init__(self, scene: Scene) -> None:
        profile, stated = scene.stage.profile, scene.protocol
        assert isinstance(stated, revisions.Revision)
        fresh = Survey(is_pinned=profile.revision_in is None)
        self.survey: Survey = scene.stage.learned.setdefault(SURVEY, fresh)
        self.revision = self.survey.revision_for(scene.case.name, stated.revision)
        scene.protocol = protocol = revisions.protocol(self.revision, stated.binding)
        if scene.case.covers and not protocol.has(scene.case.covers[0]):
            raise Absent(f"a revision that has {scene.case.covers[0]}")
        super().__init__(scene)

    def hears(self, breach: Breach) -> bool:
        name, fault = self.scene.case.name, (breach.rule, breach.expected)
        if name.startswith(SURVEY):
            self.survey.usual.add(fault)
        return name.startswith(OPENING) or fault not in self.survey.usual

    def note(self, rule: str, expected: str, received: Any) -> None:
        if self.protocol.has(rule):
            super().note(rule, expected, received)

    def learn(self, revision: str | None) -> None:
        """In a survey: the testee speaks this one, or none of the era."""
        self.survey.spoken[self.protocol.is_stateless] = revision
        best = self.survey.spoken.get(False) or self.survey.spoken.get(True)
        if best in REVISIONS and not self.survey.is_pinned:
            self.scene.stage.learned["profile"] = f"mcp@{best}"
