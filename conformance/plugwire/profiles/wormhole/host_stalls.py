"""A client stops reading while the host is writing a batch."""

import contextlib
import time

from plugwire.bindings.longpoll.as_plugin import JSON_BODY, Doubt, Poller
from plugwire.bindings.longpoll.responses import read_batch
from plugwire.bindings.longpoll.rounds import in_rounds
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.wormhole.messages import Message, intent
from plugwire.profiles.wormhole.router import Router
from plugwire.wire import http

_BEYOND_BUFFERS = 6 << 20
"""Linux takes 4 MiB for a client that does not read."""


async def _publish_large(host: Router) -> Message:
    large = intent("plugwire/note", text="x" * _BEYOND_BUFFERS)
    try:
        await host.post(host.envelope(large))
    except Broken:
        raise Skip("needs a host that accepts a message of 6 MiB") from None
    return large


async def _poll_unread(host: Router, poller: Poller) -> Poller:
    """Opens a poll whose answer is never read. A POST waits behind it, and the poller that is
    returned gets its message once the host has finished with that answer."""
    witness, client = host.poller(f"{poller.path}-witness"), poller.client
    await host.holding(witness)
    (await client.connect("LP-MANY")).stop_reading()
    poll = client.compose("GET", poller.target(wait="3600"), {})
    post = client.compose("POST", witness.path, JSON_BODY, host.envelope(host.message(0)))
    await client.send_bytes("LP-MANY", poll + post, f"GET {poller.path} and a POST, pipelined")
    await host.settle()
    return witness


async def _is_woken(poller: Poller, seconds: float) -> bool:
    with contextlib.suppress(http.NoMessage):
        response = await poller.client.try_response("LP-WAKE", seconds)
        return response.status == 200 and bool(read_batch(response))
    return False


@case(covers=["WH-UNSENT"], in_walks=False)
@in_rounds
async def batch_that_could_not_be_written_is_kept(host: Router) -> None:
    """A client does not read a batch of 6 MiB, and resets its connection while the host is still
    writing. The runner expects the next poll to get that batch."""
    witness = await _poll_unread(host, host.poller(f"{host.path}-small"))
    await host.publish(1, path=f"{host.path}-small")
    if not await _is_woken(witness, host.patience):
        raise Doubt(Skip("needs a host that answers pipelined requests"))
    poller = host.poller()
    witness = await _poll_unread(host, poller)
    began = time.monotonic()
    large = await _publish_large(host)
    if await _is_woken(witness, min(SETTLE * (1 + host.round), host.idle_seconds / 3)):
        host.scene.unmet["WH-UNSENT"] = "needs a host that cannot hand 6 MiB to a buffer or proxy"
        return
    poller.leave()
    await host.settle(host.idle_seconds / 5)
    found = await poller.at_once()
    poller.note_idleness(began)
    if poller.compare("WH-UNSENT", found, [large]) and not await _is_woken(witness, SETTLE):
        lost = Broken("WH-UNSENT", "the message of 6 MiB", f"{len(found)} other messages")
        raise Doubt(lost) if (blamed := poller.blame(lost)) is lost else blamed


@case(covers=["WH-TAKE-OVER"], in_walks=False)
@in_rounds
async def batch_under_way_is_not_sent_again(host: Router) -> None:
    """A client polls with the same `consumer` parameter before it has read a batch of 6 MiB on its
    older connection. The runner expects at most one of the two polls to get that batch."""
    older, newer = host.poller(consumer="a"), host.poller(consumer="a")
    await host.holding(older)
    await _publish_large(host)
    await host.settle(host.idle_seconds / 5)
    if await newer.at_once() and await _is_woken(older, PATIENCE):
        raise Broken("WH-TAKE-OVER", "the message for one of the polls", "a copy for each")
