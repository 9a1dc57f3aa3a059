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
    """The caller gives no arguments, an empty list, and one array."""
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
    """Acks are a success with data of each type, one without data, and a failure."""
    link = await host.start_working()
    await _round_trip(host, link, list(PLAIN_VALUES), None)
    for result in ({"success": True}, failure("the disk is on fire")):
        call = await host.call(link)
        call.ack(result)
        await host.expect_result(call.action, "CH-OUTCOME", result)


@case(covers=["CH-OUTCOME"], needs=_SENDING)
async def every_valid_ack_is_taken(host: CommandHost) -> None:
    """Each valid vector of `command.reply` settles its command as what it is."""
    vectors = host.scene.vectors("command.reply", valid=True)
    link = await host.start_working()
    for vector in vectors:
        call = await host.call(link)
        link.send(compose(Kind.ACK, vector.text, id=call.event.id))
        succeeded = loads(vector.text)[0]["success"]
        await host.expect_result(call.action, "CH-OUTCOME", {"success": succeeded})


@case(covers=["JSON-WHOLE-STRINGS"], needs=_SENDING)
async def strings_stay_whole(host: CommandHost) -> None:
    """Arguments and results hold NUL, quotes, line ends and characters beyond U+FFFF."""
    await _round_trip(host, await host.start_working(), list(AWKWARD_STRINGS), "JSON-WHOLE-STRINGS")


@case(covers=["JSON-NULL"], needs=_SENDING)
async def null_is_kept(host: CommandHost) -> None:
    """Arguments and results are null, or hold it."""
    await _round_trip(host, await host.start_working(), [None, {"a": None}, [None]], "JSON-NULL")


@case(covers=["CH-ACK-MATCH"], needs=_SENDING)
async def acks_are_matched_by_id(host: CommandHost) -> None:
    """Four commands are open, the connection's first among them. They are acked out of order."""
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
    """An open command's id is acked by another plugin, and then in another namespace."""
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
    """Two commands are open at all times: whenever the older ends, a further one is sent."""
    link = await host.start_working()
    calls = [await host.call(link)]
    for number in range(4):
        calls.append(await host.call(link))
        calls[number].ack(success(number))
        await host.expect_result(calls[number].action, "CH-ACK-MATCH", success(number))


@case(covers=["CH-NEWEST"], needs=_SENDING)
async def displaced_plugin_takes_no_command_with_it(host: CommandHost) -> None:
    """A plugin is displaced, and its connection ends only while the newer one runs a command."""
    older = await host.start_working()
    call = await host.call(await host.join_as(WORKSPACE), rule="CH-NEWEST")
    older.socket.wire.cut()
    await asyncio.sleep(SETTLE)
    call.ack(success("kept"))
    await host.expect_result(call.action, "CH-NEWEST", success("kept"))


@case(covers=["HTTP-STALL"], needs=_SENDING, upsets=True)
async def frozen_plugin_holds_up_no_other(host: CommandHost) -> None:
    """A plugin stops reading, and is sent commands of 12 MiB in all. Another's gets through."""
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
    """An ack has two attachments, one of which looks like a packet."""
    link = await host.start_working()
    call = await host.call(link)
    ack = [success([placeholder(0), placeholder(1)])]
    link.send(compose(Kind.ACK, ack, id=call.event.id, attachments=2), b"\x00\xff\x01", b"41")
    await host.expect_result(call.action, "CH-BINARY-ACK", {"success": True})
    await host.commands_reach(link, WORKSPACE, "CH-BINARY-ACK")


@case(covers=["SIO-POLL-PACKETS"], needs=_SENDING)
async def held_poll_gets_a_binary_command(host: CommandHost) -> None:
    """A poll is being held when a command with an attachment is sent. The parts arrive apart."""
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
    """A plugin sends acks, one of them empty, although it got no command."""
    link = await host.start()
    link.send(compose(Kind.ACK, [{"success": True}], id=900), compose(Kind.ACK, [], id=901))
    await link.stays("CH-STRAY-ACK")
    await host.join(rule="CH-STRAY-ACK")


@case(covers=["CH-STRAY-ACK"], needs=_SENDING)
async def late_and_repeated_acks_are_harmless(host: CommandHost) -> None:
    """One command is acked twice, and one after its time-out, while a third is open."""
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
    """A command is acked without any argument. The host and the connection go on."""
    link = await host.start_working()
    call = await host.call(link)
    link.send(compose(Kind.ACK, [], id=call.event.id))
    await link.stays("CH-STRAY-ACK")
    await host.commands_reach(link, WORKSPACE, "CH-STRAY-ACK")


@case(covers=["CH-BAD-ACK"], needs=_SENDING)
async def invalid_ack_is_a_failure(host: CommandHost) -> None:
    """Each invalid vector of the result fails its command, at once or by the time-out."""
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
    """Commands are for a workspace that never had a plugin, and for one whose plugin has left."""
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
    """A command is never acked. It fails after 10 s, and the plugin stays."""
    await _times_out(host, host.scene.seconds("command_timeout_ms"), timeout_ms=None)


@case(covers=["CH-TIMEOUT"], needs=_SENDING, waits=1)
async def given_timeout_is_used(host: CommandHost) -> None:
    """A command with a time-out of its own is never acked."""
    await _times_out(host, 0.7, timeout_ms=700)


@case(covers=["CH-GONE"], needs=_SENDING, upsets=True)
async def commands_fail_when_their_plugin_goes(host: CommandHost) -> None:
    """A plugin with two open commands loses its connection."""
    link = await host.start_working()
    calls = [await host.call(link) for _ in range(2)]
    link.socket.wire.cut()
    for call in calls:
        await host.expect_result(call.action, "CH-GONE", _error(host, "disconnected"))


@case(covers=["CH-UNKNOWN-EVENT"])
async def unknown_events_are_ignored(host: CommandHost) -> None:
    """A plugin sends events that the protocol lacks, with and without ack ids."""
    link = await host.start()
    link.send(compose(Kind.EVENT, ["plugwire:unknown"]))
    link.send(compose(Kind.EVENT, ["plugwire:unknown", {"a": 1}, None], id=0))
    await link.stays("CH-UNKNOWN-EVENT")
    await host.join(rule="CH-UNKNOWN-EVENT")
