"""A plugin under test, which gets a `config` whenever it joins and an ack for each call."""

from collections.abc import Callable
from typing import Any

from plugwire.bindings.socketio.as_host import Plugin, PluginLink
from plugwire.bindings.socketio.link import Dialect
from plugwire.bindings.socketio.packets import Kind, Packet, compose
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.v2.dialect import CALLS, NO_AGENT
from plugwire.strict_json import dumps

Line = dict[str, Any]


class CallingPlugin(Plugin):
    def __init__(self, scene: Scene, dialect: Dialect) -> None:
        super().__init__(scene, dialect)
        self.config: Any = NO_AGENT
        self.acks: dict[str, list[Any] | None] = {each.name: [each.result] for each in CALLS}
        """The payload that each call is acked with. None leaves that to the case."""
        self.calls: Inbox[Packet] = Inbox()
        """Its calls and notes, from every connection."""

    async def admit(self, rule: str = "SIO-REQUEST", seconds: float = PATIENCE) -> PluginLink:
        link = await super().admit(rule, seconds)
        self.configure(link)
        self.scene.spawn(self._serve_calls(link))
        return link

    def configure(self, link: PluginLink) -> None:
        link.send(compose(Kind.EVENT, ["config", self.config]))

    def _is_call(self, packet: Packet) -> bool:
        is_event = packet.kind is Kind.EVENT and packet.namespace == "/"
        return is_event and self.scene.protocol.sends("plugin", packet.payload[0])

    async def _serve_calls(self, link: PluginLink) -> None:
        while call := await link.packets.take(3600, self._is_call):
            if call.id is not None and (ack := self.acks.get(call.payload[0])) is not None:
                link.send(compose(Kind.ACK, ack, id=call.id))
            self.calls.put(call)

    async def expect_call(
        self, rule: str, expected: list[Any], fits: Callable[[list[Any]], bool]
    ) -> Packet:
        """Others may come before it, since a plugin may make calls of its own accord."""
        name = expected[0]
        call = await self.calls.take(
            PATIENCE, lambda each: each.payload[0] == name and fits(each.payload)
        )
        if call is None:
            others = [str(each) for each in self.calls.items if each.payload[0] == name]
            raise Broken(rule, dumps(expected), others[-1] if others else f"no `{name}`")
        return call

    async def editor_event(
        self, name: str, seconds: float, wanted: Callable[[Line], bool] = lambda _: True
    ) -> Line | None:
        return await self.scene.driver.events.take(
            seconds, lambda each: each["event"] == name and wanted(each)
        )
