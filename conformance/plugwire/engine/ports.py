"""Loopback ports that no other case, and no other run, will get."""

import asyncio
import contextlib
import itertools
import random
import socket
from collections.abc import Callable

from plugwire.engine import system
from plugwire.engine.verdict import NoVerdict
from plugwire.errors import is_of_the_machine

_RANGE = range(20000, 32000)
"""Below where systems pick the ports of outgoing connections."""

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], None]


def take_reset_for_close(reader: asyncio.StreamReader) -> None:
    """Left to itself, a reader that meets a reset hides what had arrived before."""
    reader.set_exception = lambda exc: reader.feed_eof()  # type: ignore[method-assign]


def try_binding(port: int) -> None:
    for address in system.loopback_addresses():
        system.bound_socket(address, port).close()


class Ports:
    """A port must be free for a host under test to bind, so a TCP socket cannot reserve it.

    The UDP port of the same number does: each run holds that for as long as it uses the port.
    """

    def __init__(self) -> None:
        self._turns = itertools.cycle(random.sample(_RANGE, len(_RANGE)))
        """A port comes again only after all the others, so no stray of its last user meets it."""

    def reserve(self, tidy: contextlib.ExitStack) -> int:
        """A port that is ours until `tidy` closes."""
        problem = "all were tried"
        for port in itertools.islice(self._turns, len(_RANGE)):
            claim = socket.socket(type=socket.SOCK_DGRAM)
            try:
                claim.bind(("127.0.0.1", port))
                try_binding(port)
            except OSError as error:
                problem = str(error)
                claim.close()
                if is_of_the_machine(error):
                    raise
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

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        take_reset_for_close(reader)
        self._handler(reader, writer)

    async def go_up(self) -> None:
        for address in system.loopback_addresses():
            bound = system.bound_socket(address, self.port)
            self._servers.append(
                await asyncio.start_server(self._accept, sock=bound, limit=self._limit)
            )

    def close(self) -> None:
        """Connections are refused until `go_up`. On macOS a port that stayed bound would leave
        them waiting instead."""
        while self._servers:
            self._servers.pop().close()
