"""How a host sends commands, and what its caller gets."""

import asyncio
import base64
from typing import Any

from plugwire.bindings.socketio.as_plugin import HostLink, answers_connect
from plugwire.bindings.socketio.packets import Kind, compose, placeholder
from plugwire.bindings.socketio.polling import Polling
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.host import WORKSPACE, CommandHost, failure, is_ours, success
from plugwire.profiles.codehydra.messages import AWKWARD_STRINGS, PLAIN_VALUES, auth, workspace_path
from plugwire.profiles.codehydra.stopwatch import Stopwatch
from plugwire.strict_json import dumps, loads, same

_SENDING = ["send_command"]


def _error(host: CommandHost, name: str) -> dict[str, Any]:
    return failure(host.scene.protocol.constants[f"error_{name}"])


async def _round_trip(
    host: CommandHost, link: HostLink, values: list[Any], rule: str | None
) -> None:
    """The values go out as arguments, and each comes back as a result."""
    for value in values:
        call = await host.call(link, args=values)
        if not same(call.event.payload[1].get("args"), values):
            raise Broken(rule or "CH-COMMAND", f"/1/args = {dumps(values)}", str(call.event))
        call.ack(success(value))
        await host.expect_result(call.action, rule or "CH-OUTCOME", success(value))


@case(covers=["CH-COMMAND"], needs=_SENDING)
async def command_is_sent_as_given(host: CommandHost) -> None:
    """The runner has the host send a command without arguments, with an empty list, and with one
    argument that is an array."""
    link = await host.start_working()
    givens: list[dict[str, Any]] = [{}, {"args": []}, {"args": [[1, 2]]}]
    for members in givens:
        call = await host.call(link, WORKSPACE, "CH-COMMAND", name="plugwire.Given", **members)
        request = call.event.payload[1]
        if request["command"] != "plugwire.Given" or not same(
            request.get("args", []), members.get("args", [])
        ):
            raise Broken(
                "CH-COMMAND", dumps({"command": "plugwire.Given", **members}), str(call.event)
            )
        call.ack({"success": True})


@case(covers=["CH-OUTCOME", "CH-COMMAND"], needs=_SENDING)
async def results_reach_the_caller(host: CommandHost) -> None:
    """The runner acks commands with data of each JSON type, without data, and with a failure. It
    expects the host to pass each result on."""
    link = await host.start_working()
    await _round_trip(host, link, list(PLAIN_VALUES), None)
    for result in ({"success": True}, failure("the disk is on fire")):
        call = await host.call(link)
        call.ack(result)
        await host.expect_result(call.action, "CH-OUTCOME", result)


@case(covers=["CH-OUTCOME"], needs=_SENDING)
async def every_valid_ack_is_taken(host: CommandHost) -> None:
    """The runner acks commands with each valid sample of `command.reply`, and expects the host to
    report a success or a failure to match."""
    vectors = host.scene.vectors("command.reply", valid=True)
    link = await host.start_working()
    for vector in vectors:
        call = await host.call(link)
        link.send(compose(Kind.ACK, vector.text, id=call.event.id))
        succeeded = loads(vector.text)[0]["success"]
        await host.expect_result(call.action, "CH-OUTCOME", {"success": succeeded})


@case(covers=["JSON-WHOLE-STRINGS"], needs=_SENDING)
async def strings_stay_whole(host: CommandHost) -> None:
    """A command's arguments and result hold U+0000, quotes, line ends and characters beyond U+FFFF.
    The runner expects the host to pass them on unchanged."""
    await _round_trip(host, await host.start_working(), list(AWKWARD_STRINGS), "JSON-WHOLE-STRINGS")


@case(covers=["JSON-NULL"], needs=_SENDING)
async def null_is_kept(host: CommandHost) -> None:
    """A command's arguments and result are null or contain null. The runner expects the host to
    pass them on unchanged."""
    await _round_trip(host, await host.start_working(), [None, {"a": None}, [None]], "JSON-NULL")


@case(covers=["CH-ACK-MATCH"], needs=_SENDING)
async def acks_are_matched_by_id(host: CommandHost) -> None:
    """The runner has the host send four commands, including the first of the connection, and acks
    them out of order."""
    await host.launch()
    link = await host.join_as(WORKSPACE)
    calls = [await host.call(link) for _ in range(4)]
    if len({call.event.id for call in calls}) < len(calls):
        raise Broken(
            "CH-ACK-MATCH",
            "an id of its own for each open command",
            ", ".join(str(call.event.id) for call in calls),
        )
    link.send(
        *(compose(Kind.ACK, [success(index)], id=calls[index].event.id) for index in (2, 0, 3, 1))
    )
    for index, call in enumerate(calls):
        await host.expect_result(call.action, "CH-ACK-MATCH", success(index))


