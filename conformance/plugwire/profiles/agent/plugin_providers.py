"""The providers' interface, for any agent."""

import asyncio

from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.profiles.agent.adapter import Adapter
from plugwire.profiles.agent.workspaces import new_workspace
from plugwire.strict_json import dumps


def expect_only_changes(adapter: Adapter) -> None:
    told = [each["status"] for each in adapter.told("statusChanged")]
    if told != adapter.statuses()[1:]:
        raise Broken("AG-ONLY-CHANGES", "one notification for each change", ", ".join(told))


async def _expect_no_session(adapter: Adapter, rule: str) -> None:
    await adapter.expect_result("getSession", {"session": None}, rule)
    await adapter.expect_result("getEnvironmentVariables", {"variables": {}}, rule)


async def fails_to_connect(adapter: Adapter) -> None:
    constant = adapter.scene.real_seconds("connect_timeout_ms")
    seconds = max(constant, adapter.scene.seconds("connect_timeout_ms")) + SLACK
    id = adapter.begin("connect", port=adapter.scene.port)
    await adapter.expect_error(id, "CONNECTION_FAILED", "AG-CONNECT-FAILED", seconds)
    await adapter.expect_status("none", "AG-CONNECT-FAILED")
    if len(adapter.statuses()) > 1:
        raise Broken("AG-CONNECT-FAILED", "the status stays none", ", ".join(adapter.statuses()))


@case(covers=["AG-CONNECT", "AG-DISCONNECT", "AG-STATUS-CHANGED", "AG-ONLY-CHANGES"])
async def provider_connects_and_reconnects(adapter: Adapter) -> None:
    """The runner sends `connect` twice, `disconnect` twice, and `connect` again. It expects the
    statuses `idle`, `none` and `idle`."""
    await adapter.start_with_agent()
    port = await adapter.open_workspace()
    await adapter.connect_provider(port)
    await asyncio.sleep(SETTLE)
    await adapter.expect_status("idle", "AG-CONNECT")
    for _ in range(2):
        await adapter.ask("disconnect", "AG-DISCONNECT")
        await adapter.expect_status("none", "AG-DISCONNECT")
    await adapter.keeps_status(lambda: None, "AG-DISCONNECT")
    await _expect_no_session(adapter, "AG-DISCONNECT")
    await adapter.expect_result("isRunning", {"running": True}, "AG-DISCONNECT")
    await adapter.connect_provider(port, rule="AG-DISCONNECT")
    await adapter.expect_status("idle", "AG-DISCONNECT")
    expect_only_changes(adapter)


@case(covers=["AG-CONNECT-FAILED"])
async def unreachable_server_fails_the_connect(adapter: Adapter) -> None:
    """The runner sends `connect` for a port on which nothing listens, and expects the error
    `CONNECTION_FAILED`."""
    await adapter.meet_working()
    await fails_to_connect(adapter)


@case(covers=["AG-CONNECT-FAILED"], waits=30)
async def silent_server_fails_the_connect(adapter: Adapter) -> None:
    """The runner sends `connect` for a port that accepts connections and never answers. It expects
    the error `CONNECTION_FAILED`."""

    async def stay_silent(reader: asyncio.StreamReader, _: asyncio.StreamWriter) -> None:
        await reader.read()

    await adapter.meet_working()
    await adapter.scene.listen(adapter.scene.port, stay_silent)
    await fails_to_connect(adapter)


@case(covers=["AG-SERVER-GONE", "AG-TERMINAL"])
async def status_is_none_without_a_server(adapter: Adapter) -> None:
    """A connected workspace's server is restarted, killed and stopped. The runner expects the
    status `none` each time, and no change in a second workspace, whose variables differ."""
    await adapter.start_with_agent()
    other = new_workspace(adapter.scene, "other")
    await adapter.open_workspace(other)
    await adapter.open_workspace()
    ours, theirs = [
        (await adapter.ask("getEnvironmentVariables", "AG-METHODS", each))["variables"]
        for each in (adapter.workspace, other)
    ]
    if ours == theirs:
        expected = "variables that tell two workspaces' servers apart"
        adapter.scene.report("AG-TERMINAL", expected, f"the same values for {dumps(sorted(ours))}")
    port = await adapter.restart_server()
    await asyncio.sleep(SETTLE)
    await adapter.expect_status("none", "AG-SERVER-GONE")
    await adapter.connect_provider(port)
    await adapter.expect_status("idle", "AG-CONNECT")
    system.kill([await adapter.process_on(port)])
    await adapter.expect_status("none", "AG-SERVER-GONE")
    await adapter.expect_told("serverStopped", 2, "AG-CRASH")
    await _expect_no_session(adapter, "AG-SERVER-GONE")
    port = await adapter.open_workspace()
    # Only its connection tells this one of the stop. An adapter may refuse such a guest.
    guest = new_workspace(adapter.scene, "guest")
    visit = adapter.begin("connect", guest, port=port)
    await adapter.link.responses.take(PATIENCE, lambda each: each["id"] == visit)
    await adapter.ask("stopServer", "AG-STOP")
    for workspace in (adapter.workspace, guest):
        await adapter.expect_status("none", "AG-SERVER-GONE", workspace)
    await adapter.expect_status("idle", "AG-SERVER-GONE", other)


@case(covers=["AG-BUSY", "AG-STATUS-CHANGED"])
async def working_agent_is_busy(adapter: Adapter) -> None:
    """The runner gives the agent something to do, through the adapter's driver unless it is
    OpenCode. It expects the status `busy`, and then `idle` again."""
    await adapter.start_with_agent()
    if adapter.is_scripted:
        await adapter.open_workspace()
        server, session = adapter.last_server(), await adapter.session()
        server.set_status(session, "busy")
        await adapter.expect_status("busy", "AG-BUSY")
        server.set_status(session, "idle")
    else:
        await adapter.scene.need("give_work")
        port = await adapter.open_workspace()
        action = adapter.scene.driver.begin("give_work", workspace=adapter.workspace, port=port)
        if await adapter.scene.driver.answer(action, adapter.start_seconds) is None:
            raise NoVerdict(f"the driver did not answer give_work in {adapter.start_seconds:g} s")
    if not await adapter.link.until(PATIENCE, lambda: "busy" in adapter.statuses()):
        raise Broken("AG-BUSY", "statusChanged with busy", ", ".join(adapter.statuses()))
    await adapter.expect_status("idle", "AG-BUSY")
