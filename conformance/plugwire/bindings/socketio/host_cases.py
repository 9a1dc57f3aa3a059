"""What spec/socketio.md and json.md ask of the host of any Socket.IO profile, over WebSocket."""

import asyncio
from typing import Any

from plugwire import strict_json
from plugwire.bindings.socketio.as_plugin import Host, HostLink, answers_connect
from plugwire.bindings.socketio.packets import Kind, compose, placeholder
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.verdict import Broken, Skip
from plugwire.session.conditions import acks, ignores_unknown
from plugwire.wire import http

_LONGEST_HEARTBEAT = 120
_LARGEST_PAYLOAD = 32 << 20


@case(
    covers=["SIO-OPEN", "SIO-ADMIT", "SIO-PACKETS", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"]
)
async def opens_a_session(host: Host) -> None:
    """The runner connects as a plugin, and expects the open packet, an answer to CONNECT that
    admits it, and a connection that stays open while idle."""
    link = await host.start()
    await link.stays(host.admit_rule, 5 * SETTLE)


@case(covers=["SIO-OPEN"])
async def query_is_read_in_any_order(host: Host) -> None:
    """The runner connects with the query parameters in another order, and then with extra ones,
    such as the time stamp that standard clients may add."""
    await host.start()
    for query in ("transport=websocket&EIO=4", "t=N8hyd6w&EIO=4&transport=websocket&b=1"):
        try:
            link = await host.upgrade(host.target(query))
        except http.NoMessage as refusal:
            raise Broken("SIO-OPEN", f"a session for the query {query}", str(refusal)) from None
        await link.opens()


@case(covers=["SIO-BAD-REQUEST"])
async def bad_query_opens_no_session(host: Host) -> None:
    """The runner connects with an `EIO` that is not a version number, and with a missing or unknown
    `transport`. It expects no session to open."""
    await host.start()
    for query in ("EIO=abc&transport={}", "EIO=4", "EIO=4&transport=pigeon"):
        await host.opens_no_session("SIO-BAD-REQUEST", f"the query {query.format('...')}", query)
    await host.join(rule="SIO-BAD-REQUEST")


@case(covers=["MSG-ANSWERS"], only=acks)
async def ack_ids_are_echoed(host: Host) -> None:
    """The runner sends events with the ack id 0 and with ids of many digits, and expects an ack
    with the same id for each."""
    link = await host.meet_working()
    for probe in [link.ask(host.probe(), id=id) for id in (0, 907, 2_000_000_000, 70)]:
        await link.answer_to(probe)


@case(covers=["SIO-NAMESPACE"])
async def other_namespace_is_kept_apart(host: Host) -> None:
    """The runner sends CONNECT for the namespace `/other`. The host may accept or refuse it, and
    the runner expects the answer to name that namespace."""
    await host.start()
    link = await host.open()
    link.send(compose(Kind.CONNECT, host.new_auth(), namespace="/other"))
    answer = await link.packets.take(PATIENCE, answers_connect)
    if answer is None and not link.packets.ended:
        raise Broken("SIO-ADMIT", "an answer to CONNECT", link.packets.silence(PATIENCE))
    if answer is not None and answer.namespace != "/other":
        raise Broken("SIO-NAMESPACE", "an answer for /other", str(answer))
    await host.join(rule="SIO-NAMESPACE")


@case(covers=["SIO-BINARY-EVENT"], only=ignores_unknown)
async def binary_event_is_taken(host: Host) -> None:
    """The runner sends an unknown event with two binary attachments, and expects the connection to
    stay open."""
    link = await host.start()
    event = ["plugwire:bytes", placeholder(0), placeholder(1)]
    link.send(compose(Kind.EVENT, event, attachments=2), b"\x00\xff\x01", b"1")
    await link.stays("SIO-BINARY-EVENT")


async def _is_cut_off(link: HostLink, rule: str, what: str) -> None:
    if not await link.leaves_within(PATIENCE):
        raise Broken(rule, f"the connection is closed after {what}", link.packets.silence(PATIENCE))


@case(covers=["SIO-PLUGIN-GARBAGE"], upsets=True)
async def garbage_ends_only_its_connection(host: Host) -> None:
    """Several plugins send packets that cannot be decoded. The runner expects the host to
    disconnect each of them, and no other plugin."""
    bystander = await host.start()
    for garbage in ("garbage", "49", '42["plugwire:garbage",{"cut":', "42{}"):
        link = await host.join(rule="SIO-PLUGIN-GARBAGE")
        link.send(garbage)
        await _is_cut_off(link, "SIO-PLUGIN-GARBAGE", garbage)
    await host.join(rule="SIO-PLUGIN-GARBAGE")
    await bystander.stays("SIO-PLUGIN-GARBAGE")


@case(covers=["SIO-SIZE"], only=ignores_unknown)
async def max_payload_is_the_limit(host: Host) -> None:
    """The runner sends a message of exactly `maxPayload` bytes, which it expects to be accepted,
    and one a byte larger, which it expects to end the connection."""
    link = await host.start()
    limit = link.opening.get("maxPayload")
    if limit is None or limit > _LARGEST_PAYLOAD:
        raise Skip(
            f"needs a host that announces a maxPayload of at most {_LARGEST_PAYLOAD >> 20} MiB"
        )

    def of_size(size: int) -> str:
        return '42["plugwire:large","'.ljust(size - 2, "x") + '"]'

    link.send(of_size(int(limit)))
    await link.stays("SIO-SIZE")
    oversize = await host.join(rule="SIO-SIZE")
    oversize.send(of_size(int(limit) + 1))
    await _is_cut_off(oversize, "SIO-SIZE", f"a message of {limit + 1} bytes")
    await link.stays("SIO-SIZE")


@case(covers=["JSON-ANY-SPELLING"])
async def any_spelling_is_read(host: Host) -> None:
    """The runner sends a CONNECT whose JSON has white space everywhere and every character escaped,
    and expects to be admitted."""
    await host.start()
    link = await host.join(strict_json.respelt(host.new_auth()), "JSON-ANY-SPELLING")
    await link.stays("JSON-ANY-SPELLING")


def _wider_auth(host: Host, **members: Any) -> Any:
    auth = host.new_auth() | members
    if "auth" in host.protocol.schemas and not host.samples.is_valid("auth", auth):
        raise Skip("needs an `auth` whose schema allows further members")
    return auth


@case(covers=["JSON-UNKNOWN-MEMBERS"])
async def unknown_members_are_accepted(host: Host) -> None:
    """The runner sends a CONNECT whose payload has members that its schema does not declare, and
    expects to be admitted."""
    await host.start()
    auth = {"plugwireFirst": {"a": [None]}, **_wider_auth(host, plugwireLast=1)}
    await (await host.join(auth, "JSON-UNKNOWN-MEMBERS")).stays("JSON-UNKNOWN-MEMBERS")


def _auth_with(host: Host, text: str) -> str:
    auth = _wider_auth(host, plugwireExtra="HERE")
    return strict_json.dumps(auth).replace('"HERE"', text)


@case(covers=["JSON-LONE-SURROGATE"])
async def lone_surrogate_is_accepted(host: Host) -> None:
    """The runner sends a CONNECT whose payload holds half of a surrogate pair, as a JavaScript
    plugin may, and expects to be admitted."""
    await host.start()
    link = await host.join(_auth_with(host, '"\\ud83d"'), "JSON-LONE-SURROGATE")
    await link.stays("JSON-LONE-SURROGATE")


@case(covers=["JSON-DEPTH"])
async def deep_nesting_is_survived(host: Host) -> None:
    """The runner expects to be admitted with a CONNECT payload nested 128 levels deep. It then
    sends an event nested 100,000 deep, and expects the host to keep working."""
    bystander = await host.start()
    link = await host.join(_auth_with(host, strict_json.nested(127)), "JSON-DEPTH")
    await link.stays("JSON-DEPTH")
    link.send(f'42["plugwire:deep",{strict_json.nested(100_000)}]')
    await asyncio.sleep(SETTLE)
    await host.join(rule="JSON-DEPTH")
    await bystander.stays("JSON-DEPTH")


def _heartbeat(link: HostLink) -> tuple[float, float]:
    """As the host announced it, so already scaled if the host scales."""
    interval, timeout = (
        float(link.opening[name]) / 1000 for name in ("pingInterval", "pingTimeout")
    )
    if interval + timeout > _LONGEST_HEARTBEAT:
        raise Skip(
            "needs a host whose pingInterval and pingTimeout add up to at most "
            f"{_LONGEST_HEARTBEAT} s"
        )
    return interval, timeout


@case(covers=["SIO-PING"], waits=46)
async def host_pings_and_keeps_who_answers(host: Host) -> None:
    """The runner waits for the host's ping and answers it, and expects the connection to stay open
    past `pingTimeout`."""
    link = await host.start()
    interval, timeout = _heartbeat(link)
    await link.expect("SIO-PING", "a ping", lambda each: each.kind is Kind.PING, interval + SLACK)
    await link.stays("SIO-PING", timeout + SETTLE)


@case(covers=["SIO-DEAD-PLUGIN"], waits=45)
async def silent_plugin_is_dropped(host: Host) -> None:
    """The runner never answers a ping, and expects the host to close that connection and still
    admit another plugin."""
    link = await host.start()
    link.ponging = False
    seconds = sum(_heartbeat(link)) + SLACK
    if not await link.leaves_within(seconds):
        raise Broken(
            "SIO-DEAD-PLUGIN", "the connection is closed", f"it is open after {seconds:.3g} s"
        )
    await host.join()
