"""A host's workspaces and adapters, through its driver."""

import asyncio
import os
import time
from typing import Any

from plugwire.bindings.stdio.as_plugin import Host, Relay
from plugwire.bindings.stdio.link import HostLink, Link
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Message
from plugwire.profiles.agent.adapter import TOO_SCALED
from plugwire.profiles.agent.played import played, serve
from plugwire.profiles.agent.workspaces import new_workspace
from plugwire.strict_json import dumps, same

_BASICS = ["open_workspace", "get_status"]
_BINARY = "plugwire-agent"


def _requests(link: Link, method: str) -> list[Message]:
    return [each["params"] for each in link.history if each.get("method") == method]


def _begin(host: Host, action: str, workspace: str, **members: Any) -> int:
    return host.scene.driver.begin(action, workspace=workspace, **members)


async def _succeeds(host: Host, action: int, rule: str) -> Any:
    answer = await host.outcome(action, rule, "the action succeeds")
    if "result" not in answer:
        raise Broken(rule, "the action succeeds", dumps(answer))
    return answer["result"]


async def _open(host: Host, name: str, rule: str = "AG-OPEN", **members: Any) -> str:
    workspace = new_workspace(host.scene, name)
    await _succeeds(host, _begin(host, "open_workspace", workspace, **members), rule)
    return workspace


async def _expect_counts(host: Host, idle: int, busy: int, rule: str) -> None:
    status = "mixed" if idle and busy else "idle" if idle else "busy" if busy else "none"
    wanted = {"status": status, "counts": {"idle": idle, "busy": busy}}
    deadline = time.monotonic() + PATIENCE
    while True:
        answer = await host.outcome(host.scene.driver.begin("get_status"), rule, dumps(wanted))
        given = {name: answer.get(name) for name in wanted}
        if isinstance(counts := given["counts"], dict):
            given["counts"] = {name: counts.get(name) for name in ("idle", "busy")}
        if same(given, wanted):
            return
        if time.monotonic() > deadline:
            raise Broken(rule, dumps(wanted), dumps(given))
        await asyncio.sleep(0.1)


async def _begin_adding(host: Host) -> tuple[int, HostLink, Relay]:
    """A second agent type, named "second", whose adapter has yet to answer."""
    relay = Relay(host)
    await relay.install(host.scene.folder / "second")
    action = host.scene.driver.begin(
        "add_agent", agent="second", command=[relay.path], binary=_BINARY
    )
    return action, await relay.next_link("AG-FACTORY", 2 * PATIENCE), relay


async def _add_agent(host: Host) -> tuple[HostLink, Relay]:
    action, link, relay = await _begin_adding(host)
    await host.greet(link)
    await _succeeds(host, action, "AG-FACTORY")
    if (given := _requests(link, "initialize")[0].get("binary")) != _BINARY:
        raise Broken("AG-FACTORY", f"initialize with the binary {_BINARY}", dumps(given))
    return link, relay


@case(covers=["AG-INHERIT"])
async def adapter_inherits_the_environment(host: Host) -> None:
    """The runner looks at the environment of the adapter that the host has started, and expects to
    find the host's `PATH` and `HOME` there."""
    link = await host.meet_working()
    family = host.scene.testee.family() if host.scene.testee else []
    own = system.environment_of(family[0]) if family else None
    given = system.environment_of(link.process) if link.process else None
    if own is None or given is None:
        raise Skip("needs a system that shows the runner an adapter's environment")
    if lost := [name for name in ("PATH", "HOME") if name in own and name not in given]:
        raise Broken("AG-INHERIT", f"an adapter with {' and '.join(lost)}", "one without")


