"""What spec/websocket.md asks of either role."""

from plugwire.bindings.websocket.link import SocketLine
from plugwire.engine.case import case
from plugwire.session.conditions import can_be_probed
from plugwire.session.peer import Peer

_RULE = "WS-FRAGMENTS"


async def _start(peer: Peer) -> SocketLine:
    line = await peer.meet_working()
    assert isinstance(line, SocketLine)
    return line


@case(covers=["WS-UPGRADE", "WS-FRAMES"])
async def ping_frame_gets_a_pong_frame(peer: Peer) -> None:
    """A WebSocket ping is answered with its payload, and the testee goes on."""
    line = await peer.meet()
    assert isinstance(line, SocketLine)
    await line.expect_pong_frame()
    await peer.expect_work()


@case(covers=[_RULE], only=can_be_probed)
async def fragmented_message_is_one(peer: Peer) -> None:
    """A request comes in fragments, with a pong and a ping frame between them."""
    line = await _start(peer)
    line.socket.send_fragmented((probe := line.prepare_probe(plugwireNote="é€🔌")).text)
    await line.probe_is_answered(probe, _RULE)


@case(covers=[_RULE], only=can_be_probed)
async def frames_ignore_tcp_segments(peer: Peer) -> None:
    """Three requests come in one TCP segment, and then one comes in many."""
    line = await _start(peer)
    together = [line.prepare_probe() for _ in range(3)]
    line.socket.send(*(each.text for each in together))
    for probe in together:
        await line.probe_is_answered(probe, _RULE)
    await line.socket.send_slowly((slow := line.prepare_probe(plugwireNote="é€🔌")).text)
    await line.probe_is_answered(slow, _RULE)


@case(covers=[_RULE], only=can_be_probed)
async def long_frames_are_read(peer: Peer) -> None:
    """Requests come in frames with lengths of 16 and of 64 bits."""
    line = await _start(peer)
    for size in (300, 66_000):
        probe = line.prepare_probe()
        await line.is_taken(probe, _RULE, probe.spaced(size))
