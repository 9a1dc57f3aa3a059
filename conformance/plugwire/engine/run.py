"""Runs cases concurrently, and again where the machine may have caused a finding."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from plugwire.engine import tasks
from plugwire.engine.case import Case, Profile
from plugwire.engine.clock.hurry import Hurry
from plugwire.engine.settings import Settings
from plugwire.engine.stage import Stage
from plugwire.engine.trial import Trial, run_case, run_placed
from plugwire.engine.verdict import Outcome, Result
from plugwire.engine.walking import Walker

INTERRUPTED = "the run was interrupted"

_ROUNDS = 4
_NOT_ALONE = "other copies of the testee were running, and it may need --jobs 1"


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
        self._notes: dict[Case, dict[str, set[str]]] = defaultdict(dict)
        """What each run that was set aside has found, in words and as requirements."""

    def result(self, case: Case) -> Result:
        unfinished = Result(case, Outcome.ERROR, INTERRUPTED, doubted=list(self._notes[case]))
        return self._settled.get(case, unfinished)

    def _unconfirmed(self, result: Result) -> list[str]:
        """The doubted findings that have not come again. A walk leaves them to other cases."""
        others = self._settled.values() if result.case.walk else ()
        found = {each.requirement for one in (result, *others) for each in one.findings}
        notes = self._notes[result.case]
        return [note for note, broken in notes.items() if not (broken and broken <= found)]

    def _settle(self, trial: Trial) -> None:
        result = trial.last_word()
        earlier = self._notes[result.case] if trial.doubt else self._unconfirmed(result)
        result.doubted = list(dict.fromkeys((*earlier, *result.doubted)))
        if result.outcome is Outcome.SKIPPED:
            # To have been skipped for the same reason before is no news.
            result.doubted = [e for e in result.doubted if not e.startswith(f"{result.message} (")]
        self._settled[result.case] = result
        self._on_result(result)

    def _set_aside(self, trial: Trial, cause: str) -> None:
        result = trial.result
        self._settled.pop(result.case, None)
        broken = {each.requirement for each in result.findings}
        self._notes[result.case] |= dict.fromkeys(trial.notes(cause), broken)

    async def _round(self, cases: Sequence[Case], is_last: bool) -> list[Trial]:
        """Returns the trials that are beyond doubt, as far as the machine goes."""
        stage, trials = self._stage, []
        stage.start_failure = None
        walker = Walker(stage, cases, self._settled.values())

        async def work(case: Case) -> None:
            if self._hurry and (passed := await self._hurry.passing(case)):
                self._hurried.append(passed)
                walker.note(passed)
                return
            trial = await (walker.walk(case) if case.walk else run_placed(stage, case))
            walker.note(trial.result)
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
        trials = [each for each in trials if not each.result.case.walk]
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
            hurry = Hurry(stage, tidy) if settings.fake_clock else None
            schedule = _Schedule(stage, on_result, hurry)

            async def work() -> None:
                await survey(stage)
                await schedule.run(cases)

            await tasks.until_interrupted(work())
    return [schedule.result(case) for case in cases]
