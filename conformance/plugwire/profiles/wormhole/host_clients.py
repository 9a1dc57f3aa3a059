"""How a host tells apart the clients that share a role."""

import asyncio
import itertools
import math
import time
from collections.abc import Awaitable

from plugwire.bindings.longpoll.as_plugin import Doubt, Poller
from plugwire.bindings.longpoll.responses import describe, read_batch
from plugwire.bindings.longpoll.rounds import in_rounds
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.profiles.wormhole.host_consumers import served
from plugwire.profiles.wormhole.router import Router
from plugwire.strict_json import dumps
from plugwire.wire import http

_CLOSING_SECONDS = 0.1
_PROMPT_SECONDS = 0.2
_LEAST_TRIES = 10
_BURSTS = ([1], [2, 3], [4], [5, 6, 7], [8])


def _need_kept_connection(poller: Poller) -> None:
    if not (poller.client.connection and poller.client.connection.reusable):
        raise Skip("needs a host that keeps connections open")


@case(covers=["WH-RESUME"])
@in_rounds
async def connection_resumes_its_own_consumer(host: Router) -> None:
    """Two clients keep their connections open, and a message is published between their polls. The
    runner expects each to get one copy, whichever polls first."""
    first, second = host.poller(), host.poller()
    await served(host, "WH-OWN-QUEUE", first, second)
    _need_kept_connection(first)
    for number, order in enumerate([(first, second), (second, first)], 1):
        await host.publish(number)
        for poller in order:
            await poller.finds("WH-RESUME", host.message(number))


async def _hang_up(host: Router, poller: Poller) -> None:
    poller.client.close()
    await host.settle(host.idle_seconds / 10)


@case(covers=["WH-RESUME"])
@in_rounds
async def newcomer_takes_nothing_from_a_kept_connection(host: Router) -> None:
    """A message waits for a client that keeps its connection open, and another client polls on
    two new ones. The runner expects the first client to get the message."""
    keeper, newcomer = host.poller(), host.poller()
    await keeper.at_once()
    _need_kept_connection(keeper)
    await host.publish(1)
    for _ in range(2):
        await newcomer.at_once()
        await _hang_up(host, newcomer)
    await keeper.finds("WH-RESUME", host.message(1))


@case(covers=["WH-NO-SKIP"])
@in_rounds
async def open_poll_is_another_clients(host: Router) -> None:
    """One client has had two messages and polls again. The runner expects a client that returns on
    a new connection meanwhile to get those messages too."""
    keeper, visitor = host.poller(), host.poller()
    await served(host, "WH-OWN-QUEUE", keeper, visitor)
    _need_kept_connection(keeper)
    await _hang_up(host, visitor)
    for number in (1, 2):
        await host.publish(number)
    await keeper.finds("WH-RESUME", host.message(1), host.message(2))
    await keeper.open_long()
    await host.settle(host.idle_seconds / 4)
    try:
        await visitor.finds("WH-NO-SKIP", host.message(1), host.message(2))
    except Broken as skipped:
        raise Doubt(skipped) from None


@case(covers=["WH-NO-SKIP"])
@in_rounds
async def closing_connection_is_waited_for(host: Router) -> None:
    """A client polls once and closes its connection, just after a client with a kept connection has
    polled too. The runner expects the latter to get the message that waited for it."""
    keeper, visitor = host.poller(), host.poller()
    await keeper.at_once()
    _need_kept_connection(keeper)
    for number in range(3):
        await host.publish(number)
        await visitor.at_once()
        await keeper.open(wait="0")
        await asyncio.sleep(min(_CLOSING_SECONDS / 3, host.idle_seconds / 10))
        visitor.client.close()
        was_late = time.monotonic() - visitor.opened_at > _CLOSING_SECONDS
        found = await keeper.batch("LP-WAIT", "an answer to a poll with wait=0")
        if skipped := keeper.compare("WH-NO-SKIP", found, [host.message(number)]):
            late = NoVerdict("the runner could not close a connection in time; try fewer --jobs")
            raise Doubt(late if was_late else skipped)


@case(covers=["WH-NOT-TWICE"])
@in_rounds
async def reconnecting_client_gets_nothing_twice(host: Router) -> None:
    """Two clients open a new connection for each poll, and one polls much more often. The runner
    expects that client not to get a message twice."""
    fast, slow = host.poller(), host.poller()
    await served(host, "WH-OWN-QUEUE", fast, slow)
    slow.client.close()
    await _hang_up(host, fast)
    for number in (1, 2, 3):
        await host.publish(number)
    if not (had := await fast.at_once()):
        raise fast.blame(Broken("WH-KEPT", dumps([host.message(1)]), "[]"))
    await _hang_up(host, fast)
    await slow.open_long()
    await host.settle(host.idle_seconds / 10)
    # If the slow client's poll is still open, the host has taken it for the fast one's.
    if again := [each for each in await fast.at_once() if each in had]:
        raise Broken("WH-NOT-TWICE", "no message that this client has had", dumps(again))


