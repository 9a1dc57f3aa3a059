"""Plays rounds until the time is up or the testee breaks, and then shrinks what broke it."""

import asyncio
import contextlib
import itertools
import math
import time
import typing
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from plugwire.engine import system, tasks
from plugwire.engine.case import Profile
from plugwire.engine.run import INTERRUPTED
from plugwire.engine.verdict import NoVerdict
from plugwire.fuzz.findings import Found, signature
from plugwire.fuzz.rounds import Rounds
from plugwire.fuzz.shrinking import shrink
from plugwire.fuzz.steps import HANG, Fault, Step, Trial
from plugwire.hiding import hidden
from plugwire.wire import http

_ONLY_ONCE = "the testee fell silent or gave up once, but not when the steps were repeated"


class Player(typing.Protocol):
    profile: Profile
    mark: str

    async def play(
        self, steps: Sequence[Step], *, is_hasty: bool = False, deadline: float = math.inf
    ) -> Trial:
        """It may leave out the steps that would begin after `deadline`."""


@dataclass
class Tally:
    """It is true at every moment, so that an interrupt loses nothing."""

    steps: int = 0
    lives: int = 0
    rounds: int = 0
    given_left: int = 0
    """Rounds of vectors and of the corpus that the time did not reach."""
    doubts: Counter[str] = field(default_factory=Counter)
    found: list[Found] = field(default_factory=list)
    problem: str = ""
    """Why the whole campaign has no verdict."""
    stderr: str = ""
    """Of a testee that failed before any fuzzing."""


@dataclass(frozen=True)
class Bounds:
    seconds: float
    rounds: int | None
    shrink_seconds: float
    jobs: int
    keeps_going: bool = False


