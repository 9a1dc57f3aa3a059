"""Notices when the runner itself gets no time to run.

A testee may then miss a reply or a deadline through no fault of its own.
"""

import asyncio
import time

_TICK = 0.05
_STALL = 0.35
"""Seconds. Below every margin that a case allows itself."""
LONG_STALL = 3.0
"""Seconds. It uses up all the slack that a timer is given."""
STARVED = f"the runner itself was stalled for over {LONG_STALL:g} s; try fewer --jobs"
BEYOND_DOUBT = {"RUN-ALIVE", "RUN-NO-FLOOD", "JSON-WELL-FORMED", "MSG-VALID"}
"""No lateness of the runner's excuses these."""


class Stalls:
    def __init__(self) -> None:
        self._last_tick = time.monotonic()
        self._last_stall = self._last_long_stall = -float("inf")

    def _look(self) -> None:
        now = time.monotonic()
        if now - self._last_tick > _TICK + _STALL:
            self._last_stall = now
        if now - self._last_tick > LONG_STALL:
            self._last_long_stall = now
        self._last_tick = now

    async def watch(self) -> None:
        while True:
            self._look()
            await asyncio.sleep(_TICK)

    def any_since(self, moment: float) -> bool:
        self._look()
        return self._last_stall > moment

    def any_long_since(self, moment: float) -> bool:
        self._look()
        return self._last_long_stall > moment
