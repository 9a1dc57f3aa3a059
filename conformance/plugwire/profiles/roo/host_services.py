"""What a host does for its extensions."""

import asyncio
import time
from typing import Any

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.envelopes.jsonrpc import Message, error_code
from plugwire.profiles.roo.assistant import Assistant, Played
from plugwire.profiles.roo.constants import constant
from plugwire.strict_json import dumps, same

_DECLARED = {"width": {"default": 80}, "words": {"default": ["a"]}, "unset": {}}


def _expect(found: Any, wanted: Any, rule: str, what: str) -> None:
    if not same(found, wanted):
        raise Broken(rule, f"{what}: {dumps(wanted)}", dumps(found))


async def _expect_value(
    played: Played, method: str, params: Message, rule: str, *value: Any
) -> None:
    result = await played.link.call(method, params, rule)
    found = [result["value"]] if "value" in result else []
    _expect(found, list(value), rule, f"of {played.name}'s {method} {dumps(params)} the values")


@case(covers=["ROO-SAYS"], needs=["log", "message"])
async def logs_and_messages_are_passed_on(host: Assistant) -> None:
    """An extension sends a log line with another extension's id, and then each log level and kind
    of message. The runner expects them to be passed on under the real sender's name."""
    first = host.declare("first")
    host.declare("other", activationEvents=[])
    await host.open(first)
    first.link.notify("log", {"level": "info", "message": "forged", "extensionId": "other"})
    text = 'a "line"\né🔌'
    for level in ("info", "warn", "error"):
        first.link.notify("log", {"level": level, "message": text, "extensionId": "first"})
        await host.expect_event(
            "ROO-SAYS", event="log", extension="first", level=level, message=text
        )
    for kind in ("information", "warning", "error"):
        first.link.notify("showMessage", {"kind": kind, "message": text})
        await host.expect_event(
            "ROO-SAYS", event="message", extension="first", level=kind, message=text
        )
    for each in host.scene.driver.events.items:
        if each["event"] == "log" and each.get("extension") == "other":
            raise Broken("ROO-SAYS", "no line of the extension other", dumps(each))


@case(covers=["ROO-SETTINGS"])
async def configuration_has_the_defaults(host: Assistant) -> None:
    """An extension reads its configuration whole, by key, and by keys that have no value or belong
    to another extension. The runner expects only its own defaults."""
    first = host.declare("first", configuration=_DECLARED)
    host.declare("other", configuration={"theirs": {"default": 1}}, activationEvents=[])
    await host.open(first)
    defaults = {"width": 80, "words": ["a"]}
    _expect(first.initialize["configuration"], defaults, "ROO-SETTINGS", "in initialize")
    for whole in ({}, {"section": ""}):
        await _expect_value(first, "getConfiguration", whole, "ROO-SETTINGS", defaults)
    await _expect_value(first, "getConfiguration", {"section": "width"}, "ROO-SETTINGS", 80)
    for key in ("unset", "theirs", "constructor"):
        await _expect_value(first, "getConfiguration", {"section": key}, "ROO-SETTINGS")


@case(covers=["ROO-SETTINGS"], needs=["configure"])
async def user_values_replace_the_defaults(host: Assistant) -> None:
    """While an extension runs, the user sets one of its values to 0, and a value of another
    extension. The runner expects `configurationChanged` with only the first change."""
    first = host.declare("first", configuration=_DECLARED)
    host.declare("other", configuration=_DECLARED, activationEvents=[])
    await host.open(first)
    values = {"first": {"width": 0}, "other": {"words": []}}
    await host.scene.act("configure", settings={"configuration": values})
    wanted = {"width": 0, "words": ["a"]}
    told = await first.link.notifications.take(
        PATIENCE, lambda each: same(each.get("params", {}).get("configuration"), wanted)
    )
    if told is None:
        received = dumps(first.link.notifications.items)
        raise Broken("ROO-SETTINGS", f"configurationChanged with {dumps(wanted)}", received)
    await _expect_value(first, "getConfiguration", {}, "ROO-SETTINGS", wanted)


