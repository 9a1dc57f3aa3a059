"""How a plugin comes back."""

import asyncio
import time
from itertools import pairwise

from plugwire.bindings.socketio.as_host import Plugin
from plugwire.engine import transcript
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE, SLACK, UNSCALED
from plugwire.engine.verdict import Broken, Skip

_MOST_ATTEMPTS_PER_SECOND = 5
_ATTEMPTS_TO_WATCH = 6
"""Doubling from 1 s, the sixth pause is far past the cap even with half of it lost to jitter."""
_SCALE_FOR_TWICE_AS_MANY = 10


@case(covers=["CH-RECONNECT", "CH-AUTH"], waits=2, upsets=True)
async def returns_after_a_cut(plugin: Plugin) -> None:
    """The runner cuts the TCP connection, and expects the plugin to reconnect for the same
    workspace."""
    first = await plugin.start_working()
    first.socket.wire.cut()
    second = await plugin.comes_back("CH-RECONNECT")
    if second.auth["workspacePath"] != first.auth["workspacePath"]:
        raise Broken(
            "CH-AUTH-WORKSPACE",
            f"{first.auth['workspacePath']} again",
            second.auth["workspacePath"],
        )


@case(covers=["CH-RECONNECT"], waits=3, upsets=True)
async def returns_after_each_clean_close(plugin: Plugin) -> None:
    """The runner closes the WebSocket without DISCONNECT, with the code 1000 and then with 1001. It
    expects the plugin to reconnect each time."""
    link = await plugin.start_working()
    for code in (1000, 1001):
        link.socket.close(code)
        link = await plugin.comes_back("CH-RECONNECT")


@case(covers=["CH-RECONNECT"], waits=3, upsets=True)
async def returns_after_a_restart(plugin: Plugin) -> None:
    """The runner refuses connections for a second, like a host that restarts, and expects the
    plugin to reconnect afterwards."""
    link = await plugin.start_working()
    plugin.listener.close()
    link.socket.wire.cut()
    await asyncio.sleep(plugin.scene.seconds("first_retry_ms"))
    await plugin.listener.go_up()
    plugin.scene.transcript.add(transcript.NOTE, "the runner listens again")
    await plugin.comes_back("CH-RECONNECT")


@case(covers=["CH-RECONNECT"], waits=2, upsets=True)
async def first_attempt_may_fail(plugin: Plugin) -> None:
    """The runner makes the plugin's first attempt to connect fail, and expects another."""
    plugin.turning_away = True
    await plugin.launch()
    await _next_attempt(plugin, "CH-PORT")
    plugin.turning_away = False
    await plugin.comes_back("CH-RECONNECT")


async def _next_attempt(plugin: Plugin, rule: str) -> float:
    seconds = plugin.scene.seconds("longest_retry_ms") + SLACK
    return await plugin.attempts.expect(rule, "an attempt to connect", seconds)


async def _lose_the_host(plugin: Plugin) -> list[float]:
    """Returns the time of that, and of the plugin's first attempt after it."""
    link = await plugin.start_working()
    plugin.turning_away = True
    plugin.attempts.items.clear()
    link.socket.wire.cut()
    return [time.monotonic(), await _next_attempt(plugin, "CH-RECONNECT")]


@case(covers=["CH-RETRY-PAUSE"], waits=3)
async def retries_do_not_spin(plugin: Plugin) -> None:
    """The runner makes every attempt to connect fail at once, and expects at most five attempts a
    second."""
    _, first = await _lose_the_host(plugin)
    window = 1.6 / plugin.scene.stage.settings.time_scale
    for _ in range(int(1.6 * _MOST_ATTEMPTS_PER_SECOND) + 1):
        attempt = await plugin.attempts.take(window)
        if attempt is None or attempt > first + window:
            return
    raise Broken("CH-RETRY-PAUSE", "at most five attempts a second", "more than that")


def _keeps_real_time(plugin: Plugin, times: list[float]) -> bool:
    """Whether its first two pauses were too long for a plugin that honours the time scale."""
    if plugin.scene.stage.settings.time_scale <= 1 or len(times) < 3:
        return False
    first = min(times[1] - times[0], (times[2] - times[1]) / 2)
    return first > 1.5 * plugin.scene.seconds("first_retry_ms") + 0.15


@case(covers=["CH-RETRY-FOREVER", "CH-BACKOFF"], waits=40)
async def retries_back_off_and_go_on(plugin: Plugin) -> None:
    """The runner makes attempts to connect keep failing. It expects the pauses to grow to at most
    10 s, and to be short again after the plugin has joined."""
    has_time = plugin.scene.stage.settings.time_scale >= _SCALE_FOR_TWICE_AS_MANY
    times = await _lose_the_host(plugin)
    try:
        for left in reversed(range(_ATTEMPTS_TO_WATCH * (2 if has_time else 1) - 1)):
            plugin.turning_away = left > 0
            times.append(await _next_attempt(plugin, "CH-RETRY-FOREVER"))
    except Broken:
        if _keeps_real_time(plugin, times):
            raise Skip(UNSCALED) from None
        raise
    link = await plugin.comes_back("CH-RETRY-FOREVER")

    pauses = [later - earlier for earlier, later in pairwise(times)]
    usual_first = plugin.scene.seconds("first_retry_ms")
    # A busy machine can only lengthen the early pauses, so they get a margin.
    early = max(usual_first, min(pauses[:2]) - 2 * SETTLE)
    if max(pauses[3:]) < 2 * early:
        seen = ", ".join(f"{pause:.1f}" for pause in pauses)
        raise Broken(
            "CH-BACKOFF", "pauses that grow to several times the first", f"pauses of {seen} s"
        )
    plugin.attempts.items.clear()
    link.socket.wire.cut()
    lost = time.monotonic()
    anew = await _next_attempt(plugin, "CH-RECONNECT") - lost
    if anew > max(0.45 * max(pauses[3:]), 2 * pauses[0]) + SETTLE:
        raise Broken(
            "CH-BACKOFF", "a short pause again, once it has joined", f"one of {anew:.1f} s"
        )
