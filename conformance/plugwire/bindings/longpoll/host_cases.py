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
from plugwire.wire import http, spellings


@case(covers=["LP-WAKE", "LP-BATCH", "RUN-ALIVE", "RUN-NO-FLOOD"], only=has_probe)
@in_rounds
async def message_wakes_an_open_poll(host: Host) -> None:
    """The runner opens a poll with a long wait, and expects it to be answered as soon as there is a
    message."""
    await host.still_delivers("LP-WAKE")


@case(covers=["LP-BATCH", "LP-CONTENT-TYPE"])
@in_rounds
async def empty_batch_is_a_json_array(host: Host) -> None:
    """The runner polls while there is nothing to deliver, and expects status 200, the body `[]` and
    the content type of JSON."""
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
        raise Doubt(
            Skip(
                "needs a lower --time-scale; at this one, a short wait cannot be told from the "
                "default wait"
            )
        )
    return poller


@case(covers=["LP-WAIT"], waits=2)
@in_rounds
async def poll_lasts_its_wait(host: Host) -> None:
    """The runner polls with `wait=0` and with `wait=2` while there is nothing to deliver, and times
    the answers."""
    for wait in (0, 2):
        await _waits(host, "LP-WAIT", wait, wait=str(wait))


@case(covers=["LP-PREFER", "LP-APPLIED"], waits=1)
@in_rounds
async def wait_comes_from_the_prefer_header(host: Host) -> None:
    """The runner asks for waits of 0 s and 1 s in the `Prefer` header alone, and times the
    answers."""
    for wait in (0, 1):
        poller = await _waits(host, "LP-PREFER", wait, {"Prefer": f"wait={wait}"})
        applied = poller.response.headers.get("preference-applied", "no such header")
        if "".join(applied.split()).replace('"', "").lower() != f"wait={wait}":
            host.scene.report("LP-APPLIED", f"Preference-Applied: wait={wait}", applied)


@case(covers=["LP-PREFER-LIST"])
@in_rounds
async def wait_is_found_among_preferences(host: Host) -> None:
    """The runner polls with `Prefer` headers that have other preferences, a parameter, capitals,
    quotes and white space around `wait=0`."""
    await _waits(host, "LP-PREFER", 0, {"Prefer": "wait=0"})
    for spelling in ("respond-async, wait=0", "await=20, wait=0; a=b, c=d", 'Wait = "0"'):
        await _waits(host, "LP-PREFER-LIST", 0, {"Prefer": spelling})


@case(covers=["LP-QUERY-FIRST"], waits=1)
@in_rounds
async def query_outranks_the_header(host: Host) -> None:
    """The runner sends polls whose query and `Prefer` header ask for different waits, and expects
    the wait in the query to be used."""
    await _waits(host, "LP-QUERY-FIRST", 0, {"Prefer": "wait=30"}, wait="0")
    await _waits(host, "LP-QUERY-FIRST", 1, {"Prefer": "wait=0"}, wait="1")


@case(covers=["LP-PIECES"], round_trips=True)
async def request_comes_in_pieces(host: Host) -> None:
    """The runner sends HTTP requests that are split inside lines and characters, with various
    headers and lengths."""
    await host.round_trips_in(spellings.USUAL_HTTP)


@case(covers=["LP-CHUNKED"], round_trips=True)
async def body_comes_in_chunks(host: Host) -> None:
    """The runner sends a POST with a chunked body, whose chunks end inside characters."""
    await host.round_trips_in([spellings.CHUNKED])


@case(covers=["LP-EXPECT"], only=has_probe)
@in_rounds
async def expectation_is_answered(host: Host) -> None:
    """The runner sends a POST with `Expect: 100-continue`, and holds the body back until the host
    answers with status 100."""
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
    """The runner sends a second poll on the same HTTP connection as the first."""
    if not await keeps_its_connection(host.poller()):
        raise Broken("LP-KEEP-ALIVE", "a connection that stays open", "the host closed it")


@case(covers=["LP-OTHER"], only=has_probe)
@in_rounds
async def other_methods_are_refused(host: Host) -> None:
    """The runner sends PUT and DELETE to the path for polls, and expects both to be refused."""
    for method in ("PUT", "DELETE"):
        client, target = host.client(), host.poller().target(wait="0")
        await client.send("LP-OTHER", method, target, JSON_BODY, host.envelope(host.message(1)))
        response = await client.response("LP-OTHER", f"a refusal of {method}")
        if response.status < 400:
            raise Broken("LP-OTHER", f"a refusal of {method}", describe(response))
