"""How a plugin runs and acks commands."""

import asyncio
from functools import partial
from typing import Any

from plugwire import strict_json
from plugwire.bindings.socketio.as_host import PluginLink
from plugwire.bindings.socketio.packets import Kind, compose, is_ack
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.codehydra.messages import (
    AWKWARD_STRINGS,
    PLAIN_VALUES,
    command,
    wrong_arguments,
)
from plugwire.profiles.codehydra.plugin import CommandPlugin
from plugwire.strict_json import dumps, same

_EDITOR = ["define_command", "command"]
_HOLDING = [*_EDITOR, "release_command"]


async def _expect_no_run(plugin: CommandPlugin, name: str, rule: str, why: str) -> None:
    if run := await plugin.next_run(name, SETTLE):
        raise Broken(rule, f"{name} is not run {why}", f"it runs with {dumps(run.get('args'))}")


async def _expect_data(link: PluginLink, id: int, data: Any, rule: str = "CH-RESULT") -> None:
    ack = await link.ack(id)
    result = ack.payload[0]
    if not (result["success"] and "data" in result and same(result["data"], data)):
        raise Broken(rule, f"a success with /0/data = {dumps(data)}", str(ack))


async def _round_trip(
    plugin: CommandPlugin, link: PluginLink, values: list[Any], rule: str | None
) -> None:
    """The values go in as arguments, and each comes out as a result."""
    for number, value in enumerate(values):
        name = f"plugwire.value{number}"
        await plugin.scene.act("define_command", command=name, returns=value)
        id = link.emit(command(name, values))
        await plugin.expect_run(name, values, rule or "CH-RUN")
        await _expect_data(link, id, value, rule or "CH-RESULT")


@case(covers=["CH-ACK", "CH-ACK-SHAPE"])
async def every_valid_command_is_acked(plugin: CommandPlugin) -> None:
    """The runner sends each valid sample of `command`, and expects a valid ack, whether a success
    or a failure."""
    vectors = plugin.scene.vectors("command", valid=True)
    link = await plugin.start()
    for vector in vectors:
        await link.ack(link.emit(vector.text, message="command"))


@case(covers=["CH-ACK"])
async def burst_of_commands_is_acked(plugin: CommandPlugin) -> None:
    """The runner sends twenty commands without waiting for acks, and expects an ack for each."""
    link = await plugin.start_working()
    for id in [link.emit(command("plugwire.probe", [number])) for number in range(20)]:
        await link.ack(id)


@case(covers=["CH-RUN"], needs=_EDITOR)
async def command_runs_once_with_its_arguments(plugin: CommandPlugin) -> None:
    """The runner sends commands whose `args` is absent, is empty, holds one array, and holds
    several values. It expects each to run once, with the items of `args` as arguments."""
    link = await plugin.start()
    await plugin.scene.act("define_command", command="plugwire.run")
    for args in (None, [], [[1, 2]], PLAIN_VALUES):
        await link.ack(link.emit(command("plugwire.run", args)))
        await plugin.expect_run("plugwire.run", args or [])
    await _expect_no_run(plugin, "plugwire.run", "CH-RUN", "more often than it was sent")


@case(covers=["CH-RESULT"], needs=_EDITOR)
async def result_is_acked_as_data(plugin: CommandPlugin) -> None:
    """The runner sends commands that return values of every type, including `false`, `0` and empty
    ones, and expects each value as `data` in the ack."""
    await _round_trip(plugin, await plugin.start(), [*PLAIN_VALUES, ""], None)


@case(covers=["CH-RESULT"], needs=["define_command"])
async def void_command_is_a_success(plugin: CommandPlugin) -> None:
    """The runner sends a command that returns nothing, and expects a success whose `data` is absent
    or null."""
    link = await plugin.start()
    await plugin.scene.act("define_command", command="plugwire.void")
    ack = await link.ack(link.emit(command("plugwire.void")))
    if not ack.payload[0]["success"] or ack.payload[0].get("data") is not None:
        raise Broken("CH-RESULT", "a success without data", str(ack))


@case(covers=["JSON-WHOLE-STRINGS"], needs=_EDITOR)
async def strings_stay_whole(plugin: CommandPlugin) -> None:
    """A command's arguments and result hold U+0000, quotes, line ends and characters beyond U+FFFF.
    The runner expects the plugin to pass them on unchanged."""
    link = await plugin.start()
    await _round_trip(plugin, link, ["plain"], None)
    await _round_trip(plugin, link, list(AWKWARD_STRINGS), "JSON-WHOLE-STRINGS")


