"""A host of which only protocol.json is known. The one way to get a message from it is to ask."""

import asyncio
from collections.abc import Mapping
from typing import Any

from plugwire.bindings.longpoll.as_plugin import Host
from plugwire.bindings.longpoll.session import Session
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Skip


class PlainHost(Host):
    link: Session
    post_rule = "MSG-TAKES"
    parameters: Mapping[str, str] = {}
    idle_seconds = PATIENCE

    @property
    def path(self) -> str:
        return self.link.path

    async def start(self) -> None:
        """Greets it, and then leaves the polling to the case."""
        if self.address:
            return
        await self.meet_working()
        await asyncio.sleep(SETTLE)
        count = len(self.link.history)
        await asyncio.sleep(2 * SETTLE)
        if len(self.link.history) > count or self.protocol.periodic("host"):
            raise Skip("needs a host that sends nothing unasked")
        self.link.close()
        await asyncio.sleep(SETTLE / 2)

    def message(self, number: int) -> Any:
        """A request. What is delivered is its answer."""
        if self.link.answers_posts or self.link.usual is None:
            raise Skip("needs a host that delivers its answers to requests through polls")
        return self.link.compose_probe().value

    def envelope(self, message: Any) -> str:
        return self.link.compose(message).text

    def essence(self, delivered: Any) -> Any:
        """The name of the request that it is, or that it answers."""
        name, asked = self.protocol.name_of(delivered), self.protocol.name_of(self.probe())
        answers = self.protocol.declared(asked).get("answered_by", [None])
        return asked if name in (asked, *answers) else delivered

    def unasked(self, batch: list[Any]) -> None:
        raise Skip("needs a host that sends nothing unasked")
