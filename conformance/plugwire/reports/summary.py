"""What a whole run comes to."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from plugwire.engine.case import Case, Profile
from plugwire.engine.tally import REFUSED, SEEN, SUCCEEDED, Tally, all_refused
from plugwire.engine.verdict import Absent, Outcome, Result
from plugwire.errors import Exit
from plugwire.spec import ROLES, Requirement

NOT_PICKED = "left out by -k"
OTHER_SHARD = "left to another shard"
OTHER_TRANSPORT = "left out by --transport"

WORST_FIRST = (
    Outcome.FAILED,
    Outcome.ERROR,
    Outcome.WARNED,
    Outcome.KNOWN,
    Outcome.SKIPPED,
    Outcome.PASSED,
)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _is_lacking(reason: str) -> bool:
    return reason == OTHER_TRANSPORT or reason.startswith(Absent.PREFIX)


def by_cause(results: Iterable[Result]) -> list[list[Result]]:
    """One fault often fails many cases in the same way, but for their ids and ports."""
    groups: dict[tuple[Outcome, str], list[Result]] = {}
    for result in results:
        cause = result.reason or re.sub(r"\d+", "", result.message)
        groups.setdefault((result.outcome, cause), []).append(result)
    return list(groups.values())


def general_reason(result: Result) -> str:
    """With `NAME` for the message that the case is named after, since many may have the same."""
    name = result.case.name
    return re.sub(
        r"`([^`]+)`",
        lambda each: "`NAME`" if name.endswith(f"-{each[1]}") else each[0],
        result.reason,
    )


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
    messages: Mapping[str, str] = field(default_factory=dict)
    """The declared ones, each with its sender."""
    greetings: Sequence[str] | None = None
    """Where only success shows that a testee works: the messages whose success does not count."""
    assumed: Sequence[str] = ()
    testee: str = ""
    date: str = ""
    """When it began, as in RFC 3339."""
    role_names: Mapping[str, str] = field(default_factory=dict)
    """The protocol's own words for `host` and `plugin`."""

    def called(self, role: str) -> str:
        return self.role_names.get(role, role)

    @property
    def subject(self) -> str:
        return f"{self.name} {self.called(self.role)}"

    @classmethod
    def of(
        cls, profile: Profile, role: str, time_scale: float, rerun: Callable[[Case], str]
    ) -> "Run":
        key = f"{profile.protocol.name}@{profile.protocol.major}"
        protocol, is_own = profile.protocol, not profile.pages and role in ROLES
        return cls(
            profile.name,
            key,
            profile.requirements,
            role,
            time_scale,
            rerun,
            messages={
                name: each["from"] for name, each in protocol.messages.items() if role in ROLES
            },
            greetings=protocol.opening if is_own else None,
            assumed=protocol.manifest.assumed if is_own else (),
            role_names=protocol.role_names,
        )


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
    def worst_first(self) -> list[Result]:
        return sorted(self.results, key=lambda each: WORST_FIRST.index(each.outcome))

    @cached_property
    def broken(self) -> dict[str, list[Result]]:
        """By requirement, the results that break it. The worst come first, in both."""
        found: dict[str, list[Result]] = {}
        for result in self.worst_first:
            for id in dict.fromkeys(each.requirement for each in result.findings):
                found.setdefault(id, []).append(result)

        def badness(id: str) -> tuple[int, bool]:
            return WORST_FIRST.index(self.outcome_of(id, found[id])), not self._is_must(id)

        return {id: found[id] for id in sorted(found, key=badness)}

    def _is_must(self, id: str) -> bool:
        return self.run.requirements[id].level == "MUST"

    def outcome_of(self, id: str, results: Sequence[Result]) -> Outcome:
        """Of a broken rule. A SHOULD stays a warning in a case that a MUST has failed."""
        failed = [each for each in results if each.outcome is Outcome.FAILED]
        have_other_causes = all(
            any(self._is_must(each.requirement) for each in result.findings) for result in failed
        )
        is_warning = failed and have_other_causes and not self._is_must(id)
        return Outcome.WARNED if is_warning else results[0].outcome

    @cached_property
    def skips(self) -> list[tuple[str, list[Result]]]:
        """By their reason, the commonest first."""
        groups: dict[str, list[Result]] = {}
        for each in (each for each in self.results if each.outcome is Outcome.SKIPPED):
            groups.setdefault(general_reason(each), []).append(each)
        return [
            (reason if len(by_cause(group)) > 1 else group[0].reason, group)
            for reason, group in sorted(groups.items(), key=lambda each: -len(each[1]))
        ]

    @cached_property
    def applicable(self) -> list[str]:
        """The requirements that bind this role and are not waived."""
        role = self.run.role
        every = [each for each in self.run.requirements.values() if each.id.startswith(self.scope)]
        return [each.id for each in every if role in each.roles and role not in each.waivers]

    @cached_property
    def _obstacles(self) -> dict[str, str]:
        """By requirement: what has kept a case that could break it from its check. Cases for a
        transport or a feature that the testee lacks count only where there is no other."""
        unfinished = "their cases did not get to the end"
        missed = {
            each.case: each.reason if each.outcome is Outcome.SKIPPED else unfinished
            for each in self.results
            if not each.completed
        } | dict(self.left_out)
        gaps = [(case, why, case.covers) for case, why in missed.items()]
        for each in self.results:
            gaps += [(each.case, why, (id,)) for id, why in each.unmet.items() if why]
        found: dict[str, str] = {}
        for _, why, ids in sorted(
            gaps,
            key=lambda each: (
                _is_lacking(each[1]),
                each[1] in (NOT_PICKED, OTHER_SHARD),
                each[0].id,
            ),
        ):
            for id in ids:
                if not _is_lacking(why) or id not in self._reached:
                    found.setdefault(id, why)
        return found

    @cached_property
    def _reached(self) -> set[str]:
        return set().union(*(result.checked for result in self.results))

    @cached_property
    def checked(self) -> list[str]:
        """Those that are broken, or whose cases have all got to their end."""
        broken = {finding.requirement for each in self.results for finding in each.findings}
        whole = broken | (self._reached - self._obstacles.keys())
        return [each for each in self.applicable if each in whole]

    @cached_property
    def partly_checked(self) -> list[str]:
        return [
            each for each in self.applicable if each in self._reached and each not in self.checked
        ]

    @cached_property
    def unchecked(self) -> dict[str, list[str]]:
        """All that are not wholly checked, by what stood in their way."""
        grouped: dict[str, list[str]] = {}
        for id in self.applicable:
            if id not in self.checked:
                grouped.setdefault(self._obstacles.get(id, "no case covers them"), []).append(id)
        return grouped

    @property
    def coverage(self) -> str:
        partly = f", and {len(self.partly_checked)} partly" * bool(self.partly_checked)
        return f"{len(self.checked)} of {len(self.applicable)} requirements checked{partly}"

    @cached_property
    def unsupported(self) -> list[str]:
        return sorted({member for each in self.results for member in each.unsupported})

    @property
    def clocks(self) -> list[str]:
        """What came of --fake-clock."""
        fast = [each.clock_speed for each in self.results if each.clock_speed > 1]
        real = Counter(each.why_real_time for each in self.results if each.why_real_time)
        return [
            *(
                [f"{counted(len(fast), 'case')} ran up to {max(fast)} times as fast"]
                if fast
                else []
            ),
            *(f"{counted(count, 'case')} ran in real time: {why}" for why, count in real.items()),
        ]

    @cached_property
    def traffic(self) -> Tally:
        total = Tally()
        for each in self.results:
            total.update(each.tally)
        return total

    @cached_property
    def messages(self) -> dict[str, dict[str, int]]:
        """For each declared message: how often a valid one was sent, succeeded and was refused."""
        return {
            name: {
                end: sum(self.traffic[role, name, end] for role in ROLES)
                for end in (SEEN, SUCCEEDED, REFUSED)
            }
            for name in self.run.messages
        }

    @property
    def refused(self) -> list[str]:
        """The requests that the testee has refused, if it has carried out none."""
        greetings = self.run.greetings
        return [] if greetings is None else all_refused(self.traffic, self.run.role, greetings)

    @property
    def exit_code(self) -> Exit:
        counts = self.counts
        if counts[Outcome.FAILED]:
            return Exit.FINDINGS
        judged = counts[Outcome.PASSED] + counts[Outcome.WARNED] + counts[Outcome.KNOWN]
        if (
            counts[Outcome.ERROR]
            or not judged
            or self.refused
            or (self.no_skips and counts[Outcome.SKIPPED])
        ):
            return Exit.NO_VERDICT
        return Exit.FINE
