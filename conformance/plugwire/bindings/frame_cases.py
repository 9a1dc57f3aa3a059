"""What RFC 6455 asks of either role, on each binding that uses WebSocket.

Each binding has its own ids for the first three rules, and says which in its `aliases`.
"""

import asyncio
import struct
from typing import Protocol as Shape
from typing import cast

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.spelling import Frame, Spelling
from plugwire.engine.verdict import Broken
from plugwire.session.peer import Peer
from plugwire.wire import spellings
from plugwire.wire.spellings import CONTINUATION, FINAL, PING, TEXT
from plugwire.wire.websocket import WebSocket


class _HasSocket(Shape):
    socket: WebSocket


def _socket(peer: Peer) -> WebSocket:
    return cast(_HasSocket, peer.link).socket


async def _opens_in(peer: Peer, every: tuple[Spelling, ...]) -> None:
    await peer.meet_working()
    for spelling in every:
        # A plugin is started anew, since it need not come back and its pauses would add up.
        if not peer.is_listened_to:
            await peer.scene.retire_testee()
        with peer.scene.speaking(spelling, peer.rule):
            await (peer.rejoin(0) if peer.is_listened_to else peer.meet())
            await peer.expect_work()


@case(covers=["WS:UPGRADE"], fresh=True)
async def handshake_is_read_in_any_spelling(peer: Peer) -> None:
    """The runner sends its side of the WebSocket handshake in pieces, with header names in upper
    and lower case, and with extra headers."""
    is_host = peer.is_listened_to
    await _opens_in(peer, spellings.UPGRADE_REQUESTS if is_host else spellings.UPGRADE_RESPONSES)


@case(covers=["HTTP-SPELLING"], fresh=True)
async def handshake_is_read_in_rare_spellings(peer: Peer) -> None:
    """The runner sends its side of the WebSocket handshake in forms of HTTP that are legal, but
    that few programs write."""
    is_host = peer.is_listened_to
    await _opens_in(
        peer, spellings.RARE_UPGRADE_REQUESTS if is_host else spellings.RARE_UPGRADE_RESPONSES
    )


@case(covers=["WS:FRAMES", "WS:UPGRADE"])
async def ping_frame_gets_a_pong_frame(peer: Peer) -> None:
    """The runner sends WebSocket pings with an empty, a binary and a 125-byte payload, and then two
    in one write. It expects a pong with the same payload."""
    await peer.meet()
    socket = _socket(peer)
    for payload in (b"plugwire", b"", b"\x00\xff\xfe", b"p" * 125):
        await socket.expect_pong(peer.rule, payload)
    # The first of these may go unanswered.
    socket.send_frames([(FINAL | PING, b"one"), (FINAL | PING, b"two")], "<two ping frames>")
    await socket.pongs.expect(peer.rule, "a pong for the second", PATIENCE, b"two".__eq__)
    await peer.expect_work()


@case(covers=["WS:FRAGMENTS"], round_trips=True)
async def fragmented_message_is_one(peer: Peer) -> None:
    """The runner sends WebSocket messages in fragments. Some fragments are empty, some end inside a
    character, and some have control frames between them."""
    await peer.round_trips_in(spellings.FRAGMENTED)


@case(covers=["WS:FRAGMENTS"], round_trips=True)
async def frames_ignore_tcp_segments(peer: Peer) -> None:
    """The runner sends one WebSocket frame in many TCP segments, and then several frames in one
    segment."""
    await peer.round_trips_in((spellings.IN_SEGMENTS, spellings.BEHIND_A_PONG))
    if peer.probe() is not None:
        with peer.scene.speaking(spellings.TOGETHER, peer.rule):
            for probe in [peer.link.ask(peer.probe()) for _ in range(3)]:
                await peer.link.probe_is_answered(probe, peer.rule)


@case(covers=["WS:FRAGMENTS"], round_trips=True)
async def long_frames_are_read(peer: Peer) -> None:
    """The runner sends WebSocket frames whose lengths are just below and just above the limits of
    7, 8, 15 and 16 bits."""
    await peer.round_trips_in(spellings.FRAME_LENGTHS)


@case(covers=["WS:FRAGMENTS"], waits=2, upsets=True)
async def half_a_message_dies_with_its_connection(peer: Peer) -> None:
    """The runner cuts the connection in the middle of a fragmented WebSocket message, and expects
    the next connection to work normally."""
    await peer.meet_working()
    socket = _socket(peer)
    peer.expect_loss()
    socket.send_frames([(TEXT, b'{"a":')], "<a first fragment, and half a frame>")
    socket.wire.write(bytes([FINAL | CONTINUATION]))
    await asyncio.sleep(SETTLE / 4)
    socket.wire.cut()
    with peer.scene.speaking(Spelling("half a message, and then cuts the connection"), peer.rule):
        await peer.meet_again()
        await peer.expect_work()


@case(covers=["WS-CLOSE"], waits=4, upsets=True)
async def close_frame_is_answered(peer: Peer) -> None:
    """The runner sends a WebSocket close frame with a code and the longest reason, and on a new
    connection an empty one. It expects a close frame back each time."""
    await peer.meet_working()
    for payload in (struct.pack("!H", 4000) + "é".encode() * 61 + b".", b""):
        socket = _socket(peer)
        peer.expect_loss()
        socket.close_with(payload)
        await socket.pongs.ends_within(PATIENCE)
        if socket.close_code is None:
            raise Broken("WS-CLOSE", "a close frame in return", socket.pongs.silence(PATIENCE))
        await peer.meet_again()


_BROKEN: dict[str, Frame] = {
    "text that is not UTF-8": (FINAL | TEXT, b'"\xff"'),
    "a frame of a reserved kind": (FINAL | 3, b""),
    "a frame with a reserved bit": (FINAL | 0x20 | PING, b""),
    "a continuation of no message": (FINAL | CONTINUATION, b"{}"),
    "a ping frame of 126 bytes": (FINAL | PING, b"p" * 126),
}


@case(covers=["WS-BAD-FRAME"], waits=10, upsets=True)
async def broken_frame_ends_the_connection(peer: Peer) -> None:
    """The runner sends frames that break RFC 6455 in five ways. It expects each to end its
    connection, and a new connection to work."""
    await peer.meet_working()
    for what, frame in _BROKEN.items():
        socket, peer.link.stray_rule = _socket(peer), None
        peer.expect_loss()
        socket.send_frames([frame], f"<{what}>")
        if not await socket.pongs.ends_within(PATIENCE):
            raise Broken("WS-BAD-FRAME", f"the connection ends after {what}", "it stays open")
        await peer.meet_again()
    await peer.expect_work()
