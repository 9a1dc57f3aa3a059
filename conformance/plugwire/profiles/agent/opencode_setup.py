"""Set-up and servers of an adapter for OpenCode."""

import asyncio
import os
import re
import subprocess
from pathlib import Path

from plugwire import strict_json
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken
from plugwire.envelopes.jsonrpc import Id
from plugwire.profiles.agent.adapter import Adapter
from plugwire.profiles.agent.opencode import Server
from plugwire.profiles.agent.plugin_providers import fails_to_connect
from plugwire.profiles.agent.plugin_servers import occupy
from plugwire.profiles.agent.plugin_setup import SYSTEMS, generate
from plugwire.profiles.agent.scripted import Run
from plugwire.profiles.agent.workspaces import new_workspace
from plugwire.strict_json import dumps

_LONGEST_CHECK = 5
_SHORTEST_PASSWORD = 16


@case(covers=["OC-SETUP", "OC-COMMANDS"])
async def opencode_is_named_for_each_system(adapter: Adapter) -> None:
    """The runner checks OpenCode's program name and download URL in `getSetupInfo` for each system,
    and the result of `getStartupCommands`."""
    await adapter.start_opencode()
    for platform, arch in SYSTEMS:
        info = await adapter.link.call(
            "getSetupInfo", {"platform": platform, "arch": arch}, "AG-INFO"
        )
        program, name = (
            ("opencode.exe", "windows") if platform == "win32" else ("opencode", platform)
        )
        if info["binaryPath"] != program:
            raise Broken("OC-SETUP", f"the binaryPath {program} for {platform}", dumps(info))
        archive = "tar.gz" if platform == "linux" else "zip"
        ending = f"/opencode/releases/download/v{info['version']}/opencode-{name}-{arch}.{archive}"
        # Only late versions have a build for Windows on ARM.
        if (platform, arch) == ("win32", "arm64") and "binaryUrl" not in info:
            continue
        pattern = rf"https://github\.com/[^/]+{re.escape(ending)}"
        if not re.fullmatch(pattern, info.get("binaryUrl", "")):
            raise Broken("OC-SETUP", f"https://github.com/OWNER{ending}", dumps(info))
    result = await adapter.link.call("getStartupCommands", {}, "OC-COMMANDS")
    if result["commands"] != ["opencode.openTerminal"]:
        raise Broken("OC-COMMANDS", '["opencode.openTerminal"]', dumps(result))


@case(covers=["OC-TEMPLATE", "AG-CONFIG"])
async def opencode_config_has_the_mcp_port(adapter: Adapter) -> None:
    """The runner expects the generated configuration to be JSON with an MCP URL, which holds the
    given `MCP_PORT` or else its placeholder."""
    await adapter.start_opencode()
    for rule, variables in (("OC-TEMPLATE", {}), ("AG-CONFIG", {"MCP_PORT": "4100"})):
        wanted = variables.get("MCP_PORT", "{env:MCP_PORT}")
        text = await generate(adapter, adapter.scene.folder / "opencode.json", variables)
        try:
            urls = [str(each.get("url")) for each in strict_json.loads(text)["mcp"].values()]
        except (ValueError, LookupError, TypeError, AttributeError):
            urls = []
        if not any(wanted in url for url in urls):
            raise Broken(rule, f"JSON with {wanted} in the url of an entry of mcp", text)