@case(covers=["CH-ACK-MATCH", "SIO-NAMESPACE"], needs=_SENDING)
async def foreign_ack_settles_nothing(host: CommandHost) -> None:
    """The runner acks an open command's id from another plugin, and then in another namespace. It
    expects neither ack to end the command."""
    link = await host.start_working()
    stranger = await host.join()
    for rule, sender, namespace in (
        ("CH-ACK-MATCH", stranger, "/"),
        ("SIO-NAMESPACE", link, "/other"),
    ):
        call = await host.call(link)
        sender.send(compose(Kind.ACK, [success("foreign")], id=call.event.id, namespace=namespace))
        answer = await host.scene.driver.answer(call.action, SETTLE)
        if answer and same(answer.get("result"), success("foreign")):
            raise Broken(rule, "the command stays open", f"the result {dumps(answer['result'])}")


@case(covers=["CH-ACK-MATCH"], needs=_SENDING)
async def commands_overlap(host: CommandHost) -> None:
    """The runner keeps two commands open at all times: whenever it acks the older one, it has the
    host send another."""
    link = await host.start_working()
    calls = [await host.call(link)]
    for number in range(4):
        calls.append(await host.call(link))
        calls[number].ack(success(number))
        await host.expect_result(calls[number].action, "CH-ACK-MATCH", success(number))


@case(covers=["CH-NEWEST"], needs=_SENDING)
async def displaced_plugin_takes_no_command_with_it(host: CommandHost) -> None:
    """A newer plugin takes over a workspace, and the older one's connection ends while the newer
    one runs a command. The runner expects that command to succeed."""
    older = await host.start_working()
    call = await host.call(await host.join_as(WORKSPACE), rule="CH-NEWEST")
    older.socket.wire.cut()
    await asyncio.sleep(SETTLE)
    call.ack(success("kept"))
    await host.expect_result(call.action, "CH-NEWEST", success("kept"))


@case(covers=["HTTP-STALL"], needs=_SENDING, upsets=True)
async def frozen_plugin_holds_up_no_other(host: CommandHost) -> None:
    """One plugin stops reading while the host sends it 12 MiB of commands. The runner expects
    commands for another plugin to get through."""
    link = await host.start_working()
    frozen = await host.join_as(path := workspace_path("frozen"))
    await host.commands_reach(frozen, path, "CH-MANY")
    frozen.socket.wire.stop_reading()
    for _ in range(24):
        host.send_command(path, args=["x" * (1 << 19)])
    for _ in range(2):
        await asyncio.sleep(SETTLE)
        await host.commands_reach(link, WORKSPACE, "HTTP-STALL")


@case(covers=["CH-BINARY-ACK"], needs=_SENDING)
async def binary_ack_is_a_result(host: CommandHost) -> None:
    """The runner acks a command with two binary attachments, one of which looks like a packet, and
    expects the host to report a success."""
    link = await host.start_working()
    call = await host.call(link)
    ack = [success([placeholder(0), placeholder(1)])]
    link.send(compose(Kind.ACK, ack, id=call.event.id, attachments=2), b"\x00\xff\x01", b"41")
    await host.expect_result(call.action, "CH-BINARY-ACK", {"success": True})
    await host.commands_reach(link, WORKSPACE, "CH-BINARY-ACK")


@case(covers=["SIO-POLL-PACKETS"], needs=_SENDING)
async def held_poll_gets_a_binary_command(host: CommandHost) -> None:
    """The host sends a command with a binary attachment to a plugin that uses HTTP polling. The
    runner expects the event and the attachment as separate packets."""
    await host.start()
    session = await Polling.open(host)
    await session.post(compose(Kind.CONNECT, auth(WORKSPACE)))
    await session.expect("an answer to CONNECT", answers_connect)
    held = host.scene.spawn(session.poll())
    await asyncio.sleep(SETTLE)
    content = b"\x00\x1e\xff"
    host.send_command(args=[placeholder(0)], attachments=[base64.b64encode(content).decode()])
    await held
    event = await session.expect("the command", is_ours)
    if event.attachments != [content]:
        raise Broken(
            "SIO-POLL-PACKETS",
            f"the attachment {content.hex()}",
            f"{event} with {[each.hex() for each in event.attachments]}",
        )


@case(covers=["CH-STRAY-ACK"])
async def ack_of_no_command_is_harmless(host: CommandHost) -> None:
    """The runner sends two acks, one of them empty, although it got no command. It expects the host
    to keep the connection."""
    link = await host.start()
    link.send(compose(Kind.ACK, [{"success": True}], id=900), compose(Kind.ACK, [], id=901))
    await link.stays("CH-STRAY-ACK")
    await host.join(rule="CH-STRAY-ACK")


@case(covers=["CH-STRAY-ACK"], needs=_SENDING)
async def late_and_repeated_acks_are_harmless(host: CommandHost) -> None:
    """The runner acks one command twice and another after its timeout, and expects a third, open
    command to get its own result."""
    link = await host.start_working()
    settled = await host.call(link)
    settled.ack(success("first"))
    await host.expect_result(settled.action, "CH-OUTCOME", success("first"))
    expired = await host.call(link, timeout_ms=200)
    await host.expect_result(expired.action, "CH-TIMEOUT", _error(host, "timed_out"))
    pending = await host.call(link)
    for stray in (settled, expired):
        # A host may use an id again once its command has been acked.
        if stray is expired or stray.event.id != pending.event.id:
            stray.ack(success("stray"))
    await link.stays("CH-STRAY-ACK")
    pending.ack(success("own"))
    await host.expect_result(pending.action, "CH-STRAY-ACK", success("own"))


