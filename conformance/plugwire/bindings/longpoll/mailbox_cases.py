"""More of spec/longpoll.md, for a profile that knows how a message gets into any mailbox."""

import asyncio

from plugwire.bindings.longpoll import timers
from plugwire.bindings.longpoll.as_plugin import JSON_BODY, Doubt, Host
from plugwire.bindings.longpoll.host_cases import keeps_its_connection
from plugwire.bindings.longpoll.responses import describe, expect_ok, read_batch
from plugwire.bindings.longpoll.rounds import in_rounds
from plugwire.engine.case import case
from plugwire.engine.verdict import Broken, Skip

_OPEN_POLLS = 40


@case(covers=["LP-MANY"])
@in_rounds
async def many_polls_are_open_at_once(host: Host) -> None:
    """The runner opens forty polls on different paths, and then publishes a message for each, in
    reverse order."""
    pollers = [host.poller(f"{host.path}-{number}") for number in range(_OPEN_POLLS)]
    await host.holding(*pollers)
    for number, poller in reversed(list(enumerate(pollers))):
        await host.post(host.envelope(host.message(number)), poller.path, rule="LP-MANY")
        await poller.wakes("LP-MANY", host.message(number))


@case(covers=["LP-LEFT"], upsets=True)
@in_rounds
async def client_leaves_in_mid_poll(host: Host) -> None:
    """A client closes its open poll, and then a message is published. The runner expects the
    client's next poll to get that message."""
    poller = host.poller()
    await host.holding(poller)
    poller.leave()
    await host.settle(host.idle_seconds / 3)
    await host.post(host.envelope(host.message(1)))
    try:
        await poller.finds("LP-LEFT", host.message(1))
    except Broken as lost:
        raise Doubt(lost) from None


@case(covers=["LP-DEFAULT-WAIT"], waits=30)
@in_rounds
async def default_wait_is_thirty_seconds(host: Host) -> None:
    """The runner sends one poll without a wait and one with `wait=soon`, and expects each to be
    held for 30 s."""

    async def lasts(**query: str) -> None:
        poller = host.poller(f"{host.path}-{len(query)}")
        await poller.open(None, **query)
        await poller.times_out("LP-DEFAULT-WAIT", timers.real_seconds("default_wait_ms"))

    await asyncio.gather(host.scene.spawn(lasts()), host.scene.spawn(lasts(wait="soon")))


@case(covers=["LP-PIPELINE"], waits=1)
@in_rounds
async def pipelined_requests_are_answered_in_order(host: Host) -> None:
    """The runner sends a poll that waits, a POST and a second poll in one TCP segment, and expects
    the responses in that order."""
    if not await keeps_its_connection(host.poller()):
        raise Skip("needs a host that keeps connections open")
    poller = host.poller()
    client = poller.client
    requests = (
        client.compose("GET", poller.target(wait="1"), {}),
        client.compose("POST", f"{host.path}-other", JSON_BODY, host.envelope(host.message(1))),
        client.compose("GET", poller.target(wait="0"), {}),
    )
    await client.send_bytes("LP-PIPELINE", b"".join(requests), "GET, POST and GET, pipelined")
    for number, is_poll in enumerate((True, False, True), 1):
        response = await client.response("LP-PIPELINE", f"response {number} of 3")
        expect_ok(response, "LP-PIPELINE")
        if is_poll and (b"[" not in response.body or read_batch(response)):
            raise Broken("LP-PIPELINE", f"[] as response {number} of 3", describe(response))
