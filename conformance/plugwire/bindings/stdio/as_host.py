"""A plugin under test, whose host the runner plays."""

import asyncio
from collections.abc import Callable, Mapping

from plugwire.bindings.stdio.link import Dialect, Link
from plugwire.bindings.stdio.rpc import Id, Message, own_version_text
from plugwire.engine.scene import Scene
from plugwire.engine.testee import Testee


class Plugin:
    def __init__(self, scene: Scene, dialect: Dialect) -> None:
        self.scene = scene
        self.dialect = dialect
        self.link: Link
        self.testee: Testee
        self.about: Message = {}
        """The result of `initialize`."""

    def initialize_params(self, version: str | None = None) -> Message:
        stated = own_version_text(self.scene) if version is None else version
        return {"protocolVersion": stated, **self.dialect.initialize(self.scene)}

    async def launch(
        self,
        first: Callable[[Link], Id],
        env: Mapping[str, str] | None = None,
        *,
        may_exit: bool = False,
    ) -> Id:
        """Starts the plugin, in place of any earlier one. `first` sends what it is to answer."""
        ids = []
        if self.scene.testee:
            self.link.abandon()
            await self.scene.retire_testee()

        async def start() -> Testee:
            output = asyncio.StreamReader()
            self.testee = await self.scene.spawn_testee(None, env, wire=output)
            pipe = self.testee.input

            def write(data: bytes) -> None:
                if not pipe.is_closing():
                    pipe.write(data)

            self.link = Link(self.scene, self.dialect, output, pipe.close, write)
            self.scene.spawn(self.link.run())
            ids.append(first(self.link))
            return self.testee

        await self.scene.launch(start, "wrote to its standard output", may_exit=may_exit)
        return ids[0]

    async def start(self, env: Mapping[str, str] | None = None, **params: object) -> Link:
        """Starts the plugin, and initializes it with these further params."""
        given = self.initialize_params() | params
        id = await self.launch(lambda link: link.begin("initialize", given), env)
        self.about = await self.link.result(id, "RPC-READY")
        return self.link

    async def start_working(self) -> Link:
        """Also shows that an ordinary request gets through."""
        link = await self.start()
        await link.still_answers("RPC-ANSWER")
        return link
