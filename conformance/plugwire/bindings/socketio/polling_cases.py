"""The optional polling transport of a host."""

import asyncio

from plugwire.bindings.socketio.as_plugin import Host, answers_connect
from plugwire.bindings.socketio.packets import Kind, compose
from plugwire.bindings.socketio.polling import QUERY, Polling
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.wire import http


@case(covers=["SIO-POLL-PACKETS"])
async def polled_packets_are_separated(host: Host) -> None:
    """Over HTTP polling, the runner posts two CONNECT packets in one body, and expects an answer to
    each as a packet of its own."""
    await host.start()
    session = await Polling.open(host)
    await session.post(
        compose(Kind.CONNECT, namespace="/other"), compose(Kind.CONNECT, host.new_auth())
    )
    for ordinal in ("one", "the other"):
        await session.expect(f"an answer to {ordinal} CONNECT", answers_connect)


@case(covers=["SIO-POLL-SESSION"])
async def unknown_session_gets_400(host: Host) -> None:
    """The runner sends a GET and a POST with a session id that does not exist, and expects status
    400 for both."""
    await host.start()
    await Polling.open(host)
    for method, body in (("GET", None), ("POST", Kind.PONG.value)):
        try:
            exchange = host.http_request(method, f"{QUERY}&sid=no-such-session", body)
            received = f"status {(await http.in_time(exchange, PATIENCE)).status}"
        except http.NoMessage as fault:
            received = str(fault)
        if received != "status 400":
            raise Broken("SIO-POLL-SESSION", f"status 400 for the {method}", received)


@case(covers=["SIO-UPGRADE"])
async def upgrade_never_holds_a_poll(host: Host) -> None:
    """The runner upgrades from polling to WebSocket while a poll is open, and sends another poll
    before the upgrade is complete. It expects both polls to be answered."""
    await host.start()
    session = await Polling.open(host)
    if "websocket" not in session.opening["upgrades"]:
        raise Skip(
            "needs a host that offers the upgrade from polling to WebSocket, which is optional"
        )
    held = host.scene.spawn(session.poll("SIO-UPGRADE"))
    await asyncio.sleep(SETTLE / 2)
    try:
        link = await host.upgrade(host.target(f"EIO=4&transport=websocket&sid={session.sid}"))
    except http.NoMessage as refusal:
        raise Broken("SIO-UPGRADE", "the WebSocket handshake succeeds", str(refusal)) from None
    link.send("2probe")
    await link.expect("SIO-UPGRADE", "3probe", lambda each: each.text == "3probe")
    await held
    await session.poll("SIO-UPGRADE")

    # Its answer is ready when the upgrade completes, and has to move to the WebSocket.
    await session.post(compose(Kind.CONNECT, host.new_auth()))
    link.send(Kind.UPGRADE.value)
    await link.is_admitted("SIO-UPGRADE")