@case(covers=["WH-NOT-TWICE"])
@in_rounds
async def client_with_two_connections_gets_nothing_twice(host: Router) -> None:
    """One client keeps two connections open and polls on them in turn, as Node's `fetch` does. The
    runner expects it to get each message once."""
    first, second = host.poller(), host.poller()
    await first.at_once()
    found = await second.at_once()
    turns, count = itertools.cycle((first, second)), sum(map(len, _BURSTS))
    for burst in _BURSTS:
        for number in burst:
            await host.publish(number)
        found += await next(turns).at_once()
    # A batch need not hold all that waits.
    while len(found) <= count and (batch := await next(turns).at_once()):
        found += batch
    if len({dumps(each) for each in found}) < len(found):
        raise Broken("WH-NOT-TWICE", "each message once", dumps(found))
    if len(found) < count:
        raise first.blame(second.blame(Broken("WH-KEPT", f"{count} messages", dumps(found))))


async def _timed(exchange: Awaitable[object]) -> float:
    began = time.monotonic()
    await exchange
    return time.monotonic() - began


@case(covers=["WH-PROMPT"])
@in_rounds
async def polls_are_not_held_back(host: Router) -> None:
    """A client polls with `wait=0` on two kept connections in turn, with and without a waiting
    message. The runner expects the quickest such poll to take about as long as a POST."""
    first, second = host.poller(), host.poller()
    for poller in (first, second, first, second):
        await poller.at_once()
    _need_kept_connection(first)
    # A busy machine slows some exchanges down, but not each poll and no POST.
    post = full = empty = math.inf
    end = time.monotonic() + PATIENCE
    for number, poller in enumerate(itertools.cycle((first, second))):
        post = min(post, await _timed(host.publish(number)))
        full = min(full, await _timed(poller.at_once()))
        empty = min(empty, await _timed(poller.at_once()))
        if number == 0:
            full = math.inf  # The other connection has had no message yet.
        elif (delay := max(full, empty) - post) < _PROMPT_SECONDS:
            return
        elif number >= _LEAST_TRIES and time.monotonic() > end:
            expected = f"an answer within {_PROMPT_SECONDS:g} s"
            raise Broken("WH-PROMPT", expected, f"{delay:.2f} s or more, {number} times")


@case(covers=["WH-NAMED"])
@in_rounds
async def named_consumer_has_its_own_queue(host: Router) -> None:
    """Two clients with a `consumer` parameter and one without take turns to poll, on new
    connections. The runner expects each to get only its own queue."""
    early, late, unnamed = host.poller(consumer="a"), host.poller(consumer="b"), host.poller()
    await early.at_once()
    await host.publish(1)
    await unnamed.finds("WH-NAMED")
    await late.finds("WH-NAMED")
    await host.publish(2)
    for poller, numbers in ((late, [2]), (early, [1, 2]), (unnamed, [2])):
        poller.client.close()
        await poller.finds("WH-NAMED", *map(host.message, numbers))


@case(covers=["WH-TAKE-OVER"])
@in_rounds
async def newer_poll_of_a_name_takes_over(host: Router) -> None:
    """A client polls with the same `consumer` parameter while its earlier poll is still open. The
    runner expects only the newer poll to get a message."""
    older, newer = host.poller(consumer="a"), host.poller(consumer="a")
    await host.holding(older)
    await host.holding(newer)
    await host.publish(1)
    await newer.wakes("WH-TAKE-OVER", host.message(1))
    try:
        response = await older.client.try_response("WH-TAKE-OVER")
    except http.Closed:
        return
    except http.NoMessage as fault:
        raise Broken("WH-TAKE-OVER", "the older poll ends", str(fault)) from None
    if response.status == 200 and read_batch(response):
        raise Doubt(Broken("WH-TAKE-OVER", "no message for the older poll", describe(response)))


@case(covers=["WH-TAKE-OVER"], waits=7)
@in_rounds
async def end_of_the_older_poll_starts_no_expiry(host: Router) -> None:
    """A poll takes over from one with the same `consumer` parameter, and stays open for more than
    5 s. The runner expects it to get a message then."""
    ttl = await host.own_ttl()
    older, newer = host.poller(consumer="a"), host.poller(consumer="a")
    await host.holding(older)
    await newer.open_long()
    await asyncio.sleep(1.2 * ttl + SETTLE)
    await host.publish(1)
    await newer.wakes("WH-TAKE-OVER", host.message(1))