async def run_wrapper(adapter: Adapter, word: str) -> None:
    """`word` comes before the server's URL."""
    server, session = await adapter.open_opencode()
    port = str((await adapter.expect_told("serverStarted", 1, "AG-ANNOUNCE"))["port"])
    told = (await adapter.ask("getSession", "OC-VARIABLES"))["session"]
    variables = (await adapter.ask("getEnvironmentVariables", "OC-VARIABLES"))["variables"]
    wanted = {"OPENCODE_PORT": port, "OPENCODE_SESSION_ID": session}
    if str(told["port"]) != port or not wanted.items() <= variables.items():
        raise Broken("OC-VARIABLES", dumps(wanted), f"{dumps(variables)} and {dumps(told)}")

    scene = adapter.scene
    wrapper = (await adapter.link.call("getSetupInfo", {}, "AG-INFO"))["wrapperEntryPoint"]
    path = os.pathsep.join([str(Path(adapter.agent.path).parent), os.environ.get("PATH", "")])
    adapter.agent.forget_runs()
    try:
        terminal = await asyncio.create_subprocess_exec(
            wrapper,
            env={**os.environ, "PATH": path, **variables, system.MARK: scene.stage.mark},
            cwd=server.run.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    except (OSError, ValueError) as error:
        raise Broken("AG-INFO", "a wrapper that can be run", str(error)) from None
    process = system.find_process(terminal.pid)
    try:
        run = await adapter.agent.next_run("OC-WRAPPER")
    finally:
        system.kill(system.family(process))
        await terminal.wait()
    has_url = any(re.search(rf"(^|=)http://[^/]+:{port}/?$", each) for each in run.arguments)
    has_word = run.option(word) and ("attach" in run.arguments) == (word == "attach")
    if not (has_word and has_url) or run.option("--session", "-s") != session:
        expected = f"{word} http://127.0.0.1:{port} --session {session}"
        raise Broken("OC-WRAPPER", expected, " ".join(run.arguments))
    given = {*run.environment.values(), run.option("--password", "-p")}
    if server.password and server.password not in given:
        raise Broken("OC-WRAPPER", "the server's password reaches OpenCode", "it does not")


@case(covers=["OC-VARIABLES", "OC-WRAPPER"])
async def opencode_wrapper_attaches(adapter: Adapter) -> None:
    """The runner runs the adapter's wrapper with the workspace's variables, and expects it to run
    `opencode attach`."""
    await run_wrapper(adapter, "attach")


@case(covers=["OC-SERVE", "AG-ENVIRONMENT"])
async def opencode_serves_in_its_workspace(adapter: Adapter) -> None:
    """The runner has a server started and restarted, and expects both processes to run in the
    workspace, with the variables given to `startServer`."""
    await adapter.start_opencode()
    await adapter.start_server(environment={"PLUGWIRE_GIVEN": "yes"})
    await adapter.restart_server()
    adapter.last_server()
    for server in adapter.servers:
        if Path(server.run.folder) != Path(adapter.workspace):
            raise Broken("OC-SERVE", f"the folder {adapter.workspace}", server.run.folder)
        if server.run.environment.get("PLUGWIRE_GIVEN") != "yes":
            raise Broken("AG-ENVIRONMENT", "PLUGWIRE_GIVEN=yes", "no such variable")


async def _expect_next_check(adapter: Adapter, server: Server, start: Id) -> None:
    def has_moved_on() -> bool:
        responses = adapter.link.responses.items
        return bool(server.requests.items) or any(each["id"] == start for each in responses)

    server.requests.items.clear()
    seconds = _LONGEST_CHECK / min(1, adapter.scene.stage.settings.time_scale) + SLACK
    if not await comes_true(has_moved_on, seconds):
        expected = f"another check within {_LONGEST_CHECK} s of one that gets no answer"
        raise Broken("OC-HEALTH", expected, f"none for {seconds:g} s")


async def becomes_healthy_late(adapter: Adapter, *, deaf: bool) -> None:
    def prepare(server: Server) -> None:
        server.is_deaf, server.is_healthy = deaf, False

    adapter.on_server = prepare
    await adapter.start_opencode()
    id = adapter.begin("startServer")
    await adapter.run_for(id)
    await comes_true(lambda: adapter.servers, PATIENCE)
    server = adapter.last_server()
    was_checked = await server.requests.take(PATIENCE) is not None
    await asyncio.sleep(SETTLE)
    if any(each["id"] == id and "result" in each for each in adapter.link.responses.items):
        raise Broken("OC-HEALTH", "the start waits for a 2xx of the API", "a result before any")
    server.is_deaf, server.is_healthy = False, True
    server.run.is_ready_in(_LONGEST_CHECK if deaf else 0)
    if deaf and was_checked:
        await _expect_next_check(adapter, server, id)
    await adapter.port_from(id, "OC-HEALTH")


@case(covers=["OC-HEALTH"])
async def opencode_is_healthy_only_with_2xx(adapter: Adapter) -> None:
    """The OpenCode server answers with status 503 at first. The runner expects `startServer` to
    wait until it is healthy."""
    await becomes_healthy_late(adapter, deaf=False)


@case(covers=["OC-HEALTH"])
async def opencode_never_answers_the_first_check(adapter: Adapter) -> None:
    """The OpenCode server accepts the connection of the first health check, and never answers it.
    The runner expects the adapter to check again."""
    await becomes_healthy_late(adapter, deaf=True)


@case(covers=["AG-CONNECT-FAILED"], waits=30)
async def opencode_that_is_silent_fails_the_connect(adapter: Adapter) -> None:
    """The runner sends `connect` for a port that accepts connections and never answers. It expects
    the error `CONNECTION_FAILED`."""

    async def keep_silent(_reader: asyncio.StreamReader, _writer: asyncio.StreamWriter) -> None:
        """The connection stays open until the case ends."""

    await adapter.scene.listen(adapter.scene.port, keep_silent)
    await adapter.start_opencode()
    await fails_to_connect(adapter)


@case(covers=["AG-START-FAILED"])
async def opencode_restart_finds_its_port_taken(adapter: Adapter) -> None:
    """Another program takes the server's port before `restartServer`. The runner expects the error
    `SERVER_START_FAILED`."""
    await adapter.start_opencode()
    port = await adapter.start_server()
    await adapter.last_server().run.obey("unlisten")
    await occupy(adapter, port)
    id = adapter.begin("restartServer")
    await adapter.expect_error(id, "SERVER_START_FAILED", "AG-START-FAILED", adapter.start_seconds)
    await adapter.expect_result("isRunning", {"running": False}, "AG-START-FAILED")


@case(covers=["AG-CRASH"])
async def opencode_that_exits_with_0_has_crashed(adapter: Adapter) -> None:
    """A running OpenCode server exits with code 0 without being asked. The runner expects
    `serverStopped` with an error."""
    await adapter.start_opencode()
    await adapter.start_server()
    adapter.last_server().run.order("exit", 0)
    stopped = await adapter.expect_told("serverStopped", 1, "AG-CRASH")
    if "error" not in stopped:
        raise Broken("AG-CRASH", "serverStopped with an error", dumps(stopped))


@case(covers=["OC-FIRST-START"])
async def opencode_starts_thrice_on_a_new_home(adapter: Adapter) -> None:
    """The runner has three servers started at once. The first takes a second to create OpenCode's
    database, and any that starts meanwhile exits. It expects all three starts to succeed."""
    is_made = False

    async def make_database(run: Run) -> None:
        nonlocal is_made
        await asyncio.sleep(1)
        is_made = True
        adapter.play_opencode(run)

    def start(run: Run) -> None:
        if is_made:
            adapter.play_opencode(run)
        elif run is adapter.agent.runs[0]:
            adapter.scene.spawn(make_database(run))
        else:
            run.order("exit", 1)

    await adapter.start_opencode()
    adapter.agent.on_run = start
    workspaces = [new_workspace(adapter.scene, name) for name in "abc"]
    for id in [adapter.begin("startServer", each) for each in workspaces]:
        await adapter.port_from(id, "OC-FIRST-START")


@case(covers=["OC-PASSWORD"])
async def opencode_server_has_a_password(adapter: Adapter) -> None:
    """The runner gives no password. It expects the adapter to give the OpenCode server one, and the
    same one after a restart."""
    server, _ = await adapter.open_opencode()
    if len(server.password) < _SHORTEST_PASSWORD:
        expected = f"OPENCODE_SERVER_PASSWORD with at least {_SHORTEST_PASSWORD} characters"
        raise Broken("OC-PASSWORD", expected, f"{len(server.password)} characters")
    await adapter.restart_server()
    if adapter.last_server().password != server.password:
        raise Broken("OC-PASSWORD", "the same password after a restart", "another")
