"""For a host whose driver has the action `call`."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from plugwire import pointer
from plugwire.bindings.stdio.as_plugin import Host
from plugwire.bindings.stdio.link import Link
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, UNSCALED
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Message
from plugwire.protocol import Protocol
from plugwire.session.samples import probe_names
from plugwire.strict_json import dumps, same
from plugwire.wire import relay

_HALF_ENDS = {
    relay.CLOSE_OUTPUT: "(the plugin closes its standard output, and goes on running)",
    relay.LEAVE_A_CHILD: "(the plugin exits, and a child of it keeps its standard output open)",
}


def _calls(protocol: Protocol, role: str) -> bool:
    return protocol.envelope.has_codes and bool(probe_names(protocol, role))


def _cancels(protocol: Protocol, role: str) -> bool:
    return _calls(protocol, role) and bool(protocol.cancel)


def _gives_up(protocol: Protocol, role: str) -> bool:
    limits = map(protocol.answer_seconds, probe_names(protocol, role))
    return _cancels(protocol, role) and all(each and each < 120 for each in limits)


def _result(host: Host, text: str) -> Message:
    """A valid one of the call, which holds the text."""
    reply = host.sample(name := f"{host.called['method']}.reply")
    marked = reply["result"] | {"plugwireMark": text} if isinstance(reply["result"], dict) else text
    if not isinstance(marked, dict) or not host.samples.is_valid(name, reply | {"result": marked}):
        raise Skip(f"needs a schema of `{name}` whose result allows further members")
    return marked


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
    link = await host.meet_working()
    await _result_arrives(host, link, _result(host, "first"), "RPC-ANY-ORDER")
    return link


async def _expect_cancellation(link: Link, request: Message) -> None:
    cancel = link.protocol.cancel

    def is_it(each: Message) -> bool:
        return each["method"] == cancel["message"] and same(
            pointer.get(each, cancel["id"]), request["id"]
        )

    if not await link.notifications.take(PATIENCE, is_it) and not link.ended:
        raise Broken("RPC-GIVE-UP", f"{cancel['message']}, or the connection ends", "neither")


@case(covers=["RPC-ANY-ORDER"], needs=["call"], only=_calls)
async def responses_come_in_any_order(host: Host) -> None:
    """The runner answers several open requests of the host in reverse order, and sends a request of
    its own with the same id as one of them."""
    link = await _start_calling(host)
    calls = {word: await host.call(link) for word in ("one", "two", "three")}
    clashing = link.prepare_probe(calls["one"][1]["id"])
    link.write_text(clashing.text)
    await link.probe_is_answered(clashing, "RPC-ANY-ORDER")
    # The next call must not take the id of one that is still open.
    action, request = calls.pop("one")
    link.respond(request, _result(host, "one"))
    await _expect_result(host, action, _result(host, "one"), "RPC-ANY-ORDER")
    calls["four"] = await host.call(link)
    for word, (_, request) in reversed(calls.items()):
        link.respond(request, _result(host, word))
    for word, (action, _) in calls.items():
        await _expect_result(host, action, _result(host, word), "RPC-ANY-ORDER")


@case(covers=["JSON-NULL", "JSON-WHOLE-STRINGS"], needs=["call"], only=_calls)
async def result_is_passed_on_whole(host: Host) -> None:
    """The runner answers the host with a result that holds U+0000 and non-ASCII characters, and
    then with one that holds a null. It expects the host to pass both on unchanged."""
    link = await _start_calling(host)
    plain = _result(host, "plain")
    await _result_arrives(host, link, plain | {"plugwireNote": "a\0é🔌"}, "JSON-WHOLE-STRINGS")
    await _result_arrives(host, link, plain | {"plugwireNote": None}, "JSON-NULL")


@case(covers=["RPC-BAD-RESPONSE"], needs=["call"], only=_calls)
async def invalid_result_fails_the_call(host: Host) -> None:
    """The runner answers a request with a result that breaks its schema, and expects the host to
    report that call as failed."""
    link = await _start_calling(host)
    link.stray_rule = None
    action, request = await host.call(link)
    reply = host.sample(name := f"{request['method']}.reply")
    results: list[Any] = [{}, 7]
    wrong = [each for each in results if not host.samples.is_valid(name, reply | {"result": each})]
    if not wrong:
        raise Skip(f"needs a schema of `{name}` that some result breaks")
    link.respond(request, wrong[0])
    await host.expect_failure(action, "RPC-BAD-RESPONSE")


async def _calls_fail_after(host: Host, end: Callable[[], object]) -> None:
    actions = [(await host.call(host.link))[0] for _ in range(2)]
    host.scene.forbid_exit("RPC-PLUGIN-GONE")
    end()
    for action in actions:
        await host.expect_failure(action, "RPC-PLUGIN-GONE")


@case(covers=["RPC-PLUGIN-GONE"], needs=["call"], only=_calls)
async def open_calls_fail_with_their_plugin(host: Host) -> None:
    """The plugin exits while two requests of the host are open. The runner expects the host to
    report both as failed. A plugin that is the host's own child then also closes its output without
    exiting, and exits while its child keeps that output open."""
    link = await _start_calling(host)
    half_ends = _HALF_ENDS if host.link.is_direct else {}
    await _calls_fail_after(host, link.close)
    for order, shown in half_ends.items():
        link = await _start_calling(host)
        await _calls_fail_after(host, partial(link.write, order, shown))


@case(covers=["RPC-GIVE-UP", "RPC-STRAY"], needs=["call"], only=_cancels)
async def late_response_harms_nothing(host: Host) -> None:
    """The runner lets a request with a short timeout expire, and then answers it after all. It
    expects the host's next request to get its own result."""
    link = await _start_calling(host)
    action, request = await host.call(link, timeout_ms=300)
    await host.expect_failure(action, "RPC-GIVE-UP")
    await _expect_cancellation(link, request)
    if await link.responses.ends_within(SETTLE):
        return
    later, next_request = await host.call(link)
    link.stray_rule = "RPC-STRAY"
    link.respond(request, _result(host, "late"))
    await asyncio.sleep(SETTLE / 4)
    link.respond(next_request, _result(host, "next"))
    await _expect_result(host, later, _result(host, "next"), "RPC-STRAY")


@case(covers=["RPC-GIVE-UP"], needs=["call"], waits=45, only=_gives_up)
async def stalled_call_times_out(host: Host) -> None:
    """The runner never answers a request, and expects the host to give it up after the profile's
    timeout."""
    link = await _start_calling(host)
    scene = host.scene
    scale = scene.stage.settings.time_scale
    timeout = (host.protocol.answer_seconds(host.called["method"]) or 0) / scale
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
