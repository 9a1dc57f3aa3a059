"""What the cases of one run share."""

import asyncio
import secrets

from plugwire.engine import system
from plugwire.engine.case import Profile
from plugwire.engine.ports import Ports
from plugwire.engine.settings import Settings


class Stage:
    def __init__(self, profile: Profile, settings: Settings) -> None:
        self.profile = profile
        self.settings = settings
        self.ports = Ports()
        self.mark = secrets.token_hex(12)
        self.starting = asyncio.Semaphore(system.most_starting_at_once())
        self.crowded = asyncio.Semaphore(2 * system.most_starting_at_once())
        """For cases in which the testee starts processes of its own, against a timer."""
        self.has_spoken = False
        self.start_failure: str | None = None
        """Why a testee did not start. While none has spoken, it spares the others the wait."""
        self.offers: frozenset[str] | None = None
        """The driver's actions and events; None until that is known."""
        self.learned: dict[str, str] = {}
        """What one case has found out about the testee, and others need before they start it."""
