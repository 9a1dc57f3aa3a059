"""Passes every byte on, between a plugin and its host, and shows each to a tap."""

import asyncio
import contextlib
import itertools
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from plugwire.engine import system
from plugwire.engine.ports import take_reset_for_close
from plugwire.errors import UsageError
from plugwire.protocol import Protocol
from plugwire.session.tap import PortTap, Sink, Tap
from plugwire.spec import OTHER_ROLE

_MOST_BUFFERED = 1 << 20


class Junction:
    """Two connections, each by the role at its other end."""

    def __init__(self, tap: Tap, sinks: dict[str, asyncio.WriteTransport]) -> None:
        self.tap = tap
        self._sinks = sinks

    def _pass(self, sender: str, data: bytes) -> None:
        self.tap.feed(sender, data)
        if not (sink := self._sinks[OTHER_ROLE[sender]]).is_closing():
            if data:
                sink.write(data)
            else:
                sink.write_eof()

    async def pump(
        self,
        sender: str,
        source: asyncio.StreamReader,
        before: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`before` is awaited ahead of each piece."""
        sink = self._sinks[OTHER_ROLE[sender]]
        with contextlib.suppress(OSError):
            while data := await source.read(1 << 16):
                if before:
                    await before()
                self._pass(sender, data)
                await asyncio.sleep(0)
                while sink.get_write_buffer_size() > _MOST_BUFFERED and not sink.is_closing():
                    await asyncio.sleep(0.005)
        with contextlib.suppress(OSError):
            self._pass(sender, b"")

    def forge(self, sender: str, text: str) -> bool:
        """Sends a message in the sender's name. False if none can be put in here."""
        if (data := self.tap.framed(sender, text)) is not None:
            self._pass(sender, data)
        return data is not None


class PortProxy:
    def __init__(self, sink: Sink, protocol: Protocol, server: str, port: int) -> None:
        """`server` is the role that listens on `port`."""
        self.junctions: list[Junction] = []
        """Those that are open."""
        self.on_absence: Callable[[], None] = lambda: None
        """The server does not listen."""
        self.delay = 0.0
        """Seconds before a client's first bytes after an upgrade are passed on."""
        self._make_tap: Callable[[int], PortTap] = lambda number: PortTap(
            sink, number, server, protocol.discovery.get("session_header", "")
        )
        self._server, self._port = server, port
        self._numbers = itertools.count(1)
        self.taps: deque[PortTap] = deque(maxlen=16)
        """The latest."""

    async def _dial(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
        for address in system.loopback_addresses():
            with contextlib.suppress(OSError):
                return await asyncio.open_connection(address, self._port)
        self.on_absence()
        return None

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = OTHER_ROLE[self._server]
        with contextlib.closing(writer):
            if (server := await self._dial()) is None:
                return
            take_reset_for_close(server[0])
            self.taps.append(tap := self._make_tap(next(self._numbers)))
            junction = Junction(tap, {client: writer.transport, self._server: server[1].transport})
            self.junctions.append(junction)
            delays = [self.delay]

            async def hold() -> None:
                await asyncio.sleep(delays.pop() if delays and tap.is_upgraded else 0)

            try:
                await asyncio.gather(
                    junction.pump(client, reader, hold), junction.pump(self._server, server[0])
                )
            finally:
                server[1].close()
                self.junctions.remove(junction)


def _copy(tap: Tap, sender: str, source: int, sink: int, lock: threading.Lock) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(source, 1 << 16):
            with lock:
                tap.feed(sender, data)
            while data:
                data = data[os.write(sink, data) :]
    with lock:
        tap.feed(sender, b"")


def stand_in(tap: Tap, command: Sequence[str]) -> int:
    """Runs the plugin on our own standard streams, and returns its exit code."""
    try:
        words = [system.locate(command[0], os.environ), *command[1:]]
        plugin = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise UsageError(f"cannot start {command[0]}: {error.strerror}") from None
    to_plugin, from_plugin = plugin.stdin, plugin.stdout
    assert to_plugin and from_plugin
    lock = threading.Lock()

    def pass_input() -> None:
        with contextlib.closing(to_plugin):
            _copy(tap, "host", sys.stdin.fileno(), to_plugin.fileno(), lock)

    threading.Thread(target=pass_input, daemon=True).start()
    with system.signals_go_to(plugin):
        _copy(tap, "plugin", from_plugin.fileno(), sys.stdout.fileno(), lock)
        code = plugin.wait()
    return code if code >= 0 else 128 - code
