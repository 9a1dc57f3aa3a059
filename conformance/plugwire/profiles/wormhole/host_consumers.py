"""How long a consumer lives, and what is kept for it."""

import asyncio
import random
import time

from plugwire.bindings.longpoll import timers
from plugwire.bindings.longpoll.as_plugin import Doubt, Poller
from plugwire.bindings.longpoll.responses import describe
from plugwire.bindings.longpoll.rounds import in_rounds
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.verdict import Broken
from plugwire.profiles.wormhole.router import Router
from plugwire.strict_json import dumps

_MOST_PUBLISHED = 5000
_LEAST_TURNS, _MOST_TURNS = 40, 150
_STREAM_SECONDS = 3
_HEAD_STARTS = (0.0, 0.002, 0.02)
"""Of a poll on its message, so that they meet in either order."""


async def served(host: Router, rule: str, *pollers: Poller) -> None:
    """Each has had a poll open, and has got message 0. So each is an idle consumer."""
    await host.holding(*pollers)
    await host.publish(0)
    for poller in pollers:
        await poller.wakes(rule, host.message(0))


@case(covers=["WH-OWN-QUEUE"])
@in_rounds
async def each_open_poll_gets_a_copy(host: Router) -> None:
    """Three editors poll one project at once. The runner expects each to get a published
    message."""
    await served(host, "WH-OWN-QUEUE", host.poller(), host.poller(), host.poller())


@case(covers=["WH-KEPT"])
@in_rounds
async def message_between_two_polls_is_kept(host: Router) -> None:
    """The runner publishes between two polls, once after a poll that got a message and once after
    an empty one. It expects the next poll to get the message."""
    poller = host.poller()
    await served(host, "LP-WAKE", poller)
    for number in (1, 2):
        await host.publish(number)
        if not await poller.at_once():
            raise poller.blame(Broken("WH-KEPT", dumps([host.message(number)]), "[]"))
        await poller.at_once()


@case(covers=["WH-KEPT"], waits=4)
@in_rounds
async def consumer_resumes_on_a_new_connection(host: Router) -> None:
    """A client closes its connection after a poll, as curl does, and polls again 4 s later. The
    runner expects it to get the message that was published meanwhile."""
    poller = host.poller()
    await poller.at_once()
    poller.client.close()
    await host.publish(1)
    await asyncio.sleep(0.8 * host.idle_seconds / (1 + host.round))
    await poller.finds("WH-KEPT", host.message(1))


@case(covers=["WH-KEPT"])
@in_rounds
async def kept_message_is_not_held_back(host: Router) -> None:
    """The runner polls with a long wait when a message is already queued, and expects an answer at
    once."""
    poller = host.poller()
    await poller.at_once()
    await host.publish(1)
    await poller.open_long()
    await poller.wakes("WH-KEPT", host.message(1))


@case(covers=["WH-FIFO", "WH-ONCE"])
@in_rounds
async def queue_is_delivered_once_and_in_order(host: Router) -> None:
    """The runner publishes twelve messages, two of them equal, to one role or to all. It expects
    the next polls to get each once and in order."""
    poller = host.poller()
    await poller.at_once()
    numbers = [5, 3, 9, 9, 1, 12, 7, 2, 11, 4, 10, 6]
    for number in numbers:
        await host.publish(number, host.everyone if number % 2 else host.editor_role)
    messages = [*map(host.message, numbers)]
    found = await poller.drain(len(messages))
    if len(found) < len(messages):
        raise poller.blame(Broken("WH-KEPT", f"{len(messages)} messages", f"{len(found)}"))
    rule = "WH-ONCE" if len(found) > len(messages) else "WH-FIFO"
    if broken := poller.compare(rule, found, messages):
        raise broken


@case(covers=["WH-NO-BACKLOG"])
@in_rounds
async def new_consumer_gets_no_backlog(host: Router) -> None:
    """The runner publishes messages before an editor's first poll, and expects that editor to get
    none of them."""
    await host.publish(1)
    await host.poller(role="tool").at_once()
    await host.publish(2, host.everyone)
    await host.publish(3)
    poller = host.poller()
    await host.holding(poller)
    await host.publish(4)
    await poller.wakes("WH-NO-BACKLOG", host.message(4))


