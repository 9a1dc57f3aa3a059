"""plugwire test"""

import asyncio
import contextlib
import fnmatch
import time
from argparse import Namespace
from collections.abc import Sequence

from plugwire import profiles
from plugwire.codec import cases as codec_cases
from plugwire.codec import run as codec_run
from plugwire.commands import testees
from plugwire.engine.case import QUICK_SECONDS, Case
from plugwire.engine.run import run_cases
from plugwire.errors import Exit, UsageError, suggestion
from plugwire.reports import machine
from plugwire.reports.summary import NOT_PICKED, Run, Summary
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


def run(arguments: Namespace) -> Exit:
    is_codec = arguments.role == codec_cases.ROLE
    profile = (codec_cases.find if is_codec else profiles.find)(arguments.profile)
    testees.check_combination(arguments)
    if arguments.transport and arguments.transport not in profile.transports:
        known = " and ".join(profile.transports) or "only one"
        raise UsageError(f"--transport {arguments.transport}: {profile.name} has {known}")
    every_case = profile.cases([arguments.role])
    left_out = _left_out(every_case, arguments)
    cases = [case for case in every_case if case not in left_out]

    engine = codec_run.run_cases if is_codec else run_cases
    terminal = Terminal()
    began = time.monotonic()
    with contextlib.ExitStack() as tidy:
        settings = testees.settings(arguments, tidy)
        testees.clear_reports(arguments)
        show = tidy.enter_context(terminal.progress(len(cases)))
        results = asyncio.run(engine(profile, cases, settings, show))

    about = Run(
        profile,
        arguments.role,
        arguments.time_scale,
        lambda case: testees.command_line(arguments, "-k", case.name),
    )
    summary = Summary(about, results, left_out, time.monotonic() - began, arguments.no_skips)
    testees.write_reports(
        arguments, lambda: machine.as_json(summary), lambda: machine.as_junit(summary)
    )
    terminal.conclude(summary)
    return summary.exit_code
