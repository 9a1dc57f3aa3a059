"""What the cases of one run share."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator
from typing import Any

from plugwire.engine import system
from plugwire.engine.case import Profile
from plugwire.engine.doubts import Watch
from plugwire.engine.ports import Ports
from plugwire.engine.resident import Resident, check_is_free
from plugwire.engine.room import Room
from plugwire.engine.settings import Attachment, Settings


class Stage:
    def __init__(self, profile: Profile, settings: Settings) -> None:
        self.profile = profile
        self.settings = settings
        self.ports = Ports()
        self.room = Room(1 if settings.attachment else settings.jobs)
        self.watch = Watch()
        self.mark = secrets.token_hex(12)
        self.starting = asyncio.Semaphore(system.most_starting_at_once())
        self.crowded = asyncio.Semaphore(2 * system.most_starting_at_once())
        """For cases in which the testee starts processes of its own, against a timer."""
        self.has_spoken = False
        self.start_failure: str | None = None
        """Why a testee did not start. While none has spoken, it spares the others the wait."""
        self.offers: frozenset[str] | None = None
        """The driver's actions and events; None until that is known."""
        self.learned: dict[str, Any] = {}
        """What one case has found out about the testee, and others need before they start it."""
        self.resident: Resident | None = None

    @property
    def port_variables(self) -> list[str]:
        """Those that tell the testee its port. The first is the one to name."""
        own = self.profile.protocol.discovery.get("port_env", "PLUGWIRE_PORT")
        listens = self.settings.role == self.profile.protocol.discovery.get("listener", "host")
        usual = ["PLUGWIRE_PORT", own] if listens else [own]
        return [self.settings.port_env] if self.settings.port_env else usual

    @property
    def port_variable(self) -> str:
        return self.port_variables[0]

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator["Stage"]:
        """No testee outlives this."""
        with contextlib.ExitStack() as tidy:
            tidy.callback(system.kill_marked, self.mark)
            if self.settings.attachment:
                await self._attach(self.settings.attachment, tidy)
            tidy.callback(asyncio.create_task(self.watch.run()).cancel)
            yield self

    async def _attach(self, wanted: Attachment, tidy: contextlib.ExitStack) -> None:
        self.resident = resident = Resident(wanted, self.ports, tidy)
        if wanted.listens:
            check_is_free(resident.port, "--port")
        await resident.listen()
        variables = {
            self.port_variable: resident.port,
            "PLUGWIRE_DRIVER_PORT": resident.driver_port,
            "PLUGWIRE_WORKSPACE": resident.workspace,
            "PLUGWIRE_TIME_SCALE": f"{self.settings.time_scale:g}",
        }
        wanted.announce({name: str(value) for name, value in variables.items() if value})
