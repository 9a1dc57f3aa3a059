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
    """A plugin gets the open packet and is admitted, and stays while nothing happens."""
    link = await host.start()
    await link.stays(host.admit_rule, 5 * SETTLE)


@case(covers=["SIO-OPEN"])
async def query_is_read_in_any_order(host: Host) -> None:
    """The parameters are swapped, and then follow the time stamp that stock clients may add."""
    await host.start()
    for query in ("transport=websocket&EIO=4", "t=N8hyd6w&EIO=4&transport=websocket&b=1"):
        try:
            link = await host.upgrade(host.target(query))
        except http.NoMessage as refusal:
            raise Broken("SIO-OPEN", f"a session for the query {query}", str(refusal)) from None
        await link.opens()


@case(covers=["SIO-BAD-REQUEST"])
async def bad_query_opens_no_session(host: Host) -> None:
    """Requests have an `EIO` that is no version, or a transport that is missing or unknown."""
    await host.start()
    for query in ("EIO=abc&transport={}", "EIO=4", "EIO=4&transport=pigeon"):
        await host.opens_no_session("SIO-BAD-REQUEST", f"the query {query.format('...')}", query)
    await host.join(rule="SIO-BAD-REQUEST")


@case(covers=["MSG-ANSWERS"], only=acks)
async def ack_ids_are_echoed(host: Host) -> None:
    """Events have the id 0, as a stock client's first does, and then ids of many digits."""
    link = await host.meet_working()
    for probe in [link.ask(host.probe(), id=id) for id in (0, 907, 2_000_000_000, 70)]:
        await link.answer_to(probe)


@case(covers=["SIO-NAMESPACE"])
async def other_namespace_is_kept_apart(host: Host) -> None:
    """A CONNECT for another namespace may be refused or accepted, but under that name."""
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
    """An event that the host does not know has two attachments."""
    link = await host.start()
    event = ["plugwire:bytes", placeholder(0), placeholder(1)]
    link.send(compose(Kind.EVENT, event, attachments=2), b"\x00\xff\x01", b"1")
    await link.stays("SIO-BINARY-EVENT")


async def _is_cut_off(link: HostLink, rule: str, what: str) -> None:
    if not await link.leaves_within(PATIENCE):
        raise Broken(rule, f"the connection is closed after {what}", link.packets.silence(PATIENCE))


@case(covers=["SIO-PLUGIN-GARBAGE"], upsets=True)
async def garbage_ends_only_its_connection(host: Host) -> None:
    """Plugins send packets that cannot be decoded. Each is cut off, and a bystander is not."""
    bystander = await host.start()
    for garbage in ("garbage", "49", '42["plugwire:garbage",{"cut":', "42{}"):
        link = await host.join(rule="SIO-PLUGIN-GARBAGE")
        link.send(garbage)
        await _is_cut_off(link, "SIO-PLUGIN-GARBAGE", garbage)
    await host.join(rule="SIO-PLUGIN-GARBAGE")
    await bystander.stays("SIO-PLUGIN-GARBAGE")


@case(covers=["SIO-SIZE"], only=ignores_unknown)
async def max_payload_is_the_limit(host: Host) -> None:
    """A message of exactly `maxPayload` bytes is taken, and one of a byte more is not."""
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
    """The auth has white space everywhere, and every character escaped."""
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
    """The auth has members that its schema does not declare."""
    await host.start()
    auth = {"plugwireFirst": {"a": [None]}, **_wider_auth(host, plugwireLast=1)}
    await (await host.join(auth, "JSON-UNKNOWN-MEMBERS")).stays("JSON-UNKNOWN-MEMBERS")


def _auth_with(host: Host, text: str) -> str:
    auth = _wider_auth(host, plugwireExtra="HERE")
    return strict_json.dumps(auth).replace('"HERE"', text)


@case(covers=["JSON-LONE-SURROGATE"])
async def lone_surrogate_is_accepted(host: Host) -> None:
    """The auth holds half of a surrogate pair, as a JavaScript plugin may send it."""
    await host.start()
    link = await host.join(_auth_with(host, '"\\ud83d"'), "JSON-LONE-SURROGATE")
    await link.stays("JSON-LONE-SURROGATE")


@case(covers=["JSON-DEPTH"])
async def deep_nesting_is_survived(host: Host) -> None:
    """An auth of 128 levels is admitted. After an event of 100,000 the host still works."""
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
        raise Skip(f"needs a heartbeat of at most {_LONGEST_HEARTBEAT} s in all")
    return interval, timeout


@case(covers=["SIO-PING"], waits=46)
async def host_pings_and_keeps_who_answers(host: Host) -> None:
    """A ping comes in time and is answered, so the connection outlasts the time-out."""
    link = await host.start()
    interval, timeout = _heartbeat(link)
    await link.expect("SIO-PING", "a ping", lambda each: each.kind is Kind.PING, interval + SLACK)
    await link.stays("SIO-PING", timeout + SETTLE)


@case(covers=["SIO-DEAD-PLUGIN"], waits=45)
async def silent_plugin_is_dropped(host: Host) -> None:
    """A plugin never answers a ping, and is cut off. Then another can still join."""
    link = await host.start()
    link.ponging = False
    seconds = sum(_heartbeat(link)) + SLACK
    if not await link.leaves_within(seconds):
        raise Broken(
            "SIO-DEAD-PLUGIN", "the connection is closed", f"it is open after {seconds:.3g} s"
        )
    await host.join()
