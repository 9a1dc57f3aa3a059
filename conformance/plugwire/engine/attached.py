"""One case's world, when the testee lives on from case to case."""

import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence

from plugwire.engine import resident
from plugwire.engine.case import Case
from plugwire.engine.lasting import LastingScene
from plugwire.engine.scene import HELLO_GRACE, SETTLE
from plugwire.engine.stage import Stage
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import NeedsFresh, NoVerdict, Skip

_FOLDER = "needs --workspace, with the folder that the testee works in"
_LONGEST_RETURN = 70.0
"""Seconds. No profile lets a plugin pause for over a minute."""


class AttachedScene(LastingScene):
    def __init__(self, stage: Stage, case: Case) -> None:
        super().__init__(stage, case)
        assert stage.resident
        self._resident = stage.resident
        self._take_over(self._resident.driver)
        self.knows_workspace = self._resident.workspace is not None

    def _lasting_workspace(self) -> str:
        if self._resident.workspace is None:
            raise Skip(_FOLDER)
        return str(self._resident.workspace)

    async def open(self) -> None:
        if self.case.fresh:
            raise NeedsFresh
        self._skip_unless_offered()
        self._make_folder()
        self.port = self._resident.port
        if folder := self._resident.workspace:
            self.on_close(lambda: resident.empty(folder))

    async def close(self) -> None:
        was_met = self.testee is not None and self.stage.has_spoken
        self.transcript.freeze()
        if was_met:
            self._resident.last_case = self.case.name
        if was_met and self.case.role == "plugin" and self._resident.restarts:
            with contextlib.suppress(NoVerdict):
                await self.act("deactivate")
            self._resident.is_active = False
        await super().close()

    async def _lasting_testee(
        self, port_text: str | None, on_line: Callable[[str], None] | None
    ) -> Testee:
        """Gives a testee without a process, which prints nothing and never ends."""
        if port_text is None:
            raise NeedsFresh
        self.testee = Testee(None, lambda: None)
        if not self._resident.is_active:
            self._resident.is_active = True
            await self.act("activate")
        return self.testee

    async def _meet(self, start: Callable[[], Awaitable[Testee]], silent: str) -> None:
        stage, last = self.stage, self._resident.last_case
        if stage.start_failure and not stage.has_spoken:
            raise NoVerdict(stage.start_failure)
        began = time.monotonic()
        await start()
        timeout = _LONGEST_RETURN if last else stage.settings.start_timeout
        if not await self._spoken.ends_within(timeout):
            stage.has_spoken = False
            stage.start_failure = (
                f"the testee was not back {timeout:g} s after the case {last}"
                if last
                else f"the testee never {silent} within {timeout:g} s (--start-timeout)"
            )
            raise NoVerdict(stage.start_failure)
        self.start_seconds, stage.has_spoken = time.monotonic() - began, True
        await self.need(*self.case.needs)
        # Before the case sets anything up that only its deactivation would undo.
        if "deactivate" in self.case.needs:
            self._skip_unless_it_returns()

    async def need(self, *names: str) -> None:
        # A driver says hello before its testee speaks, but a running one may be between retries.
        is_unknown = names and self.stage.offers is None
        # Its hello is on another socket, so in the first case it may be sent but not yet read.
        is_first = self.stage.offers is None and not self._resident.last_case
        await self._resident.learn_offers(2 * HELLO_GRACE if is_unknown else SETTLE * is_first)
        if is_unknown or self._resident.offers:
            self.stage.offers = self._resident.offers
        self._skip_unless_offered(names)

    def _skip_unless_it_returns(self) -> None:
        if self.case.role == "host":
            raise NeedsFresh
        if not self._resident.restarts:
            raise NeedsFresh(", or a driver with activate and deactivate")

    def allow_exit(self, blame: str = "RUN-ALIVE", codes: Sequence[int] = (0,)) -> None:
        """A case calls this before it may send the testee away, which a resident must be spared.

        No mark on the case could say so: a derived or hand-written case learns only as it runs that
        a message ends the conversation.
        """
        self._skip_unless_it_returns()
