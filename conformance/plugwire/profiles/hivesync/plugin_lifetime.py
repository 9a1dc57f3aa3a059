"""A plugin's heartbeat, and how it comes back."""

import asyncio
import time
from dataclasses import replace
from itertools import pairwise

from plugwire.bindings import stall_cases
from plugwire.bindings.websocket.link import Line, SocketLine
from plugwire.engine import transcript
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, UNSCALED
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.hivesync.editor import Editor
from plugwire.profiles.hivesync.editor_http import HttpLine
from plugwire.profiles.hivesync.wire import BOTH, WEBSOCKET, after_timer, message

_MOST_PER_SECOND = 10


async def next_ping(editor: Editor, line: Line, rule: str = "") -> float:
    found = await after_timer(
        editor.scene, "ping_interval_ms", lambda s: line.messages.take(s, line.named("ping"))
    )
    if found is None:
        rule = rule or ("HS-STAYS" if line.messages.ended else "HS-PING")
        interval = editor.scene.seconds("ping_interval_ms")
        raise Broken(
            rule, f"a `ping` every {interval:g} s", line.messages.silence(interval + SLACK)
        )
    return time.monotonic()


@case(covers=["HS-PING", "HS-STAYS"], waits=35, over=BOTH)
async def pings_regularly(editor: Editor) -> None:
    """The runner times two of the plugin's pings, and answers each a little late. It expects the
    plugin to stay connected."""
    timeout = editor.scene.seconds("pong_timeout_ms")
    editor.pong_delay = max(0, (timeout - 1) / 2)
    line = await editor.start()
    first = await next_ping(editor, line)
    gap = await next_ping(editor, line) - first
    interval = editor.scene.seconds("ping_interval_ms")
    if gap < min(interval / 2, interval - SLACK):
        raise Broken("HS-PING", f"a `ping` every {interval:g} s", f"two in {gap:.1f} s")
    await line.stays_open("HS-STAYS", timeout + SETTLE)


@case(covers=["HS-DEAD-HOST"], waits=25, over=BOTH)
async def silent_host_is_left(editor: Editor) -> None:
    """The runner keeps the connection open, but does not answer a ping. It expects the plugin to
    disconnect and connect again."""
    editor.pong_delay = None
    line = await editor.start()
    if isinstance(line, HttpLine):
        line.mute = True
    await next_ping(editor, line)
    editor.pong_delay = 0
    if isinstance(line, SocketLine) and not await after_timer(
        editor.scene, "pong_timeout_ms", line.messages.ends_within
    ):
        raise Broken("HS-DEAD-HOST", "the plugin closes the connection", "it stays open")
    await editor.comes_back("HS-DEAD-HOST", editor.scene.seconds("pong_timeout_ms"))


@case(covers=["HS-STAYS"], waits=24, over=BOTH)
async def old_ping_harms_no_new_connection(editor: Editor) -> None:
    """The runner cuts the connection while a ping is unanswered, and expects the next connection to
    stay open past that ping's timeout."""
    editor.pong_delay = None
    line = await editor.start()
    await next_ping(editor, line)
    editor.pong_delay = 0
    line.close(abruptly=True)
    line = await editor.comes_back("HS-RECONNECT")
    await line.stays_open("HS-STAYS", editor.scene.seconds("pong_timeout_ms") + SETTLE)


@case(covers=["HS-RECONNECT", "HS-HANDSHAKE"], waits=3, over=BOTH, upsets=True)
async def returns_after_a_cut(editor: Editor) -> None:
    """The runner cuts the TCP connection, and expects the plugin to reconnect and send `handshake`
    again."""
    line = await editor.start()
    line.close(abruptly=True)
    line = await editor.comes_back("HS-RECONNECT")
    if isinstance(line, SocketLine) and not any(map(line.named("handshake"), line.history)):
        await line.expect("HS-HANDSHAKE", "a `handshake`", line.named("handshake"))


