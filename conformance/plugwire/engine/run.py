"""Runs cases concurrently, and gives each its outcome."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from plugwire.engine import tasks
from plugwire.engine.attached import AttachedScene
from plugwire.engine.case import Case, Profile
from plugwire.engine.clock.hurry import Guard, Hurry
from plugwire.engine.doubts import Doubt, stand_in_explains
from plugwire.engine.scene import Scene
from plugwire.engine.settings import Settings
from plugwire.engine.stage import Stage
from plugwire.engine.tally import all_refused
from plugwire.engine.verdict import Broken, NoVerdict, Outcome, Result, SetUpFault, Skip
from plugwire.errors import is_of_the_machine, unexpected
from plugwire.hiding import hidden

INTERRUPTED = "the run was interrupted"

_LONGEST_CASE = 600
_ROUNDS = 4
_NOT_ALONE = "other copies of the testee were running, and it may need --jobs 1"
_AFTERMATH = 0.3
"""A crash shows on the wire first. This is how long its exit code gets to follow."""


def _expect_success(scene: Scene) -> None:
    if scene.case.needs_success and (
        refused := all_refused(scene.tally, scene.case.role, scene.protocol.opening)
    ):
        names = " and ".join(f"`{each}`" for each in refused)
        raise Skip(f"the testee refused every valid {names}; give one that it takes in SAMPLES")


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
    if scene.testee and not isinstance(first, Skip):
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
    result = Result(scene.case, Outcome.PASSED, completed=not causes)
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
    """A `guard` runs beside a case on a fast clock, whose times say nothing of the machine."""
    scene = (AttachedScene if stage.resident else Scene)(stage, case)
    try:
        if guard:
            scene.spawn(guard(scene))
        causes = await _play(scene)
        causes = [_unless_waived(scene, each) for each in causes]
        result = _unless_of_the_stand_in(scene, _judge(scene, causes))
        trial = Trial(result, None if guard else _doubt(scene, result, causes), scene.has_started)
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


async def _run_guarded(stage: Stage, case: Case, guard: Guard) -> Result:
    return (await run_case(stage, case, guard)).result


class _Schedule:
    """Runs a case again, with fewer beside it, if the machine may have caused what it found."""

    def __init__(
        self, stage: Stage, on_result: Callable[[Result], None], hurry: Hurry | None
    ) -> None:
        self._stage = stage
        self._hurry = hurry
        self._hurried: list[Result] = []
        """Passes on the fast clock, which count once nothing has come up against that."""
        self._on_result = on_result
        self._settled: dict[Case, Result] = {}
        self._notes: dict[Case, list[str]] = defaultdict(list)

    def result(self, case: Case) -> Result:
        unfinished = Result(case, Outcome.ERROR, INTERRUPTED, doubted=self._notes[case])
        return self._settled.get(case, unfinished)

    def _settle(self, trial: Trial) -> None:
        result = trial.last_word()
        result.doubted = list(dict.fromkeys(self._notes[result.case] + result.doubted))
        self._settled[result.case] = result
        self._on_result(result)

    def _set_aside(self, trial: Trial, cause: str) -> None:
        self._settled.pop(trial.result.case, None)
        self._notes[trial.result.case] += trial.notes(cause)

    async def _round(self, cases: Sequence[Case], is_last: bool) -> list[Trial]:
        """Returns the trials that are beyond doubt, as far as the machine goes."""
        stage, trials = self._stage, []
        stage.start_failure = None

        async def work(case: Case) -> None:
            async with stage.room.place():
                if self._hurry and (passed := await self._hurry.passing(case)):
                    self._hurried.append(passed)
                    return
                trial = await run_case(stage, case)
            if self._hurry:
                self._hurry.note(trial.result)
            if trial.doubt and not is_last:
                self._set_aside(trial, trial.doubt.cause)
            else:
                self._settle(trial)
                trials.append(trial)

        longest_first = sorted(cases, key=lambda case: -case.waits)
        await tasks.join([asyncio.create_task(work(case)) for case in longest_first])
        hurried, self._hurried = self._hurried, []
        if hurried and self._hurry and self._hurry.objection:
            await tasks.join([asyncio.create_task(work(each.case)) for each in hurried])
        else:
            for result in hurried:
                trials.append(Trial(result, None, has_started=True))
                self._settle(trials[-1])
        return trials

    async def _needs_solitude(self, trials: list[Trial]) -> bool:
        """A testee that fails now and then is at fault. One that cannot bear a second copy of
        itself is lost in nearly every case, and gets through such a case alone."""
        lost = [each for each in trials if each.is_lost]
        failed, started = (sum(each.has_started for each in group) for group in (lost, trials))
        is_crowded = self._stage.room.jobs > 1 and len(trials) > 1 and self._stage.has_spoken
        if not (lost and is_crowded) or failed == 1 or 0 < 2 * failed < started:
            return False
        quickest = min(lost, key=lambda each: each.result.case.waits).result.case
        return not (await run_case(self._stage, quickest)).is_lost

    async def run(self, cases: Sequence[Case]) -> None:
        room = self._stage.room
        for rounds_left in reversed(range(_ROUNDS)):
            if not (waiting := [case for case in cases if case not in self._settled]):
                return
            trials = await self._round(waiting, is_last=not rounds_left)
            if rounds_left and await self._needs_solitude(trials):
                room.jobs = 1
                for trial in (each for each in trials if each.is_lost):
                    self._set_aside(trial, _NOT_ALONE)
            room.jobs = max(1, room.jobs // 4)


async def survey(stage: Stage) -> None:
    """Fills `stage.learned`. What goes wrong on the way is for the cases to find."""
    role = stage.settings.role
    for each in stage.profile.suites[role].surveys:
        await run_case(stage, replace(each, role=role))


async def run_cases(
    profile: Profile, cases: Sequence[Case], settings: Settings, on_result: Callable[[Result], None]
) -> list[Result]:
    """One result for each case, in their order. An interrupt keeps those that are finished."""
    async with Stage(profile, settings).opened() as stage:
        with contextlib.ExitStack() as tidy:
            hurry = Hurry(stage, _run_guarded, tidy) if settings.fake_clock else None
            schedule = _Schedule(stage, on_result, hurry)

            async def work() -> None:
                await survey(stage)
                await schedule.run(cases)

            await tasks.until_interrupted(work())
    return [schedule.result(case) for case in cases]
