"""For a host whose driver has the action `call`."""

import asyncio
import time
from typing import Any

from plugwire.bindings.stdio.as_plugin import Host
from plugwire.bindings.stdio.link import Link
from plugwire.bindings.stdio.rpc import CANCEL, Message
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, UNSCALED
from plugwire.engine.verdict import Broken, Skip
from plugwire.strict_json import dumps, same


async def _expect_result(host: Host, action: int, result: Any, rule: str) -> None:
    expected = f"the result {dumps(result)}"
    answer = await host.outcome(action, rule, expected)
    if not same(answer.get("result"), result):
        raise Broken(rule, expected, dumps(answer))


async def _result_arrives(host: Host, link: Link, result: Any, rule: str) -> None:
    action, request = await host.call(link)
    link.respond(request, result)
    await _expect_result(host, action, result, rule)


async def _start_calling(host: Host) -> Link:
    link = await host.start_working()
    await _result_arrives(host, link, host.dialect.probe_result("first"), "RPC-ANY-ORDER")
    return link


async def _expect_cancellation(link: Link, request: Message) -> None:
    def is_it(each: Message) -> bool:
        return each["method"] == CANCEL and same(each["params"]["id"], request["id"])

    if not await link.notifications.take(PATIENCE, is_it) and not link.ended:
        raise Broken("RPC-GIVE-UP", f"{CANCEL}, or the connection ends", "neither")


@case(covers=["RPC-ANY-ORDER"], needs=["call"])
async def responses_come_in_any_order(host: Host) -> None:
    """Three calls are answered last first, and the plugin uses one of their ids itself."""
    link = await _start_calling(host)
    calls = {word: await host.call(link) for word in ("one", "two", "three")}
    clashing = link.prepare_probe(calls["one"][1]["id"])
    link.send(clashing)
    await link.probe_is_answered(clashing, "RPC-ANY-ORDER")
    for word, (_, request) in reversed(calls.items()):
        link.respond(request, host.dialect.probe_result(word))
    for word, (action, _) in calls.items():
        await _expect_result(host, action, host.dialect.probe_result(word), "RPC-ANY-ORDER")


@case(covers=["JSON-NULL", "JSON-WHOLE-STRINGS"], needs=["call"])
async def result_is_passed_on_whole(host: Host) -> None:
    """A result holds awkward characters, and then a null."""
    link = await _start_calling(host)
    plain = host.dialect.probe_result("plain")
    await _result_arrives(host, link, plain | {"plugwireNote": "a\0é🔌"}, "JSON-WHOLE-STRINGS")
    await _result_arrives(host, link, plain | {"plugwireNote": None}, "JSON-NULL")


@case(covers=["RPC-BAD-RESPONSE"], needs=["call"])
async def invalid_result_fails_the_call(host: Host) -> None:
    """A result lacks what its schema requires."""
    link = await _start_calling(host)
    link.stray_rule = None
    action, request = await host.call(link)
    link.respond(request, {})
    await host.expect_failure(action, "RPC-BAD-RESPONSE")


@case(covers=["RPC-PLUGIN-GONE"], needs=["call"])
async def open_calls_fail_with_their_plugin(host: Host) -> None:
    """The plugin exits while two calls are open."""
    link = await _start_calling(host)
    actions = [(await host.call(link))[0] for _ in range(2)]
    host.scene.forbid_exit("RPC-PLUGIN-GONE")
    link.close()
    for action in actions:
        await host.expect_failure(action, "RPC-PLUGIN-GONE")


@case(covers=["RPC-GIVE-UP", "RPC-STRAY"], needs=["call"])
async def late_response_harms_nothing(host: Host) -> None:
    """A call with a short time-out of its own is cancelled, and then answered after all."""
    link = await _start_calling(host)
    action, request = await host.call(link, timeout_ms=300)
    await host.expect_failure(action, "RPC-GIVE-UP")
    await _expect_cancellation(link, request)
    if await link.responses.ends_within(SETTLE):
        return
    later, next_request = await host.call(link)
    link.stray_rule = "RPC-STRAY"
    link.respond(request, host.dialect.probe_result("late"))
    await asyncio.sleep(SETTLE / 4)
    link.respond(next_request, host.dialect.probe_result("next"))
    await _expect_result(host, later, host.dialect.probe_result("next"), "RPC-STRAY")


@case(covers=["RPC-GIVE-UP"], needs=["call"], waits=45)
async def stalled_call_times_out(host: Host) -> None:
    """A call is never answered, and the host gives it up after the profile's time-out."""
    link = await _start_calling(host)
    scene = host.scene
    scale = scene.stage.settings.time_scale
    timeout = scene.seconds(host.dialect.call_timeout)
    began = time.monotonic()
    action, request = await host.call(link, timeout_ms=None)
    try:
        await host.expect_failure(action, "RPC-GIVE-UP", timeout + SLACK)
    except Broken:
        if scale > 1 and await scene.driver.answer(action, timeout * (scale - 1)):
            raise Skip(UNSCALED) from None
        raise
    waited = time.monotonic() - began
    if waited < 0.9 * timeout * min(1, scale):
        raise Broken("RPC-GIVE-UP", f"a wait of {timeout:g} s", f"a failure after {waited:.1f} s")
    await _expect_cancellation(link, request)
