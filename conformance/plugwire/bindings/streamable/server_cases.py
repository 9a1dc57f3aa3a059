"""What spec/streamable-http.md asks of a server."""

import asyncio

from plugwire.bindings.streamable.as_client import Server
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.wire import http, spellings


@case(covers=["SH-RESPONSE", "ENVELOPE", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"])
async def request_gets_json_or_events(server: Server) -> None:
    """The runner sends three requests at once, each in a POST of its own, and expects an answer to
    each."""
    await server.meet_working()
    link = server.link
    probes = [link.prepare_probe() for _ in range(3)]
    for probe in probes:
        link.write_text(probe.text)
    for probe in probes:
        await link.probe_is_answered(probe, "SH-RESPONSE")


@case(covers=["SH-ACCEPTED"], only=lambda each, role: not each.rejects_unknown(role))
async def notification_gets_202(server: Server) -> None:
    """The runner posts a notification, and expects status 202."""
    await server.meet_working()
    link = server.link
    sent = link.enter(link.compose(server.samples.unknown(), asks=False))
    try:
        await http.in_time(link.post(sent.text, "SH-ACCEPTED"), PATIENCE)
    except http.Silence as silence:
        raise Broken("SH-ACCEPTED", "status 202", str(silence)) from None
    await link.still_answers("SH-ACCEPTED")


@case(covers=["SH-GET"])
async def get_opens_a_stream_or_gets_405(server: Server) -> None:
    """After the handshake, the runner sends a GET for the server's own messages, and expects an
    event stream or status 405."""
    await server.meet_working()
    if await server.link.has_stream.take(PATIENCE) is None:
        raise Broken(
            "SH-GET", "a stream of events, or status 405", server.link.has_stream.silence(PATIENCE)
        )
    await asyncio.sleep(SETTLE)
    await server.link.still_answers("SH-GET")


@case(covers=["SH-PIECES"])
async def body_is_read_however_it_comes(server: Server) -> None:
    """The runner sends HTTP requests that are split inside headers and characters, are chunked, and
    have various lengths up to 1 MiB."""
    await server.round_trips_in((*spellings.USUAL_HTTP, spellings.CHUNKED))
    link, probe = server.link, server.link.prepare_probe()
    server.scene.spawn(link.post(probe.spaced(1 << 20), "SH-PIECES"))
    await link.probe_is_answered(probe, "SH-PIECES")


@case(covers=["SH-BAD-BODY"])
async def bad_body_is_refused(server: Server) -> None:
    """The runner posts a body that is not JSON and one that is not a JSON-RPC message. It expects
    both to be refused, and the session to continue."""
    await server.meet_working()
    link = server.link
    link.stray_rule = None
    for text in ('{"jsonrpc":"2.0","method":', "7"):
        link.refusals.clear()
        link.write_text(text)
        if not await link.until(PATIENCE, lambda: link.refusals):
            raise Broken("SH-BAD-BODY", f"a refusal of {text}", link.messages.silence(PATIENCE))
    await link.still_answers("SH-BAD-BODY")
