"""How a plugin sets its workspace up, follows the agent's terminal, and lets go of both."""

import asyncio
from typing import Any

from plugwire.bindings.socketio.as_host import PluginLink
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.codehydra.v2.messages import LIFECYCLE, NEW_WORKSPACE, NO_AGENT, SHUTDOWN
from plugwire.profiles.codehydra.v2.plugin import CallingPlugin, Line
from plugwire.strict_json import dumps

_CLOSE_EDITORS = "workbench.action.closeAllEditors"
_RESET = (
    "workbench.action.closeSidebar",
    "workbench.action.closeAuxiliaryBar",
    "workbench.action.editorLayoutSingle",
    _CLOSE_EDITORS,
)


async def _start_with(plugin: CallingPlugin, **changes: Any) -> PluginLink:
    """For a fresh plugin, whose first `config` this is."""
    plugin.config = NEW_WORKSPACE | changes
    return await plugin.start_working()


async def _closes_editors(plugin: CallingPlugin) -> bool:
    return bool(
        await plugin.editor_event(
            "command", PATIENCE, lambda each: each.get("command") == _CLOSE_EDITORS
        )
    )


async def _next_reset(plugin: CallingPlugin, seconds: float) -> str | None:
    run = await plugin.editor_event("command", seconds, lambda each: each.get("command") in _RESET)
    return run["command"] if run else None


def _is_agents(terminal: Line) -> bool:
    env = terminal.get("env")
    return bool(terminal.get("open")) and isinstance(env, dict) and "PLUGWIRE_AGENT" in env


async def _agent_terminal(plugin: CallingPlugin) -> Line:
    terminal = await plugin.editor_event("terminal", PATIENCE, _is_agents)
    if terminal is None:
        raise Broken("CH-AGENT", f"a terminal with {dumps(plugin.config['env'])}", "none")
    return terminal


@case(covers=["CH-RESET"], needs=["command"], fresh=True)
async def first_config_resets_the_layout(plugin: CallingPlugin) -> None:
    """The runner's first `config` has `resetWorkspace` true. It expects the plugin to close all
    editors."""
    await _start_with(plugin)
    if not await _closes_editors(plugin):
        raise Broken("CH-RESET", f"{_CLOSE_EDITORS} is run", "it is not")


@case(covers=["CH-RESET-ASKED"], needs=["command"], fresh=True)
async def reopened_workspace_keeps_its_layout(plugin: CallingPlugin) -> None:
    """The runner's first `config` names an agent, and has `resetWorkspace` false. It expects the
    editor's layout to be left alone."""
    await _start_with(plugin, resetWorkspace=False)
    if run := await _next_reset(plugin, 2 * SETTLE):
        raise Broken("CH-RESET-ASKED", "the layout is left alone", f"{run} is run")


@case(covers=["CH-REQUEST-CHECK"], needs=["command"], fresh=True)
async def invalid_config_resets_nothing(plugin: CallingPlugin) -> None:
    """The runner's first `config` has the string "false" as `resetWorkspace`, and a valid one
    follows. It expects the editor's layout to be left alone."""
    invalid = plugin.config = NEW_WORKSPACE | {"resetWorkspace": "false"}
    link = await plugin.start()
    # A plugin may hold its commands until it has a config that it can use.
    plugin.config = NO_AGENT
    plugin.configure(link)
    await link.still_answers()
    if run := await _next_reset(plugin, 2 * SETTLE):
        expected = f"the invalid config {dumps(invalid)} is ignored"
        raise Broken("CH-REQUEST-CHECK", expected, f"{run} is run")


async def _reconnect(plugin: CallingPlugin, link: PluginLink) -> None:
    link.socket.wire.cut()
    await plugin.comes_back("CH-RECONNECT")


async def _configure_twice_more(plugin: CallingPlugin, link: PluginLink) -> None:
    """On this connection, and on the next."""
    plugin.configure(link)
    await link.still_answers()
    await _reconnect(plugin, link)


@case(covers=["CH-CONFIG-ONCE"], needs=["command"], waits=2, fresh=True)
async def reconnection_repeats_no_reset(plugin: CallingPlugin) -> None:
    """After a reconnection, the runner again sends a `config` with `resetWorkspace` true. It
    expects no second reset of the layout."""
    link = await _start_with(plugin)
    if not await _closes_editors(plugin):
        raise Skip("needs a plugin that resets the editor's layout when `config` asks for that")
    # Only what has been seen can be repeated. The rest may be a slow first reset.
    seen = {_CLOSE_EDITORS}
    while run := await _next_reset(plugin, SETTLE):
        seen.add(run)
    await _reconnect(plugin, link)
    while run := await _next_reset(plugin, 2 * SETTLE):
        if run in seen:
            raise Broken("CH-CONFIG-ONCE", "no second reset", f"{run} is run again")


