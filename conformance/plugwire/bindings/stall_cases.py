"""For a plugin on WebSocket whose profile has it connect again."""

import asyncio

from plugwire.engine.case import case
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import SLACK
from plugwire.engine.verdict import Broken
from plugwire.session.peer import Peer
from plugwire.wire import http, launch

_SECONDS = 30


@case(covers=["WS-STALL"], waits=_SECONDS, fresh=True)
async def stalled_attempt_is_given_up(peer: Peer) -> None:
    """The runner accepts the plugin's connection and never answers its WebSocket handshake. It
    expects the plugin to close the connection or try another."""
    scene = peer.scene
    signs: Inbox[None] = Inbox()
    wires: list[http.Wire] = []

    async def stall(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        scene.hear()
        wire = http.Wire(scene, reader, writer)
        # A client that races both address families closes one connection without a request.
        if await wire.expect_request(peer.rule, "a WebSocket handshake"):
            wires.append(wire)
            if len(wires) == 1:
                await wire.peer_leaves()
            signs.end("given up")

    await scene.listen(scene.port, stall)
    await launch.launch_plugin(scene)
    # A library's own time-out knows of no time scale.
    if not await signs.ends_within(_SECONDS / min(1, scene.stage.settings.time_scale) + SLACK):
        raise Broken("WS-STALL", "a close or another attempt", f"neither for {_SECONDS} s")
