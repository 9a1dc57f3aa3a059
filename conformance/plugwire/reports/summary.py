"""What a whole run comes to."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from plugwire.engine.case import Case, Profile
from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import Exit
from plugwire.spec import Requirement

NOT_PICKED = "left out by -k"
OTHER_SHARD = "left to another shard"


def by_cause(results: Iterable[Result]) -> list[list[Result]]:
    """One fault often fails many cases in the same way, but for their ids and ports."""
    groups: dict[tuple[Outcome, str], list[Result]] = {}
    for result in results:
        cause = result.reason or re.sub(r"\d+", "", result.message)
        groups.setdefault((result.outcome, cause), []).append(result)
    return list(groups.values())


@dataclass(frozen=True)
class Run:
    """What the reports need to know besides the results."""

    name: str
    key: str
    """The protocol's name and major version, as in `name@1`."""
    requirements: Mapping[str, Requirement]
    role: str
    time_scale: float
    rerun: Callable[[Case], str]
    """The command that runs only that case."""
    shard: tuple[int, int] | None = None

    @classmethod
    def of(
        cls, profile: Profile, role: str, time_scale: float, rerun: Callable[[Case], str]
    ) -> "Run":
        key = f"{profile.protocol.name}@{profile.protocol.major}"
        return cls(profile.name, key, profile.requirements, role, time_scale, rerun)


@dataclass(frozen=True)
class Summary:
    run: Run
    results: Sequence[Result]
    left_out: dict[Case, str]
    """Cases that were not selected, and by what."""
    seconds: float
    no_skips: bool
    scope: str = ""
    """How the ids of the requirements that the run is about start."""

    @cached_property
    def counts(self) -> Counter[Outcome]:
        return Counter(result.outcome for result in self.results)

    @property
    def tally(self) -> str:
        counts = [f"{self.counts[each]} {each.value}" for each in Outcome if self.counts[each]]
        doubted = sum(bool(each.doubted) for each in self.results)
        return ", ".join(counts) + (f", {doubted} of them in doubt" if doubted else "")

    @cached_property
    def applicable(self) -> list[str]:
        """The requirements that bind this role and are not waived."""
        role = self.run.role
        every = [each for each in self.run.requirements.values() if each.id.startswith(self.scope)]
        return [each.id for each in every if role in each.roles and role not in each.waivers]

    @cached_property
    def checked(self) -> list[str]:
        seen = set().union(*(result.checked for result in self.results))
        return [each for each in self.applicable if each in seen]

    @cached_property
    def unchecked(self) -> dict[str, list[str]]:
        """The other requirements, by what stood in their way."""
        obstacles = {
            result.case: result.reason
            if result.outcome is Outcome.SKIPPED
            else "their cases did not get to the end"
            for result in self.results
        } | self.left_out
        grouped: dict[str, list[str]] = {}
        for requirement in self.applicable:
            if requirement not in self.checked:
                obstacle = next(
                    (why for case, why in obstacles.items() if requirement in case.covers),
                    "no case covers them",
                )
                grouped.setdefault(obstacle, []).append(requirement)
        return grouped

    @property
    def exit_code(self) -> Exit:
        counts = self.counts
        if counts[Outcome.FAILED]:
            return Exit.FINDINGS
        judged = counts[Outcome.PASSED] + counts[Outcome.WARNED] + counts[Outcome.KNOWN]
        if counts[Outcome.ERROR] or not judged or (self.no_skips and counts[Outcome.SKIPPED]):
            return Exit.NO_VERDICT
        return Exit.FINE
