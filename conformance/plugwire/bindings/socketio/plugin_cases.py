"""What spec/socketio.md, json.md and loopback.md ask of the plugin of any Socket.IO profile."""

import asyncio

from plugwire.bindings.socketio.as_host import Plugin, PluginLink
from plugwire.bindings.socketio.packets import Kind, compose, placeholder
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.spelling import Spelling
from plugwire.engine.verdict import Skip
from plugwire.session.conditions import acks, has_probe
from plugwire.wire import launch


@case(
    covers=[
        "SIO-REQUEST",
        "SIO-CONNECT",
        "SIO-PACKETS",
        "JSON-WELL-FORMED",
        "RUN-ALIVE",
        "RUN-NO-FLOOD",
    ]
)
async def opens_a_session(plugin: Plugin) -> None:
    """The runner expects the plugin to connect, join and answer a request, and to answer again
    after an idle moment."""
    link = await plugin.start_working()
    await asyncio.sleep(2 * SETTLE)
    await link.still_answers()


@case(covers=["SIO-ACK-ID"], only=acks)
async def ack_id_zero_is_an_id(plugin: Plugin) -> None:
    """The runner sends an event with the ack id 0, and expects it to be acked like any other."""
    link = await plugin.start_working()
    await link.is_taken(link.prepare_probe(0), "SIO-ACK-ID")


@case(covers=["SIO-ACK-ID"], only=acks)
async def ack_ids_are_echoed(plugin: Plugin) -> None:
    """The runner sends events whose ack ids have many digits and come in no order, and expects one
    ack with the same id for each."""
    link = await plugin.start_working()
    link.stray_rule = "SIO-ACK-ID"
    for probe in [link.ask(plugin.probe(), id=id) for id in (907, 100, 2_000_000_000, 420, 70)]:
        await link.answer_to(probe, "SIO-ACK-ID")
    await link.still_answers()


async def _goes_on(plugin: Plugin, link: PluginLink, rule: str) -> None:
    """The plugin answers on this connection, or else on a new one."""
    if not await link.serves():
        await plugin.comes_back(rule)


@case(covers=["SIO-NAMESPACE"], only=acks)
async def other_namespace_is_kept_apart(plugin: Plugin) -> None:
    """The runner sends an event on a namespace that the plugin never joined, and expects no ack on
    the main namespace."""
    link = await plugin.start_working()
    link.stray_rule = "SIO-NAMESPACE"
    link.send(compose(Kind.EVENT, plugin.probe(), id=700, namespace="/other"))
    await _goes_on(plugin, link, "SIO-NAMESPACE")
    await asyncio.sleep(SETTLE)


@case(covers=["SIO-BINARY-EVENT"], only=has_probe)
async def binary_event_is_taken(plugin: Plugin) -> None:
    """The runner sends a request with two binary attachments, in members that the plugin does not
    know, and expects an ack."""
    link = await plugin.start_working()
    probe = link.prepare_probe(plugwireBytes=[placeholder(0), placeholder(1)])
    if "plugwireBytes" not in probe.text:
        raise Skip(
            "needs a harmless request whose schema allows undeclared members; name one as "
            "`probe` in protocol.json"
        )
    link.socket.send(
        compose(Kind.EVENT, probe.text, id=probe.id, attachments=2), b"\x00\xff\x01", b"2"
    )
    await link.answer_to(probe, "SIO-BINARY-EVENT")
    await link.still_answers("SIO-BINARY-EVENT")


@case(covers=["SIO-BINARY-EVENT"], waits=2, upsets=True)
async def half_an_event_dies_with_its_connection(plugin: Plugin) -> None:
    """The runner cuts the connection between an event and its binary attachment, and expects the
    next connection to work normally."""
    link = await plugin.start_working()
    plugin.expect_loss()
    link.socket.send(compose(Kind.EVENT, ["plugwire:bytes", placeholder(0)], attachments=1))
    await asyncio.sleep(SETTLE / 4)
    link.socket.wire.cut()
    with plugin.scene.speaking(
        Spelling("half an event, and then cuts the connection"), plugin.rule
    ):
        await plugin.meet_again()
        await plugin.expect_work()


@case(covers=["SIO-PACKETS"])
async def noop_packet_is_ignored(plugin: Plugin) -> None:
    """The runner sends Engine.IO's noop packet between two messages, as a host can after an
    upgrade, and expects the plugin to keep answering."""
    link = await plugin.start_working()
    link.send(Kind.NOOP.value)
    await link.still_answers("SIO-PACKETS")


