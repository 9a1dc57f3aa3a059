"""The servers' interface, for any agent."""

import asyncio
import contextlib
import time

from plugwire import pointer
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, UNSCALED
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.envelopes.jsonrpc import CANCEL, code_of, error_code
from plugwire.profiles.agent.adapter import TOO_SCALED, Adapter
from plugwire.profiles.agent.workspaces import new_workspace
from plugwire.strict_json import dumps

_FAILED = "SERVER_START_FAILED"
_MOMENT = 1.0
"""A process may take this long to vanish after its parent has seen it end."""


async def occupy(adapter: Adapter, port: int) -> None:
    async def hang_up(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.close()

    await adapter.scene.listen(port, hang_up)


async def _expect_clean_stop(adapter: Adapter, workspace: str | None = None) -> None:
    stopped = await adapter.expect_told("serverStopped", 1, "AG-ANNOUNCE", workspace)
    if "error" in stopped:
        raise Broken("AG-ANNOUNCE", "serverStopped without an error", dumps(stopped))


@case(covers=["AG-START", "AG-STOP", "AG-ANNOUNCE"])
async def server_starts_and_stops(adapter: Adapter) -> None:
    """The runner has a server started and stopped, in a folder whose name has spaces, a quote, a
    `$` and non-ASCII characters."""
    await adapter.start_with_agent()
    workspace = new_workspace(adapter.scene, "é 🔌 $HOME's")
    port = await adapter.start_server(workspace)
    process = await adapter.process_on(port)
    await adapter.expect_result("isRunning", {"running": True}, "AG-START", workspace)
    started = await adapter.expect_told("serverStarted", 1, "AG-ANNOUNCE", workspace)
    if started["port"] != port:
        raise Broken("AG-ANNOUNCE", f"serverStarted with the port {port}", dumps(started))
    await adapter.ask("stopServer", "AG-STOP", workspace)
    await adapter.must_end(process, "AG-STOP", _MOMENT)
    await adapter.expect_result("isRunning", {"running": False}, "AG-STOP", workspace)
    await asyncio.sleep(SETTLE)
    await _expect_clean_stop(adapter, workspace)


@case(covers=["AG-OWN-PORT"])
async def workspaces_start_at_once(adapter: Adapter) -> None:
    """The runner has the servers of four workspaces started at once, and one of them stopped. It
    expects each to have its own process and port."""
    await adapter.start_with_agent()
    workspaces = [new_workspace(adapter.scene, name) for name in ("a", "b", "c", "ab")]
    ids = [adapter.begin("startServer", each) for each in workspaces]
    ports = [await adapter.port_from(id, "AG-OWN-PORT") for id in ids]
    processes = [await adapter.process_on(port, "AG-OWN-PORT") for port in ports]
    if len(set(processes)) < len(workspaces):
        raise Broken("AG-OWN-PORT", "four processes", f"{len(set(processes))}, on {ports}")
    await adapter.ask("stopServer", "AG-STOP", workspaces[0])
    for workspace, process in zip(workspaces[1:], processes[1:], strict=True):
        await adapter.expect_result("isRunning", {"running": True}, "AG-OWN-PORT", workspace)
        if not system.is_running(process):
            raise Broken("AG-OWN-PORT", "the other servers go on", "one has ended")


@case(covers=["AG-ONE-SERVER"])
async def starts_share_one_server(adapter: Adapter) -> None:
    """The runner sends `startServer` for one workspace three times at once, and again when the
    server is running. It expects one process and one port."""
    await adapter.start_with_agent()
    ids = [adapter.begin("startServer") for _ in range(3)]
    ports = [await adapter.port_from(id, "AG-ONE-SERVER") for id in ids]
    process = await adapter.process_on(ports[0])
    ports.append(await adapter.start_server(rule="AG-ONE-SERVER"))
    if len(set(ports)) > 1:
        raise Broken("AG-ONE-SERVER", "one port", dumps(ports))
    await asyncio.sleep(SETTLE)
    if len(adapter.servers) > 1 or not system.is_running(process):
        raise Broken("AG-ONE-SERVER", "one process", "another")
    await adapter.expect_told("serverStarted", 1, "AG-ANNOUNCE")


@case(covers=["AG-RESTART", "AG-ANNOUNCE"])
async def restart_keeps_the_port(adapter: Adapter) -> None:
    """The runner sends `restartServer`, and expects the old process to end and a new one to listen
    on the same port."""
    await adapter.start_with_agent()
    port = await adapter.start_server()
    old = await adapter.process_on(port)
    if (given := await adapter.restart_server()) != port:
        raise Broken("AG-RESTART", f"the port {port}", str(given))
    await adapter.must_end(old, "AG-RESTART", _MOMENT)
    await adapter.process_on(port, "AG-RESTART")
    await adapter.expect_result("isRunning", {"running": True}, "AG-RESTART")
    await adapter.expect_told("serverStarted", 2, "AG-ANNOUNCE")
    await _expect_clean_stop(adapter)


@case(covers=["AG-ENVIRONMENT"])
async def successor_gets_the_environment(adapter: Adapter) -> None:
    """The runner has a server started with an environment variable and then restarted, and expects
    the new process to have that variable."""
    await adapter.start_with_agent()
    await adapter.start_server(environment={"PLUGWIRE_GIVEN": "kept"})
    process = await adapter.process_on(await adapter.restart_server(), "AG-RESTART")
    if (variables := system.environment_of(process)) is None:
        raise Skip("needs a system that shows the runner a server's environment")
    if (given := variables.get("PLUGWIRE_GIVEN")) != "kept":
        raise Broken("AG-ENVIRONMENT", "PLUGWIRE_GIVEN=kept after the restart", dumps(given))


@case(covers=["AG-START", "AG-STOP"])
async def start_may_follow_a_stop_at_once(adapter: Adapter) -> None:
    """The runner sends `startServer` while `stopServer` waits for a server that is slow to end, and
    later `restartServer` as soon as a stop has ended."""
    await adapter.start_with_agent()
    old = await adapter.process_on(await adapter.start_server())
    with system.suspended(old):
        stop, asked = adapter.begin("stopServer"), adapter.begin("isRunning")
        state = await adapter.link.responses.take(2 * SETTLE, lambda each: each["id"] == asked)
        start = adapter.begin("startServer")
        await asyncio.sleep(SETTLE / 2)
    await adapter.link.result(stop, "AG-STOP", adapter.stop_seconds)
    if pointer.get(state, "/result/running") is False:
        await adapter.process_on(await adapter.port_from(start, "AG-START"))
        await adapter.expect_result("isRunning", {"running": True}, "AG-START")
    else:
        # Nothing has shown that the stop was served first, so the start may have been.
        answer = await adapter.link.response(start, "AG-START", "a response", adapter.start_seconds)
        if "result" in answer and (await adapter.ask("isRunning", "AG-START"))["running"]:
            await adapter.process_on(answer["result"]["port"])
    await adapter.must_end(old, "AG-STOP", _MOMENT)
    await adapter.ask("stopServer", "AG-STOP")
    await adapter.process_on(await adapter.restart_server(), "AG-RESTART")


@case(covers=["AG-START", "AG-CONNECT"], waits=31)
async def healthy_server_outlasts_the_time_outs(adapter: Adapter) -> None:
    """The runner has a server started and connected, and waits until the timeouts for both have
    passed. It expects the server to be running and connected still."""
    await adapter.start_with_agent()
    await adapter.open_workspace()
    longest = max(map(adapter.scene.seconds, ("health_timeout_ms", "connect_timeout_ms")))
    await asyncio.sleep(longest + SETTLE)
    await adapter.expect_result("isRunning", {"running": True}, "AG-START")
    await adapter.expect_status("idle", "AG-CONNECT")


@case(covers=["AG-CRASH", "AG-RESTART"])
async def crash_is_reported(adapter: Adapter) -> None:
    """The runner kills a server and expects `serverStopped` with an error. It then takes the
    server's port, and expects `restartServer` to succeed."""
    await adapter.start_with_agent()
    port = await adapter.start_server()
    system.kill([await adapter.process_on(port)])
    stopped = await adapter.expect_told("serverStopped", 1, "AG-CRASH")
    if "error" not in stopped:
        raise Broken("AG-CRASH", "serverStopped with an error", dumps(stopped))
    await adapter.expect_result("isRunning", {"running": False}, "AG-CRASH")
    # If the port cannot be had, it has been taken already.
    with contextlib.suppress(OSError, NoVerdict):
        await occupy(adapter, port)
    await adapter.process_on(await adapter.restart_server(), "AG-RESTART")


@case(covers=["AG-START-FAILED", "AG-BINARY"])
async def missing_binary_fails_the_start(adapter: Adapter) -> None:
    """The runner names a program that does not exist as the `binary` in `initialize`, and expects
    `startServer` to fail with `SERVER_START_FAILED`."""
    await adapter.meet_working()
    params = adapter.sample("initialize")["params"] | {
        "binary": str(adapter.scene.folder / "absent")
    }
    id = await adapter.launch_with(lambda link: link.begin("initialize", params))
    await adapter.link.result(id, "AG-BINARY")
    await adapter.expect_error(adapter.begin("startServer"), _FAILED, "AG-START-FAILED")
    await adapter.expect_result("isRunning", {"running": False}, "AG-START-FAILED")


@case(covers=["AG-START-FAILED", "AG-BINARY"])
async def early_exit_fails_the_start(adapter: Adapter) -> None:
    """The agent's program exits before it is healthy, with code 3 and at the next start with code
    0. The runner expects the error `SERVER_START_FAILED` both times."""
    await adapter.start_scripted()
    for code in (3, 0):
        id = adapter.begin("startServer")
        run = await adapter.run_for(id, "AG-START-FAILED" if code == 0 else "AG-BINARY")
        # An adapter may try again by itself, with another port.
        adapter.agent.on_run = lambda again: again.order("exit", 3)
        run.order("exit", code)
        await adapter.expect_error(id, _FAILED, "AG-START-FAILED", 2 * PATIENCE)
        adapter.agent.on_run = lambda _: None
        adapter.agent.forget_runs()
    await adapter.expect_result("isRunning", {"running": False}, "AG-START-FAILED")
    for method in ("serverStarted", "serverStopped"):
        await adapter.expect_told(method, 0, "AG-ANNOUNCE")


@case(covers=["AG-TIMEOUT"], waits=30)
async def unhealthy_server_times_out(adapter: Adapter) -> None:
    """The agent's program runs, but never listens. The runner expects `startServer` to fail with
    `TIMEOUT` after 30 s, and the process to be ended."""
    scene = adapter.scene
    timeout = scene.seconds("health_timeout_ms")
    await adapter.start_scripted()
    began = time.monotonic()
    id = adapter.begin("startServer")
    run = await adapter.run_for(id)
    await adapter.expect_error(
        id, "TIMEOUT", "AG-TIMEOUT", max(timeout + SLACK, adapter.start_seconds)
    )
    waited = time.monotonic() - began
    if waited < timeout * 0.9:
        if scene.stage.settings.time_scale < 1:
            raise Skip(UNSCALED)
        raise Broken("AG-TIMEOUT", f"a wait of {timeout:g} s", f"TIMEOUT after {waited:.1f} s")
    await run.must_end("AG-TIMEOUT", adapter.stop_seconds)
    await adapter.expect_result("isRunning", {"running": False}, "AG-TIMEOUT")


@case(covers=["AG-NO-WAITING", "AG-STOP", "AG-ENVIRONMENT"])
async def starting_server_is_stopped(adapter: Adapter) -> None:
    """While `startServer` waits for an agent that never listens, the runner expects another request
    to be answered, and `stopServer` to end the agent."""
    await adapter.start_scripted()
    value = 'é "a" $b=c'
    id = adapter.begin("startServer", environment={"PLUGWIRE_GIVEN": value})
    run = await adapter.run_for(id)
    if (given := run.environment.get("PLUGWIRE_GIVEN")) != value:
        raise Broken("AG-ENVIRONMENT", f"PLUGWIRE_GIVEN={value}", dumps(given))
    other = new_workspace(adapter.scene, "other")
    await adapter.expect_result("isRunning", {"running": False}, "AG-NO-WAITING", other)
    was_answered = any(each["id"] == id for each in adapter.link.responses.items)
    if was_answered and adapter.scene.stage.settings.time_scale > 1:
        raise Skip(TOO_SCALED)
    await adapter.expect_result("isRunning", {"running": False}, "AG-START")
    await adapter.ask("stopServer", "AG-STOP")
    await run.must_end("AG-STOP", _MOMENT)
    response = await adapter.link.response(id, "AG-STOP", "the start fails")
    if "error" not in response:
        raise Broken("AG-STOP", "the start fails", dumps(response))


@case(covers=["AG-CANCELLED-START"])
async def cancelled_start_leaves_no_server(adapter: Adapter) -> None:
    """The runner cancels a `startServer` that is still waiting. If the adapter answers
    `request_cancelled`, the runner expects the agent's process to end."""
    await adapter.start_scripted()
    id = adapter.begin("startServer")
    run = await adapter.run_for(id)
    adapter.link.notify(CANCEL, {"id": id})
    response = await adapter.link.responses.take(SLACK, lambda each: each["id"] == id)
    if response is None:
        run.order("exit", 3)
        await adapter.link.response(id, "RPC-CANCEL", "a response", adapter.start_seconds)
    elif error_code(response) == code_of("request_cancelled"):
        await run.must_end("AG-CANCELLED-START", adapter.stop_seconds)


@case(covers=["AG-STOP"], waits=5)
async def stubborn_server_is_killed(adapter: Adapter) -> None:
    """The agent's program ignores SIGTERM. The runner expects `stopServer` to end it all the
    same."""
    await adapter.start_scripted()
    id = adapter.begin("startServer")
    run = await adapter.run_for(id)
    await run.obey("ignore")
    await adapter.ask("stopServer", "AG-STOP")
    await run.must_end("AG-STOP", _MOMENT)


async def _two_servers(adapter: Adapter) -> list[system.Process]:
    other = new_workspace(adapter.scene, "other")
    ports = [await adapter.open_workspace(), await adapter.start_server(other)]
    for server in adapter.servers[1:]:
        await server.run.obey("ignore")
    return [await adapter.process_on(port) for port in ports]


@case(covers=["AG-NO-ORPHANS"], waits=5)
async def servers_end_with_the_input(adapter: Adapter) -> None:
    """The runner closes the adapter's input while two servers run, one of which hangs, and expects
    both to end."""
    await adapter.start_with_agent()
    processes, seconds = await _two_servers(adapter), adapter.stop_seconds
    adapter.scene.allow_exit("RPC-END")
    with system.suspended(processes[1]):
        adapter.link.close()
        if not await comes_true(lambda: adapter.testee.code is not None, seconds):
            raise Broken("RPC-END", "the plugin exits", f"it runs after {seconds:g} s")
        for process in processes:
            await adapter.must_end(process, "AG-NO-ORPHANS", seconds)


@case(covers=["AG-NO-ORPHANS"])
async def servers_end_with_a_killed_adapter(adapter: Adapter) -> None:
    """The runner kills the adapter while two servers run, and expects both to end. With OpenCode, a
    server also ignores SIGTERM."""
    await adapter.start_with_agent()
    earlier = adapter.testee.family()
    processes = await _two_servers(adapter)
    adapter.scene.allow_any_end()
    adapter.link.abandon()
    adapter.link.note("the runner kills the adapter")
    system.kill(
        [
            each
            for each in system.ancestors(processes[0])
            if each in earlier and system.may_share_input(each, earlier[0])
        ]
    )
    adapter.link.close()
    for process in processes:
        await adapter.must_end(process, "AG-NO-ORPHANS", adapter.stop_seconds)
