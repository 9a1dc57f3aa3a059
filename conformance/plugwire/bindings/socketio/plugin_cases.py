"""What spec/socketio.md, json.md and loopback.md ask of the plugin of any Socket.IO profile."""

import asyncio

from plugwire import strict_json
from plugwire.bindings import launch
from plugwire.bindings.socketio.as_host import Plugin, PluginLink
from plugwire.bindings.socketio.packets import Kind, Packet, compose, is_ack, placeholder
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken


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


@case(covers=["SIO-FRAMES"])
async def ping_frame_gets_a_pong_frame(plugin: Plugin) -> None:
    """A WebSocket ping, which is not Engine.IO's, is answered with its payload."""
    link = await plugin.start_working()
    await link.expect_pong_frame()
    await link.still_answers("SIO-FRAMES")


@case(covers=["SIO-FRAGMENTS"])
async def fragmented_message_is_one(plugin: Plugin) -> None:
    """An event comes in fragments, with a pong and a ping frame between them."""
    link = await plugin.start_working()
    id, packet = link.prepare(plugin.dialect.probe("in fragments"))
    link.socket.send_fragmented(packet)
    await link.ack(id, "SIO-FRAGMENTS")


@case(covers=["SIO-FRAGMENTS"])
async def frames_ignore_tcp_segments(plugin: Plugin) -> None:
    """Three events come in one TCP segment, and then one comes in many."""
    link = await plugin.start_working()
    together = dict(link.prepare(plugin.dialect.probe(word)) for word in ("one", "two", "three"))
    link.send(*together.values())
    slow_id, slow = link.prepare(plugin.dialect.probe("é€🔌"))
    await link.socket.send_slowly(slow)
    for id in (*together, slow_id):
        await link.ack(id, "SIO-FRAGMENTS")


@case(covers=["SIO-FRAGMENTS"])
async def long_frames_are_read(plugin: Plugin) -> None:
    """Events come in frames with lengths of 16 and of 64 bits."""
    link = await plugin.start_working()
    for size in (300, 70_000):
        await link.ack(link.emit(plugin.dialect.probe("x" * size)), "SIO-FRAGMENTS")


@case(covers=["SIO-ACK-ID"])
async def ack_id_zero_is_an_id(plugin: Plugin) -> None:
    """An event with the id 0 is acked like any other."""
    link = await plugin.start_working()
    await link.ack(link.emit(plugin.dialect.probe(""), id=0), "SIO-ACK-ID")


@case(covers=["SIO-ACK-ID"])
async def ack_ids_are_echoed(plugin: Plugin) -> None:
    """Events have ids of many digits and in no order. Each is acked once, under its own."""
    link = await plugin.start_working()
    ids = [link.emit(plugin.dialect.probe(""), id=id) for id in (907, 10, 2_000_000_000, 42, 7)]
    for id in ids:
        await link.ack(id, "SIO-ACK-ID")
    await link.still_answers()


async def _goes_on(plugin: Plugin, link: PluginLink, rule: str) -> PluginLink:
    """The plugin answers on this connection, or else on a new one."""
    id = link.emit(plugin.dialect.probe(""))
    if await link.packets.take(link.ack_seconds, lambda each: is_ack(each, id)):
        return link
    return await plugin.comes_back(rule)


@case(covers=["SIO-NAMESPACE"])
async def other_namespace_is_kept_apart(plugin: Plugin) -> None:
    """An event comes on a namespace that was never joined. It gets no ack on the main one."""
    link = await plugin.start_working()
    link.stray_ack_rule = "SIO-NAMESPACE"
    link.send(compose(Kind.EVENT, plugin.dialect.probe(""), id=700, namespace="/other"))
    await _goes_on(plugin, link, "SIO-NAMESPACE")
    await asyncio.sleep(SETTLE)


@case(covers=["SIO-BINARY-EVENT"])
async def binary_event_is_taken(plugin: Plugin) -> None:
    """An event has two attachments, in members that the plugin does not know."""
    link = await plugin.start_working()
    event = plugin.dialect.probe("")
    event[-1] |= {"plugwireBytes": [placeholder(0), placeholder(1)]}
    id, packet = link.prepare(event, attachments=2)
    link.send(packet, b"\x00\xff\x01", b"2")
    await link.ack(id, "SIO-BINARY-EVENT")
    await link.still_answers("SIO-BINARY-EVENT")


@case(covers=["SIO-HOST-GARBAGE"], waits=2)
async def garbage_is_survived(plugin: Plugin) -> None:
    """An event's JSON is cut short. The plugin goes on, on that connection or a new one."""
    link = await plugin.start_working()
    link.send('42["plugwire:garbage",{"cut":')
    await _goes_on(plugin, link, "SIO-HOST-GARBAGE")