@case(covers=["AG-OPEN"], needs=_BASICS)
async def workspace_is_started_and_connected(host: Host) -> None:
    """The runner has the host open a workspace, and delays its answer to `startServer`. It expects
    `connect` only after that answer."""
    link = await host.meet_working()
    workspace = new_workspace(host.scene, "é 🔌")
    link.held.add("startServer")
    action = _begin(host, "open_workspace", workspace, environment={"PLUGWIRE_GIVEN": "é"})
    start = await link.request("startServer", "AG-OPEN")
    if start["params"].get("environment", {}).get("PLUGWIRE_GIVEN") != "é":
        raise Broken("AG-OPEN", "a start with the caller's environment", dumps(start))
    await asyncio.sleep(SETTLE / 2)
    if start["params"]["workspace"] != workspace or _requests(link, "connect"):
        raise Broken("AG-OPEN", f"only the start of {workspace} so far", dumps(link.history[-1]))
    serve(link, start)
    result = await _succeeds(host, action, "AG-OPEN")
    port = played(link).ports[workspace]
    connects = [(each["workspace"], each["port"]) for each in _requests(link, "connect")]
    if (
        connects != [(workspace, port)]
        or not isinstance(result, dict)
        or result.get("port") != port
    ):
        raise Broken("AG-OPEN", f"one connect, to port {port}", dumps([connects, result]))
    await _expect_counts(host, 1, 0, "AG-AGGREGATE")


@case(covers=["AG-HOST-ERROR"], needs=_BASICS)
async def errors_reach_the_caller(host: Host) -> None:
    """The runner fails two `startServer` requests with different codes, and then a `connect`. It
    expects the host to report each code."""
    link = await host.meet_working()
    await _open(host, "fine")
    number = host.scene.protocol.constants["agent_error"]
    for method, code in (
        ("startServer", "SERVER_START_FAILED"),
        ("startServer", "TIMEOUT"),
        ("connect", "CONNECTION_FAILED"),
    ):
        link.held = {"initialize", method}
        if len(connects := _requests(link, "connect")) > 1:
            raise Broken("AG-HOST-ERROR", "no connect after a failed start", dumps(connects[-1]))
        action = _begin(host, "open_workspace", new_workspace(host.scene, code))
        request = await link.request(method, "AG-OPEN")
        error = {"code": code, "message": "It failed"}
        link.refuse(request, number, "It failed", error)
        # A host may try again before it gives up.
        deadline = time.monotonic() + PATIENCE
        while not (answer := await host.scene.driver.answer(action, 0.05)):
            if time.monotonic() > deadline:
                raise Broken("AG-HOST-ERROR", "the action fails", f"nothing for {PATIENCE:g} s")
            if again := await link.requests.take(0):
                link.refuse(again, number, "It failed", error)
        failure = answer.get("failure")
        data = failure.get("data") if isinstance(failure, dict) else None
        if not isinstance(data, dict) or data.get("code") != code:
            raise Broken("AG-HOST-ERROR", f"a failure with {code} in its data", dumps(answer))
    await _expect_counts(host, 1, 0, "AG-AGGREGATE")


@case(covers=["AG-AGGREGATE"], needs=_BASICS)
async def statuses_are_counted(host: Host) -> None:
    """The runner changes the statuses of three workspaces, and expects the host's overall status to
    go through none, idle, mixed and busy."""
    link = await host.meet_working()
    await _expect_counts(host, 0, 0, "AG-AGGREGATE")
    workspaces = [await _open(host, name) for name in "abc"]
    await _expect_counts(host, 3, 0, "AG-AGGREGATE")
    for busy, workspace in enumerate(workspaces, 1):
        played(link).set_status(workspace, "busy")
        link.notify("statusChanged", {"workspace": workspace, "status": "busy"})
        await _expect_counts(host, 3 - busy, busy, "AG-AGGREGATE")
    for gone, workspace in enumerate(workspaces, 1):
        played(link).set_status(workspace, "none")
        await _expect_counts(host, 0, 3 - gone, "AG-AGGREGATE")


