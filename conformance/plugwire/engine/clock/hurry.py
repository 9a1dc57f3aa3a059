"""Which cases get the fast clock, and when its pass can be believed. Nothing else of it ever is."""

import asyncio
import contextlib
import copy
import math
import os
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from plugwire.engine.case import QUICK_SECONDS, Case
from plugwire.engine.clock import theirs
from plugwire.engine.clock.ours import PACE, Pace, paced, real_time
from plugwire.engine.scene import SLACK, Scene
from plugwire.engine.stage import Stage
from plugwire.engine.verdict import Outcome, Result, SetUpFault
from plugwire.engine.walking import play

_FASTEST = 8
"""Work is not sped up, so at this speed a reaction has under a second."""
_TRIES, _FAILURES = 4, 2
"""The first may come amid the starts of all other testees."""
_LATEST = SLACK / 2
_BETWEEN_LOOKS = 0.3
"""Real seconds."""
_NOT_PASSED = "only a pass counts on the fast clock"
_UNFIT = "the testee failed a case only on the fast clock, so that may not reach all of its timers"


class Hurry:
    def __init__(self, stage: Stage, tidy: contextlib.ExitStack) -> None:
        self._stage = stage
        self._families = theirs.Families(_BETWEEN_LOOKS / 2)
        self._failed: set[Case] = set()
        self._tried: set[Case] = set()
        self.objection = ""
        """Once there is one, no pass on the fast clock counts."""
        folder = tidy.enter_context(tempfile.TemporaryDirectory(prefix="plugwire-"))
        try:
            self._library = theirs.build(Path(folder))
        except theirs.Unavailable as reason:
            self.objection = str(reason)
        tidy.enter_context(paced())

    async def _guard(self, delays: list[float], scene: Scene) -> None:
        """A testee on real time would pass each case in which it is to stay silent.

        `delays` gets how late each look was, in the case's own seconds.
        """
        suspects: dict[int, str] = {}
        pause = _BETWEEN_LOOKS * PACE.get().speed
        while not self.objection:
            due = time.monotonic() + pause
            await asyncio.sleep(pause)
            delays.append(time.monotonic() - due)
            root = scene.testee.process if scene.testee else None
            pids = self._families.of(root.pid) if root else []
            before, suspects = suspects, theirs.keeping_real_time(pids, self._library)
            # One look may catch a process as it is being loaded.
            lasting = (reason for pid, reason in suspects.items() if before.get(pid) == reason)
            self.objection = self.objection or next(lasting, "")
        raise SetUpFault(self.objection)

    async def _try(self, case: Case, speed: int) -> tuple[Result, bool]:
        """Also says whether the machine kept up with that speed."""
        PACE.set(pace := Pace(speed))
        stage, usual = copy.copy(self._stage), self._stage.settings
        env = {**usual.env, **theirs.variables(self._library, pace, {**os.environ, **usual.env})}
        stage.settings = replace(usual, env=env, start_timeout=usual.start_timeout * speed)
        stage.learned = dict(stage.learned)
        delays: list[float] = []
        result = (await play(stage, case, partial(self._guard, delays))).result
        # Lateness can cause a finding at any time, but hides one only at the end of a watch.
        kept_up = max(delays if result.findings else delays[-1:], default=0) <= _LATEST
        return replace(result, seconds=real_time() - pace.origin, clock_speed=speed), kept_up

    async def passing(self, case: Case) -> Result | None:
        """None if the case is to be run in real time."""
        speed = min(_FASTEST, math.ceil(case.waits / QUICK_SECONDS))
        if speed < 2 or case in self._tried:
            return None
        self._tried.add(case)
        failures = 0
        for _ in range(_TRIES):
            if self.objection or failures == _FAILURES:
                break
            async with self._stage.room.place():
                # A task has a context of its own, and so a pace.
                result, kept_up = await asyncio.create_task(self._try(case, speed))
            if result.findings:
                self._failed.add(case)
                failures += kept_up
            elif result.outcome is not Outcome.PASSED:
                break
            elif kept_up:
                self._failed.discard(case)
                return result
        return None

    def note(self, result: Result) -> None:
        """Is given each result from real time."""
        # In real time a walk leaves out the steps that fail by themselves.
        is_alike = result.case in self._failed and not result.case.walk
        if is_alike and result.outcome is Outcome.PASSED:
            self.objection = self.objection or _UNFIT
        if result.case in self._tried and result.outcome is not Outcome.SKIPPED:
            result.why_real_time = self.objection or _NOT_PASSED
