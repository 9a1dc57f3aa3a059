"""A scene without an end, in which a fault is told and the play goes on."""

import asyncio
import contextvars
import subprocess
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import Any

from plugwire.engine.case import Case, no_body
from plugwire.engine.inbox import Inbox
from plugwire.engine.ports import Handler, Listener
from plugwire.engine.scene import Scene
from plugwire.engine.scope import Serve
from plugwire.engine.stage import Stage
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import Broken, NoVerdict, SetUpFault, Skip
from plugwire.errors import UsageError
from plugwire.mock.console import Console

HANG_UP = contextvars.ContextVar[Callable[[], object] | None]("hang up", default=None)
"""Ends the connection that a task serves."""


class OpenScene(Scene):
    def __init__(self, stage: Stage, console: Console, port: int | None, has_command: bool) -> None:
        super().__init__(stage, Case("mock", no_body, (), (), 0, stage.settings.role))
        self.console = console
        self.over: Inbox[BaseException] = Inbox()
        """Ends when the mock is to, and has the error that caused that."""
        self.on_launch: Callable[[], None] = lambda: None
        self.waits_for_port = False
        self.relay: subprocess.Popen[bytes] | None = None
        self._wanted_port, self.has_command = port, has_command
        self.transcript.freeze()

    async def open(self) -> None:
        await super().open()
        self.port = self._wanted_port or self.port

    def count(self, what: str, amount: int = 1) -> bool:
        return True

    def death(self) -> Broken | None:
        return None

    def report(self, requirement: str, expected: str, received: str) -> bool:
        self.console.breach(self.case.role, requirement, expected, received, 0)
        return False

    def halt(self, cause: BaseException) -> None:
        if isinstance(cause, Broken):
            self.report(cause.finding.requirement, cause.finding.expected, cause.finding.received)
        elif not isinstance(cause, NoVerdict | Skip):
            self.over.put(cause)
            self.over.end("a fault")
        elif not isinstance(cause, SetUpFault):
            self.console.note(str(cause))

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A task that has met a fault reads no more, so its connection is ended."""
        self._tasks = [each for each in self._tasks if not each.done()]
        task, hang_up = super().spawn(work), HANG_UP.get()
        if hang_up:
            task.add_done_callback(
                lambda _: not task.cancelled() and task.exception() and hang_up()
            )
        return task

    def acceptor(self, serve: Serve) -> Handler:
        accept = super().acceptor(serve)

        def accept_here(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            HANG_UP.set(writer.close)
            accept(reader, writer)

        return accept_here

    async def listen(self, port: int, serve: Serve, limit: int = 1 << 16) -> Listener:
        try:
            return await super().listen(port, serve, limit)
        except OSError as error:
            raise UsageError(f"cannot listen on port {port}: {error.strerror}") from None

    async def spawn_testee(
        self,
        port_text: str | None,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
        wire: asyncio.StreamReader | None = None,
    ) -> Testee:
        if self.has_command:
            return await super().spawn_testee(
                port_text, env, lambda line: self.console.note(f"| {line}"), wire
            )
        if self.plugin:
            # The relay joins our own standard streams to the link, as it would a host's.
            self.relay = self._tidy.enter_context(subprocess.Popen([self.plugin]))
            self.on_close(self.relay.kill)
        self.testee = Testee(None, lambda: None)
        return self.testee

    async def launch(
        self, start: Callable[[], Awaitable[Testee]], silent: str, *, may_exit: bool = False
    ) -> None:
        self.on_launch()
        testee = await start()

        async def end_with_it() -> None:
            ending = await testee.exit.ending()
            self.console.note(ending.replace("testee", self.protocol.role_names[self.case.role]))
            # Its last words may still be on their way.
            await asyncio.sleep(0.1)
            self.over.end(ending)

        self.spawn(end_with_it())
        if self.waits_for_port:
            await self._spoken.ending()