@case(covers=["HS-RECONNECT"], waits=5, over=WEBSOCKET, upsets=True)
async def returns_after_each_clean_close(editor: Editor) -> None:
    """The runner closes the WebSocket with code 1000 after a last `desktop_status`, and then with
    1011 after `desktop_crash`. It expects the plugin to reconnect each time."""
    line = await editor.start()
    for last, code in (
        (message("desktop_status", version="1.0.0", connected=False), 1000),
        (message("error", code="desktop_crash", message="The desktop cannot go on."), 1011),
    ):
        assert isinstance(line, SocketLine)
        line.send(last)
        line.socket.close(code)
        line = await editor.comes_back("HS-RECONNECT")


@case(covers=["HS-RECONNECT"], waits=6, over=BOTH, upsets=True)
async def returns_after_a_restart(editor: Editor) -> None:
    """The runner refuses connections for 3 s, like a host that restarts, and expects the plugin to
    reconnect afterwards."""
    line = await editor.start()
    assert editor.listener
    editor.listener.close()
    editor.turning_away = True
    line.close(abruptly=True)
    await asyncio.sleep(1.5 * editor.scene.seconds("quick_retry_ms"))
    editor.turning_away = False
    await editor.listener.go_up()
    editor.scene.transcript.add(transcript.NOTE, "the runner listens again")
    await editor.comes_back("HS-RECONNECT")


@case(covers=["HS-SHOW-LOSS", "HS-SHOW-RETURN"], needs=["status"], waits=3, over=BOTH)
async def lost_host_is_shown(editor: Editor) -> None:
    """The runner cuts the connection without warning, and makes new attempts fail. It expects the
    plugin's status to stop saying that it is connected, until the host is back."""
    line = await editor.start()
    line.send(message("desktop_status", version="1.0.0", connected=True))
    await editor.shows("HS-SHOW-STATUS", "status", lambda each: each.get("state") == "connected")
    editor.turning_away = True
    editor.scene.driver.events.items.clear()
    line.close(abruptly=True)
    await editor.scene.driver.events.expect(
        "HS-SHOW-LOSS",
        "a status other than connected",
        PATIENCE,
        lambda each: each["event"] == "status" and each.get("state") != "connected",
    )
    editor.turning_away = False
    await editor.comes_back("HS-RECONNECT")
    await editor.ends_up_showing(
        "HS-SHOW-RETURN", "the status connected", lambda each: each.get("state") == "connected"
    )


async def _lose_the_host(editor: Editor) -> float:
    line = await editor.start()
    await asyncio.sleep(SETTLE)
    editor.turning_away = True
    editor.attempts.items.clear()
    editor.scene.driver.events.items.clear()
    line.close(abruptly=True)
    return time.monotonic()


async def _next_attempt(editor: Editor) -> float | None:
    return await after_timer(
        editor.scene, "slow_retry_ms", lambda s: editor.attempts.take(s + editor.time_to_notice)
    )


async def _attempts(editor: Editor, rule: str, count: int) -> list[float]:
    """The time of the loss, and of each attempt. One may try both transports, or repeat a poll
    whose connection was cut, so requests close together count once."""
    times = [await _lose_the_host(editor)]
    burst = editor.scene.seconds("quick_retry_ms") / 4
    deadline = 0.0
    while len(times) <= count:
        attempt = await _next_attempt(editor)
        if attempt is None:
            is_quick = len(times) <= editor.scene.protocol.constants["quick_retries"]
            blamed = "HS-RECONNECT" if is_quick else rule
            raise Broken(blamed, f"attempt {len(times)}", "none in time")
        if attempt > max(deadline, times[0] + burst):
            times.append(attempt)
            deadline = attempt + burst
    return times