@case(covers=["JSON-NULL"], needs=_EDITOR)
async def null_is_kept(plugin: CommandPlugin) -> None:
    """A command's arguments and result are null or contain null. The runner expects the plugin to
    pass them on unchanged."""
    await _round_trip(plugin, await plugin.start(), [None, {"a": None}, [None]], "JSON-NULL")


@case(covers=["JSON-EXACT-NAMES", "JSON-UNKNOWN-MEMBERS", "JSON-ANY-SPELLING"], needs=_EDITOR)
async def odd_requests_run_the_right_command(plugin: CommandPlugin) -> None:
    """The runner sends commands with unknown members, with unusual white space and escapes, and
    with names that only resemble `args`. It expects the right arguments each time."""
    link = await plugin.start()
    await plugin.scene.act("define_command", command="plugwire.odd")
    name, request = command("plugwire.odd", ["right"])
    lookalikes = {"ARGS": ["wrong"], "args\0x": ["wrong"], **request, "Args": ["wrong"]}
    for rule, text in {
        "CH-RUN": dumps([name, request]),
        "JSON-UNKNOWN-MEMBERS": dumps([name, {"plugwireFirst": 1, **request}]),
        "JSON-ANY-SPELLING": strict_json.respelt([name, request]),
        "JSON-EXACT-NAMES": dumps([name, lookalikes]),
    }.items():
        link.emit(text, message=name)
        await plugin.expect_run("plugwire.odd", ["right"], rule)


@case(covers=["CH-FAILURE"], needs=["define_command"])
async def failure_is_acked_with_its_message(plugin: CommandPlugin) -> None:
    """The runner sends commands that throw, once with control characters in the message, and one
    that does not exist. It expects a failure with the editor's message for each."""
    link = await plugin.start()
    await plugin.scene.act("define_command", command="plugwire.throw", throws="the disk is on fire")
    coloured = f"\x1b[31m{' '.join(AWKWARD_STRINGS)}\x7f\x1b[0m"
    await plugin.scene.act("define_command", command="plugwire.shout", throws=coloured)
    for name, message in (
        ("plugwire.throw", "the disk is on fire"),
        ("plugwire.shout", coloured),
        ("plugwire.absent", "plugwire.absent"),
    ):
        ack = await link.ack(link.emit(command(name)), "CH-FAILURE")
        if ack.payload[0]["success"] or message not in ack.payload[0]["error"]:
            raise Broken("CH-FAILURE", f"a failure whose /0/error holds {dumps(message)}", str(ack))
    await link.still_answers()


async def _begin_held(plugin: CommandPlugin, link: PluginLink, id: int | None = None) -> int:
    await plugin.scene.act("define_command", command="plugwire.slow", returns="late", held=True)
    id = link.emit(command("plugwire.slow"), id=id)
    await plugin.expect_run("plugwire.slow", [])
    return id


@case(covers=["CH-RESULT"], needs=_HOLDING)
async def ack_waits_for_the_command(plugin: CommandPlugin) -> None:
    """The runner sends a slow command, and expects the ack only after the command has ended, with
    its result."""
    link = await plugin.start()
    id = await _begin_held(plugin, link)
    if early := await link.packets.take(SETTLE, lambda each: is_ack(each, id)):
        raise Broken("CH-RESULT", "no ack while the command runs", str(early))
    await plugin.scene.act("release_command", command="plugwire.slow")
    await _expect_data(link, id, "late")


@case(covers=["CH-CONCURRENT", "SIO-ACK-ID"], needs=_HOLDING)
async def slow_command_holds_up_no_other(plugin: CommandPlugin) -> None:
    """The runner sends a slow command and then a quick one. It expects the quick one to be acked
    first, and each ack to have its own id and result."""
    link = await plugin.start()
    await plugin.scene.act("define_command", command="plugwire.fast", returns="early")
    slow = await _begin_held(plugin, link)
    fast = link.emit(command("plugwire.fast"))
    ack = await link.expect(
        "CH-CONCURRENT", f"the ack of event {fast}", lambda each: each.kind is Kind.ACK
    )
    if ack.id != fast:
        raise Broken("SIO-ACK-ID", f"the ack of event {fast}", str(ack))
    await plugin.scene.act("release_command", command="plugwire.slow")
    await _expect_data(link, slow, "late", "SIO-ACK-ID")


