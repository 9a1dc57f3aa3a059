"""What spec/stdio.md asks of the frames of either role."""

import asyncio

from plugwire.bindings.stdio.as_host import Plugin
from plugwire.bindings.stdio.as_plugin import Host
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.session.conditions import can_be_probed, has_codes
from plugwire.wire import spellings
from plugwire.wire.frames import frame

Peer = Plugin | Host

_CONTENT_TYPE = "Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n"


async def works_and_stays(peer: Peer) -> None:
    await peer.meet_working()
    await asyncio.sleep(2 * SETTLE)
    await peer.expect_work()


@case(
    covers=["RPC-FRAMES", "ENVELOPE", "MSG-VALID", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"]
)
async def speaks_in_frames(peer: Peer) -> None:
    """The runner completes the handshake, gets an answer to a request, and expects the idle program
    to keep running."""
    await works_and_stays(peer)


async def is_read_in_pieces(peer: Peer, rule: str) -> None:
    await peer.round_trips_in([spellings.IN_SEGMENTS], rule)
    link = peer.link
    with peer.scene.speaking(spellings.TOGETHER, rule):
        together = [link.prepare_probe() for _ in range(3)]
        for probe in together:
            link.write_text(probe.text)
        for probe in together:
            await link.probe_is_answered(probe, rule)
    # Readers take their input in blocks of a power of two.
    for length in (each + by for each in (4096, 8192, 65_536) for by in (-1, 0, 1)):
        probe = link.prepare_probe()
        await link.is_taken(probe, rule, probe.spaced(length))


@case(covers=["RPC-PIECES"], only=can_be_probed)
async def frames_ignore_reads(peer: Peer) -> None:
    """The runner sends a frame that is split inside its headers and its characters, three frames in
    one write, and frames of various lengths."""
    await is_read_in_pieces(peer, "RPC-PIECES")


@case(covers=["RPC-PIECES"], only=can_be_probed)
async def long_frame_is_read(peer: Peer) -> None:
    """The runner sends a frame whose body has 1 MiB, and holds text that looks like a
    `Content-Length` header."""
    link = await peer.meet_working()
    probe = link.prepare_probe(plugwireNote="Content-Length: 2\r\n\r\n{}")
    await link.is_taken(probe, "RPC-PIECES", probe.spaced(1 << 20))


@case(covers=["RPC-HEADERS"], only=can_be_probed)
async def other_headers_are_accepted(peer: Peer) -> None:
    """The runner sends frames with `Content-Type` before and after `Content-Length`, and one with a
    header name in lower case."""
    link = await peer.meet_working()
    link.stray_rule = "RPC-HEADERS"
    for before, after, name in (
        (_CONTENT_TYPE, "", b"Content-Length"),
        ("", _CONTENT_TYPE, b"Content-Length"),
        ("", _CONTENT_TYPE.replace("utf-8", "utf8"), b"Content-Length"),
        ("", "", b"content-length"),
    ):
        probe = link.prepare_probe()
        link.write(frame(probe.text, before=before, after=after).replace(b"Content-Length", name))
        await link.probe_is_answered(probe, "RPC-HEADERS")


@case(covers=["RPC-BAD-MESSAGE"], only=has_codes)
async def bytes_that_are_no_text_are_survived(peer: Peer) -> None:
    """The runner sends a notification with bytes that are not UTF-8, and expects the next request
    to be answered."""
    link = await peer.meet_working()
    link.stray_rule = None
    peer.scene.allow_exit("RPC-BAD-MESSAGE", codes=(0,) * peer.may_finish)
    text = '{"jsonrpc":"2.0","method":"$/plugwire","params":{"a":"??"}}'
    link.write(link.frame(text).replace(b"??", b"\xff\xc3"))
    await link.still_answers("RPC-BAD-MESSAGE")


async def _meets_bad_frame(peer: Peer, data: bytes) -> None:
    link = await peer.meet_working()
    link.stray_rule = None
    if link.role == "plugin":
        peer.scene.allow_any_end()
    link.write(data)
    # The receiver may lose a frame while it finds its place.
    probes = []
    for _ in range(3):
        probes.append(link.prepare_probe())
        link.write_text(probes[-1].text)
        if (
            await link.until(PATIENCE / 2, lambda: any(each.answer for each in probes))
            or link.ended
        ):
            break
    else:
        raise Broken(
            "RPC-BAD-FRAME", "later requests are answered, or the connection ends", "neither"
        )
    await link.error(None, "parse_error", "RPC-BAD-FRAME")


@case(covers=["RPC-BAD-FRAME"], only=has_codes)
async def noise_is_reported(peer: Peer) -> None:
    """The runner writes a plain log line between two frames, and expects a parse error."""
    await _meets_bad_frame(peer, b"listening on port 4100\n")


@case(covers=["RPC-BAD-FRAME"], only=has_codes)
async def bad_length_is_reported(peer: Peer) -> None:
    """The runner sends a frame whose `Content-Length` is a word, and expects a parse error."""
    await _meets_bad_frame(peer, b"Content-Length: many\r\n\r\n{}")
