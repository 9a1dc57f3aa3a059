"""Takes one testee through a walk's steps, and shrinks a walk that finds something new."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from plugwire.engine import shrinking, tasks
from plugwire.engine.case import Case
from plugwire.engine.scene import Scene
from plugwire.engine.stage import Stage
from plugwire.engine.step import StepScene
from plugwire.engine.trial import Guard, Trial, run_case, run_in, run_placed
from plugwire.engine.verdict import NeedsFresh, Outcome, Result

_SHRINK_SECONDS = 45
_MOST_TRIES = 3
"""Of a shorter walk whose result the machine may have caused."""
_MOST_STARTS = 4
"""For a walk that keeps meeting what other cases report."""


def with_steps(case: Case, steps: Iterable[Case]) -> Case:
    assert case.walk
    return replace(case, walk=replace(case.walk, steps=tuple(steps)))


def _rules(result: Result) -> set[str]:
    return {each.requirement for each in result.findings}


def _shorter(steps: list[Case]) -> Iterator[list[Case]]:
    """The last step has the finding, and most faults need just one before it."""
    *before, last = steps
    yield from ([each, last] for each in before if len(before) > 1)
    yield from ([*each, last] for each in shrinking.without_parts(before, 1))


async def _play_cases(stage: Stage, case: Case, guard: Guard | None) -> Trial:
    """Ends with the first step that neither passes nor is skipped."""
    assert case.walk
    home, steps, passed = Scene(stage, case), case.walk.steps, []
    too_few = "needs a testee that can run at least two of this walk's steps; the rest were skipped"
    whole = Result(case, Outcome.SKIPPED, too_few)
    trial = Trial(whole, None, has_started=False)
    try:
        await home.open()
        for step in steps:
            trial = await run_in(StepScene(home, step), guard)
            whole.tally += trial.result.tally
            if trial.result.outcome is Outcome.PASSED:
                passed.append(step)
            elif trial.doubt or trial.result.outcome is not Outcome.SKIPPED:
                found = replace(trial.result, case=case, completed=False)
                return replace(trial, result=found, step=step)
    finally:
        await home.close()
    if len(passed) > 1 or len(passed) == len(steps):
        whole.outcome, whole.reason, whole.completed = Outcome.PASSED, "", True
    whole.transcript = home.transcript
    return Trial(whole, None, trial.has_started)


async def play(stage: Stage, case: Case, guard: Guard | None = None) -> Trial:
    """One run of any case. A walk takes its steps as they are."""
    if case.walk and case.walk.has_cases:
        return await _play_cases(stage, case, guard)
    return await run_case(stage, case, guard)


class Walker:
    """One fault is reported once, so a walk leaves out what the run's other cases find."""

    def __init__(self, stage: Stage, cases: Iterable[Case], earlier: Iterable[Result]) -> None:
        self._stage = stage
        self._results = {each.case: each for each in earlier if not each.case.walk}
        self._coming = {each for each in cases if not each.walk}

    def note(self, result: Result) -> None:
        self._results[result.case] = result
        self._coming.discard(result.case)

    async def _alone(self, step: Case) -> Result:
        await tasks.comes_true(lambda: step not in self._coming, float("inf"), every=0.1)
        if step not in self._results:
            self.note((await run_placed(self._stage, step)).result)
        return self._results[step]

    async def _is_known(self, trial: Trial) -> bool:
        walk, result = trial.result.case.walk, trial.result
        assert walk
        if trial.step is None:
            return True
        if not walk.has_cases:
            await tasks.comes_true(lambda: not self._coming, float("inf"), every=0.1)
            return _rules(result) <= set().union(*map(_rules, self._results.values()))
        if (await self._alone(trial.step)).outcome is not Outcome.PASSED:
            return True
        # A plugin that never comes back fails between any two steps.
        returning = self._stage.profile.suites[result.case.role].return_rule
        if _rules(result) != {returning}:
            return False
        upset = next(each for each in walk.pool if returning in each.covers)
        return returning in _rules(await self._alone(upset))

    def _is_sound(self, step: Case) -> bool:
        return step not in self._results or self._results[step].outcome is Outcome.PASSED

    async def _play(self, case: Case, steps: Sequence[Case]) -> Trial:
        async with self._stage.room.place():
            return await play(self._stage, with_steps(case, steps))

    async def _shrunk(self, trial: Trial, steps: list[Case]) -> Trial:
        case = trial.result.case
        smallest = replace(trial, result=replace(trial.result, case=with_steps(case, steps)))

        async def still_breaks(fewer: list[Case]) -> bool:
            nonlocal smallest
            # One stall spoils all the tries that run at once, and would make each step seem needed.
            for _ in range(_MOST_TRIES):
                if not (again := await self._play(case, fewer)).doubt:
                    break
            is_alike = _rules(again.result) == _rules(trial.result) and not again.doubt
            smallest = again if is_alike else smallest
            return is_alike

        async def shrink() -> None:
            # A case that is a step has just passed by itself.
            least = 2 if case.walk and case.walk.has_cases else 1
            await shrinking.shrink(
                steps if least > 1 else await shrinking.needed(steps, still_breaks),
                still_breaks,
                lambda each: (one for one in _shorter(each) if len(one) >= least),
            )

        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(shrink(), _SHRINK_SECONDS)
        return smallest

    async def walk(self, case: Case) -> Trial:
        assert case.walk
        if self._stage.resident and case.walk.has_cases:
            return Trial(Result(case, Outcome.SKIPPED, str(NeedsFresh())), None, has_started=False)
        steps, loop = list(case.walk.steps), asyncio.get_running_loop()
        began = loop.time()
        for _ in range(_MOST_STARTS):
            trial = await self._play(case, steps)
            trial.result.seconds = loop.time() - began
            is_error = trial.result.outcome is Outcome.ERROR
            is_odd = is_error and trial.has_started and trial.step and case.walk.has_cases
            if trial.doubt or not (trial.result.findings or is_odd):
                return trial
            if not await self._is_known(trial):
                assert trial.step
                if not trial.result.findings:
                    return trial
                return await self._shrunk(trial, steps[: _place(steps, trial.step) + 1])
            steps = [each for each in steps if each != trial.step and self._is_sound(each)]
            if trial.step is None or len(steps) < 2:
                break
        found = ", ".join(sorted(_rules(trial.result))) or "what other cases need"
        reason = f"needs a testee that keeps {found}; fix the other failing cases first"
        skipped = Result(case, Outcome.SKIPPED, reason)
        return Trial(skipped, None, trial.has_started)


def _place(steps: Sequence[Case], step: Case) -> int:
    """A step may come twice, and each time is an object of its own."""
    return next(at for at, each in enumerate(steps) if each is step)
