"""A plugin under test, whose host the runner plays."""

import asyncio
from collections.abc import Callable, Mapping
from typing import TypeVar

from plugwire.bindings.stdio.link import Link
from plugwire.engine.scene import Scene
from plugwire.engine.testee import Testee
from plugwire.envelopes.jsonrpc import Message
from plugwire.session.peer import Peer
from plugwire.wire import pipes
from plugwire.wire.frames import HEADS

First = TypeVar("First")


class Plugin(Peer):
    reconnects = False
    framing = HEADS
    link: Link

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._is_new = False

    @property
    def testee(self) -> Testee:
        assert self.scene.testee
        return self.scene.testee

    async def launch_with(
        self,
        first: Callable[[Link], First],
        env: Mapping[str, str] | None = None,
        *,
        may_exit: bool = False,
    ) -> First:
        """A plugin speaks only when it is asked, so `first` sends before it is known to run."""
        results = []
        if self.scene.testee:
            self.link.abandon()
            await self.scene.retire_testee()

        def begin(output: asyncio.StreamReader, input: asyncio.WriteTransport) -> None:
            self.link = Link(self, self.framing, output, input)
            self.scene.spawn(self.link.run())
            results.append(first(self.link))

        await pipes.launch_plugin(self.scene, begin, env, may_exit=may_exit)
        self._is_new = True
        return results[0]

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        await self.launch_with(self.speak_first, env, may_exit=self.may_finish)

    async def connect(self, seconds: float) -> Link | None:
        was_new, self._is_new = self._is_new, False
        return self.link if was_new else None

    async def meet_working(self) -> Link:
        await super().meet_working()
        return self.link

    # For a protocol that opens with a request of JSON-RPC

    @property
    def about(self) -> Message:
        """The result of that request. Empty until there is one."""
        sent = (
            self.link.latest(self.own_role, self.protocol.opening[0]) if self.scene.testee else None
        )
        found: Message = sent.answer.value.get("result", {}) if sent and sent.answer else {}
        return found
