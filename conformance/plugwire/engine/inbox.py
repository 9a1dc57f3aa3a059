"""Things that have arrived, for a case to wait on."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from plugwire.engine.verdict import SILENT, Broken

Item = TypeVar("Item")


class Inbox(Generic[Item]):
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.ended: str | None = None
        """Why nothing more will come."""
        self._waiting: list[asyncio.Event] = []

    def put(self, item: Item) -> None:
        self.items.append(item)
        self._wake()

    def end(self, reason: str) -> None:
        self.ended = self.ended or reason
        self._wake()

    def _wake(self) -> None:
        for event in self._waiting:
            event.set()

    async def take(
        self, seconds: float, wanted: Callable[[Item], bool] = lambda _: True
    ) -> Item | None:
        """Removes the first wanted item. None if the time runs out, or the inbox ends, first."""
        clock = asyncio.get_running_loop()
        deadline = clock.time() + seconds
        while True:
            for index, item in enumerate(self.items):
                if wanted(item):
                    SILENT.set(False)
                    return self.items.pop(index)
            if self.ended or clock.time() >= deadline:
                SILENT.set(True)
                return None
            changed = asyncio.Event()
            alarm = clock.call_at(deadline, changed.set)
            self._waiting.append(changed)
            try:
                await changed.wait()
            finally:
                alarm.cancel()
                self._waiting.remove(changed)

    async def expect(
        self, rule: str, what: str, seconds: float, wanted: Callable[[Item], bool] = lambda _: True
    ) -> Item:
        """The same, but without one the testee has broken `rule`."""
        item = await self.take(seconds, wanted)
        if item is None:
            raise Broken(rule, what, self.silence(seconds))
        return item

    async def ends_within(self, seconds: float) -> bool:
        await self.take(seconds, lambda _: False)
        return self.ended is not None

    async def ending(self) -> str:
        while self.ended is None:
            await self.ends_within(3600)
        return self.ended

    def silence(self, seconds: float) -> str:
        """What came in place of an item that did not."""
        return self.ended or f"nothing for {seconds:.3g} s"
