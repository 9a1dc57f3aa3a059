"""What spec/stdio.md asks of the frames of either role."""

import asyncio

from plugwire.bindings.stdio.as_host import Plugin
from plugwire.bindings.stdio.as_plugin import Host
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.session.conditions import can_be_probed, has_codes
from plugwire.wire.frames import frame

Peer = Plugin | Host

_CONTENT_TYPE = "Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n"


async def works_and_stays(peer: Peer) -> None:
    await peer.start_working()
    await asyncio.sleep(2 * SETTLE)
    await peer.expect_work()


@case(
    covers=["RPC-FRAMES", "ENVELOPE", "MSG-VALID", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"]
)
async def speaks_in_frames(peer: Peer) -> None:
    """The handshake is made, a request is answered, and the testee stays while nothing happens."""
    await works_and_stays(peer)


async def is_read_in_pieces(peer: Peer, rule: str) -> None:
    link = await peer.start_working()
    link.stray_rule = rule
    together = [link.prepare_probe() for _ in range(3)]
    link.write(b"".join(link.frame(each.text) for each in together))
    for probe in together:
        await link.probe_is_answered(probe, rule)
    slow = link.prepare_probe(plugwireNote="é€🔌")
    await link.send_slowly(slow.text)
    await link.probe_is_answered(slow, rule)


@case(covers=["RPC-PIECES"], only=can_be_probed)
async def frames_ignore_reads(peer: Peer) -> None:
    """Three frames come in one write, and then one comes a byte at a time."""
    await is_read_in_pieces(peer, "RPC-PIECES")


@case(covers=["RPC-PIECES"], only=can_be_probed)
async def long_frame_is_read(peer: Peer) -> None:
    """A body of 1 MiB holds text that looks like a head."""
    link = await peer.start_working()
    probe = link.prepare_probe(plugwireNote="Content-Length: 2\r\n\r\n{}")
    await link.is_taken(probe, "RPC-PIECES", probe.spaced(1 << 20))


@case(covers=["RPC-HEADERS"], only=can_be_probed)
async def other_headers_are_accepted(peer: Peer) -> None:
    """Content-Type comes before the length and after it, and a name is in lower case."""
    link = await peer.start_working()
    link.stray_rule = "RPC-HEADERS"
    for before, after, name in (
        (_CONTENT_TYPE, "", b"Content-Length"),
        ("", _CONTENT_TYPE, b"Content-Length"),
        ("", "", b"content-length"),
    ):
        probe = link.prepare_probe()
        link.write(frame(probe.text, before=before, after=after).replace(b"Content-Length", name))
        await link.probe_is_answered(probe, "RPC-HEADERS")


async def _meets_bad_frame(peer: Peer, data: bytes) -> None:
    link = await peer.start_working()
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
    """A log line comes between two frames."""
    await _meets_bad_frame(peer, b"listening on port 4100\n")


@case(covers=["RPC-BAD-FRAME"], only=has_codes)
async def bad_length_is_reported(peer: Peer) -> None:
    """A frame's Content-Length is a word."""
    await _meets_bad_frame(peer, b"Content-Length: many\r\n\r\n{}")
