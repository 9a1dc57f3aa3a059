"""What spec/longpoll.md asks of a plugin's loop."""

import asyncio
import time
from collections.abc import Callable

from plugwire.bindings.longpoll import timers
from plugwire.bindings.longpoll.as_host import JSON_HEAD, Plugin, Poll
from plugwire.engine import transcript
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.wire import launch, spellings

_MOST_PER_SECOND = 5
_BURST = 10
"""So many polls are averaged, so that a plugin may make its first retries at once."""
_PAUSES = 3
_SURE_PAUSE = 0.5
"""A busy machine delays a plugin that spins, too. So it takes several pauses, or one of so many
seconds, to show that it has a pace."""
_LEAST_WATCH = 2.0
"""Seconds for a plugin that has shown none to get a turn at full speed."""
_TIMER_LEAD = 1.0
"""A plugin's own time-out starts before the runner has read the poll."""


def _usual_pause(plugin: Plugin) -> float:
    return timers.scaled(plugin.scene, timers.real_seconds("retry_ms"))


@case(covers=["LP-POLL", "LP-AGAIN", "RUN-ALIVE", "RUN-NO-FLOOD"])
async def polls_again_after_each_batch(plugin: Plugin) -> None:
    """The runner answers polls with no, a few and many messages, and closes the connection after
    the last answer. It expects a new poll each time."""
    poll = await plugin.start()
    for count in (0, 1, 0, 100):
        poll.answer(*plugin.fillers * count)
        poll = await plugin.polls("LP-AGAIN")
    poll.wire.reusable = False
    poll.answer(*plugin.fillers)
    await plugin.polls("LP-AGAIN")


@case(covers=["LP-ANY-FRAMING"], round_trips=True)
async def responses_are_read_in_any_spelling(plugin: Plugin) -> None:
    """The runner answers polls with HTTP responses that are split inside lines and characters, are
    chunked, and have various headers and lengths."""
    await plugin.round_trips_in((*spellings.USUAL_HTTP, spellings.CHUNKED))


@case(covers=["LP-ONE-POLL"], waits=2)
async def one_poll_is_open_at_a_time(plugin: Plugin) -> None:
    """The runner holds a poll open, before and after it delivers messages, and expects no second
    poll meanwhile."""
    poll = await plugin.start()
    for _ in range(2):
        second = await plugin.arrivals.take(min(1, timers.scaled(plugin.scene, poll.wait)))
        if second and not await poll.fate.ends_within(PATIENCE / 2):
            raise Broken("LP-ONE-POLL", "one open poll", f"a second one: {second}")
        (second or poll).answer(*plugin.fillers)
        poll = await plugin.polls("LP-AGAIN")


@case(covers=["LP-PATIENCE", "LP-AGAIN"], waits=30)
async def poll_is_kept_for_its_wait(plugin: Plugin) -> None:
    """The runner holds a poll for as long as the plugin asked, up to 30 s, and expects the plugin
    not to abandon it."""
    poll = await plugin.start_working()
    wait = timers.scaled(plugin.scene, poll.wait)
    if not await poll.fate.ends_within(wait):
        poll.answer()
        await plugin.polls("LP-AGAIN")
    elif (held := time.monotonic() - poll.at) < wait - _TIMER_LEAD:
        expected = f"a poll that stays open for {wait:g} s"
        raise Broken("LP-PATIENCE", expected, f"one that closed after {held:.1f} s")
    else:
        await plugin.retries()


async def _keeps_its_pace(
    plugin: Plugin, rule: str, poll: Poll, react: Callable[[Poll], None]
) -> None:
    """Ends each poll through `react`, until the plugin has shown that it takes its time."""
    window = timers.scaled(plugin.scene, (_BURST - 2) / _MOST_PER_SECOND)
    times = [poll.at]
    pauses = 0
    while pauses < _PAUSES and (len(times) < 2 * _BURST or poll.at - times[0] < _LEAST_WATCH):
        react(poll)
        if not (later := await plugin.arrivals.take(max(window, _SURE_PAUSE))):
            return
        pauses += later.at - poll.at > min(window, _SURE_PAUSE)
        poll = later
        times.append(poll.at)
        if len(times) >= _BURST and (span := times[-1] - times[-_BURST]) < window:
            expected = f"at most {_MOST_PER_SECOND} polls a second"
            raise Broken(rule, expected, f"{_BURST} in {span * 1000:.0f} ms")
    react(poll)


@case(covers=["LP-IDLE"], waits=3)
async def idle_plugin_does_not_spin(plugin: Plugin) -> None:
    """The runner has no messages, and answers at once each poll that asks for no wait. It expects
    at most five polls a second."""

    def time_out(poll: Poll) -> None:
        if poll.wait == 0:
            poll.answer()

    await _keeps_its_pace(plugin, "LP-IDLE", await plugin.start_working(), time_out)


async def _pauses_and_recovers(plugin: Plugin, fail: Callable[[Poll], None]) -> None:
    await _keeps_its_pace(plugin, "LP-PAUSE", await plugin.start_working(), fail)
    (await plugin.retries()).answer(*plugin.fillers)
    await plugin.polls("LP-AGAIN")


_FAILURE = ["LP-PAUSE", "LP-RETRY"]


