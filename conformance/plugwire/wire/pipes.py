"""The standard streams of a plugin under test, and of the one that a host under test starts."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from plugwire.engine import system
from plugwire.engine.scene import Scene
from plugwire.engine.testee import Testee

Arrive = Callable[[asyncio.StreamReader, asyncio.WriteTransport, int], Awaitable[None]]
"""Gets what a host writes to its plugin, the way back, and the relay's process id."""


async def install_relay(scene: Scene, target: Path, arrive: Arrive) -> str:
    """An executable that needs only the files which this puts beside `target`, and Python."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            pid = int(await reader.readline())
        except (OSError, ValueError):
            return
        scene.on_close(writer.close)  # Holding it also keeps the garbage collector from doing so.
        scene.hear()
        await arrive(reader, writer.transport, pid)

    port = scene.reserve_port()
    await scene.listen(port, serve)
    socket = target.with_name(f"{target.name}.socket")
    if server := await system.listen_at_path(socket, scene.acceptor(serve)):
        scene.on_close(server.close)
    return str(system.install_script(Path(__file__).with_name("relay.py"), target, str(port)))


async def launch_host(scene: Scene, plugin: str, env: Mapping[str, str] | None = None) -> None:
    scene.plugin = plugin
    await scene.launch(
        lambda: scene.spawn_testee(None, env), "started the plugin in PLUGWIRE_PLUGIN"
    )


async def launch_plugin(
    scene: Scene,
    begin: Callable[[asyncio.StreamReader, asyncio.WriteTransport], None],
    env: Mapping[str, str] | None = None,
    *,
    may_exit: bool = False,
) -> None:
    """`begin` gets its output and its input. It must make the plugin speak."""

    async def start() -> Testee:
        output = asyncio.StreamReader()
        testee = await scene.spawn_testee(None, env, wire=output)
        begin(output, testee.input)
        return testee

    await scene.launch(start, "wrote to its standard output", may_exit=may_exit)