@case(covers=["AG-AGGREGATE"], needs=_BASICS)
async def only_valid_statuses_count(host: Host) -> None:
    """The runner reports an invalid status for a busy workspace, and a valid status for a workspace
    that is not open. It expects the host to ignore both."""
    link = await host.meet_working()
    first, second = await _open(host, "a"), await _open(host, "b")
    played(link).set_status(first, "busy")
    await _expect_counts(host, 1, 1, "AG-AGGREGATE")
    link.notify("statusChanged", {"workspace": first, "status": "gone"})
    link.notify("statusChanged", {"workspace": f"{first}2", "status": "idle"})
    played(link).set_status(second, "busy")
    await _expect_counts(host, 0, 2, "AG-AGGREGATE")


@case(covers=["AG-RECONNECT"], needs=[*_BASICS, "restart_workspace"])
async def restart_is_followed_by_a_connect(host: Host) -> None:
    """The runner has the host restart a busy workspace, and again after its server has crashed,
    which changes the port. It expects `connect` after each restart."""
    link = await host.meet_working()
    workspace = await _open(host, "a")
    played(link).set_status(workspace, "busy")
    await _expect_counts(host, 0, 1, "AG-AGGREGATE")
    for crashes in (False, True):
        if crashes:
            played(link).crash(workspace)
            await link.still_answers("RPC-ANSWER")
        await _succeeds(host, _begin(host, "restart_workspace", workspace), "AG-RECONNECT")
        await _expect_counts(host, 1, 0, "AG-RECONNECT")
        if (status := played(link).statuses[workspace]) != "idle":
            raise Broken("AG-RECONNECT", "a restart and a connect", f"a provider that is {status}")
        port, last = played(link).ports.get(workspace), _requests(link, "connect")[-1]
        if last["port"] != port:
            raise Broken("AG-RECONNECT", f"a connect to the restart's port, {port}", dumps(last))


@case(covers=["AG-CLOSE"], needs=[*_BASICS, "close_workspace"])
async def closing_stops_the_server(host: Host) -> None:
    """The runner has the host close one of two workspaces, and then reports a status for it. It
    expects its server to be stopped, and that status to be ignored."""
    link = await host.meet_working()
    closed, kept = await _open(host, "a"), await _open(host, "b")
    await _succeeds(host, _begin(host, "close_workspace", closed), "AG-CLOSE")
    if played(link).running != {kept}:
        raise Broken("AG-CLOSE", f"only {kept} has a server", dumps(sorted(played(link).running)))
    link.notify("statusChanged", {"workspace": closed, "status": "idle"})
    played(link).set_status(kept, "busy")
    await _expect_counts(host, 0, 1, "AG-CLOSE")


@case(covers=["AG-ONE-SPELLING"], needs=_BASICS)
async def spellings_are_one_workspace(host: Host) -> None:
    """The runner has the host open one workspace under three spellings of its path, and expects
    only one server to be started."""
    link = await host.meet_working()
    workspace = await _open(host, "a")
    for spelling in (workspace + os.sep, workspace + "/.././/a".replace("/", os.sep)):
        await host.outcome(_begin(host, "open_workspace", spelling), "AG-OPEN", "an outcome")
    if (started := played(link).running) != {workspace}:
        raise Broken("AG-ONE-SPELLING", workspace, dumps(sorted(started)))
    await _expect_counts(host, 1, 0, "AG-AGGREGATE")


@case(covers=["AG-FACTORY", "AG-AGGREGATE"], needs=[*_BASICS, "add_agent"])
async def each_type_has_its_adapter(host: Host) -> None:
    """The runner has the host open two workspaces for each of two agent types. One adapter also
    reports a status for the other's workspace, which the host is to ignore."""
    first = await host.meet_working()
    second, relay = await _add_agent(host)
    ones = {await _open(host, name, "AG-FACTORY") for name in "ab"}
    others = {await _open(host, name, "AG-FACTORY", agent="second") for name in "cd"}
    if relay.links.items or host.relay.links.items:
        raise Broken("AG-FACTORY", "one adapter for each type", "another")
    if (played(first).running, played(second).running) != (ones, others):
        received = dumps([sorted(played(each).running) for each in (first, second)])
        raise Broken("AG-FACTORY", "two workspaces with each adapter", received)
    second.notify("statusChanged", {"workspace": min(ones), "status": "none"})
    played(second).set_status(min(others), "busy")
    await _expect_counts(host, 3, 1, "AG-AGGREGATE")


