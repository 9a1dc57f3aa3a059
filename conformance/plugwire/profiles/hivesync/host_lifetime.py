"""A host's status, patience and leave-taking."""

import asyncio
import time

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.desktop import (
    Desktop,
    HttpLine,
    Session,
    expect_error,
    is_last_word,
)
from plugwire.profiles.hivesync.wire import BOTH, WEBSOCKET, Message, after_timer
from plugwire.strict_json import dumps
from plugwire.suites.loopback import check_addresses


@case(covers=["HS-LOCAL-ONLY"])
async def is_local_only(desktop: Desktop) -> None:
    """The runner asks the operating system at which addresses the host listens, and expects only
    loopback. It sends nothing to those addresses."""
    await desktop.start()
    check_addresses(desktop.scene, "HS-LOCAL-ONLY")


async def next_status(session: Session) -> Message:
    line, scene = session.line, session.scene
    period, limit = scene.seconds("status_interval_ms"), scene.seconds("silence_limit_ms")
    began = time.monotonic()
    wanted = line.named("desktop_status")
    if status := await after_timer(
        scene, "status_interval_ms", lambda s: line.messages.take(s, wanted)
    ):
        assert isinstance(status, dict)
        return status
    if not any(map(wanted, line.history)):
        rule = "HS-STAYS" if line.messages.ended else "HS-STATUS"
        left = began + limit + SLACK - time.monotonic()
        await line.expect(rule, "`desktop_status`", wanted, max(0, left))
    raise Broken("HS-STATUS-PERIOD", f"a status every {period:g} s", "a longer gap")


@case(covers=["HS-STATUS", "HS-STATUS-PERIOD", "HS-STAYS"], waits=47, over=BOTH)
async def status_comes_and_the_connection_lasts(desktop: Desktop) -> None:
    """The runner sends nothing but pings for over 45 s. It expects the connection to stay open, and
    `desktop_status` to come regularly."""
    session = await desktop.start_working()
    scene, began = desktop.scene, time.monotonic()
    period, limit = scene.seconds("status_interval_ms"), scene.seconds("silence_limit_ms")
    for _ in range(2):
        if not (status := await next_status(session))["payload"]["connected"]:
            await session.line.stays_open("HS-STAYS", SETTLE)
            raise Broken("HS-STATUS-PERIOD", "`connected` true", dumps(status))
    await session.line.stays_open("HS-STAYS", began + limit + 1.5 - time.monotonic())
    await session.still_answers("HS-STAYS")
    count = sum(map(session.line.named("desktop_status"), session.line.history))
    if count > 2 * (time.monotonic() - began) / period + 2:
        raise Broken("HS-STATUS-PERIOD", f"a status every {period:g} s", f"{count} of them")


@case(covers=["HS-SILENCE", "HS-LAST-WORD"], waits=48, over=WEBSOCKET)
async def silent_plugin_is_dropped(desktop: Desktop) -> None:
    """The runner stops sending anything, even pings. It expects a last message from the host after
    45 s, and then a close."""
    session = await desktop.start_working()
    session.pinging = False
    began, limit = time.monotonic(), desktop.scene.seconds("silence_limit_ms")
    if not await after_timer(desktop.scene, "silence_limit_ms", session.line.messages.ends_within):
        raise Broken("HS-SILENCE", f"a close after {limit:g} s", "the connection stays open")
    took = time.monotonic() - began
    await asyncio.sleep(SETTLE)
    if took < limit - SLACK:
        raise Broken("HS-SILENCE", f"a close after {limit:g} s", f"one after {took:.1f} s")


async def _last_words(desktop: Desktop, rule: str, action: str) -> list[Message]:
    """What two plugins are told when the host takes that action."""
    sessions = [await desktop.start_working(), await desktop.join()]
    for session in sessions:
        session.pinging = False
        await session.still_answers()
    counts = [len(session.line.history) for session in sessions]
    await asyncio.sleep(2 * SETTLE)  # For their polls to be open.
    (desktop.scene.allow_any_end if action == "crash" else desktop.scene.allow_exit)()
    desktop.scene.driver.begin(action)
    words = []
    for line, count in zip((session.line for session in sessions), counts, strict=True):
        last = await line.messages.take(PATIENCE, is_last_word)
        # A status that came meanwhile has ended the poll, and the next may have come too late.
        was_between_polls = isinstance(line, HttpLine) and len(line.history) > count
        if last is None and not was_between_polls:
            raise Broken(rule, "a last message", line.messages.silence(PATIENCE))
        words += [last] if last else []
    return words


async def _announces(desktop: Desktop, rule: str, action: str) -> list[Message]:
    for _ in range(3):
        if words := await _last_words(desktop, rule, action):
            return words
        await desktop.scene.retire_testee()
    raise Broken(rule, "a last message", "none, three times")


@case(covers=["HS-LAST-WORD"], needs=["shutdown"], over=BOTH)
async def shutdown_is_announced(desktop: Desktop) -> None:
    """The host is told to shut down. The runner expects each plugin to get a last message before
    its connection closes."""
    await _announces(desktop, "HS-LAST-WORD", "shutdown")


@case(covers=["HS-CRASH"], needs=["crash"], over=BOTH)
async def crash_is_announced(desktop: Desktop) -> None:
    """The host is told to act as after a fatal fault. The runner expects each plugin to get the
    error `desktop_crash`."""
    for last in await _announces(desktop, "HS-CRASH", "crash"):
        expect_error("HS-CRASH", last, "desktop_crash")