@case(covers=["CH-STRAY-ACK"], needs=_SENDING)
async def empty_ack_is_harmless(host: CommandHost) -> None:
    """The runner acks a command with no arguments, and expects the host to keep the connection and
    send further commands."""
    link = await host.start_working()
    call = await host.call(link)
    link.send(compose(Kind.ACK, [], id=call.event.id))
    await link.stays("CH-STRAY-ACK")
    await host.commands_reach(link, WORKSPACE, "CH-STRAY-ACK")


@case(covers=["CH-BAD-ACK"], needs=_SENDING)
async def invalid_ack_is_a_failure(host: CommandHost) -> None:
    """The runner acks commands with each invalid sample of a result, and expects the host to fail
    each command, at once or at its timeout."""
    vectors = host.scene.vectors("command.reply", valid=False)
    link = await host.start_working()
    actions = {}
    for vector in vectors:
        if vector.rule != "syntax" and vector.pointer.startswith("/0"):
            call = await host.call(link, rule="CH-BAD-ACK", timeout_ms=1000)
            link.send(compose(Kind.ACK, vector.text, id=call.event.id))
            actions[call.action] = vector.text
    for action, text in actions.items():
        expected = f"a failure for the ack {text}"
        result: Any = (await host.outcome(action, "CH-BAD-ACK", expected)).get("result")
        if host.scene.protocol.schemas["command.reply"].fault([result]) or result["success"]:
            raise Broken("CH-BAD-ACK", expected, f"the result {dumps(result)}")


@case(covers=["CH-NOT-CONNECTED"], needs=_SENDING)
async def command_without_a_plugin_fails(host: CommandHost) -> None:
    """The runner asks the host to send commands to a workspace that never had a plugin, and to one
    whose plugin has left. It expects both to fail."""
    link = await host.start_working()
    never = host.send_command(workspace_path("other"))
    await host.expect_result(never, "CH-NOT-CONNECTED", _error(host, "not_connected"))
    link.send(Kind.DISCONNECT.value)
    link.socket.close()
    await link.packets.ends_within(PATIENCE)
    await asyncio.sleep(SETTLE)
    allowed = _error(host, "not_connected"), _error(host, "disconnected")
    await host.expect_result(host.send_command(), "CH-NOT-CONNECTED", *allowed)


async def _times_out(host: CommandHost, seconds: float, timeout_ms: int | None) -> None:
    link = await host.start_working()
    real = seconds * (1 if timeout_ms else host.scene.stage.settings.time_scale)
    stopwatch = Stopwatch(seconds, real)
    call = await host.call(link, timeout_ms=timeout_ms)
    await host.expect_result(
        call.action, "CH-TIMEOUT", _error(host, "timed_out"), seconds=stopwatch.longest
    )
    stopwatch.expect_time_up("CH-TIMEOUT")
    await host.commands_reach(link, WORKSPACE, "CH-TIMEOUT")


@case(covers=["CH-TIMEOUT"], needs=_SENDING, waits=10)
async def silent_command_times_out(host: CommandHost) -> None:
    """The runner never acks a command, and expects the host to fail it after 10 s and keep the
    connection."""
    await _times_out(host, host.scene.seconds("command_timeout_ms"), timeout_ms=None)


@case(covers=["CH-TIMEOUT"], needs=_SENDING, waits=1)
async def given_timeout_is_used(host: CommandHost) -> None:
    """The runner asks for a command with a timeout of 0.7 s and never acks it. It expects the host
    to fail the command after that time."""
    await _times_out(host, 0.7, timeout_ms=700)


@case(covers=["CH-GONE"], needs=_SENDING, upsets=True)
async def commands_fail_when_their_plugin_goes(host: CommandHost) -> None:
    """The runner cuts the connection of a plugin that has two open commands, and expects the host
    to fail both at once."""
    link = await host.start_working()
    calls = [await host.call(link) for _ in range(2)]
    link.socket.wire.cut()
    for call in calls:
        await host.expect_result(call.action, "CH-GONE", _error(host, "disconnected"))


@case(covers=["CH-UNKNOWN-EVENT"])
async def unknown_events_are_ignored(host: CommandHost) -> None:
    """The runner sends events that the protocol lacks, with and without ack ids, and expects the
    host to keep the connection."""
    link = await host.start()
    link.send(compose(Kind.EVENT, ["plugwire:unknown"]))
    link.send(compose(Kind.EVENT, ["plugwire:unknown", {"a": 1}, None], id=0))
    await link.stays("CH-UNKNOWN-EVENT")
    await host.join(rule="CH-UNKNOWN-EVENT")
