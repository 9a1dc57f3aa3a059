"""One case's testee and driver: how they are started, watched and ended."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from plugwire import confining, vectors
from plugwire.engine import driver, transcript
from plugwire.engine.case import Case
from plugwire.engine.inbox import Inbox
from plugwire.engine.invocation import Invocation
from plugwire.engine.scope import Scope
from plugwire.engine.stage import Stage
from plugwire.engine.tally import Tally
from plugwire.engine.testee import MOST_OUTPUT, Testee
from plugwire.engine.verdict import Broken, NoVerdict, SetUpFault, Skip

PATIENCE = 6.0
"""Seconds for a reaction that no timer of the protocol governs."""
SLACK = 3.0
"""Seconds added to a timer of the protocol. Neither of these is ever scaled."""
SETTLE = 0.4
"""Seconds to watch for something that must not happen. A slow testee can only gain by it."""

UNSCALED = "needs a testee that honours PLUGWIRE_TIME_SCALE, or a run without --time-scale"

HELLO_GRACE = 1.0


class Scene(Scope):
    def __init__(self, stage: Stage, case: Case) -> None:
        super().__init__(stage, case)
        self.protocol = stage.profile.protocol
        self.driver = driver.Driver(self.transcript, self.halt)
        self.testee: Testee | None = None
        self.began = time.monotonic()
        self.has_started = False
        self.is_resumed = False
        """Its testee runs already, since an earlier step of a walk."""
        self.step: Case | None = None
        """The one that a walk has got to."""
        self.tallies: list[Mapping[tuple[str, str, str], int]] = []
        """Each connection's count of messages."""
        self.start_seconds = 0.0
        self.port = 0
        self.knows_workspace = True
        """Whether the testee has been told `workspace`."""
        self.suffix = ""
        """For names under which a testee keeps something, so that no earlier case has used them."""
        self._workspace = ""
        self.plugin = ""
        """The executable that a host on stdio is to start as its plugin."""
        self._spoken: Inbox[None] = Inbox()
        self._exit_rule: tuple[str, Sequence[int]] | None = None
        self._driver_port = self._dead_port = 0
        self._has_hello = False

    @property
    def workspace(self) -> str:
        return self._workspace

    @workspace.setter
    def workspace(self, path: str) -> None:
        self._workspace = path

    async def open(self) -> None:
        self._skip_unless_offered()
        self._make_folder()
        (self.folder / "tmp").mkdir()
        (self.folder / "workspace").mkdir()
        self.workspace = str(self.folder / "workspace")
        self.port = self.reserve_port()
        self._driver_port = self.reserve_port()
        await self.listen(self._driver_port, self.driver.serve, driver.LONGEST_LINE)

    async def close(self) -> None:
        self.transcript.freeze()
        async with self._closing():
            await self.stop_testee()

    @property
    def tally(self) -> Tally:
        return sum(map(Tally, self.tallies), Tally())

    # Time and data

    def real_seconds(self, constant: str) -> float:
        """One of the protocol's timers, as a testee has it that ignores the time scale."""
        return float(self.protocol.constants[constant]) / 1000

    def seconds(self, constant: str) -> float:
        """The same, scaled."""
        return self.real_seconds(constant) / self.stage.settings.time_scale

    def vectors(self, type_name: str, *, valid: bool) -> list[vectors.Vector]:
        found = vectors.load(self.protocol.folder)
        if found is None:
            raise Skip(vectors.advice(self.protocol.folder))
        return [each for each in found if each.type == type_name and each.valid == valid]

    def confine(self, text: str) -> str:
        """A made-up message, changed so that carrying it out touches nothing of the user's."""
        self._dead_port = self._dead_port or self.reserve_port()
        home = self.workspace if self.knows_workspace else str(self.folder)
        return confining.confine(text, home, self._dead_port, self.protocol.messages)

    # The testee

    @property
    def port_variable(self) -> str:
        return self.stage.port_variable

    def hear(self) -> None:
        """The testee has spoken, so from now on it gets a verdict."""
        self._spoken.end("spoken")

    def allow_exit(self, blame: str = "RUN-ALIVE", codes: Sequence[int] = (0,)) -> None:
        """From now on these exit codes are fine. Any other end breaks `blame`."""
        self._exit_rule = (blame, codes)

    def forbid_exit(self, blame: str) -> None:
        """From now on any end of the testee breaks `blame`."""
        self._exit_rule = (blame, ())

    def allow_any_end(self) -> None:
        """From now on the testee may end in any way."""
        self._exit_rule = None
        if self.testee:
            self.testee.doom()

    def death(self) -> Broken | None:
        if self.testee is None or self.testee.exit.ended is None or self._exit_rule is None:
            return None
        blame, codes = self._exit_rule
        if self.testee.code in codes:
            return None
        lawful = " or ".join(map(str, codes))
        expected = "the testee keeps running" + (f", or exits with code {lawful}" if codes else "")
        return Broken(blame, expected, self.testee.exit.ended)

    async def _watch(self, testee: Testee) -> None:
        ending = await testee.exit.ending()
        if testee is self.testee:
            self.transcript.add(transcript.NOTE, ending)
            # The case's own finding says more than the death does, so it gets to come first.
            await asyncio.sleep(0.1)
            if testee is self.testee and (death := self.death()):
                self.halt(death)

    def end_with_testee(self, *inboxes: Inbox[Any]) -> None:
        """So that the report says what the testee left undone, besides that it died."""

        async def end(testee: Testee) -> None:
            ending = await testee.exit.ending()
            for inbox in inboxes:
                inbox.end(ending)

        assert self.testee
        self.spawn(end(self.testee))

    async def spawn_testee(
        self,
        port_text: str | None,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
        wire: asyncio.StreamReader | None = None,
    ) -> Testee:
        """Starts a testee, in place of any earlier one, and does not wait for it.

        With `wire`, its standard streams are the wire, and that reader gets its output.
        """
        await self.stop_testee()
        start = Invocation(port_text, self._driver_port, self.workspace, self.plugin, self.folder)
        flood = SetUpFault(f"the testee flooded its output with over {MOST_OUTPUT >> 20} MiB")
        self.testee = Testee(on_line, lambda: self.halt(flood), wire)
        await self.testee.start(start.command(self.stage), start.variables(self.stage, env))
        self.spawn(self._watch(self.testee))
        return self.testee

    async def stop_testee(self) -> None:
        self._exit_rule = None
        if self.testee:
            await self.testee.stop()

    async def let_testee_settle(self) -> None:
        """Gives a crash the time to show, before the testee is ended."""
        if self.testee:
            await self.testee.exit.ends_within(SETTLE)
        if death := self.death():
            raise death

    async def retire_testee(self) -> None:
        """Ends the testee, so that `launch` can wait for another to speak."""
        await self.stop_testee()
        self._spoken = Inbox()

    async def launch(
        self, start: Callable[[], Awaitable[Testee]], silent: str, *, may_exit: bool = False
    ) -> None:
        """Calls `start`, and waits until the testee has spoken. `silent` says what that takes.

        With `may_exit`, it may exit with code 0 as soon as it has.
        """
        stage = self.stage
        async with stage.starting:
            if stage.start_failure and not stage.has_spoken:
                raise NoVerdict(stage.start_failure)
            self._skip_unless_offered()
            began = time.monotonic()
            self.transcript.restart_clock()
            try:
                await self._await_speech(await start(), silent)
            except NoVerdict as problem:
                stage.start_failure = str(problem)
                raise
            self.start_seconds = time.monotonic() - began
        stage.has_spoken = self.has_started = True
        if self.testee:
            self.on_close(stage.room.watch(self.testee.family))
        self._exit_rule = ("RUN-ALIVE", (0,) if may_exit else ())
        if death := self.death():
            raise death
        self._has_hello = False
        await self.need(*self.case.needs)

    async def _await_speech(self, testee: Testee, silent: str) -> None:
        timeout, advice = self.stage.settings.start_timeout, self.stage.settings.advice
        deadline = time.monotonic() + timeout
        while not await self._spoken.ends_within(0.05):
            # Its last words may still be on their way.
            if testee.exit.ended and not await self._spoken.ends_within(0.2):
                raise NoVerdict(f"{testee.exit.ended} before it {silent}{advice}")
            if time.monotonic() > deadline:
                never = f"the testee never {silent} within {timeout:g} s (--start-timeout)"
                raise NoVerdict(never + advice)

    # The driver

    def _skip_unless_offered(self, needs: Sequence[str] = ()) -> None:
        offers = self.stage.offers
        if offers is not None and (
            lacking := [each for each in needs or self.case.needs if each not in offers]
        ):
            what = f"a driver with {', '.join(lacking)}" if offers else "a driver"
            raise Skip(f"needs {what} (spec/driver.md)")

    async def need(self, *names: str) -> None:
        """Skips the case unless the running testee's driver has these actions and events."""
        if names and not self._has_hello:
            offers = await self.driver.hellos.take(PATIENCE if self.stage.offers else HELLO_GRACE)
            if offers is None and self.stage.offers:
                raise NoVerdict(
                    "the testee's driver sent `hello` in other cases, but not in this one; it "
                    "has to send that at each start (spec/driver.md)"
                )
            self.stage.offers, self._has_hello = offers or frozenset(), True
        self._skip_unless_offered(names)

    async def offers(self, *names: str) -> bool:
        """For a case that can do without them."""
        try:
            await self.need(*names)
        except Skip:
            return False
        return True

    async def act(self, action: str, **members: Any) -> driver.Message:
        """Has the driver do something whose answer depends on nothing that is being judged."""
        answer = await self.driver.answer(self.driver.begin(action, **members), PATIENCE)
        if answer is None:
            raise NoVerdict(f"the driver did not answer {action} within {PATIENCE:g} s")
        return answer
