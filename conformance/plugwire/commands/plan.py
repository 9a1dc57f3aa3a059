"""What the options of `plugwire test` ask for. The command and the pytest plugin both run one."""

import asyncio
import contextlib
import fnmatch
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace

from plugwire import options
from plugwire.codec import cases as codec_cases
from plugwire.codec import run as codec_run
from plugwire.commands import attaching, testees
from plugwire.engine.case import QUICK_SECONDS, Case
from plugwire.engine.run import run_cases
from plugwire.engine.settings import Settings
from plugwire.engine.verdict import Result
from plugwire.engine.walking import with_steps
from plugwire.errors import UsageError, suggestion
from plugwire.known_failures import KnownFailures
from plugwire.reports.summary import NOT_PICKED, OTHER_SHARD, OTHER_TRANSPORT, Run


def _matching(cases: Sequence[Case], pattern: str) -> list[Case]:
    """A whole id or name picks that case alone, even if it is part of a longer one."""
    exact = [case for case in cases if pattern in (case.id, case.name, *case.covers)]
    glob = f"*{pattern.lower()}*"
    found = exact or [case for case in cases if fnmatch.fnmatch(case.id.lower(), glob)]
    if not found:
        raise UsageError(
            f"-k {pattern} matches no case{suggestion(pattern, (case.name for case in cases))}"
        )
    return found


def _left_out(cases: Sequence[Case], arguments: Namespace) -> dict[Case, str]:
    wanted = {case for pattern in arguments.patterns for case in _matching(cases, pattern)}

    def reason(case: Case) -> str:
        if wanted and case not in wanted:
            return NOT_PICKED
        if arguments.transport and case.transport not in ("", arguments.transport):
            return OTHER_TRANSPORT
        return "left out by --quick" if arguments.quick and case.waits > QUICK_SECONDS else ""

    left_out = {case: reason(case) for case in cases if reason(case)}
    if len(left_out) == len(cases):
        option = "--quick" if arguments.quick else "--transport"
        raise UsageError(f"{option} leaves out every case that -k picks")
    return left_out


def _other_shards(cases: Sequence[Case], shard: tuple[int, int] | None) -> dict[Case, str]:
    """Dealt out longest first, so that shards take about as long as each other."""
    if shard is None:
        return {}
    index, count = shard
    if count > len(cases):
        raise UsageError(f"--shard {index}/{count}: there are only {len(cases)} cases")
    dealt = sorted(cases, key=lambda case: (-case.waits, case.id))
    return {case: OTHER_SHARD for at, case in enumerate(dealt) if at % count != index - 1}


def _dealt(case: Case, arguments: Namespace) -> Case:
    if not case.walk:
        return case
    if not arguments.steps:
        return with_steps(case, case.walk.deal(arguments.seed))
    pool = {each.name: each for each in case.walk.pool}
    for name in (each for each in arguments.steps if each not in pool):
        raise UsageError(f"--step {name}: {case.name} has no such step{suggestion(name, pool)}")
    return with_steps(case, (replace(pool[each]) for each in arguments.steps))


def _picking(case: Case) -> list[str]:
    steps = case.walk.steps if case.walk else ()
    return ["-k", case.name, *(f"--step={each.name}" for each in steps)]


class Plan:
    def __init__(self, arguments: Namespace) -> None:
        if arguments.profile is None:
            raise UsageError(options.NO_PROFILE)
        self.arguments = arguments
        self._date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self.profile = profile = testees.profile_of(arguments)
        self._is_codec = arguments.role == codec_cases.ROLE
        testees.check_combination(arguments, profile.protocol)
        if arguments.fake_clock and (arguments.attach or arguments.connect):
            raise UsageError(
                "--fake-clock needs a testee that the runner starts, so it cannot be combined "
                "with --attach or --connect"
            )
        every = profile.cases([arguments.role])
        if not every:
            role = profile.protocol.role_names[arguments.role]
            raise UsageError(
                f"{profile.name} has no cases for a {role}; capture its traffic with "
                "`plugwire record`, and judge that with `plugwire check`"
            )
        self.left_out = _left_out(every, arguments)
        picked = [each for each in every if each not in self.left_out]
        self.left_out |= _other_shards(picked, arguments.shard)
        self.cases = [_dealt(case, arguments) for case in every if case not in self.left_out]
        if arguments.steps and sum(bool(each.walk) for each in self.cases) != 1:
            raise UsageError("--step needs a -k that picks one walk, such as -k walk-1")
        self.expected = KnownFailures(
            arguments.known_failures, every, arguments.update_known_failures
        )

    @property
    def about(self) -> Run:
        arguments = self.arguments
        about = Run.of(
            self.profile,
            arguments.role,
            arguments.time_scale,
            lambda case: testees.command_line(arguments, *_picking(case)),
        )
        return replace(
            about, shard=arguments.shard, testee=testees.name(arguments), date=self._date
        )

    def settings(self, tidy: contextlib.ExitStack) -> Settings:
        attachment = attaching.attachment(self.arguments, self.profile.protocol)
        settings = testees.settings(self.arguments, tidy)
        return replace(settings, attachment=attachment, fake_clock=self.arguments.fake_clock)

    def run(
        self, cases: Sequence[Case], settings: Settings, on_result: Callable[[Result], None]
    ) -> list[Result]:
        """The results are as found, whatever the known failures say."""
        engine = codec_run.run_cases if self._is_codec else run_cases
        return asyncio.run(engine(self.profile, cases, settings, on_result))
