"""Runs the codec once for each type, and gives each case its outcome."""

import asyncio
import os
import time
import uuid
from collections.abc import Callable, Mapping, Sequence

from plugwire.codec.conversation import Conversation
from plugwire.engine import system, tasks
from plugwire.engine.case import Case, Profile
from plugwire.engine.doubts import KILLED
from plugwire.engine.run import INTERRUPTED
from plugwire.engine.settings import Settings
from plugwire.engine.verdict import Broken, NoVerdict, Outcome, Result, Skip


async def _run_case(
    profile: Profile, case: Case, settings: Settings, env: Mapping[str, str]
) -> Result:
    began = time.monotonic()
    codec = Conversation([*settings.command(str), case.name], env, settings.start_timeout)
    result = Result(case, Outcome.PASSED, findings=codec.findings, transcript=codec.transcript)
    try:
        await case.body(codec)
        result.completed = True
    except Broken as broken:
        result.findings.append(broken.finding)
        broken.mark_in(codec.transcript)
    except (Skip, NoVerdict) as cause:
        result.outcome = Outcome.SKIPPED if isinstance(cause, Skip) else Outcome.ERROR
        result.reason = str(cause)
    finally:
        await codec.testee.stop()
    if levels := {profile.requirements[each.requirement].level for each in result.findings}:
        result.outcome = Outcome.FAILED if "MUST" in levels or settings.strict else Outcome.WARNED
    if codec.testee.was_killed:
        result = Result(case, Outcome.ERROR, KILLED, transcript=codec.transcript)
    result.stderr = codec.testee.stderr
    result.seconds = time.monotonic() - began
    return result


async def run_cases(
    profile: Profile, cases: Sequence[Case], settings: Settings, on_result: Callable[[Result], None]
) -> list[Result]:
    """One result for each case, in their order. An interrupt keeps those that are finished."""
    mark = uuid.uuid4().hex
    env = {**os.environ, **settings.env, system.MARK: mark}
    # A codec never waits, so the cores bound them, not the memory.
    turns = asyncio.Semaphore(settings.jobs or system.most_starting_at_once())
    results: dict[str, Result] = {}

    async def work(case: Case) -> None:
        async with turns:
            results[case.id] = await _run_case(profile, case, settings, env)
        on_result(results[case.id])

    async def work_on_all() -> None:
        await tasks.join([asyncio.create_task(work(case)) for case in cases])

    try:
        await tasks.until_interrupted(work_on_all())
    finally:
        system.kill_marked(mark)
    return [results.get(case.id) or Result(case, Outcome.ERROR, INTERRUPTED) for case in cases]
