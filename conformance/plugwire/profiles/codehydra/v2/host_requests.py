"""How a host sends `config`, `shutdown` and the `ui:` requests, and what its caller gets."""

from typing import Any

from plugwire.bindings.socketio.as_plugin import HostLink
from plugwire.bindings.socketio.packets import Kind, compose, is_event
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.host import WORKSPACE, failure, success
from plugwire.profiles.codehydra.messages import workspace_path
from plugwire.profiles.codehydra.stopwatch import Stopwatch
from plugwire.profiles.codehydra.v2.host import ServingHost
from plugwire.profiles.codehydra.v2.messages import (
    INPUT_BOX,
    NEW_WORKSPACE,
    NOTIFICATION,
    QUICK_PICK,
    REQUESTS,
    STATUS_DISPOSE,
    STATUS_UPDATE,
    UI_REQUESTS,
)
from plugwire.strict_json import dumps, same

_SENDING = ["send_request"]


async def _config_of(link: HostLink) -> Any:
    event = await link.expect("CH-CONFIG", "a `config`", lambda each: is_event(each, "config"))
    return event.payload[1]


async def _start(host: ServingHost) -> HostLink:
    await host.launch()
    return await host.join_as(WORKSPACE)


@case(covers=["CH-CONFIG"])
async def config_follows_every_admission(host: ServingHost) -> None:
    """The runner joins as a plugin, cuts the connection, and joins again. It expects a `config`
    event both times."""
    link = await _start(host)
    await _config_of(link)
    link.socket.wire.cut()
    await _config_of(await host.join_as(WORKSPACE))


@case(covers=["CH-CONFIG"], needs=["send_config"])
async def config_is_the_workspaces_own(host: ServingHost) -> None:
    """The runner gives the host a config for one of two workspaces, and expects only that
    workspace's plugin to get it, also when it joins again."""
    await host.launch()
    await host.scene.act("send_config", workspace=WORKSPACE, config=NEW_WORKSPACE)
    again = {name: value for name, value in NEW_WORKSPACE.items() if name != "resetWorkspace"}
    for wanted in (NEW_WORKSPACE, again):
        config = await _config_of(await host.join_as(WORKSPACE))
        if not all(same(config[name], value) for name, value in wanted.items()):
            raise Broken("CH-CONFIG", f"a config with {dumps(wanted)}", dumps(config))
    other = await _config_of(await host.join_as(workspace_path("other")))
    if same(other["env"], NEW_WORKSPACE["env"]):
        raise Broken("CH-CONFIG", "a config without another workspace's variables", dumps(other))


@case(covers=["CH-REQUEST", "CH-REQUEST-OUTCOME"], needs=_SENDING)
async def requests_are_sent_as_given(host: ServingHost) -> None:
    """The runner has the host send `shutdown` and each `ui:` request twice, and acks with a failure
    and then a success. It expects the host to pass each result on."""
    link = await _start(host)
    for sample in REQUESTS:
        for result in (failure("the disk is on fire"), sample.result):
            call = await host.request_of(link, sample)
            if not same(call.event.payload, sample.event):
                raise Broken("CH-REQUEST", dumps(sample.event), str(call.event))
            call.ack(result)
            await host.expect_result(call.action, "CH-REQUEST-OUTCOME", result)


@case(covers=["CH-REQUEST-OUTCOME"], needs=_SENDING)
async def requests_are_matched_by_id(host: ServingHost) -> None:
    """The runner has the host send all `ui:` requests at once, and acks them in reverse order. It
    then asks for a request to a workspace that has no plugin."""
    link = await _start(host)
    calls = [(sample, await host.request_of(link, sample)) for sample in UI_REQUESTS]
    for sample, call in reversed(calls):
        call.ack(sample.result)
    for sample, call in calls:
        await host.expect_result(call.action, "CH-REQUEST-OUTCOME", sample.result)
    absent = host.send_request(STATUS_UPDATE, workspace_path("other"))
    error = host.scene.protocol.constants["error_not_connected"]
    await host.expect_result(absent, "CH-REQUEST-OUTCOME", failure(error))