def _expect_alike(plugin: Plugin, rule: str, plain: Packet, odd: Packet) -> None:
    both_succeeded = all(plugin.dialect.succeeded(each.payload) for each in (plain, odd))
    if not both_succeeded and not strict_json.same(plain.payload, odd.payload):
        raise Broken(rule, f"an ack like the plain event's, {plain}", str(odd))


@case(covers=["JSON-ANY-SPELLING"])
async def any_spelling_is_read(plugin: Plugin) -> None:
    """An event has white space everywhere, its members reversed, and every character escaped."""
    link = await plugin.start_working()
    event = plugin.dialect.probe("é🔌")
    plain = await link.telling_ack()
    odd = await link.ack(
        link.emit(strict_json.respelt(event), message=event[0]), "JSON-ANY-SPELLING"
    )
    _expect_alike(plugin, "JSON-ANY-SPELLING", plain, odd)


@case(covers=["JSON-UNKNOWN-MEMBERS"])
async def unknown_members_are_accepted(plugin: Plugin) -> None:
    """An event has members that its schema does not declare."""
    link = await plugin.start_working()
    event = plugin.dialect.probe("")
    plain = await link.telling_ack()
    event[-1] = {"plugwireFirst": {"a": [None]}, **event[-1], "plugwireLast": 1}
    _expect_alike(
        plugin,
        "JSON-UNKNOWN-MEMBERS",
        plain,
        await link.ack(link.emit(event), "JSON-UNKNOWN-MEMBERS"),
    )


@case(covers=["JSON-LONE-SURROGATE"])
async def lone_surrogate_is_accepted(plugin: Plugin) -> None:
    """An event holds half of a surrogate pair, as a JavaScript host may send it."""
    link = await plugin.start_working()
    event = plugin.dialect.probe("HALF")
    text = strict_json.dumps(event).replace("HALF", "\\ud83d")
    await link.ack(link.emit(text, message=event[0]), "JSON-LONE-SURROGATE")


@case(covers=["JSON-DEPTH"], waits=2)
async def deep_nesting_is_survived(plugin: Plugin) -> None:
    """An event of 128 levels is answered. After one of 100,000 the plugin still works."""
    link = await plugin.start_working()
    event = plugin.dialect.probe("")
    event[-1] |= {"plugwireDeep": "HOLE"}
    text = strict_json.dumps(event).replace('"HOLE"', strict_json.nested(126))
    await link.ack(link.emit(text, message=event[0]), "JSON-DEPTH")
    link.send(f'42["plugwire:deep",{strict_json.nested(100_000)}]')
    await _goes_on(plugin, link, "JSON-DEPTH")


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


@case(covers=["SIO-DEAD-HOST"], waits=3)
async def silent_host_is_noticed(plugin: Plugin) -> None:
    """The host announces a short heartbeat, and then says nothing. The plugin connects anew."""
    usual = plugin.ping_interval_ms, plugin.ping_timeout_ms
    plugin.ping_interval_ms, plugin.ping_timeout_ms, plugin.pinging = 500, 1000, False
    await plugin.start()
    plugin.ping_interval_ms, plugin.ping_timeout_ms = usual
    await plugin.comes_back("SIO-DEAD-HOST", extra_seconds=1.5)


@case(covers=["SIO-CLOSE-PACKET"], waits=10)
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


@case(covers=["SIO-STAY-DISMISSED"], waits=3)
async def dismissed_plugin_stays_away(plugin: Plugin) -> None:
    """After DISCONNECT and a close, no attempt comes when the first retry would."""
    await _dismiss(plugin, plugin.first_retry_window)


@case(covers=["SIO-STAY-DISMISSED"], waits=11)
async def dismissed_plugin_never_returns(plugin: Plugin) -> None:
    """After DISCONNECT and a close, no attempt comes within the longest pause between retries."""
    await _dismiss(plugin, plugin.scene.seconds(plugin.dialect.longest_retry) + 2 * SETTLE)


@case(covers=["SIO-STAY-REFUSED"], waits=3)
async def refused_plugin_stays_away(plugin: Plugin) -> None:
    """After CONNECT_ERROR and a close, no attempt comes when the first retry would."""
    await plugin.launch()
    link = await plugin.knocks()
    plugin.scene.allow_exit()
    link.send(compose(Kind.CONNECT_ERROR, {"message": "Refused by the test"}))
    link.socket.close()
    await plugin.stays_away("SIO-STAY-REFUSED", plugin.first_retry_window, link)


@case(covers=["NET-NO-PROXY"])
async def proxy_variables_are_ignored(plugin: Plugin) -> None:
    """The proxy variables name another port of the runner's, which must stay unused."""
    await plugin.launch(await launch.proxy_trap(plugin.scene))
    await (await plugin.admit()).still_answers()
