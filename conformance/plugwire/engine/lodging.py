"""The scenes of a walk whose steps are cases: one testee lives through them all."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from plugwire.engine import resident, transcript
from plugwire.engine.case import Case
from plugwire.engine.scene import SETTLE, Scene
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import Broken, Skip

_FRESH = "needs a fresh process"
_RETURN_SECONDS = 25.0
"""A plugin may have to miss a heartbeat to notice its loss, and then pause."""


class StepScene(Scene):
    """The process, port, folder and driver are those of `home`, which outlives this scene.

    Its end cuts every connection, whatever is still open on it, and leaves the port closed.
    """

    def __init__(self, home: Scene, case: Case) -> None:
        super().__init__(home.stage, case)
        self._home = home
        self._is_launching = False
        self.port = home.port
        self.is_resumed = home.testee is not None
        self.transcript, self.driver = home.transcript, home.driver
        self.driver.begin_case(self.transcript, self.halt)
        self.suffix = f"-{secrets.token_hex(3)}"

    @property
    def workspace(self) -> str:
        return self._home.workspace

    @workspace.setter
    def workspace(self, _: str) -> None:
        raise Skip(_FRESH)

    async def open(self) -> None:
        self._skip_unless_offered()
        self._make_folder()
        self.transcript.thaw()
        self.transcript.add(transcript.NOTE, f"step: {self.case.name}")

    async def close(self) -> None:
        self._home.port, was_met = self.port, self.testee is not None
        self.transcript.add(transcript.NOTE, "the runner cuts every connection")
        await super().close()
        resident.empty(Path(self.workspace))
        # So that the testee sees this step end, before the next begins.
        await asyncio.sleep(SETTLE * was_met)

    async def spawn_testee(
        self,
        port_text: str | None,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
        wire: asyncio.StreamReader | None = None,
    ) -> Testee:
        if env or self.testee or not self._is_launching or port_text not in (None, str(self.port)):
            raise Skip(_FRESH)
        self.testee = self._home.testee or await self._home.spawn_testee(port_text, None, on_line)
        self.spawn(self._watch(self.testee))
        return self.testee

    async def stop_testee(self) -> None:
        if self.testee and not self._is_closing:
            raise Skip(_FRESH)

    async def launch(
        self, start: Callable[[], Awaitable[Testee]], silent: str, *, may_exit: bool = False
    ) -> None:
        self._is_launching = True
        await (self._resume(start) if self.is_resumed else super().launch(start, silent))
        self._is_launching = False

    async def _resume(self, start: Callable[[], Awaitable[Testee]]) -> None:
        began, self.has_started = time.monotonic(), True
        await start()
        self.forbid_exit("RUN-ALIVE")
        seconds = _RETURN_SECONDS
        if not await self._spoken.ends_within(seconds):
            rule = self.stage.profile.suites[self.case.role].return_rule or "RUN-ALIVE"
            raise Broken(rule, "a new connection after the cut", f"none for {seconds:.3g} s")
        self.start_seconds = time.monotonic() - began
        await self.need(*self.case.needs)

    async def need(self, *names: str) -> None:
        await self._home.need(*names)

    def allow_exit(self, blame: str = "RUN-ALIVE", codes: Sequence[int] = (0,)) -> None:
        """A case calls this before it may send the testee away."""
        if codes:
            raise Skip(_FRESH)
        self.forbid_exit(blame)

    def allow_any_end(self) -> None:
        raise Skip(_FRESH)
