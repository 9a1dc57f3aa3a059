"""Passes every byte on, between a plugin and its host, and shows each to a tap."""

import asyncio
import contextlib
import itertools
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence

from plugwire.engine import system
from plugwire.engine.ports import Listener
from plugwire.errors import UsageError
from plugwire.recording.file import Writer
from plugwire.recording.tap import PortTap, StreamTap, Tap


class PortProxy:
    def __init__(
        self, writer: Writer, host_port: int, allows_others: bool, say: Callable[[str], None]
    ) -> None:
        self._allows_others = allows_others
        self._writer = writer
        self._host_port = host_port
        self._say = say
        self._numbers = itertools.count(1)
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_complained = False

    async def listen(self, port: int) -> Listener:
        listener = Listener(port, self._accept)
        try:
            await listener.go_up()
        except OSError as error:
            raise UsageError(f"--port {port}: cannot listen there: {error.strerror}") from None
        return listener

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._tasks.discard)

    async def _dial(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
        for address in system.loopback_addresses():
            with contextlib.suppress(OSError):
                return await asyncio.open_connection(address, self._host_port)
        if not self._has_complained:
            self._say(f"no host listens on port {self._host_port}, so the plugin is turned away")
        self._has_complained = True
        return None

    @staticmethod
    async def _pump(
        tap: Tap, sender: str, source: asyncio.StreamReader, sink: asyncio.StreamWriter
    ) -> None:
        with contextlib.suppress(OSError):
            while data := await source.read(1 << 16):
                tap.feed(sender, data)
                sink.write(data)
                await sink.drain()
        tap.feed(sender, b"")
        with contextlib.suppress(OSError):
            sink.write_eof()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            # The host would take the connection for one of our own user's.
            if not self._allows_others and system.is_of_another_user(writer.transport):
                self._say("another user's program was turned away; --allow-other-users admits it")
                return
            if (host := await self._dial()) is None:
                return
            tap = PortTap(self._writer, next(self._numbers))
            with contextlib.closing(host[1]):
                await asyncio.gather(
                    self._pump(tap, "plugin", reader, host[1]),
                    self._pump(tap, "host", host[0], writer),
                )

    async def finish(self, seconds: float) -> None:
        """Gives what is on its way the time to arrive."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        for task in self._tasks:
            task.cancel()


def _copy(tap: Tap, sender: str, source: int, sink: int, lock: threading.Lock) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(source, 1 << 16):
            with lock:
                tap.feed(sender, data)
            while data:
                data = data[os.write(sink, data) :]
    with lock:
        tap.feed(sender, b"")


def stand_in(writer: Writer, command: Sequence[str]) -> int:
    """Runs the plugin on our own standard streams, and returns its exit code."""
    try:
        words = [system.locate(command[0], os.environ), *command[1:]]
        plugin = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise UsageError(f"cannot start {command[0]}: {error.strerror}") from None
    to_plugin, from_plugin = plugin.stdin, plugin.stdout
    assert to_plugin and from_plugin
    tap, lock = StreamTap(writer), threading.Lock()

    def pass_input() -> None:
        with contextlib.closing(to_plugin):
            _copy(tap, "host", sys.stdin.fileno(), to_plugin.fileno(), lock)

    threading.Thread(target=pass_input, daemon=True).start()
    with system.signals_go_to(plugin):
        _copy(tap, "plugin", from_plugin.fileno(), sys.stdout.fileno(), lock)
        code = plugin.wait()
    return code if code >= 0 else 128 - code
