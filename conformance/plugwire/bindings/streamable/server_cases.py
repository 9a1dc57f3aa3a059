"""What spec/streamable-http.md asks of a server."""

import asyncio
from itertools import pairwise

from plugwire.bindings.streamable.as_client import Server
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.wire import http


@case(covers=["SH-RESPONSE", "ENVELOPE", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"])
async def request_gets_json_or_events(server: Server) -> None:
    """Three requests are open at once, each in a POST of its own."""
    await server.meet_working()
    link = server.link
    probes = [link.prepare_probe() for _ in range(3)]
    for probe in probes:
        link.write_text(probe.text)
    for probe in probes:
        await link.probe_is_answered(probe, "SH-RESPONSE")


@case(covers=["SH-ACCEPTED"], only=lambda each, role: not each.rejects_unknown(role))
async def notification_gets_202(server: Server) -> None:
    """A notification is posted."""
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
    """After the handshake, a GET asks for the server's own messages."""
    await server.meet_working()
    if await server.link.has_stream.take(PATIENCE) is None:
        raise Broken(
            "SH-GET", "a stream of events, or status 405", server.link.has_stream.silence(PATIENCE)
        )
    await asyncio.sleep(SETTLE)
    await server.link.still_answers("SH-GET")


async def _in_segments(wire: http.Wire, data: bytes) -> None:
    body = data.index(b"\r\n\r\n") + 4
    inside = [at for at, byte in enumerate(data) if byte & 0xC0 == 0x80][:3]
    for start, end in pairwise(sorted({0, 2, body - 1, body + 1, *inside, len(data)})):
        wire.write(data[start:end])
        await asyncio.sleep(0.02)


@case(covers=["SH-PIECES"])
async def body_is_read_however_it_comes(server: Server) -> None:
    """A request is cut inside its head and its characters, one is chunked, and one has 1 MiB."""
    await server.meet_working()
    link = server.link
    for headers, length in (({}, 0), ({"Transfer-Encoding": "chunked"}, 0), ({}, 1 << 20)):
        probe = link.prepare_probe(*["é€🔌"] * link.allows(link.compose_probe("é").value))
        write = None if length else _in_segments
        server.scene.spawn(link.post(probe.spaced(length), "SH-PIECES", headers, write))
        await link.probe_is_answered(probe, "SH-PIECES")


@case(covers=["SH-BAD-BODY"])
async def bad_body_is_refused(server: Server) -> None:
    """A body is no JSON, and one is no message. The session goes on."""
    await server.meet_working()
    link = server.link
    link.stray_rule = None
    for text in ('{"jsonrpc":"2.0","method":', "7"):
        link.refusals.clear()
        link.write_text(text)
        if not await link.until(PATIENCE, lambda: link.refusals):
            raise Broken("SH-BAD-BODY", f"a refusal of {text}", link.messages.silence(PATIENCE))
    await link.still_answers("SH-BAD-BODY")
