"""What spec/http.md asks of whichever side has the port."""

import asyncio
import contextlib

from plugwire.engine import transcript
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE
from plugwire.engine.spelling import Spelling
from plugwire.engine.verdict import Broken
from plugwire.session.peer import Peer
from plugwire.wire import http

_MALFORMED = (
    b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n",
    b"GET\r\n\r\n",
    b"GET //[ HTTP/1.1\r\nHost: localhost\r\n\r\n",
    b"GET PATH%zz%ff?a=%zz%ff HTTP/1.1\r\nHost: localhost\r\n\r\n",
    b"GET PATH HTTP/1.1\r\nHost: [\r\nno colon\r\n\r\n",
    b"GET PATH HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
    b"POST PATH HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1\r\n\r\n",
    b"POST PATH HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999999999999\r\n\r\n",
    b"POST PATH HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    b'POST PATH HTTP/1.1\r\nHost: localhost\r\nContent-Length: 3\r\n\r\n"\xff"',
)
_HALVES = (
    b"",
    b"GET PATH HTTP/1.1\r\nHo",
    b"POST PATH HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{",
)


async def further_wire(peer: Peer, rule: str) -> http.Wire:
    try:
        return await http.Wire.connect(peer.scene, peer.address)
    except http.NoMessage as fault:
        raise Broken(rule, "a further connection", str(fault)) from None


async def _left_with(peer: Peer, rule: str, data: bytes) -> http.Wire:
    wire = await further_wire(peer, rule)
    data = data.replace(b"PATH", peer.protocol.discovery.get("path", "/").encode())
    wire.record(transcript.SENT, transcript.quoted(data))
    wire.write(data)
    return wire


async def _still_serves(peer: Peer, label: str) -> None:
    await asyncio.sleep(SETTLE / 2)
    with peer.scene.speaking(Spelling(label), peer.rule):
        await peer.serves_a_newcomer()


@case(covers=["HTTP-STALL"], upsets=True)
async def half_a_request_holds_up_no_other(peer: Peer) -> None:
    """Three HTTP clients stall: one before its request, one in the headers and one in the body. The
    runner expects other clients to be served, also after it cuts those three off."""
    await peer.serves_a_newcomer()
    peer.scene.forbid_exit(peer.rule)
    # Or its place would come free just as the next client needs one.
    peer.close_link()
    await asyncio.sleep(SETTLE)
    stalled = [await _left_with(peer, peer.rule, each) for each in _HALVES]
    await _still_serves(peer, "half a request on other connections")
    for wire in stalled:
        wire.cut()
    await _still_serves(peer, "half a request, and cuts that connection")


@case(covers=["HTTP-BAD-REQUEST"], upsets=True)
async def malformed_requests_are_survived(peer: Peer) -> None:
    """The runner sends HTTP requests with a broken request line, header, length or encoding, and
    expects other clients to be served afterwards."""
    await peer.serves_a_newcomer()
    peer.scene.forbid_exit(peer.rule)
    with contextlib.ExitStack() as tidy:
        for each in _MALFORMED:
            tidy.callback((await _left_with(peer, peer.rule, each)).close)
        await asyncio.sleep(SETTLE / 2)
    await _still_serves(peer, "malformed requests on other connections")