@case(covers=["SIO-HOST-GARBAGE"], waits=2, upsets=True)
async def garbage_is_survived(plugin: Plugin) -> None:
    """The runner sends an event whose JSON is cut short, and expects the plugin to keep working, on
    that connection or a new one."""
    link = await plugin.start_working()
    link.send('42["plugwire:garbage",{"cut":')
    await _goes_on(plugin, link, "SIO-HOST-GARBAGE")


@case(covers=["SIO-PONG", "SIO-NO-PING"], waits=3)
async def heartbeat_is_answered(plugin: Plugin) -> None:
    """The runner sends Engine.IO pings for longer than the timeout that it announced. It expects a
    pong for each, and no ping from the plugin."""
    plugin.ping_interval_ms, plugin.ping_timeout_ms = 300, 2200
    link = await plugin.start()
    for _ in range(10):
        await link.pongs.expect("SIO-PONG", "a pong for each ping", PATIENCE)
    await link.still_answers("SIO-PONG")


@case(covers=["SIO-NO-PING"], waits=27)
async def idle_plugin_sends_no_ping(plugin: Plugin) -> None:
    """The runner leaves the connection idle past the usual ping interval, after which an Engine.IO
    3 client would ping, and expects no ping from the plugin."""
    link = await plugin.start_working()
    await link.packets.ends_within(
        (plugin.ping_interval_ms / 1000 + 2) / plugin.scene.stage.settings.time_scale
    )
    await link.still_answers("SIO-PONG")


@case(covers=["SIO-DEAD-HOST"], waits=3, upsets=True)
async def silent_host_is_noticed(plugin: Plugin) -> None:
    """The runner announces a short ping interval and then sends nothing. It expects the plugin to
    open a new connection."""
    usual = plugin.ping_interval_ms, plugin.ping_timeout_ms
    plugin.ping_interval_ms, plugin.ping_timeout_ms, plugin.pinging = 500, 1000, False
    await plugin.start()
    plugin.ping_interval_ms, plugin.ping_timeout_ms = usual
    await plugin.comes_back("SIO-DEAD-HOST", extra_seconds=1.5)


@case(covers=["SIO-CLOSE-PACKET"], waits=10, in_walks=False)
async def close_packet_is_a_lost_transport(plugin: Plugin) -> None:
    """The runner sends Engine.IO's close packet, without DISCONNECT, and expects the plugin to
    reconnect."""
    link = await plugin.start_working()
    plugin.scene.allow_exit()
    link.send(Kind.CLOSE.value)
    link.socket.close(1001)
    await plugin.comes_back("SIO-CLOSE-PACKET")


async def _dismiss(plugin: Plugin, seconds: float) -> None:
    link = await plugin.start_working()
    plugin.scene.allow_exit()
    link.send(Kind.DISCONNECT.value)
    link.socket.close()
    await plugin.stays_away("SIO-STAY-DISMISSED", seconds)


@case(covers=["SIO-STAY-DISMISSED"], waits=3, in_walks=False)
async def dismissed_plugin_stays_away(plugin: Plugin) -> None:
    """The runner sends DISCONNECT and closes the connection, and expects no new connection by the
    time of a first retry."""
    await _dismiss(plugin, plugin.first_retry_window)


@case(covers=["SIO-STAY-DISMISSED"], waits=11, in_walks=False)
async def dismissed_plugin_never_returns(plugin: Plugin) -> None:
    """The runner sends DISCONNECT and closes the connection, and expects no new connection within
    the longest pause between retries."""
    await _dismiss(plugin, plugin.timer("longest_retry_ms") + 2 * SETTLE)


@case(covers=["SIO-STAY-REFUSED"], waits=3, in_walks=False)
async def refused_plugin_stays_away(plugin: Plugin) -> None:
    """The runner sends CONNECT_ERROR and closes the connection, and expects no new connection by
    the time of a first retry."""
    await plugin.launch()
    link = await plugin.knocks()
    plugin.scene.allow_exit()
    link.send(compose(Kind.CONNECT_ERROR, {"message": "Refused by the test"}))
    link.socket.close()
    await plugin.stays_away("SIO-STAY-REFUSED", plugin.first_retry_window, link)


@case(covers=["NET-NO-PROXY"], in_walks=False)
async def proxy_variables_are_ignored(plugin: Plugin) -> None:
    """The runner sets `http_proxy` and similar variables to a second port of its own, and expects
    the plugin not to connect there."""
    await plugin.launch(await launch.proxy_trap(plugin.scene))
    await (await plugin.admit()).still_answers()