async def _outlast_the_ttl(host: Router) -> Poller:
    ttl = await host.own_ttl()
    poller = host.poller()
    await poller.open_long()
    await asyncio.sleep(1.2 * ttl + SETTLE)
    return poller


def _is_surely_open(host: Router, poller: Poller) -> bool:
    wait = timers.scaled(host.scene, timers.real_seconds("default_wait_ms"))
    return time.monotonic() - poller.opened_at < wait


@case(covers=["WH-ALIVE"], waits=7)
@in_rounds
async def consumer_lives_throughout_a_long_poll(host: Router) -> None:
    """The runner publishes a message when a poll has been open for more than 5 s, and expects that
    poll to get it."""
    poller = await _outlast_the_ttl(host)
    await host.publish(1)
    was_open = _is_surely_open(host, poller)
    try:
        await poller.wakes("WH-ALIVE", host.message(1), PATIENCE)
    except Doubt as doubt:
        raise (doubt.outcome if was_open else doubt) from None


@case(covers=["WH-KEPT"], waits=7)
@in_rounds
async def ttl_counts_from_the_end_of_a_poll(host: Router) -> None:
    """The runner lets a poll run out after 7 s, and publishes a message right afterwards. It
    expects the next poll to get it."""
    wait = int(host.real_ttl) + 2
    poller = host.poller()
    await poller.open(wait=str(wait))
    await poller.times_out("LP-WAIT", wait)
    await host.publish(1)
    await poller.finds("WH-KEPT", host.message(1))


@case(covers=["WH-EXPIRY"], waits=6)
@in_rounds
async def idle_consumer_is_forgotten(host: Router) -> None:
    """A client stops polling, and messages are published. The runner expects a poll more than 5 s
    later to get none of them."""
    for pause in (host.idle_seconds + SETTLE, max(host.idle_seconds, host.real_ttl) + SLACK):
        poller = host.poller(f"{host.path}-{pause:.0f}")
        await poller.at_once()
        poller.client.close()
        await host.publish(1, path=poller.path)
        await asyncio.sleep(pause)
        await host.publish(2, path=poller.path)
        if not (stale := await poller.at_once()):
            return await host.still_delivers("LP-WAKE")
    raise Broken("WH-EXPIRY", f"[] after {pause:g} s without a poll", dumps(stale))


async def _fill(host: Router) -> tuple[list[int], bool]:
    """The numbers that were accepted, and whether the queue is then full."""
    end = time.monotonic() + 0.4 * host.idle_seconds / (1 + host.round)
    accepted: list[int] = []
    while len(accepted) < _MOST_PUBLISHED and (not accepted or time.monotonic() < end):
        if not await _is_accepted(host, len(accepted), host.editor_role):
            return accepted, True
        accepted.append(len(accepted))
    return accepted, False


async def _is_accepted(host: Router, number: int, target: str) -> bool:
    response = await host.try_post(host.envelope(host.message(number), target), rule="WH-NO-DROP")
    if response.status != 200 and (response.status != 429 or number == 0):
        raise Broken("WH-NO-DROP", "status 200, or 429 for a full queue", describe(response))
    return response.status == 200


@case(covers=["WH-NO-DROP"], waits=2)
@in_rounds
async def nothing_accepted_is_dropped(host: Router) -> None:
    """The runner publishes many messages for a consumer that is between two polls. It expects the
    consumer to get all that the host accepted, and no others."""
    tool, editor = host.poller(role="tool"), host.poller()
    await tool.at_once()
    await editor.at_once()
    accepted, is_full = await _fill(host)
    last = [len(accepted)] if is_full and await _is_accepted(host, len(accepted), "*") else []
    await tool.finds("WH-NO-DROP", *map(host.message, last))
    messages = [*map(host.message, accepted + last)]
    found = await editor.drain(len(messages))
    if len(found) != len(messages):
        expected = f"the {len(messages)} messages that were accepted"
        rule = "WH-NO-DROP" if found else "WH-KEPT"
        raise editor.blame(Broken(rule, expected, f"{len(found)} messages"))
    if broken := editor.compare("WH-FIFO", found, messages):
        raise broken


