"""The testee's process."""

import asyncio
import errno
import subprocess
from collections.abc import Callable, Mapping, Sequence

from plugwire.engine import system
from plugwire.engine.excerpt import excerpt
from plugwire.engine.inbox import Inbox
from plugwire.engine.verdict import NoVerdict
from plugwire.errors import is_of_the_machine
from plugwire.hiding import hidden

MOST_OUTPUT = 64 << 20
_KEPT_BYTES = 32 << 10
_STDOUT, _STDERR = 1, 2
_KILLED = (-9, 128 + 9)
"""The second is how a shell or another launcher passes the first on."""


class Testee(asyncio.SubprocessProtocol):
    def __init__(
        self,
        on_line: Callable[[str], None] | None,
        on_flood: Callable[[], None],
        wire: asyncio.StreamReader | None = None,
    ) -> None:
        """With `wire`, that gets its standard output, and `input` is its standard input."""
        self.exit: Inbox[None] = Inbox()
        """Ends when the process has."""
        self.code: int | None = None
        self.was_killed = False
        """By SIGKILL, and not by the runner. No fault of a program's own sends that."""
        self._is_doomed = False
        self._wire = wire
        self._on_line = on_line
        self._on_flood = on_flood
        self._tails = {_STDOUT: b"", _STDERR: b""}
        self._open_pipes = {_STDOUT, _STDERR}
        self._printed = 0
        self._passed_on = 0
        self._transport: asyncio.SubprocessTransport | None = None
        self._reaped: Inbox[None] = Inbox()
        self.process: system.Process | None = None

    async def start(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.subprocess_exec(
                lambda: self,
                system.locate(command[0], env),
                *command[1:],
                stdin=subprocess.DEVNULL if self._wire is None else subprocess.PIPE,
                env=env,
                **system.own_group(),
            )
        except OSError as error:
            if is_of_the_machine(error):
                raise
            is_line = len(command) == 1 and " " in command[0] and error.errno == errno.ENOENT
            hint = "; no shell splits a command, so give each word by itself" if is_line else ""
            raise NoVerdict(f"cannot start {command[0]}: {error.strerror}{hint}") from None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport
        self.process = system.find_process(transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDOUT and self._wire is not None:
            self._pass_on(self._wire, data)
            return
        if self._on_line:
            unfinished = self._tails[fd].rpartition(b"\n")[2]
            for line in (unfinished + data).split(b"\n")[:-1]:
                self._on_line(line.decode(errors="replace").rstrip("\r"))
        self._tails[fd] = (self._tails[fd] + data)[-_KEPT_BYTES:]
        self._printed += len(data)
        if self._printed > MOST_OUTPUT:
            self._on_flood()

    def _pass_on(self, wire: asyncio.StreamReader, data: bytes) -> None:
        """The reader is shown enough of a flood to judge it, and no more is kept."""
        if self._passed_on <= MOST_OUTPUT:
            wire.feed_data(data)
        self._passed_on += len(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT and self._wire is not None:
            self._wire.feed_eof()
        self._open_pipes.discard(fd)
        self._note_end()

    def process_exited(self) -> None:
        assert self._transport
        self.code = self._transport.get_returncode()
        self.was_killed = self.code in _KILLED and not self._is_doomed
        self._reaped.end("reaped")
        self._note_end()

    def _note_end(self) -> None:
        # A launcher that exits with 0 while its child keeps the pipes has only handed over.
        if self.code is not None and (self.code != 0 or not self._open_pipes):
            self.exit.end(f"the testee {system.describe_exit(self.code)}")

    def _tail(self, fd: int) -> str:
        return excerpt(hidden(self._tails[fd].decode(errors="replace")))

    def has_printed(self, text: str) -> bool:
        """On either stream, as far as that is kept."""
        return any(text.encode() in tail for tail in self._tails.values())

    @property
    def stdout(self) -> str:
        return self._tail(_STDOUT)

    @property
    def stderr(self) -> str:
        return self._tail(_STDERR)

    @property
    def input(self) -> asyncio.WriteTransport:
        pipe = self._transport and self._transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        return pipe

    def family(self) -> list[system.Process]:
        """Its own process first, and then all that descend from it."""
        return system.family(self.process)

    def listening_addresses(self, port: int) -> list[str]:
        return system.listening_addresses(self.process, port)

    def doom(self) -> None:
        """The case itself is about to kill it."""
        self._is_doomed = True

    async def stop(self) -> None:
        self.doom()
        transport, self._on_line = self._transport, None
        if transport is None or transport.is_closing():
            return
        system.kill_tree(transport.get_pid(), self.process)
        await self._reaped.ends_within(5)
        if self._wire is not None and not self.input.is_closing():
            self.input.abort()
        transport.close()
