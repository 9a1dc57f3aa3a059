"""What the scenes have in common whose testee outlives them: a walk's step, or an attached case."""

import asyncio
import secrets
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping

from plugwire.engine.case import Case
from plugwire.engine.driver import Driver
from plugwire.engine.scene import SETTLE, Scene
from plugwire.engine.stage import Stage
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import NeedsFresh


class LastingScene(Scene):
    """A case is skipped as soon as it would choose how the testee starts, or end it."""

    def __init__(self, stage: Stage, case: Case) -> None:
        super().__init__(stage, case)
        self.suffix = f"-{secrets.token_hex(3)}"
        self._is_launching = False

    def _take_over(self, driver: Driver) -> None:
        self.driver = driver
        driver.begin_case(self.transcript, self.halt)

    @abstractmethod
    def _lasting_workspace(self) -> str: ...

    @abstractmethod
    async def _lasting_testee(
        self, port_text: str | None, on_line: Callable[[str], None] | None
    ) -> Testee: ...

    async def _meet(self, start: Callable[[], Awaitable[Testee]], silent: str) -> None:
        """Does the work of `launch`. This is for a testee that does not run yet."""
        await super().launch(start, silent)

    @property
    def workspace(self) -> str:
        return self._lasting_workspace()

    @workspace.setter
    def workspace(self, _: str) -> None:
        raise NeedsFresh

    async def close(self) -> None:
        await super().close()
        # So that the testee sees this case end, before the next begins.
        await asyncio.sleep(SETTLE if self.testee else 0)

    async def spawn_testee(
        self,
        port_text: str | None,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
        wire: asyncio.StreamReader | None = None,
    ) -> Testee:
        if env or self.testee or not self._is_launching or port_text not in (None, str(self.port)):
            raise NeedsFresh
        return await self._lasting_testee(port_text, on_line)

    async def launch(
        self, start: Callable[[], Awaitable[Testee]], silent: str, *, may_exit: bool = False
    ) -> None:
        self._is_launching = True
        await self._meet(start, silent)
        self._is_launching = False

    def allow_any_end(self) -> None:
        raise NeedsFresh