@case(covers=_FAILURE, waits=3, upsets=True)
async def pauses_after_an_error_in_words(plugin: Plugin) -> None:
    """The runner answers every poll with status 500 and a line of text, and expects the plugin to
    retry with pauses."""
    await _pauses_and_recovers(plugin, lambda poll: poll.respond("Sorry.", 500, "text/plain"))


@case(covers=_FAILURE, waits=3)
async def pauses_after_an_error_with_an_array(plugin: Plugin) -> None:
    """The runner answers every poll with status 503 and the body `[]`, so that only the status
    shows the failure. It expects the plugin to retry with pauses."""
    await _pauses_and_recovers(plugin, lambda poll: poll.respond("[]", 503))


@case(covers=_FAILURE, waits=3)
async def pauses_after_a_web_page(plugin: Plugin) -> None:
    """The runner answers every poll with status 200 and HTML, as another program on that port
    might. It expects the plugin to retry with pauses."""
    await _pauses_and_recovers(plugin, lambda poll: poll.respond("<p>Hello</p>", 200, "text/html"))


@case(covers=_FAILURE, waits=3)
async def pauses_after_an_object(plugin: Plugin) -> None:
    """The runner answers every poll with status 200 and a JSON object in place of an array, and
    expects the plugin to retry with pauses."""
    await _pauses_and_recovers(plugin, lambda poll: poll.respond('{"messages":[]}'))


@case(covers=_FAILURE, waits=3)
async def pauses_after_a_string(plugin: Plugin) -> None:
    """The runner answers every poll with status 200 and a JSON string, which many languages can
    loop over like an array. It expects the plugin to retry with pauses."""
    await _pauses_and_recovers(plugin, lambda poll: poll.respond('"OK"'))


@case(covers=_FAILURE, waits=3, upsets=True)
async def pauses_after_a_cut(plugin: Plugin) -> None:
    """The runner cuts the connection of every poll, and expects the plugin to retry with pauses."""
    await _pauses_and_recovers(plugin, Poll.cut)


@case(covers=["LP-RETRY"], waits=4, upsets=True)
async def returns_after_half_a_response(plugin: Plugin) -> None:
    """The runner closes the connection in the middle of a response's body, and expects the plugin
    to poll again."""
    poll = await plugin.start_working()
    half = f'{JSON_HEAD}Content-Length: 100\r\n\r\n[{{"'.encode()
    await poll.send_pieces([half], "HTTP/1.1 200 OK, and 3 of 100 bytes", close=True)
    await plugin.retries()


@case(covers=["LP-RETRY"], waits=5, upsets=True)
async def returns_after_a_restart(plugin: Plugin) -> None:
    """The runner refuses connections for 3 s, like a host that restarts, and expects the plugin to
    poll again afterwards."""
    poll = await plugin.start_working()
    plugin.listener.close()
    poll.cut()
    await asyncio.sleep(1.5 * _usual_pause(plugin))
    await plugin.listener.go_up()
    plugin.scene.transcript.add(transcript.NOTE, "the runner listens again")
    await plugin.retries()


@case(covers=["LP-RETRY"], waits=12)
async def keeps_trying(plugin: Plugin) -> None:
    """The runner cuts the connections of the plugin's first six polls, and expects a seventh."""
    poll = await plugin.start()
    for _ in range(6):
        poll.cut()
        poll = await plugin.retries()


@case(covers=["LP-ABORT"], needs=["deactivate"], waits=3)
async def deactivation_aborts_the_poll(plugin: Plugin) -> None:
    """The editor deactivates the plugin while a poll is open. The runner expects the plugin to
    close that poll and send no other."""
    poll = await plugin.start_working()
    plugin.deactivate()
    if poll.wait < PATIENCE:
        # A host would end so short a poll by itself.
        await plugin.scene.driver.answers.take(PATIENCE)
        if not await poll.fate.ends_within(poll.wait):
            poll.answer()
    elif not await poll.fate.ends_within(PATIENCE):
        raise Broken("LP-ABORT", "the open poll is closed", f"it is open after {PATIENCE:g} s")
    await plugin.stays_away(1.25 * _usual_pause(plugin) + SETTLE)


@case(covers=["LP-ABORT"], needs=["deactivate"], waits=3)
async def deactivation_cancels_a_retry(plugin: Plugin) -> None:
    """The editor deactivates the plugin while it pauses after a failed poll. The runner expects the
    polling to stop."""
    (await plugin.start_working()).cut()
    await asyncio.sleep(0.05)
    plugin.deactivate()
    await plugin.scene.driver.answers.take(PATIENCE)
    # A poll that began before the deactivation may still arrive, and has then been aborted.
    late = await plugin.arrivals.take(1.25 * _usual_pause(plugin) + SETTLE)
    if late and late.wait < PATIENCE:
        late.answer()
        await plugin.stays_away(1.25 * _usual_pause(plugin) + SETTLE)
    elif late and not await late.fate.ends_within(PATIENCE):
        raise Broken("LP-ABORT", "no open poll after deactivation", str(late))


@case(covers=["NET-NO-PROXY"], in_walks=False)
async def proxy_variables_are_ignored(plugin: Plugin) -> None:
    """The runner sets `http_proxy` and similar variables to a second port of its own, and expects
    the plugin not to connect there."""
    await plugin.launch(await launch.proxy_trap(plugin.scene))
    await plugin.polls("LP-POLL")
