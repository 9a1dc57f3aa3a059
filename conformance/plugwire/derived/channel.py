"""How messages of any protocol reach a testee. Each binding has one for each role."""

import importlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from plugwire import strict_json
from plugwire.derived.stock import Stock, parsed
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.ledger import Message, envelope
from plugwire.spec import OTHER_ROLE


class Channel(ABC):
    reconnects = True
    """Whether a plugin that has closed can come back."""
    may_finish = False
    """Whether the testee may end the conversation and exit when it likes."""
    can_refuse = True
    """Whether the testee has a way to reject a message that it knows nothing of."""

    def __init__(self, scene: Scene, stock: Stock) -> None:
        self.scene = scene
        self.stock = stock
        self.protocol = scene.protocol
        self.role = scene.case.role
        """The testee's."""
        self.own_role = OTHER_ROLE[self.role]
        self.ending: Inbox[None] = Inbox()
        """Ends with the present connection."""
        self.is_stuck = False
        """That end was the runner's doing, after a silence."""
        self.ids = itertools.count(1000)
        """For the runner's requests on stdio."""
        self.auth: str | None = None
        """A text in place of the sample of Socket.IO's `auth`."""
        self.on_message: Callable[[Message], None] = lambda _: None
        self.on_refusal: Callable[[str], None] = lambda _: None
        """The binding itself says that a message was no good."""
        self.on_start: Callable[[], None] = lambda: None
        """Called where a testee speaks only once it is spoken to."""

    @property
    def patience(self) -> float:
        """The least that a testee is given for any reaction."""
        return PATIENCE

    @abstractmethod
    async def launch(self) -> None:
        """Starts the testee, in place of any earlier one."""

    @abstractmethod
    async def connect(self, seconds: float) -> bool:
        """Makes or awaits the next connection. False if none comes. It may raise Broken."""

    @abstractmethod
    def write(self, text: str, id: Any) -> None:
        """`id` is that of `wrap`."""

    @abstractmethod
    async def catches_up(self) -> bool:
        """Waits for the best sign that the binding has that all was read."""

    @abstractmethod
    def close(self) -> None: ...

    def wrap(self, value: Any, *, asks: bool) -> Message:
        """A message as it will travel. With `asks` it is to get an untagged answer."""
        return envelope(self.protocol, self.own_role, value)

    def wrap_text(self, text: str) -> Message:
        return envelope(self.protocol, self.own_role, parsed(text))

    def reply(self, request: Message, value: Any) -> Message:
        """Sends an untagged answer."""
        if request.id is not None:
            value = self.stock.with_id(f"{request.name}.reply", value, request.id)
        self.write(strict_json.dumps(value), None)
        return Message(self.own_role, value, None, request.id)

    def decline(self, request: Message) -> Message | None:
        """Answers a request that has no declared answer, where the binding demands one."""
        return None


def channel_for(scene: Scene, stock: Stock) -> Channel:
    module = importlib.import_module(f"plugwire.derived.channels.{scene.protocol.binding}")
    made: Channel = (module.ToHost if scene.case.role == "host" else module.ToPlugin)(scene, stock)
    return made
