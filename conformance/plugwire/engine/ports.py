"""Loopback ports that no other case, and no other run, will get."""

import asyncio
import contextlib
import random
import socket
from collections.abc import Callable

from plugwire.engine import system
from plugwire.engine.verdict import NoVerdict

_RANGE = range(20000, 32000)
"""Below where systems pick the ports of outgoing connections."""

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], None]


def take_reset_for_close(reader: asyncio.StreamReader) -> None:
    """Left to itself, a reader that meets a reset hides what had arrived before."""
    reader.set_exception = lambda exc: reader.feed_eof()  # type: ignore[method-assign]


class Ports:
    """A port must be free for a host under test to bind, so a TCP socket cannot reserve it.

    The UDP port of the same number does: each run holds that for as long as it uses the port.
    """

    def __init__(self) -> None:
        self._untried = random.sample(_RANGE, len(_RANGE))

    def reserve(self, tidy: contextlib.ExitStack) -> int:
        """A port that is ours until `tidy` closes."""
        problem = "all were tried"
        while self._untried:
            port = self._untried.pop()
            claim = socket.socket(type=socket.SOCK_DGRAM)
            try:
                claim.bind(("127.0.0.1", port))
                for address in system.loopback_addresses():
                    system.bound_socket(address, port).close()
            except OSError as error:
                problem = str(error)
                claim.close()
            else:
                tidy.enter_context(claim)
                return port
        raise NoVerdict(f"there is no free loopback port: {problem}")


class Listener:
    """Listens on both loopback addresses, since `localhost` may be either."""

    def __init__(self, port: int, handler: Handler, limit: int = 1 << 16) -> None:
        self.port = port
        self._handler = handler
        self._limit = limit
        self._servers: list[asyncio.Server] = []
        self._bound: list[socket.socket] = []

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        take_reset_for_close(reader)
        self._handler(reader, writer)

    def go_down(self) -> None:
        """Connections are refused from now on, but the port stays ours."""
        self.close()
        self._bound = [system.bound_socket(each, self.port) for each in system.loopback_addresses()]

    async def go_up(self) -> None:
        if not self._bound:
            self.go_down()
        for bound in self._bound:
            self._servers.append(
                await asyncio.start_server(self._accept, sock=bound, limit=self._limit)
            )
        self._bound = []

    def close(self) -> None:
        for server in self._servers:
            server.close()
        for bound in self._bound:
            bound.close()
        self._servers, self._bound = [], []
