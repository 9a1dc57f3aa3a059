"""What spec/socketio.md, json.md and loopback.md ask of the plugin of any Socket.IO profile."""

import asyncio

from plugwire.bindings.socketio.as_host import Plugin, PluginLink
from plugwire.bindings.socketio.packets import Kind, compose, placeholder
from plugwire.engine.accent import Accent
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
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
    """The plugin joins and answers, and then stays while nothing happens."""
    link = await plugin.start_working()
    await asyncio.sleep(2 * SETTLE)
    await link.still_answers()


@case(covers=["SIO-ACK-ID"], only=acks)
async def ack_id_zero_is_an_id(plugin: Plugin) -> None:
    """An event with the id 0 is acked like any other."""
    link = await plugin.start_working()
    await link.is_taken(link.prepare_probe(0), "SIO-ACK-ID")


@case(covers=["SIO-ACK-ID"], only=acks)
async def ack_ids_are_echoed(plugin: Plugin) -> None:
    """Events have ids of many digits and in no order. Each is acked once, under its own."""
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
    """An event comes on a namespace that was never joined. It gets no ack on the main one."""
    link = await plugin.start_working()
    link.stray_rule = "SIO-NAMESPACE"
    link.send(compose(Kind.EVENT, plugin.probe(), id=700, namespace="/other"))
    await _goes_on(plugin, link, "SIO-NAMESPACE")
    await asyncio.sleep(SETTLE)


@case(covers=["SIO-BINARY-EVENT"], only=has_probe)
async def binary_event_is_taken(plugin: Plugin) -> None:
    """An event has two attachments, in members that the plugin does not know."""
    link = await plugin.start_working()
    probe = link.prepare_probe(plugwireBytes=[placeholder(0), placeholder(1)])
    if "plugwireBytes" not in probe.text:
        raise Skip("needs a harmless request whose schema allows further members")
    link.socket.send(
        compose(Kind.EVENT, probe.text, id=probe.id, attachments=2), b"\x00\xff\x01", b"2"
    )
    await link.answer_to(probe, "SIO-BINARY-EVENT")
    await link.still_answers("SIO-BINARY-EVENT")


@case(covers=["SIO-BINARY-EVENT"], waits=2, upsets=True)
async def half_an_event_dies_with_its_connection(plugin: Plugin) -> None:
    """The connection is cut between an event and its attachment. The next one starts clean."""
    link = await plugin.start_working()
    plugin.expect_loss()
    link.socket.send(compose(Kind.EVENT, ["plugwire:bytes", placeholder(0)], attachments=1))
    await asyncio.sleep(SETTLE / 4)
    link.socket.wire.cut()
    with plugin.scene.speaking(Accent("half an event, and then cuts the connection"), plugin.rule):
        await plugin.meet_again()
        await plugin.expect_work()


@case(covers=["SIO-PACKETS"])
async def noop_packet_is_ignored(plugin: Plugin) -> None:
    """Engine.IO's noop comes between two messages, as it can after an upgrade."""
    link = await plugin.start_working()
    link.send(Kind.NOOP.value)
    await link.still_answers("SIO-PACKETS")


@case(covers=["SIO-HOST-GARBAGE"], waits=2, upsets=True)
async def garbage_is_survived(plugin: Plugin) -> None:
    """An event's JSON is cut short. The plugin goes on, on that connection or a new one."""
    link = await plugin.start_working()
    link.send('42["plugwire:garbage",{"cut":')
    await _goes_on(plugin, link, "SIO-HOST-GARBAGE")


@case(covers=["SIO-PONG", "SIO-NO-PING"], waits=3)
async def heartbeat_is_answered(plugin: Plugin) -> None:
    """Pings go on past the announced time-out. Each gets a pong, and the plugin sends no ping."""
    plugin.ping_interval_ms, plugin.ping_timeout_ms = 300, 2200
    link = await plugin.start()
    for _ in range(10):
        await link.pongs.expect("SIO-PONG", "a pong for each ping", PATIENCE)
    await link.still_answers("SIO-PONG")


@case(covers=["SIO-NO-PING"], waits=27)
async def idle_plugin_sends_no_ping(plugin: Plugin) -> None:
    """The connection idles past the usual ping interval, when an Engine.IO 3 client would ping."""
    link = await plugin.start_working()
    await link.packets.ends_within(
        (plugin.ping_interval_ms / 1000 + 2) / plugin.scene.stage.settings.time_scale
    )
    await link.still_answers("SIO-PONG")


@case(covers=["SIO-DEAD-HOST"], waits=3, upsets=True)
async def silent_host_is_noticed(plugin: Plugin) -> None:
    """The host announces a short heartbeat, and then says nothing. The plugin connects anew."""
    usual = plugin.ping_interval_ms, plugin.ping_timeout_ms
    plugin.ping_interval_ms, plugin.ping_timeout_ms, plugin.pinging = 500, 1000, False
    await plugin.start()
    plugin.ping_interval_ms, plugin.ping_timeout_ms = usual
    await plugin.comes_back("SIO-DEAD-HOST", extra_seconds=1.5)


@case(covers=["SIO-CLOSE-PACKET"], waits=10, in_walks=False)
async def close_packet_is_a_lost_transport(plugin: Plugin) -> None:
    """The host ends the Engine.IO session, without DISCONNECT. The plugin comes back."""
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
    """After DISCONNECT and a close, no attempt comes when the first retry would."""
    await _dismiss(plugin, plugin.first_retry_window)


@case(covers=["SIO-STAY-DISMISSED"], waits=11, in_walks=False)
async def dismissed_plugin_never_returns(plugin: Plugin) -> None:
    """After DISCONNECT and a close, no attempt comes within the longest pause between retries."""
    await _dismiss(plugin, plugin.timer("longest_retry_ms") + 2 * SETTLE)


@case(covers=["SIO-STAY-REFUSED"], waits=3, in_walks=False)
async def refused_plugin_stays_away(plugin: Plugin) -> None:
    """After CONNECT_ERROR and a close, no attempt comes when the first retry would."""
    await plugin.launch()
    link = await plugin.knocks()
    plugin.scene.allow_exit()
    link.send(compose(Kind.CONNECT_ERROR, {"message": "Refused by the test"}))
    link.socket.close()
    await plugin.stays_away("SIO-STAY-REFUSED", plugin.first_retry_window, link)


@case(covers=["NET-NO-PROXY"], in_walks=False)
async def proxy_variables_are_ignored(plugin: Plugin) -> None:
    """The proxy variables name another port of the runner's, which must stay unused."""
    await plugin.launch(await launch.proxy_trap(plugin.scene))
    await (await plugin.admit()).still_answers()