class Campaign:
    def __init__(self, player: Player, tell: Callable[[str], None]) -> None:
        self.player = player
        self.tally = Tally()
        self._tell = tell
        self._newest: Found | None = None
        """The finding that has ended the search, until that goes on."""
        self._known: set[Hashable] = set()
        self._unfinished: dict[int, list[Step]] = {}
        """What is left of the rounds that a finding has interrupted."""

    async def _try(self, steps: Sequence[Step], deadline: float = math.inf) -> Trial:
        trial = await self.player.play(steps, deadline=deadline)
        self.tally.lives += 1
        if trial.doubt:
            self.tally.doubts[trial.doubt] += 1
        else:
            self.tally.steps += trial.played
        return trial

    def _keep(self, fault: Fault, steps: Sequence[Step], *, repeats: bool) -> None:
        if self._newest is None:
            self._newest = Found(fault, list(steps), len(steps), repeats)
            self.tally.found.append(self._newest)
        self._newest.fault, self._newest.steps, self._newest.repeats = fault, list(steps), repeats

    def _signature(self, fault: Fault, steps: Sequence[Step]) -> Hashable:
        return signature(self.player.profile.protocol, fault, list(steps))

    async def _check_sanity(self) -> None:
        """What a testee does wrong unprovoked would be blamed on every input. A crash or an invalid
        message is a finding even so, but silence may come of the set-up."""
        trial = await self.player.play([])
        if trial.fault and trial.fault.needs_repeating:
            trial = await self.player.play([])
        self.tally.stderr = trial.stderr
        if trial.fault and trial.fault.doubt:
            raise NoVerdict(trial.fault.doubt)
        if trial.fault and trial.fault.kind != HANG:
            self._keep(trial.fault, [], repeats=True)
        elif trial.fault:
            finding, self.tally.stderr = trial.fault.finding, trial.fault.stderr
            raise NoVerdict(
                f"the testee fails before any fuzzing, with {finding.requirement}: expected "
                f"{finding.expected}; received {finding.received}. `plugwire test` says more"
            )
        if trial.doubt:
            raise NoVerdict(trial.doubt)

    async def _confirm(self, fault: Fault, steps: Sequence[Step]) -> bool:
        """A crash or a malformed message has been seen. Silence may have been a busy machine."""
        again = (await self.player.play(steps)).fault
        if self._newest and self._newest.fault is not fault:
            return False
        if again and again.is_like(fault):
            self._keep(fault, steps, repeats=True)
        elif fault.needs_repeating:
            doubt = fault.doubt or _ONLY_ONCE
            self.tally.doubts[doubt] += 1
        return self._newest is not None and self._newest.fault is fault

    async def _search(
        self, rounds: Rounds, numbers: Iterator[int], seconds: float, jobs: int
    ) -> None:
        tally, deadline = self.tally, time.monotonic() + seconds
        turns = itertools.chain(list(self._unfinished), numbers)

        async def finish(steps: list[Step]) -> None:
            """Takes off what it has played."""
            while steps and not self._newest and time.monotonic() <= deadline:
                trial = await self._try(steps, deadline)
                fault, played = trial.fault, steps[: trial.played]
                if fault and self._newest:
                    return
                del steps[: max(trial.played, 1)]
                if fault and self._signature(fault, played) not in self._known:
                    await take(fault, played)

        async def work() -> None:
            for number in turns:
                if number not in self._unfinished:
                    self._unfinished[number] = list(rounds.round(number))
                await finish(steps := self._unfinished[number])
                if steps:
                    return
                del self._unfinished[number]
                tally.rounds += 1
                tally.given_left -= rounds.is_given(number)

        async def take(fault: Fault, steps: Sequence[Step]) -> None:
            if not fault.needs_repeating:
                self._keep(fault, steps, repeats=False)
            if await self._confirm(fault, steps):
                for other in workers:
                    if other is not asyncio.current_task():
                        other.cancel()

        workers = [asyncio.create_task(work()) for _ in range(jobs)]
        await tasks.join(workers)

    async def _shrink(self, newest: Found, seconds: float) -> None:
        """A hang is looked for with less patience, so the result is confirmed with all of it."""
        fault = newest.fault
        is_hasty, smallest = fault.kind == HANG, list(newest.steps)

        async def still_breaks(steps: list[Step]) -> bool:
            found = (await self.player.play(steps, is_hasty=is_hasty)).fault
            if found is None or not found.is_like(fault):
                return False
            smallest[:] = steps
            if not is_hasty:
                self._keep(found, steps, repeats=True)
            return True

        shrinking = asyncio.create_task(shrink(list(smallest), still_breaks))
        try:
            with contextlib.suppress(http.Silence):
                await http.in_time(shrinking, seconds)
        finally:
            await asyncio.wait([shrinking])
        if smallest != newest.steps:
            is_hasty = False
            await still_breaks(list(smallest))

    async def fuzz(self, rounds: Rounds, bounds: Bounds) -> None:
        await self._check_sanity()
        numbers, left = itertools.islice(itertools.count(), bounds.rounds), bounds.seconds
        self.tally.given_left = len(rounds.given)
        while not self._newest:
            began = time.monotonic()
            await self._search(rounds, numbers, left, bounds.jobs)
            left -= time.monotonic() - began
            if not (newest := self._newest):
                return
            unshrunk = self._signature(newest.fault, newest.steps)
            if newest.repeats:
                self._tell(f"{newest.fault.kind} in a sequence of {newest.length}; shrinking it")
                await self._shrink(newest, bounds.shrink_seconds)
            if (shrunk := self._signature(newest.fault, newest.steps)) in self._known:
                self.tally.found.remove(newest)
            self._known |= {unshrunk, shrunk}
            self._newest = None if bounds.keeps_going else newest

    async def replay(self, steps: Sequence[Step]) -> None:
        await self._check_sanity()
        while steps and not self._newest:
            trial = await self._try(steps)
            if trial.doubt:
                raise NoVerdict(trial.doubt)
            if trial.fault and trial.fault.needs_repeating:
                await self._confirm(trial.fault, steps[: trial.played])
            elif trial.fault:
                self._keep(trial.fault, steps[: trial.played], repeats=True)
            steps = steps[max(trial.played, 1) :]

    async def run(self, work: typing.Coroutine[None, None, None]) -> None:
        try:
            if not await tasks.until_interrupted(work):
                self.tally.problem = INTERRUPTED
        except NoVerdict as problem:
            self.tally.problem = hidden(str(problem), is_ours=True)
        finally:
            system.kill_marked(self.player.mark)
