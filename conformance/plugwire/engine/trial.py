"""Runs one case once, and gives it its outcome."""

import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from plugwire.engine.attached import AttachedScene
from plugwire.engine.case import Case
from plugwire.engine.doubts import Doubt, stand_in_explains
from plugwire.engine.scene import Scene
from plugwire.engine.stage import Stage
from plugwire.engine.tally import all_refused
from plugwire.engine.verdict import Broken, NoVerdict, Outcome, Result, SetUpFault, Skip
from plugwire.errors import is_of_the_machine, unexpected
from plugwire.hiding import hidden

Guard = Callable[[Scene], Coroutine[Any, Any, None]]
"""Runs beside a case on a fast clock, whose times say nothing of the machine."""

_LONGEST_CASE = 600
_AFTERMATH = 0.3
"""A crash shows on the wire first. This is how long its exit code gets to follow."""


def _expect_success(scene: Scene) -> None:
    if scene.case.needs_success and (
        refused := all_refused(scene.tally, scene.case.role, scene.protocol.opening)
    ):
        names = " and ".join(f"`{each}`" for each in refused)
        raise Skip(
            f"the testee refused every valid {names}; put one that it accepts into SAMPLES in "
            "the protocol's cases.py"
        )


async def _play(scene: Scene) -> list[BaseException]:
    """What ended the case; nothing if its body got to its end."""

    async def body() -> None:
        await scene.open()
        await scene.case.body(scene.stage.profile.suites[scene.case.role].peer(scene))
        _expect_success(scene)
        scene.halts.end("completed")

    playing = scene.spawn(body())
    settings = scene.stage.settings
    longest = _LONGEST_CASE / min(1, settings.time_scale) + settings.start_timeout * 20
    first = await scene.halts.take(longest)
    playing.cancel()
    if first is None and not scene.halts.ended:
        first = NoVerdict(f"the case did not end within {longest:g} s")
    if scene.testee:
        await scene.testee.exit.ends_within(_AFTERMATH if first else _AFTERMATH / 2)
    causes = [first, *scene.halts.items, scene.death()]
    return [cause for cause in causes if cause is not None]


def _unless_waived(scene: Scene, cause: BaseException) -> BaseException:
    if isinstance(cause, Broken) and scene.stage.profile.excuses(
        id := cause.finding.requirement, scene.case.role
    ):
        return Skip(f"the case cannot go on without {id}, which the protocol waives")
    return cause


def _judge(scene: Scene, causes: list[BaseException]) -> Result:
    result = Result(scene.case, Outcome.PASSED, completed=not causes, unmet=scene.unmet)
    for cause in causes:
        if not isinstance(cause, Broken | NoVerdict | Skip):
            return Result(scene.case, Outcome.ERROR, unexpected(cause))
        if isinstance(cause, SetUpFault):
            return Result(scene.case, Outcome.ERROR, str(cause))

    # The first cause is the finding. Later ones only follow from it, except for a death.
    broken = [causes[0]] if causes and isinstance(causes[0], Broken) else []
    death = scene.death()
    if death and all(each.finding != death.finding for each in broken):
        broken.insert(0, death)
    broken += scene.noted
    if causes and not broken:
        result.outcome = Outcome.SKIPPED if isinstance(causes[0], Skip) else Outcome.ERROR
        result.reason = str(causes[0])
        return result

    result.findings = list(dict.fromkeys(each.finding for each in broken + scene.warnings))
    requirements = scene.stage.profile.requirements
    levels = {requirements[finding.requirement].level for finding in result.findings}
    if levels:
        fails = "MUST" in levels or scene.stage.settings.strict
        result.outcome = Outcome.FAILED if fails else Outcome.WARNED
    return result


def _unless_of_the_stand_in(scene: Scene, result: Result) -> Result:
    """A warning in doubt must not cost the verdict, since it would not have changed that."""
    causes = [stand_in_explains(scene, each) for each in result.findings]
    if not (causes and all(causes)):
        return result
    outcome = Outcome.ERROR if result.outcome is Outcome.FAILED else Outcome.SKIPPED
    return Result(scene.case, outcome, causes[0], doubted=[result.message])


def _doubt(scene: Scene, result: Result, causes: list[BaseException]) -> Doubt | None:
    watch = scene.stage.watch
    if result.outcome is Outcome.SKIPPED:
        return watch.stall_in(scene, causes[0]) if causes and not result.doubted else None
    if result.outcome is Outcome.PASSED:
        return None
    if lack := next(filter(is_of_the_machine, causes), None):
        return watch.lack_in(scene) or Doubt(unexpected(lack), is_grave=True)
    if (doubt := watch.lack_in(scene)) or not result.findings or scene.death():
        return doubt
    stalls = [watch.stall_in(scene, each) for each in (*causes[:1], *scene.warnings, *scene.noted)]
    return stalls[0] if all(stalls) else None


@dataclass
class Trial:
    """One run of a case."""

    result: Result
    doubt: Doubt | None
    has_started: bool
    step: Case | None = None
    """Of a walk: the last that it got to."""

    @property
    def is_lost(self) -> bool:
        """It failed, or its testee did not start."""
        outcome = self.result.outcome
        return outcome is Outcome.FAILED or (outcome is Outcome.ERROR and not self.has_started)

    def notes(self, cause: str) -> list[str]:
        return [f"{self.result.message} (but {cause})"] * (self.result.message != cause)

    def last_word(self) -> Result:
        """For a case that will not be run again."""
        result, doubt = self.result, self.doubt
        if doubt is None or result.outcome is Outcome.SKIPPED:
            return result
        if not doubt.is_grave:
            return replace(result, doubted=self.notes(doubt.cause))
        unjudged = replace(result, outcome=Outcome.ERROR, findings=[], completed=False)
        return replace(unjudged, reason=doubt.cause, doubted=self.notes(doubt.cause))


async def run_case(stage: Stage, case: Case, guard: Guard | None = None) -> Trial:
    return await run_in((AttachedScene if stage.resident else Scene)(stage, case), guard)


async def run_placed(stage: Stage, case: Case) -> Trial:
    """Waits until there is room for another testee."""
    async with stage.room.place():
        return await run_case(stage, case)


async def run_in(scene: Scene, guard: Guard | None = None) -> Trial:
    stage = scene.stage
    try:
        if guard:
            scene.spawn(guard(scene))
        causes = await _play(scene)
        causes = [_unless_waived(scene, each) for each in causes]
        result = _unless_of_the_stand_in(scene, _judge(scene, causes))
        doubt = None if guard else _doubt(scene, result, causes)
        trial = Trial(result, doubt, scene.has_started, scene.step)
    finally:
        await scene.close()
    result.reason = hidden(result.reason, is_ours=True)
    result.seconds = time.monotonic() - scene.began
    for each in (*causes, *scene.warnings, *scene.noted):
        if isinstance(each, Broken) and each.finding in result.findings:
            each.mark_in(scene.transcript)
    result.transcript, result.tally = scene.transcript, scene.tally
    result.unsupported = list(scene.driver.unsupported)
    if scene.testee:
        result.stdout, result.stderr = scene.testee.stdout, scene.testee.stderr
    if result.outcome is Outcome.ERROR and not stage.has_spoken:
        stage.start_failure = result.reason
    return trial