@case(covers=["AG-ADAPTER-GONE"], needs=[*_BASICS, "add_agent"])
async def dead_adapters_workspaces_are_none(host: Host) -> None:
    """One of two adapters exits while its workspace is busy. The runner expects the host to stop
    counting that workspace, and to keep serving the other adapter."""
    await host.meet_working()
    second, _ = await _add_agent(host)
    await _open(host, "a")
    played(second).set_status(await _open(host, "b", agent="second"), "busy")
    await _expect_counts(host, 1, 1, "AG-AGGREGATE")
    host.scene.forbid_exit("RPC-PLUGIN-GONE")
    second.close()
    await _expect_counts(host, 1, 0, "AG-ADAPTER-GONE")
    await _open(host, "c", "AG-ADAPTER-GONE")


@case(covers=["AG-ISOLATION"], needs=_BASICS)
async def stalled_start_holds_up_no_other(host: Host) -> None:
    """The runner leaves one workspace's `startServer` unanswered, and expects the host to open
    another workspace meanwhile."""
    link = await host.meet_working()
    link.held.add("startServer")
    stalled = _begin(host, "open_workspace", new_workspace(host.scene, "a"))
    await link.request("startServer", "AG-OPEN")
    link.held.discard("startServer")
    await _open(host, "b", "AG-ISOLATION")
    # Under a large time scale the first start may have timed out, and so have made way.
    if await host.scene.driver.answer(stalled, 0):
        raise Skip(TOO_SCALED)
    await _expect_counts(host, 1, 0, "AG-ISOLATION")


@case(covers=["AG-ISOLATION"], needs=[*_BASICS, "add_agent"])
async def stalled_adapter_holds_up_no_other(host: Host) -> None:
    """One of two adapters does not answer `initialize`. The runner expects the host to open a
    workspace with the other."""
    await host.meet_working()
    stalled, _, _ = await _begin_adding(host)
    await _open(host, "a", "AG-ISOLATION")
    if await host.scene.driver.answer(stalled, 0) and host.scene.stage.settings.time_scale > 1:
        raise Skip(TOO_SCALED)
    await _expect_counts(host, 1, 0, "AG-ISOLATION")


@case(covers=["AG-ISOLATION"], needs=[*_BASICS, "add_agent"])
async def missing_adapter_holds_up_no_other(host: Host) -> None:
    """The program of one of two adapters does not exist. The runner expects the host to open a
    workspace with the other."""
    await host.meet_working()
    host.scene.forbid_exit("AG-ISOLATION")
    host.scene.driver.begin("add_agent", agent="second", command=[f"{host.scene.folder}/absent"])
    await asyncio.sleep(SETTLE)
    await _open(host, "a", "AG-ISOLATION")


@case(covers=["AG-ISOLATION"], needs=[*_BASICS, "add_agent"])
async def noisy_adapter_holds_up_no_other(host: Host) -> None:
    """One of two adapters writes 1 MiB of garbage, and then half a frame. The runner expects the
    host to keep serving the other."""
    first = await host.meet_working()
    second, _ = await _add_agent(host)
    workspace = await _open(host, "a")
    host.scene.forbid_exit("AG-ISOLATION")
    second.stray_rule = None
    second.abandon()
    second.write((b"\xff" + b"noise " * 5461 + b"\n") * 32, "(1 MiB of noise)")
    second.write(b'Content-Length: 90\r\n\r\n{"jsonrpc":')
    await asyncio.sleep(SETTLE)
    played(first).set_status(workspace, "busy")
    await _open(host, "b", "AG-ISOLATION")
    await _expect_counts(host, 1, 1, "AG-ISOLATION")