@case(covers=["HS-LADDER"], waits=25, over=BOTH)
async def retries_follow_the_ladder(editor: Editor) -> None:
    """The runner makes attempts to connect keep failing. It expects five attempts 2 s apart, and
    then one every 5 s until one succeeds."""
    scene = editor.scene
    quick, slow = scene.seconds("quick_retry_ms"), scene.seconds("slow_retry_ms")
    count: int = scene.protocol.constants["quick_retries"]
    times = await _attempts(editor, "HS-LADDER", count + 2)
    editor.turning_away = False
    await editor.comes_back("HS-LADDER")
    pauses = [later - earlier for earlier, later in pairwise(times)]
    # A busy machine lengthens one pause and shortens the next, so the middle one is judged.
    usual = sorted(pauses[:count])[count // 2]
    real = quick * scene.stage.settings.time_scale
    if real > 1.5 * quick and abs(usual - real) < 0.2 * real:
        raise Skip(UNSCALED)
    first_five, last_two = times[count] - times[0], times[-1] - times[count]
    is_quick_again = min(pauses[count:]) < quick + (slow - quick) / 4 and slow - quick > SETTLE
    if (
        not 0.6 * quick <= usual <= 1.4 * quick + 0.1
        or first_five > count * quick + max(slow - quick, SLACK) - 0.2
        or is_quick_again
        or last_two < 1.2 * slow - SETTLE * (slow < SLACK)
    ):
        expected = f"{count} pauses of {quick:g} s, and then pauses of {slow:g} s"
        raise Broken("HS-LADDER", expected, ", ".join(f"{pause:.1f}" for pause in pauses))


@case(covers=["HS-UNAVAILABLE"], needs=["status"], waits=15, over=BOTH)
async def unavailable_host_is_shown(editor: Editor) -> None:
    """The runner makes attempts to connect keep failing. It expects the status `Desktop
    Unavailable` after the fifth, and a normal status once the host is back."""
    scene = editor.scene
    text: str = scene.protocol.constants["unavailable_text"]
    lost_at, *_ = await _attempts(editor, "HS-RECONNECT", 2)
    ladder = scene.protocol.constants["quick_retries"] * scene.seconds("quick_retry_ms")
    found = await after_timer(
        scene,
        "slow_retry_ms",
        lambda seconds: scene.driver.events.take(
            seconds + ladder,
            lambda each: each["event"] == "status" and text in str(each.get("text")),
        ),
    )
    if found is None:
        raise Broken("HS-UNAVAILABLE", f"the status {text}", "none in time")
    # It may be shown early, but must still be there after the fifth attempt.
    scene.driver.events.items[:] = [found]
    await asyncio.sleep(lost_at + ladder + SETTLE - time.monotonic())
    await editor.ends_up_showing(
        "HS-UNAVAILABLE",
        f"the status {text}",
        lambda each: text in str(each.get("text")),
        scene.real_seconds("slow_retry_ms") + SLACK,
    )
    editor.turning_away = False
    line = await editor.comes_back("HS-LADDER")
    line.send(message("desktop_status", version="1.0.0", connected=True))
    await editor.shows("HS-SHOW-STATUS", "status", lambda each: each.get("state") == "connected")


async def does_not_spin(editor: Editor, rule: str) -> None:
    seconds = 1.6 / editor.scene.stage.settings.time_scale
    first = await _next_attempt(editor)
    if first is None:
        raise Broken("HS-RECONNECT", "an attempt to connect", "none in time")
    for _ in range(int(1.6 * _MOST_PER_SECOND)):
        attempt = await editor.attempts.take(seconds)
        if attempt is None or attempt > first + seconds:
            return
    raise Broken(rule, f"at most {_MOST_PER_SECOND} requests a second", "more than that")


@case(covers=["HS-NO-SPIN"], waits=3, over=BOTH, upsets=True)
async def retries_do_not_spin(editor: Editor) -> None:
    """The runner makes every attempt to connect fail at once, and expects at most ten attempts a
    second."""
    await _lose_the_host(editor)
    await does_not_spin(editor, "HS-NO-SPIN")


@case(covers=["VER-NO-RETRY"], waits=8, over=BOTH, in_walks=False)
async def refused_plugin_stays_away(editor: Editor) -> None:
    """The runner answers the handshake with the error `version_mismatch` and closes the connection.
    It expects the plugin not to reconnect."""
    line = await editor.start_ungreeted()
    editor.scene.allow_exit()
    line.send(message("error", code="version_mismatch", message="Update the plugin."))
    await line.messages.ends_within(2 * SETTLE)
    line.close()
    editor.attempts.items.clear()
    watch = max(
        editor.scene.seconds("slow_retry_ms"),
        editor.scene.real_seconds("quick_retry_ms"),
    )
    if await editor.attempts.take(watch + 2 * SETTLE) is not None or editor.lines.items:
        raise Broken("VER-NO-RETRY", "no new connection", "one")


stalled_attempt_is_given_up = replace(stall_cases.stalled_attempt_is_given_up, over=WEBSOCKET)
