"""A plugin under test, which gets a `config` whenever it joins and an ack for each call."""

from collections.abc import Callable
from typing import Any

from plugwire.bindings.socketio.as_host import PluginLink
from plugwire.bindings.socketio.packets import Kind, Packet, compose
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.profiles.codehydra.plugin import CommandPlugin
from plugwire.profiles.codehydra.v2.messages import CALLS, NO_AGENT
from plugwire.session.link import Link
from plugwire.strict_json import dumps

Line = dict[str, Any]


class CallingPlugin(CommandPlugin):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.config: Any = NO_AGENT
        self.acks: dict[str, list[Any] | None] = {each.name: [each.result] for each in CALLS}
        """The payload that each call is acked with. None leaves that to the case."""
        self.calls: Inbox[Packet] = Inbox()
        """Its calls and notes, from every connection."""

    async def admit(self, rule: str = "SIO-REQUEST", seconds: float = PATIENCE) -> PluginLink:
        link = await super().admit(rule, seconds)
        self.configure(link)
        self.scene.spawn(self._gather_calls(link))
        return link

    def configure(self, link: PluginLink) -> None:
        link.send(compose(Kind.EVENT, ["config", self.config]))

    def _is_call(self, packet: Packet) -> bool:
        is_event = packet.kind is Kind.EVENT and packet.namespace == "/"
        return is_event and self.scene.protocol.sends("plugin", packet.payload[0])

    async def _gather_calls(self, link: PluginLink) -> None:
        while call := await link.packets.take(3600, self._is_call):
            self.calls.put(call)

    def serve(self, link: Link, request: Message) -> None:
        if request.id is not None and (ack := self.acks.get(str(request.name))) is not None:
            link.answer(request, ack)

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
