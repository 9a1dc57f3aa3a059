"""Runs cases concurrently, and gives each its outcome."""

import asyncio
import contextlib
import time
import traceback
from collections.abc import Callable, Sequence

from plugwire.engine import system, tasks
from plugwire.engine.attached import AttachedScene
from plugwire.engine.case import Case, Profile
from plugwire.engine.scene import Scene
from plugwire.engine.settings import Settings
from plugwire.engine.stage import Stage
from plugwire.engine.stalls import BEYOND_DOUBT, STARVED, Stalls
from plugwire.engine.verdict import Broken, NoVerdict, Outcome, Result, SetUpFault, Skip

INTERRUPTED = "the run was interrupted"

_LONGEST_CASE = 600
_ROUNDS = 4
_AFTERMATH = 0.3
"""A crash shows on the wire first. This is how long its exit code gets to follow."""


async def _play(scene: Scene) -> list[BaseException]:
    """What ended the case; nothing if its body got to its end."""

    async def body() -> None:
        await scene.open()
        make = scene.case.counterpart or scene.stage.profile.suites[scene.case.role].counterpart
        await scene.case.body(make(scene))
        scene.halts.end("completed")

    playing = scene.spawn(body())
    settings = scene.stage.settings
    longest = _LONGEST_CASE / min(1, settings.time_scale) + settings.start_timeout * 20
    first = await scene.halts.take(longest)
    playing.cancel()
    if first is None and not scene.halts.ended:
        first = NoVerdict(f"the case did not end within {longest:g} s")
    if scene.testee and not isinstance(first, Skip):
        await scene.testee.exit.ends_within(_AFTERMATH if first else _AFTERMATH / 2)
    causes = [first, *scene.halts.items, scene.death()]
    return [cause for cause in causes if cause is not None]


def _judge(scene: Scene, causes: list[BaseException]) -> Result:
    result = Result(scene.case, Outcome.PASSED, completed=not causes)
    for cause in causes:
        if not isinstance(cause, Broken | NoVerdict | Skip):
            trace = "".join(traceback.format_exception(cause))
            return Result(scene.case, Outcome.ERROR, f"a fault in the runner itself:\n{trace}")
        if isinstance(cause, SetUpFault):
            return Result(scene.case, Outcome.ERROR, str(cause))

    # The first cause is the finding. Later ones only follow from it, except for a death.
    broken = [causes[0]] if causes and isinstance(causes[0], Broken) else []
    death = scene.death()
    if death and all(each.finding != death.finding for each in broken):
        broken.insert(0, death)
    if causes and not broken:
        result.outcome = Outcome.SKIPPED if isinstance(causes[0], Skip) else Outcome.ERROR
        result.reason = str(causes[0])
        return result

    result.findings = list(dict.fromkeys([each.finding for each in broken] + scene.warnings))
    requirements = scene.stage.profile.requirements
    levels = {requirements[finding.requirement].level for finding in result.findings}
    if levels:
        fails = "MUST" in levels or scene.stage.settings.strict
        result.outcome = Outcome.FAILED if fails else Outcome.WARNED
    return result


async def run_case(stage: Stage, case: Case) -> Result:
    began = time.monotonic()
    scene = (AttachedScene if stage.resident else Scene)(stage, case)
    try:
        result = _judge(scene, await _play(scene))
    finally:
        await scene.close()
    result.seconds = time.monotonic() - began
    result.transcript = scene.transcript
    if scene.testee:
        result.stdout, result.stderr = scene.testee.stdout, scene.testee.stderr
    if result.outcome is Outcome.ERROR and not stage.has_spoken:
        stage.start_failure = result.reason
    return result


async def _run_round(
    stage: Stage, cases: Sequence[Case], jobs: int, take: Callable[[Result], None]
) -> None:
    queue = iter(sorted(cases, key=lambda case: -case.waits))

    async def work() -> None:
        for case in queue:
            take(await run_case(stage, case))

    await tasks.join([asyncio.create_task(work()) for _ in range(min(jobs, len(cases)))])


async def run_cases(
    profile: Profile, cases: Sequence[Case], settings: Settings, on_result: Callable[[Result], None]
) -> list[Result]:
    """One result for each case, in their order. An interrupt keeps those that are finished."""
    system.allow_more_descriptors()
    stage = Stage(profile, settings)
    stalls = Stalls()
    results: dict[str, Result] = {}
    doubted: dict[str, list[str]] = {}
    rounds_left = _ROUNDS

    def take(result: Result) -> None:
        broken = {finding.requirement for finding in result.findings}
        # A late runner can also cause a skip, as by driving a plugin to its fallback.
        lacks_driver = stage.offers is not None and not stage.offers >= set(result.case.needs)
        is_skip = result.outcome is Outcome.SKIPPED and not lacks_driver
        is_doubtful = is_skip or (broken and not broken & BEYOND_DOUBT)
        earlier = doubted.setdefault(result.case.id, [])
        began = time.monotonic() - result.seconds
        if rounds_left and is_doubtful and stalls.any_since(began):
            earlier.append(result.message)
        else:
            if is_doubtful and broken and stalls.any_long_since(began):
                earlier.append(result.message)
                result.outcome, result.reason, result.findings = Outcome.ERROR, STARVED, []
                result.completed = False
            result.doubted = earlier
            results[result.case.id] = result
            on_result(result)

    async def run_rounds() -> None:
        nonlocal rounds_left
        jobs = 1 if stage.resident else settings.jobs or system.default_jobs()
        while waiting := [case for case in cases if case.id not in results]:
            rounds_left -= 1
            await _run_round(stage, waiting, jobs, take)
            jobs = min(jobs, max(4, jobs // 4))

    with contextlib.ExitStack() as tidy:
        tidy.callback(system.kill_marked, stage.mark)
        if settings.attachment:
            await stage.attach(settings.attachment, tidy)
        tidy.callback(asyncio.create_task(stalls.watch()).cancel)
        await tasks.until_interrupted(run_rounds())
    return [results.get(case.id) or Result(case, Outcome.ERROR, INTERRUPTED) for case in cases]
