"""A testee that the runner does not start: an editor for --attach, or a host for --connect."""

import asyncio
import contextlib
import shutil
from pathlib import Path

from plugwire.engine import driver
from plugwire.engine.ports import Listener, Ports, try_binding
from plugwire.engine.settings import Attachment
from plugwire.engine.transcript import Transcript
from plugwire.errors import UsageError

RESTART = frozenset({"activate", "deactivate"})
"""A driver with both makes the plugin new for each case."""


def empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def check_is_free(port: int, option: str) -> None:
    try:
        try_binding(port)
    except OSError as error:
        raise UsageError(f"{option} {port}: cannot listen there: {error.strerror}") from None


class Resident:
    """It keeps its port, its folder and its driver's connection from case to case."""

    def __init__(self, wanted: Attachment, ports: Ports, tidy: contextlib.ExitStack) -> None:
        self.workspace = wanted.workspace
        self.port = wanted.port or ports.reserve(tidy)
        self.driver_port = wanted.driver_port or ports.reserve(tidy)
        self.driver = driver.Driver(Transcript(), lambda _: None)
        self.offers: frozenset[str] = frozenset()
        self.is_active = True
        self.last_case = ""
        self._tidy = tidy

    @property
    def restarts(self) -> bool:
        return self.offers >= RESTART

    async def listen(self) -> None:
        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            serving = asyncio.create_task(self.driver.serve(reader, writer))
            self._tidy.callback(serving.cancel)

        check_is_free(self.driver_port, "--driver-port")
        listener = Listener(self.driver_port, accept, driver.LONGEST_LINE)
        self._tidy.callback(listener.close)
        await listener.go_up()

    async def learn_offers(self, seconds: float) -> None:
        if (offers := await self.driver.hellos.take(seconds)) is not None:
            self.offers = offers
