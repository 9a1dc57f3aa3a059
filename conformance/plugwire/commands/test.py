"""plugwire test"""

import asyncio
import contextlib
import fnmatch
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from plugwire import profiles
from plugwire.codec import cases as codec_cases
from plugwire.codec import run as codec_run
from plugwire.commands import outputs, testees
from plugwire.engine.case import QUICK_SECONDS, Case
from plugwire.engine.run import run_cases
from plugwire.errors import Exit, UsageError, suggestion
from plugwire.known_failures import KnownFailures
from plugwire.reports import github
from plugwire.reports.summary import NOT_PICKED, OTHER_SHARD, Run, Summary
from plugwire.reports.terminal import Terminal


def _matching(cases: Sequence[Case], pattern: str) -> list[Case]:
    """A whole id or name picks that case alone, even if it is part of a longer one."""
    exact = [case for case in cases if pattern in (case.id, case.name, *case.covers)]
    found = exact or [case for case in cases if fnmatch.fnmatch(case.id, f"*{pattern.lower()}*")]
    if not found:
        raise UsageError(
            f"-k {pattern} matches no case{suggestion(pattern, (case.name for case in cases))}"
        )
    return found


def _left_out(cases: Sequence[Case], arguments: Namespace) -> dict[Case, str]:
    wanted = {case for pattern in arguments.patterns for case in _matching(cases, pattern)} or set(
        cases
    )
    left_out = {case: NOT_PICKED for case in cases if case not in wanted}
    if arguments.quick:
        left_out |= {case: "left out by --quick" for case in wanted if case.waits > QUICK_SECONDS}
    if arguments.transport:
        others = (case for case in wanted if case.transport not in ("", arguments.transport))
        left_out |= dict.fromkeys(others, "left out by --transport")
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


def run(arguments: Namespace) -> Exit:
    if arguments.profile is None:
        raise UsageError("give a PROFILE, here or in plugwire.toml")
    is_codec = arguments.role == codec_cases.ROLE
    profile = (codec_cases.find if is_codec else profiles.find)(arguments.profile)
    testees.check_combination(arguments, profile.protocol)
    if arguments.transport and arguments.transport not in profile.transports:
        known = " and ".join(profile.transports) or "only one"
        raise UsageError(f"--transport {arguments.transport}: {profile.name} has {known}")
    every_case = profile.cases([arguments.role])
    left_out = _left_out(every_case, arguments)
    left_out |= _other_shards(
        [each for each in every_case if each not in left_out], arguments.shard
    )
    cases = [case for case in every_case if case not in left_out]
    expected = KnownFailures(arguments.known_failures, every_case, arguments.update_known_failures)

    engine = codec_run.run_cases if is_codec else run_cases
    terminal = Terminal()
    began = time.monotonic()
    with github.no_commands():
        with contextlib.ExitStack() as tidy:
            settings = testees.settings(arguments, tidy)
            outputs.clear(arguments)
            show = tidy.enter_context(terminal.progress(len(cases)))
            found = asyncio.run(
                engine(profile, cases, settings, lambda each: show(expected.judge(each)))
            )
        results = [*map(expected.judge, found), *expected.stale()]
        expected.save(found)

        about = Run.of(
            profile,
            arguments.role,
            arguments.time_scale,
            lambda case: testees.command_line(arguments, "-k", case.name),
        )
        seconds = time.monotonic() - began
        summary = Summary(
            replace(about, shard=arguments.shard), results, left_out, seconds, arguments.no_skips
        )
        outputs.write_summary(arguments, summary)
        terminal.conclude(summary)
    github.annotate(summary)
    return summary.exit_code
