"""The tasks, sockets, ports and folder of one case, all of which end with it."""

import asyncio
import contextlib
import contextvars
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Coroutine
from pathlib import Path
from typing import Any

from plugwire.engine.case import Case
from plugwire.engine.findings import Findings
from plugwire.engine.ports import Handler, Listener
from plugwire.engine.stage import Stage
from plugwire.engine.verdict import SILENT

Serve = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Coroutine[Any, Any, None]]


class Scope(Findings):
    """Whatever a task raises halts the case."""

    def __init__(self, stage: Stage, case: Case) -> None:
        super().__init__(stage, case)
        self._is_closing = False
        self._tidy = contextlib.ExitStack()
        self._tasks: list[asyncio.Task[None]] = []

    def _make_folder(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="plugwire-")).resolve()
        self._tidy.callback(shutil.rmtree, self.folder, ignore_errors=True)

    @contextlib.asynccontextmanager
    async def _closing(self) -> AsyncIterator[None]:
        """Inside the block no task works any more, but the sockets and the folder remain."""
        self._is_closing = True
        for task in self._tasks:
            task.cancel()
        with self._tidy:
            yield
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def note_failure(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.halt(error)

        context = contextvars.copy_context()
        context.run(SILENT.set, False)
        self._tasks.append(context.run(asyncio.create_task, work))
        self._tasks[-1].add_done_callback(note_failure)
        return self._tasks[-1]

    def adopt(self, writer: asyncio.StreamWriter) -> None:
        self._tidy.callback(writer.transport.abort)

    def reserve_port(self) -> int:
        return self.stage.ports.reserve(self._tidy)

    def on_close(self, tidy: Callable[[], object]) -> None:
        self._tidy.callback(tidy)

    def acceptor(self, serve: Serve) -> Handler:
        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            # A task that began now would be cancelled by nobody.
            if self._is_closing:
                writer.transport.abort()
                return
            self.adopt(writer)
            if self.count("connections"):
                self.spawn(serve(reader, writer))

        return accept

    async def listen(self, port: int, serve: Serve, limit: int = 1 << 16) -> Listener:
        listener = Listener(port, self.acceptor(serve), limit)
        self._tidy.callback(listener.close)
        await listener.go_up()
        return listener
