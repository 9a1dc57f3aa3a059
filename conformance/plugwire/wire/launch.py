"""Starts a testee of any binding that has a port."""

import asyncio
from collections.abc import Mapping

from plugwire.engine import system
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.errors import is_of_the_machine


async def launch_plugin(scene: Scene, env: Mapping[str, str] | None = None) -> None:
    """The binding listens already, and calls `scene.hear` when someone connects."""
    await scene.launch(
        lambda: scene.spawn_testee(str(scene.port), env),
        f"connected to the port in {scene.port_variable}",
    )


def need_port_variable(scene: Scene) -> None:
    if scene.stage.settings.port_in_template:
        raise Skip(
            "needs a plugin that reads its port from the environment variable, and this one is "
            "given it through {port}"
        )


async def restart_idle(scene: Scene, port_text: str | None, rule: str) -> None:
    """Starts a plugin that has nothing to connect to, and gives it more time than it has just
    needed to connect. To crash breaks `rule`."""
    async with scene.stage.starting:
        testee = await scene.spawn_testee(port_text)
        scene.allow_exit(blame=rule)
        await testee.exit.ends_within(scene.start_seconds)
    await testee.exit.ends_within(scene.start_seconds / 2 + 2 * SETTLE)
    await asyncio.sleep(0.1)


async def restart_without_folder(scene: Scene, rule: str) -> None:
    """Not every editor has such a window, so the case stands without this."""
    if not await scene.offers("no_folder"):
        scene.unmet[rule] = "needs a driver with no_folder (spec/driver.md)"
        return

    async def trap(_: asyncio.StreamReader, __: asyncio.StreamWriter) -> None:
        raise Broken(rule, "no connection from a window without a folder", "a connection")

    await scene.stop_testee()
    scene.workspace = ""
    listener = await scene.listen(scene.reserve_port(), trap)
    await restart_idle(scene, str(listener.port), rule)
    if not await scene.driver.events.take(PATIENCE, lambda each: each["event"] == "no_folder"):
        raise NoVerdict("the driver offers no_folder, but did not send it (spec/driver.md)")


async def run_once_elsewhere(scene: Scene, rule: str) -> None:
    """Runs the plugin with another port, to which the next one must not return."""
    need_port_variable(scene)
    is_stale = False

    async def serve(_: asyncio.StreamReader, __: asyncio.StreamWriter) -> None:
        scene.hear()
        if is_stale:
            expected = f"a connection to port {scene.port}, which is now in {scene.port_variable}"
            raise Broken(rule, expected, f"one to port {earlier}, which was there before")

    earlier = (await scene.listen(scene.reserve_port(), serve)).port
    await scene.launch(
        lambda: scene.spawn_testee(str(earlier)), f"connected to the port in {scene.port_variable}"
    )
    await scene.stop_testee()
    # Its last attempts may still wait to be accepted.
    await asyncio.sleep(SETTLE)
    await scene.retire_testee()
    is_stale = True


async def proxy_trap(scene: Scene) -> dict[str, str]:
    """Proxy variables that name another port of the runner's, which a plugin must leave alone."""

    async def trap(_: asyncio.StreamReader, __: asyncio.StreamWriter) -> None:
        scene.hear()
        raise Broken("NET-NO-PROXY", "a direct connection", "a connection to the proxy")

    proxy = await scene.listen(scene.reserve_port(), trap)
    env = {
        f"{scheme}_proxy": f"http://127.0.0.1:{proxy.port}" for scheme in ("http", "https", "all")
    }
    env["no_proxy"] = ""
    return env | {name.upper(): value for name, value in env.items()}


async def takes_connections(address: str, port: int) -> bool:
    try:
        _, writer = await asyncio.open_connection(address, port)
    except OSError as error:
        if is_of_the_machine(error):
            raise
        return False
    # With nobody listening, a socket can be given that very port and so connect to itself.
    to_itself = writer.get_extra_info("sockname") == writer.get_extra_info("peername")
    writer.close()
    return not to_itself


async def launch_host(scene: Scene, env: Mapping[str, str] | None = None) -> str:
    """Returns the loopback address at which the host listens. `scene.port` is its port."""
    if scene.testee:
        await scene.retire_testee()
    pattern = None if scene.is_resumed else scene.stage.settings.port_from
    found: list[str] = []

    async def knock() -> None:
        while not found:
            for address in system.loopback_addresses():
                if not found and await takes_connections(address, scene.port):
                    found.append(address)
            await asyncio.sleep(0 if found else 0.03)
        scene.hear()

    def read_port(line: str) -> None:
        match = pattern.search(line) if pattern and not scene.port else None
        if match is None:
            return
        text = match[1 if match.re.groups else 0] or ""
        if text.isascii() and text.isdigit() and len(text) <= 5 and 0 < int(text) < 65536:
            scene.port = int(text)
            scene.spawn(knock())
        else:
            scene.halt(
                NoVerdict(
                    f"--port-from matched {text!r}, which is not a port; put the port's digits in "
                    "the expression's first group"
                )
            )

    async def start() -> Testee:
        if pattern:
            scene.port = 0
            return await scene.spawn_testee(None, env, on_line=read_port)
        scene.spawn(knock())
        return await scene.spawn_testee(str(scene.port), env)

    where = (
        "a port that it printed for --port-from"
        if pattern
        else f"the port in {scene.port_variable}"
    )
    await scene.launch(start, f"listened on {where}")
    return found[0]
