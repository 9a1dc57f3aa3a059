"""Whether the machine, and not the testee, may have caused what a case found."""

import asyncio
import math
import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from plugwire.engine import machine
from plugwire.engine.verdict import Absent, Broken, Finding, NeedsFresh, Skip

if TYPE_CHECKING:
    from plugwire.engine.scene import Scene

_TICK = 0.05
_TICKS_FOR_A_LOOK = 4
_STALL = 0.35
"""Seconds. Below every margin that a case allows itself."""
_LONG_STALL = 3.0
"""Seconds. It uses up all the slack that a timer is given."""
_OF_CARRIERS = ("-FRAMES", "-PACKETS")
_OF_FORM = ("RUN-", "JSON-WELL-FORMED", "MSG-VALID", "-ENVELOPE", *_OF_CARRIERS)
"""Parts of the ids of requirements that a testee must keep however long it is made to wait."""
_OF_NO_EDITOR = ("MSG-COMMANDS", "-DECLARED", *_OF_CARRIERS)
"""Likewise of those that it must keep whatever its editor tells it."""
_DURATION = re.compile(r"(?<![\w.])\d[\d.]* m?s\b")
KILLED = "a testee was killed by SIGKILL, as the system does when it runs out of memory"


@dataclass(frozen=True)
class Doubt:
    cause: str
    is_grave: bool
    """No finding stands with it, even when the case can be tried no more."""


class Watch:
    def __init__(self) -> None:
        self._last_tick = time.monotonic()
        self._stalls: list[tuple[float, float]] = []
        """When each ended, and its length."""
        self._refusals = machine.refusals()
        self._last_lack = self._last_look = -math.inf
        self._lack = ""

    def _tick(self) -> None:
        now = time.monotonic()
        if (length := now - self._last_tick - _TICK) > _STALL:
            self._stalls.append((now, length))
        self._last_tick = now

    def _look(self) -> None:
        self._last_look = time.monotonic()
        before, self._refusals = self._refusals, machine.refusals()
        enforced = (what for what, count in self._refusals.items() if count > before[what])
        if lack := machine.shortage() or next(enforced, None):
            self._lack, self._last_lack = lack, time.monotonic()

    async def run(self) -> None:
        """Several may run at once."""
        while True:
            if time.monotonic() >= self._last_look + _TICK * _TICKS_FOR_A_LOOK:
                self._look()
            for _ in range(_TICKS_FOR_A_LOOK):
                self._tick()
                await asyncio.sleep(_TICK)

    def lack_in(self, scene: "Scene") -> Doubt | None:
        """Of memory, space or the like, which can explain anything."""
        self._look()
        if self._last_lack > scene.began:
            return Doubt(self._lack, is_grave=True)
        return Doubt(KILLED, is_grave=True) if scene.testee and scene.testee.was_killed else None

    def stall_in(self, scene: "Scene", cause: BaseException | None = None) -> Doubt | None:
        """One that can explain `cause`. Without that, any."""
        self._tick()
        until = cause.moment if isinstance(cause, Broken) else math.inf
        lengths = [each for end, each in self._stalls if scene.began < end and end - each < until]
        if not lengths or (cause and not _lateness_explains(scene, cause, sum(lengths))):
            return None
        longest = max(lengths)
        return Doubt(f"the runner itself was stalled for {longest:.1f} s", longest > _LONG_STALL)


def is_of_timing(scene: "Scene", broken: Broken) -> bool:
    """Whether a slow machine can have caused it, even if the runner has noticed no stall."""
    return _lateness_explains(scene, broken, 0) or bool(scene.stage.watch.stall_in(scene, broken))


def is_of_form(broken: Broken) -> bool:
    return any(each in broken.finding.requirement for each in _OF_FORM)


def stand_in_explains(scene: "Scene", finding: Finding) -> str:
    """How the stand-in for an editor may have caused it. Empty if it cannot have."""
    made_up = [name for name, is_harmless in scene.driver.unsupported.items() if not is_harmless]
    if not made_up or any(each in finding.requirement for each in _OF_NO_EDITOR):
        return ""
    return (
        f"the plugin uses {', '.join(made_up[:5])}, for which the stand-in for its editor has no "
        "true answer; give one with --vscode-shim FILE"
    )


def _lateness_explains(scene: "Scene", cause: BaseException, stalled: float) -> bool:
    """Lateness acts only through a clock: the runner's own, or that of a testee which gives up."""
    if not isinstance(cause, Broken):
        # A late runner can cause a skip too, as by driving a plugin to its fallback.
        lacks_driver = not (scene.stage.offers or set()) >= set(scene.case.needs)
        return isinstance(cause, Skip) and not (
            lacks_driver or isinstance(cause, Absent | NeedsFresh)
        )
    may_be_late = cause.follows_silence or cause.may_be_giving_up
    # A frame or packet may be missing because its sender has given a late runner up.
    is_missing = may_be_late and cause.finding.requirement.endswith(_OF_CARRIERS)
    if (is_of_form(cause) and not is_missing) or cause.is_timeless or scene.has_confessed:
        return False
    timeouts = (name for name in scene.protocol.constants if name.endswith("timeout_ms"))
    gives_up = 2 * stalled >= min(
        map(scene.seconds, timeouts), default=2 * _LONG_STALL / scene.stage.settings.time_scale
    )
    is_timed = _DURATION.search(f"{cause.finding.expected} {cause.finding.received}")
    return may_be_late or bool(is_timed) or gives_up