@case(covers=["CH-STRAY-ACK"], needs=_SENDING)
async def empty_ack_of_a_request_is_harmless(host: ServingHost) -> None:
    """The runner acks each request of the host with no arguments, and with null. It expects the
    host to keep working."""
    link = await _start(host)
    # All are open before the first ack, so that a crash is not blamed on the next request.
    calls = [
        (await host.request_of(link, each), ack) for each in REQUESTS for ack in ("[]", "[null]")
    ]
    for call, ack in calls:
        call.link.send(compose(Kind.ACK, ack, id=call.event.id))
    await link.stays("CH-STRAY-ACK")
    call = await host.request_of(link, INPUT_BOX)
    call.ack(INPUT_BOX.result)
    await host.expect_result(call.action, "CH-STRAY-ACK", INPUT_BOX.result)


@case(covers=["CH-REQUEST-BAD-ACK"], needs=_SENDING)
async def invalid_ack_of_a_request_is_a_failure(host: ServingHost) -> None:
    """The runner acks each `ui:` request with no arguments, and each prompt without `data` or with
    a number in it. It expects the host to report each as failed."""
    link = await _start(host)
    ordinary = await host.request_of(link, INPUT_BOX)
    ordinary.ack(INPUT_BOX.result)
    await host.expect_result(ordinary.action, "CH-REQUEST-OUTCOME", INPUT_BOX.result)
    actions = {}
    for sample in UI_REQUESTS:
        payloads: list[list[Any]] = [[]]
        if sample.data:
            payloads += [[{"success": True}], [success(dict.fromkeys(sample.data, 7))]]
        for payload in payloads:
            call = await host.request_of(link, sample, timeout_ms=1000)
            link.send(compose(Kind.ACK, payload, id=call.event.id))
            actions[call.action] = f"a failure for the ack {dumps(payload)} of `{sample.name}`"
    for action, expected in actions.items():
        result = (await host.outcome(action, "CH-REQUEST-BAD-ACK", expected)).get("result")
        if not isinstance(result, dict) or result.get("success") is not False:
            raise Broken("CH-REQUEST-BAD-ACK", expected, f"the result {dumps(result)}")


def _timed_out(host: ServingHost) -> dict[str, Any]:
    return failure(host.scene.protocol.constants["error_request_timed_out"])


@case(covers=["CH-REQUEST-TIMEOUT"], needs=_SENDING, waits=10)
async def silent_requests_time_out(host: ServingHost) -> None:
    """The runner never acks a notification or either status bar request, and expects the host to
    fail each after 10 s."""
    link = await _start(host)
    await link.settled()
    calls = [
        (
            Stopwatch.of(host.scene, "command_timeout_ms"),
            await host.request_of(link, sample, timeout_ms=None),
        )
        for sample in (NOTIFICATION, STATUS_UPDATE, STATUS_DISPOSE)
    ]
    for stopwatch, call in calls:
        await host.expect_result(
            call.action, "CH-REQUEST-TIMEOUT", _timed_out(host), seconds=stopwatch.longest
        )
        stopwatch.expect_time_up("CH-REQUEST-TIMEOUT")


@case(covers=["CH-REQUEST-TIMEOUT"], needs=_SENDING, waits=1)
async def given_timeout_ends_a_prompt(host: ServingHost) -> None:
    """The runner asks for an input box with a timeout of 0.7 s and never acks it. It expects the
    host to fail the request after that time."""
    link = await _start(host)
    await link.settled()
    stopwatch = Stopwatch(0.7, 0.7)
    call = await host.request_of(link, INPUT_BOX, timeout_ms=700)
    await host.expect_result(
        call.action, "CH-REQUEST-TIMEOUT", _timed_out(host), seconds=stopwatch.longest
    )
    stopwatch.expect_time_up("CH-REQUEST-TIMEOUT")


@case(covers=["CH-PROMPT-WAITS"], needs=_SENDING, waits=12)
async def prompts_wait_for_the_user(host: ServingHost) -> None:
    """The runner acks a quick pick and an input box only after the timeout of other requests has
    passed, and expects the host to accept both answers."""
    link = await _start(host)
    calls = [
        (sample, await host.request_of(link, sample, timeout_ms=None))
        for sample in (QUICK_PICK, INPUT_BOX)
    ]
    # The host's own time-out is the clock, so this holds whether or not it scales its timers.
    clock = await host.request_of(link, STATUS_UPDATE, timeout_ms=None)
    await host.scene.driver.answer(
        clock.action, Stopwatch.of(host.scene, "command_timeout_ms").longest
    )
    await link.stays("CH-PROMPT-WAITS", 2 * SETTLE)
    for sample, call in calls:
        call.ack(sample.result)
        await host.expect_result(call.action, "CH-PROMPT-WAITS", sample.result)
