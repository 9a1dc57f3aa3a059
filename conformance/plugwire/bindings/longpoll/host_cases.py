"""What spec/longpoll.md asks of a host."""

import time
from collections.abc import Mapping

from plugwire.bindings.longpoll import timers
from plugwire.bindings.longpoll.as_plugin import JSON_BODY, Doubt, Host, Poller
from plugwire.bindings.longpoll.responses import describe, expect_ok
from plugwire.bindings.longpoll.rounds import in_rounds
from plugwire.engine import transcript
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken, Skip
from plugwire.session.conditions import has_probe
from plugwire.wire import accents, http


@case(covers=["LP-WAKE", "LP-BATCH", "RUN-ALIVE", "RUN-NO-FLOOD"], only=has_probe)
@in_rounds
async def message_wakes_an_open_poll(host: Host) -> None:
    """A poll with a long wait gets a message as soon as there is one."""
    await host.still_delivers("LP-WAKE")


@case(covers=["LP-BATCH", "LP-CONTENT-TYPE"])
@in_rounds
async def empty_batch_is_a_json_array(host: Host) -> None:
    """With nothing to deliver, the answer is status 200 and `[]`, and says that it is JSON."""
    poller = host.poller()
    if batch := await poller.at_once():
        host.unasked(batch)
        raise Broken("LP-BATCH", "[]", f"{len(batch)} messages that nobody sent")
    content_type = poller.response.headers.get("content-type", "none")
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise Broken("LP-CONTENT-TYPE", "application/json", content_type)


async def _waits(
    host: Host, rule: str, seconds: int, headers: Mapping[str, str] | None = None, **query: str
) -> Poller:
    poller = host.poller()
    await poller.open(headers, **query)
    await poller.times_out(rule, seconds)
    default = timers.scaled(host.scene, timers.real_seconds("default_wait_ms"))
    if time.monotonic() - poller.opened_at >= 0.9 * default:
        raise Doubt(Skip("needs a lower --time-scale, to tell a short wait from the default"))
    return poller


@case(covers=["LP-WAIT"], waits=2)
@in_rounds
async def poll_lasts_its_wait(host: Host) -> None:
    """Polls ask for no wait and for 2 s in their query, and nothing is sent."""
    for wait in (0, 2):
        await _waits(host, "LP-WAIT", wait, wait=str(wait))


@case(covers=["LP-PREFER", "LP-APPLIED"], waits=1)
@in_rounds
async def wait_comes_from_the_prefer_header(host: Host) -> None:
    """Polls ask for no wait and for 1 s in the header alone."""
    for wait in (0, 1):
        poller = await _waits(host, "LP-PREFER", wait, {"Prefer": f"wait={wait}"})
        applied = poller.response.headers.get("preference-applied", "no such header")
        if "".join(applied.split()).replace('"', "").lower() != f"wait={wait}":
            host.scene.report("LP-APPLIED", f"Preference-Applied: wait={wait}", applied)


@case(covers=["LP-PREFER-LIST"])
@in_rounds
async def wait_is_found_among_preferences(host: Host) -> None:
    """The header has other preferences, a parameter, capitals, quotes and white space."""
    await _waits(host, "LP-PREFER", 0, {"Prefer": "wait=0"})
    for spelling in ("respond-async, wait=0", "await=20, wait=0; a=b, c=d", 'Wait = "0"'):
        await _waits(host, "LP-PREFER-LIST", 0, {"Prefer": spelling})


@case(covers=["LP-QUERY-FIRST"], waits=1)
@in_rounds
async def query_outranks_the_header(host: Host) -> None:
    """The two ask for different waits, each way round."""
    await _waits(host, "LP-QUERY-FIRST", 0, {"Prefer": "wait=30"}, wait="0")
    await _waits(host, "LP-QUERY-FIRST", 1, {"Prefer": "wait=0"}, wait="1")


@case(covers=["LP-PIECES"], round_trips=True)
async def request_comes_in_pieces(host: Host) -> None:
    """Requests are cut inside lines and characters, and vary in their fields and their length."""
    await host.round_trips_in(accents.USUAL_HTTP)


@case(covers=["LP-CHUNKED"], round_trips=True)
async def body_comes_in_chunks(host: Host) -> None:
    """A POST has no length, and chunks that end inside characters."""
    await host.round_trips_in([accents.CHUNKED])


@case(covers=["LP-EXPECT"], only=has_probe)
@in_rounds
async def expectation_is_answered(host: Host) -> None:
    """A POST holds its body back until the host says to continue."""
    client, body = host.client(), host.envelope(host.message(1))
    whole = client.compose("POST", host.path, JSON_BODY | {"Expect": "100-continue"}, body)
    head = whole.removesuffix(body.encode())
    await client.send_bytes("LP-EXPECT", head, f"POST {host.path} (Expect: 100-continue)")
    assert client.connection
    try:
        interim = await http.in_time(client.connection.response(), PATIENCE)
    except http.NoMessage as fault:
        raise Broken("LP-EXPECT", "100 Continue", str(fault)) from None
    if interim.status != 100:
        raise Broken("LP-EXPECT", "100 Continue", describe(interim))
    client.connection.record(transcript.SENT, body)
    client.connection.write(body.encode())
    expect_ok(await client.response("LP-EXPECT", "status 200"), "LP-EXPECT")


async def keeps_its_connection(poller: Poller) -> bool:
    await poller.at_once()
    first = poller.client.connection
    await poller.at_once()
    return poller.client.connection is first


@case(covers=["LP-KEEP-ALIVE"])
@in_rounds
async def connection_is_kept(host: Host) -> None:
    """A second poll follows on the connection of the first."""
    if not await keeps_its_connection(host.poller()):
        raise Broken("LP-KEEP-ALIVE", "a connection that stays open", "the host closed it")


@case(covers=["LP-OTHER"], only=has_probe)
@in_rounds
async def other_methods_are_refused(host: Host) -> None:
    """PUT and DELETE come to the path of a poll."""
    for method in ("PUT", "DELETE"):
        client, target = host.client(), host.poller().target(wait="0")
        await client.send("LP-OTHER", method, target, JSON_BODY, host.envelope(host.message(1)))
        response = await client.response("LP-OTHER", f"a refusal of {method}")
        if response.status < 400:
            raise Broken("LP-OTHER", f"a refusal of {method}", describe(response))