@case(covers=["ROO-SECRETS"])
async def secrets_are_private(host: Assistant) -> None:
    """Two extensions store secrets under the same key, and a third lacks the permission. The runner
    expects each to see only its own, and the third to be refused."""
    first, second = (host.declare(name, permissions=["secrets"]) for name in ("first", "second"))
    third = host.declare("third")
    await host.open(first, second, third)
    key, rule, value = {"key": "token"}, "ROO-SECRETS", "a\0é🔌"
    await first.link.call("storeSecret", key | {"value": "old"}, rule)
    await first.link.call("storeSecret", key | {"value": value}, rule)
    await _expect_value(second, "getSecret", key, rule)
    await _expect_value(second, "getSecret", {"key": "../first/token"}, rule)
    await second.link.call("storeSecret", key | {"value": ""}, rule)
    await _expect_value(second, "getSecret", key, rule, "")
    await second.link.call("deleteSecret", key, rule)
    for method in ("getSecret", "storeSecret", "deleteSecret"):
        await third.expect_refusal(method, key | {"value": "x"}, "permission_denied", rule)
    await _expect_value(first, "getSecret", key, rule, value)
    await first.link.call("deleteSecret", key, rule)
    await _expect_value(first, "getSecret", key, rule)


@case(covers=["ROO-CONSENT"])
async def permissions_need_consent(host: Assistant) -> None:
    """An extension asks for two permissions. The user agrees to one of them, and to one that it did
    not ask for. The runner expects only the first to be granted."""
    first = host.declare("first", permissions=["secrets", "workspace:read"])
    host.allowed = ["workspace:read", "network"]
    await host.open(first)
    _expect(first.initialize["permissions"], ["workspace:read"], "ROO-CONSENT", "the permissions")
    await first.expect_refusal("getSecret", {"key": "a"}, "permission_denied", "ROO-CONSENT")


async def _expect_dropped_lines(played: Played, burst: int, rate: int) -> None:
    def count() -> int:
        return sum(each.get("message") == "again" for each in played.host.scene.driver.events.items)

    began = time.monotonic()
    for _ in range(3 * burst):
        played.link.notify("log", {"level": "info", "message": "again", "extensionId": played.name})
    await played.link.until(PATIENCE, lambda: count() >= burst)
    await asyncio.sleep(SETTLE)
    if not burst <= count() <= (most := burst + (time.monotonic() - began + 1) * rate):
        raise Broken("ROO-RATE", f"{burst} to {most:.0f} of {3 * burst} log lines", str(count()))


@case(covers=["ROO-RATE"])
async def calls_are_rate_limited(host: Assistant) -> None:
    """An extension sends 800 requests at once, and more after a pause. The runner expects those
    beyond the rate limit to be refused, and another extension to be served. That one then sends too
    many log lines, of which the host is to drop the last."""
    first, second = host.declare("first", permissions=["secrets"]), host.declare("second")
    await host.open(first, second)
    burst, limited = (constant(host.scene, name) for name in ("burst_calls", "rate_limited"))
    began = time.monotonic()
    ids = [first.link.begin("getConfiguration", {}) for _ in range(4 * burst)]
    codes = [error_code(await first.link.response(id, "RPC-ANSWER", "a response")) for id in ids]
    most = burst + (time.monotonic() - began + 1) * constant(host.scene, "calls_per_second")
    # The registration, and the request after it, have used two.
    if not burst - 2 <= codes.count(None) <= most or set(codes) - {None, limited}:
        expected = f"{burst} to {most:.0f} results, and the error {limited} for the rest"
        raise Broken("ROO-RATE", expected, f"{codes.count(None)} results")
    await second.link.call("getConfiguration", {}, "ROO-RATE")
    rate = constant(host.scene, "calls_per_second")
    await asyncio.sleep(1)
    ids = [first.link.begin("getSecret", {"key": "a"}) for _ in range(2 * burst)]
    codes = [error_code(await first.link.response(id, "RPC-ANSWER", "a response")) for id in ids]
    most = (time.monotonic() - began + 1) * rate
    if not 0.9 * rate <= codes.count(None) <= most or set(codes) - {None, limited}:
        expected = (
            f"{rate} to {most:.0f} results after a pause of 1 s, and else the error {limited}"
        )
        raise Broken("ROO-RATE", expected, f"{codes.count(None)} results")
    if await host.scene.offers("log"):
        await _expect_dropped_lines(second, burst, rate)