@case(covers=["CH-RESULT"], needs=_HOLDING)
async def large_results_end_together(plugin: CommandPlugin) -> None:
    """The runner makes forty commands end at the same moment, each with a result of 200 kB, and
    expects every ack."""
    link, name, result = await plugin.start(), "plugwire.large", "0123456789" * 20_000
    await plugin.scene.act("define_command", command=name, returns=result, held=True)
    ids = [link.emit(command(name)) for _ in range(40)]
    for _ in ids:
        if not await plugin.next_run(name, PATIENCE):
            raise Skip("needs a plugin that runs forty commands at once")
    await plugin.scene.act("release_command", command=name)
    for id in ids:
        await _expect_data(link, id, result)


@case(covers=["SIO-STALE-ACK"], needs=_HOLDING, waits=2)
async def ack_does_not_outlive_its_connection(plugin: CommandPlugin) -> None:
    """The runner cuts the connection while a command runs, and lets it end after the plugin has
    reconnected. It expects no ack on the new connection."""
    old = await plugin.start()
    await _begin_held(plugin, old, id=500)
    old.socket.wire.cut()
    new = await plugin.admit("CH-RECONNECT", plugin.return_seconds)
    new.stray_rule = "SIO-STALE-ACK"
    await asyncio.sleep(SETTLE / 2)
    await plugin.scene.act("release_command", command="plugwire.slow")
    await new.still_answers()
    await asyncio.sleep(SETTLE)


async def expect_failure_acks(link: PluginLink, texts: list[str], rule: str) -> None:
    """Each of those invalid events gets one, and the plugin goes on."""
    for text in texts:
        expected = f"a failure ack for {text}"
        ack = await link.expect(rule, expected, partial(is_ack, id=link.emit(text)))
        is_invalid = link.scene.protocol.schemas["command.reply"].fault(ack.payload)
        if is_invalid or ack.payload[0]["success"]:
            raise Broken(rule, expected, str(ack))
    await link.still_answers(rule)


@case(covers=["CH-CHECK"])
async def invalid_request_gets_a_failure(plugin: CommandPlugin) -> None:
    """The runner sends each invalid sample of `command`, and expects each to be acked with a
    failure."""
    requests = wrong_arguments(plugin.scene, "command")
    link = await plugin.start()
    await link.telling_ack()
    await expect_failure_acks(link, requests, "CH-CHECK")


@case(covers=["CH-CHECK"], needs=_EDITOR)
async def invalid_request_is_not_run(plugin: CommandPlugin) -> None:
    """The runner sends `command` events that name a real command, but whose `args` is not an array.
    It expects the command not to run."""
    link = await plugin.start()
    await plugin.scene.act("define_command", command="plugwire.guarded")
    link.emit(command("plugwire.guarded"))
    await plugin.expect_run("plugwire.guarded", [])
    for args in ("ab", {"0": "a"}, 7):
        text = dumps(["command", {"command": "plugwire.guarded", "args": args}])
        link.emit(text)
        await link.still_answers("CH-CHECK")
        await _expect_no_run(plugin, "plugwire.guarded", "CH-CHECK", f"for {text}")


@case(covers=["CH-UNKNOWN-EVENT"])
async def unknown_events_are_ignored(plugin: CommandPlugin) -> None:
    """The runner sends events that the protocol lacks, with and without ack ids, and expects the
    plugin to keep answering."""
    link = await plugin.start_working()
    link.send(compose(Kind.EVENT, ["plugwire:unknown"]))
    link.send(compose(Kind.EVENT, ["plugwire:unknown", {"a": 1}, None]))
    link.emit(["plugwire:unknown", {}])
    await asyncio.sleep(SETTLE)
    await link.still_answers("CH-UNKNOWN-EVENT")


@case(covers=["CH-UNKNOWN-EVENT"], needs=_EDITOR)
async def unknown_event_runs_no_command(plugin: CommandPlugin) -> None:
    """The runner sends events with other names than `command`, whose argument names a real command.
    It expects that command not to run."""
    link = await plugin.start_working()
    await plugin.scene.act("define_command", command="plugwire.guarded")
    for name in ("plugwire:unknown", "COMMAND", "command:other"):
        link.emit([name, {"command": "plugwire.guarded"}])
    await link.still_answers("CH-UNKNOWN-EVENT")
    await _expect_no_run(
        plugin, "plugwire.guarded", "CH-UNKNOWN-EVENT", "for an event of another name"
    )
