"""The scenes of a walk whose steps are cases: one testee lives through them all."""

import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from plugwire.engine import resident, transcript
from plugwire.engine.case import Case
from plugwire.engine.lasting import LastingScene
from plugwire.engine.scene import Scene
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import Broken, NeedsFresh

_RETURN_SECONDS = 25.0
"""A plugin may have to miss a heartbeat to notice its loss, and then pause."""


class StepScene(LastingScene):
    """The process, port, folder and driver are those of `home`, which outlives this scene.

    Its end cuts every connection, whatever is still open on it, and leaves the port closed.
    """

    def __init__(self, home: Scene, case: Case) -> None:
        super().__init__(home.stage, case)
        self._home = home
        self.port = home.port
        self.is_resumed = home.testee is not None
        self.transcript = home.transcript
        self._take_over(home.driver)

    def _lasting_workspace(self) -> str:
        return self._home.workspace

    async def open(self) -> None:
        self._skip_unless_offered()
        self._make_folder()
        self.transcript.thaw()
        self.transcript.add(transcript.NOTE, f"step: {self.case.name}")

    async def close(self) -> None:
        self._home.port = self.port
        self.transcript.add(transcript.NOTE, "the runner cuts every connection")
        self.on_close(lambda: resident.empty(Path(self.workspace)))
        await super().close()

    async def _lasting_testee(
        self, port_text: str | None, on_line: Callable[[str], None] | None
    ) -> Testee:
        self.testee = self._home.testee or await self._home.spawn_testee(port_text, None, on_line)
        self.spawn(self._watch(self.testee))
        return self.testee

    async def stop_testee(self) -> None:
        if self.testee and not self._is_closing:
            raise NeedsFresh

    async def _meet(self, start: Callable[[], Awaitable[Testee]], silent: str) -> None:
        await (self._resume(start) if self.is_resumed else super()._meet(start, silent))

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
            raise NeedsFresh
        self.forbid_exit(blame)