@case(covers=["CH-CONFIG-ONCE"], needs=["command"], waits=2, fresh=True)
async def later_config_resets_nothing(plugin: CallingPlugin) -> None:
    """The runner's first `config` asks for no reset, and two later ones, before and after a
    reconnection, ask for one. It expects the layout to be left alone."""
    link = await _start_with(plugin, **NO_AGENT)
    if run := await _next_reset(plugin, SETTLE):
        raise Broken("CH-RESET-ASKED", "the layout is left alone", f"{run} is run")
    plugin.config = NEW_WORKSPACE
    await _configure_twice_more(plugin, link)
    if run := await _next_reset(plugin, 2 * SETTLE):
        raise Broken("CH-CONFIG-ONCE", "no reset but on the first config", f"{run} is run")


async def _expect_no_second_agent(plugin: CallingPlugin, link: PluginLink) -> None:
    await _configure_twice_more(plugin, link)
    if await plugin.editor_event("terminal", 2 * SETTLE, _is_agents):
        raise Broken("CH-CONFIG-ONCE", "one terminal for the agent", "a second")


@case(covers=["CH-CONFIG-ONCE"], needs=["terminal"], waits=2, fresh=True)
async def reconnection_starts_no_second_agent(plugin: CallingPlugin) -> None:
    """The runner repeats a `config` that names an agent, before and after a reconnection, and
    expects no second terminal."""
    link = await _start_with(plugin)
    await _agent_terminal(plugin)
    await _expect_no_second_agent(plugin, link)


@case(covers=["CH-CONFIG-ONCE"], needs=["terminal", "close_terminal"], waits=2, fresh=True)
async def closed_agent_stays_closed(plugin: CallingPlugin) -> None:
    """The user closes the agent's terminal, and the runner sends the same `config` again. It
    expects no new terminal."""
    link = await _start_with(plugin)
    terminal = await _agent_terminal(plugin)
    await plugin.scene.act("close_terminal", terminal=terminal.get("terminal"))
    await _expect_no_second_agent(plugin, link)


@case(covers=["CH-AGENT"], needs=["terminal"], fresh=True)
async def agent_gets_a_terminal(plugin: CallingPlugin) -> None:
    """The runner's first `config` names an agent. It expects a terminal with each of the config's
    variables, including an empty one."""
    await _start_with(plugin)
    given, wanted = (await _agent_terminal(plugin))["env"], plugin.config["env"]
    if any(given.get(name) != value for name, value in wanted.items()):
        raise Broken("CH-AGENT", f"a terminal with {dumps(wanted)}", f"one with {dumps(given)}")


@case(covers=["CH-AGENT"], needs=["terminal"], fresh=True)
async def no_agent_gets_no_terminal(plugin: CallingPlugin) -> None:
    """The runner's first `config` has variables, but its `agentType` is null. It expects no
    terminal for an agent."""
    await _start_with(plugin, agentType=None)
    if await plugin.editor_event("terminal", 2 * SETTLE, _is_agents):
        raise Broken("CH-AGENT", "no terminal for an agent", "one")


async def _expect_lifecycle(plugin: CallingPlugin, event: str) -> None:
    """It must be the next one, since the host acts on each."""
    expected = [LIFECYCLE, {"event": event}]
    note = await plugin.expect_call("CH-LIFECYCLE", expected, lambda _: True)
    if note.payload[1]["event"] != event:
        raise Broken("CH-LIFECYCLE", dumps(expected), str(note))


@case(covers=["CH-LIFECYCLE"], needs=["terminal", "close_terminal"], fresh=True)
async def host_is_told_of_the_agents_terminal(plugin: CallingPlugin) -> None:
    """The agent's terminal opens, and later the user closes it. The runner expects one
    `api:workspace:agentLifecycle` event for each."""
    await _start_with(plugin)
    terminal = await _agent_terminal(plugin)
    await _expect_lifecycle(plugin, "open")
    await asyncio.sleep(SETTLE)
    for early in plugin.calls.items:
        if early.payload[0] == LIFECYCLE:
            raise Broken("CH-LIFECYCLE", "no more while the terminal is open", str(early))
    await plugin.scene.act("close_terminal", terminal=terminal.get("terminal"))
    await _expect_lifecycle(plugin, "close")


async def _shut_down(plugin: CallingPlugin, link: PluginLink) -> None:
    plugin.scene.allow_exit()
    ack = await link.ack(link.emit(SHUTDOWN.event), "CH-RELEASE")
    if not ack.payload[0]["success"]:
        raise Broken("CH-RELEASE", "a success", str(ack))


@case(covers=["CH-RELEASE"], in_walks=False)
async def shutdown_is_acked(plugin: CallingPlugin) -> None:
    """The runner sends `shutdown`, and expects an ack, even if the plugin then exits."""
    await _shut_down(plugin, await plugin.start_working())


@case(covers=["CH-RELEASE-TERMINALS"], needs=["terminal"], fresh=True)
async def shutdown_closes_the_terminals(plugin: CallingPlugin) -> None:
    """The runner sends `shutdown` while the agent's terminal is open, and expects the plugin to
    close that terminal."""
    link = await _start_with(plugin)
    number = (await _agent_terminal(plugin)).get("terminal")
    await _shut_down(plugin, link)
    if not await plugin.editor_event(
        "terminal", PATIENCE, lambda each: each.get("terminal") == number and not each.get("open")
    ):
        raise Broken("CH-RELEASE-TERMINALS", "the agent's terminal is closed", "it is open")
