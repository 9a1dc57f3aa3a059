"""How many testees live at once."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from plugwire.engine import machine, system
from plugwire.engine.clock.ours import real_time

_MOST_JOBS = 64
_DESCRIPTORS_FOR_A_CASE = 32
_LEAST_FOR_A_TESTEE = 24 << 20
_GROWTH = 1.5
"""A testee is taken to need this much more than the largest was seen to use."""
_FIRST_START = 3.0
"""Seconds for which the first testee is alone, unless it speaks sooner and so can be weighed."""
_PAUSE = 0.05

Family = Callable[[], list[system.Process]]


class Room:
    """Testees mostly wait, so memory and descriptors bound them, and the cores do not."""

    def __init__(self, jobs: int | None) -> None:
        by_descriptors = machine.descriptor_limit() // _DESCRIPTORS_FOR_A_CASE - 1
        self.jobs = jobs or max(1, min(_MOST_JOBS, by_descriptors))
        self.live = 0
        self._is_chosen = jobs is not None
        self._memory = machine.free_memory()
        self._largest = 0
        self._began = self._last_weighing = real_time()
        self._families: list[Family] = []
        self._line = asyncio.Lock()

    def watch(self, family: Family) -> Callable[[], None]:
        """Of a testee that has started. Returns what to call when it has ended."""
        self._families.append(family)
        if len(self._families) <= 2:
            self._weigh(family)
        return lambda: self._families.remove(family)

    def _weigh(self, family: Family) -> None:
        self._largest = max(self._largest, machine.memory_of(family()), _LEAST_FOR_A_TESTEE)
        self._last_weighing = real_time()

    def _has_space(self) -> bool:
        if self.live >= self.jobs:
            return False
        if self._is_chosen or not self.live:
            return True
        if not self._largest and real_time() < self._began + _FIRST_START:
            return False
        # Finding a family takes a look at every process, so they take turns.
        if self._families and real_time() > self._last_weighing + 5 * _PAUSE:
            self._families.append(self._families.pop(0))
            self._weigh(self._families[-1])
        needed = _GROWTH * max(self._largest, _LEAST_FOR_A_TESTEE)
        return (self.live + 1) * needed <= self._memory and needed <= machine.free_memory()

    @contextlib.asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """Places are given in the order in which they were asked for."""
        async with self._line:
            while not self._has_space():
                await asyncio.sleep(_PAUSE)
            self.live += 1
        try:
            yield
        finally:
            self.live -= 1