@case(covers=["WH-STUCK"], waits=2)
@in_rounds
async def stuck_consumer_holds_up_no_other(host: Router) -> None:
    """Messages pile up for a consumer that has stopped polling, while another keeps up. The runner
    expects the host to keep accepting messages."""
    stuck, reader = host.poller(role="tool"), host.poller()
    await stuck.at_once()
    await reader.at_once()
    end = time.monotonic() + 0.4 * host.idle_seconds
    for number in range(_MOST_PUBLISHED):
        if not await _is_accepted(host, number, host.everyone):
            raise Broken("WH-STUCK", "status 200", f"429 after {number} messages")
        if number % 10 == 9:
            await reader.drain(10)
        if number >= _LEAST_TURNS and time.monotonic() > end:
            break


async def _take_turn(host: Router, poller: Poller, numbers: range, head_start: float) -> None:
    """The consumer is known to live, so it is no excuse that its poll came after the message."""
    messages = [*map(host.message, numbers)]
    await poller.open_long()
    await asyncio.sleep(head_start)
    for number in numbers:
        await host.publish(number)
    poller.note_idleness()
    try:
        found = await poller.woken("LP-WAKE", dumps(messages), PATIENCE)
    except Doubt as doubt:
        raise poller.blame(doubt.outcome) from None
    except Broken as broken:
        raise poller.blame(broken) from None
    found += await poller.drain(len(messages))
    if len(found) < len(messages):
        raise poller.blame(Broken("WH-NO-DROP", dumps(messages), dumps(found)))
    rule = "WH-ONCE" if len(found) > len(messages) else "WH-FIFO"
    if difference := poller.compare(rule, found, messages):
        raise difference


@case(covers=["WH-NO-DROP", "WH-ONCE", "WH-FIFO"])
@in_rounds
async def steady_stream_loses_nothing(host: Router) -> None:
    """The runner publishes up to 300 messages just before, during and just after a consumer's
    polls. It expects each to arrive once and in order."""
    poller = host.poller()
    await poller.at_once()
    end = time.monotonic() + _STREAM_SECONDS
    # A regular pattern could fall in step with a host that loses every third message.
    chance = random.Random(1)
    numbers = range(0)
    for turn in range(_MOST_TURNS):
        numbers = range(numbers.stop, numbers.stop + chance.choice((1, 2)))
        await _take_turn(host, poller, numbers, chance.choice(_HEAD_STARTS))
        if turn >= _LEAST_TURNS and time.monotonic() > end:
            break


def _wrong_answer(answer: object, expected: bool, when: str, rule: str = "") -> Broken | None:
    if answer is expected:
        return None
    wanted = f"has_consumer = {dumps(expected)} {when}"
    return Broken(rule or "WH-HAS-CONSUMER", wanted, dumps(answer))


@case(covers=["WH-HAS-CONSUMER"], needs=["has_consumer"])
@in_rounds
async def host_knows_its_consumers(host: Router) -> None:
    """The runner asks the host whether a project has a consumer, before and after a first poll, and
    for other roles and projects."""
    if broken := _wrong_answer(await host.has_consumer(), False, "before any poll"):
        raise broken
    poller = host.poller()
    await poller.at_once()
    if broken := _wrong_answer(await host.has_consumer(), True, "right after a poll"):
        poller.note_idleness()
        raise poller.blame(broken)
    for what, name in (("role", "tool"), ("role", "edit"), ("project", "other")):
        answer = await host.has_consumer(**{what: name})
        if broken := _wrong_answer(answer, False, f"for another {what}"):
            raise broken


@case(covers=["WH-ALIVE", "WH-EXPIRY"], needs=["has_consumer"], waits=12)
@in_rounds
async def consumer_is_known_until_it_expires(host: Router) -> None:
    """The runner asks the host whether a project has a consumer when a poll has been open for more
    than 5 s, and again after that client has left."""
    poller = await _outlast_the_ttl(host)
    if broken := _wrong_answer(await host.has_consumer(), True, "in a long poll", "WH-ALIVE"):
        raise broken if _is_surely_open(host, poller) else Doubt(broken)
    poller.leave()
    end = time.monotonic() + max(host.idle_seconds, host.real_ttl) + SLACK
    while broken := _wrong_answer(await host.has_consumer(), False, "after the TTL", "WH-EXPIRY"):
        if time.monotonic() > end:
            raise broken
        await asyncio.sleep(host.idle_seconds / 4)
