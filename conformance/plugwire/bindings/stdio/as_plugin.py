"""A host under test, whose plugins the runner plays through a relay."""

import asyncio
from functools import cached_property
from pathlib import Path
from typing import Any

from plugwire.bindings.stdio.link import Dialect, Link
from plugwire.bindings.stdio.rpc import Message, own_version_text
from plugwire.engine import system
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene, Serve
from plugwire.engine.verdict import Broken
from plugwire.strict_json import dumps

UNREACHED_MS = 600_000
"""Under a large time scale the protocol's time-out would expire on any busy machine."""


async def install_relay(scene: Scene, target: Path, serve: Serve) -> str:
    """An executable that needs only the files which this puts beside `target`, and Python."""
    port = scene.reserve_port()
    await scene.listen(port, serve)
    socket = target.with_name(f"{target.name}.socket")
    if server := await system.listen_at_path(socket, scene.acceptor(serve)):
        scene.on_close(server.close)
    return str(system.install_script(Path(__file__).with_name("relay.py"), target, str(port)))


async def launch_host(scene: Scene, plugin: str, env: dict[str, str] | None = None) -> None:
    scene.plugin = plugin
    await scene.launch(
        lambda: scene.spawn_testee(None, env), "started the plugin in PLUGWIRE_PLUGIN"
    )


class HostLink(Link):
    """`close` makes the relay exit, with code 1."""

    pid = 0

    @cached_property
    def process(self) -> system.Process | None:
        """The relay's, if the runner can see it. In a sandbox its number may be a stranger's.

        It is looked for only when it is wanted: the relay can arrive before the runner has
        learnt of the host's own process.
        """
        family = self.scene.testee.family() if self.scene.testee else []
        return next((each for each in family[1:] if each.pid == self.pid), None)


class Relay:
    """An executable for the host to start. Each run of it is one link."""

    def __init__(self, scene: Scene, dialect: Dialect) -> None:
        self.scene = scene
        self.dialect = dialect
        self.links: Inbox[HostLink] = Inbox()
        self.path = ""

    async def install(self, target: Path) -> None:
        self.path = await install_relay(self.scene, target, self._serve)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def write(data: bytes) -> None:
            if not writer.is_closing():
                writer.write(data)

        def close() -> None:
            link.abandon()
            writer.close()

        try:
            pid = int(await reader.readline())
        except (OSError, ValueError):
            return
        link = HostLink(self.scene, self.dialect, reader, close, write)
        link.note("the host has started its plugin")
        link.pid = pid
        self.scene.hear()
        self.links.put(link)
        await link.run()

    async def next_link(self, rule: str, seconds: float = PATIENCE) -> HostLink:
        return await self.links.expect(rule, "the host starts its plugin", seconds)


class Host:
    def __init__(self, scene: Scene, dialect: Dialect) -> None:
        self.scene = scene
        self.dialect = dialect
        self.relay = Relay(scene, dialect)
        self.link: HostLink

    async def prepare(self) -> dict[str, str]:
        """Installs the relay, and returns the further variables that the host is started with."""
        await self.relay.install(self.scene.folder / "plugin")
        return {}

    async def launch(self) -> Message:
        """Starts the host, and returns its `initialize`, which has yet to be answered."""
        env = await self.prepare()
        await launch_host(self.scene, self.relay.path, env)
        self.link = await self.relay.next_link("RPC-INITIALIZE")
        return await self.link.request("initialize", "RPC-INITIALIZE")

    def welcome(self, link: Link, initialize: Message, version: str | None = None) -> None:
        stated = own_version_text(self.scene) if version is None else version
        link.respond(
            initialize, {"protocolVersion": stated, **self.dialect.initialized(self.scene)}
        )

    async def start(self) -> HostLink:
        initialize = await self.launch()
        self.welcome(self.link, initialize)
        return self.link

    async def start_working(self) -> HostLink:
        """Also shows that the host reads what it is sent."""
        link = await self.start()
        await link.still_answers("RPC-ANSWER")
        return link

    # The driver's action `call`

    def begin_call(self, **members: Any) -> int:
        """Has the host send the probe. `timeout_ms=None` leaves the time-out to the host."""
        method, params = self.dialect.probe
        given = {"method": method, "params": params, "timeout_ms": UNREACHED_MS} | members
        return self.scene.driver.begin(
            "call", **{name: value for name, value in given.items() if value is not None}
        )

    async def call(self, link: Link, **members: Any) -> tuple[int, Message]:
        """The action's id, and the request that has reached the plugin.

        The host may send the same request by itself, so the params carry a mark.
        """
        method, params = self.dialect.probe
        mark = f"{link.number}.{len(link.received)}"
        link.held.add(method)
        action = self.begin_call(params=params | {"plugwireMark": mark}, **members)
        try:
            while True:
                request = await link.request(method, "RPC-ANY-ORDER")
                if request["params"].get("plugwireMark") == mark:
                    return action, request
                self.dialect.serve(link, request)
        except Broken:
            await self.scene.driver.answer(action, 0)
            raise
        finally:
            link.held.discard(method)

    async def outcome(
        self, action: int, rule: str, expected: str, seconds: float = PATIENCE
    ) -> Message:
        answer = await self.scene.driver.answer(action, seconds)
        if answer is None:
            raise Broken(rule, expected, f"no end of the call for {seconds:.3g} s")
        return answer

    async def expect_failure(self, action: int, rule: str, seconds: float = PATIENCE) -> Message:
        answer = await self.outcome(action, rule, "the call fails", seconds)
        if not isinstance(failure := answer.get("failure"), dict):
            raise Broken(rule, "the call fails", dumps(answer))
        return failure
