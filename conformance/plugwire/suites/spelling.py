"""What spec/json.md asks of a receiver, and its ids. A harmless request is spelt in legal ways."""

from typing import Any

from plugwire import pointer, strict_json
from plugwire.engine.case import case
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes import Message
from plugwire.protocol import Protocol
from plugwire.session.conditions import can_be_probed
from plugwire.session.link import Link
from plugwire.session.monitor import shown
from plugwire.session.peer import Peer

_CLOSED = (
    "needs a harmless request whose schema allows undeclared members; name one as `probe` in "
    "protocol.json"
)


def _chooses_ids(protocol: Protocol, role: str) -> bool:
    return protocol.envelope.chooses_ids and can_be_probed(protocol, role)


def _has_objects(protocol: Protocol, role: str) -> bool:
    return isinstance(protocol.envelope.bare(), dict) and can_be_probed(protocol, role)


def _with_ids(link: Link, *ids: Any) -> list[Message]:
    """Prepares a probe for each id that its schema allows."""
    probes = [link.compose_probe(id) for id in ids]
    return [link.enter(each) for each in probes if link.allows(each.value)]


async def _is_repeated(link: Link, probe: Message, rule: str) -> None:
    await link.probe_is_answered(probe, rule)
    answer, repeated = probe.answer, link.envelope.repeated_id
    # Without its id, a tagged answer is taken for the oldest request's.
    if (
        answer
        and answer.name
        and link.usual
        and repeated(link.usual) is not None
        and repeated(answer) is None
    ):
        raise Broken(rule, f"the id {strict_json.dumps(probe.id)}", shown(answer))


async def _start_with_ids(peer: Peer) -> Link:
    link = await peer.meet_working()
    if link.compose_probe().id is None:
        raise Skip("needs a harmless request that has an id; name one as `probe` in protocol.json")
    return link


@case(covers=["MSG-ANSWERS"], only=_chooses_ids)
async def ids_are_repeated(peer: Peer) -> None:
    """The runner sends requests whose ids are 0, -1, 2^53 - 1, the empty string and strings of
    digits, and expects each answer to repeat its id exactly."""
    link, rule = await _start_with_ids(peer), peer.protocol.rule("answered")
    # Not all at once, because vscode-jsonrpc keys its queue by an id's text.
    for ids in ((0, -1, 2**53 - 1, 7_000_007, ""), ("7", "7000007", "0")):
        probes = _with_ids(link, *ids)
        for probe in probes:
            link.write_text(probe.text)
        for probe in probes:
            await _is_repeated(link, probe, rule)


@case(covers=["JSON-WHOLE-STRINGS", "FRAMES"], only=_chooses_ids)
async def lengths_count_bytes(peer: Peer) -> None:
    """The runner sends requests whose ids hold multi-byte characters and U+0000, and expects each
    id to come back unchanged."""
    link = await _start_with_ids(peer)
    if not link.allows(link.compose_probe("é").value):
        raise Skip(
            "needs a harmless request whose id may be any string; name one as `probe` in "
            "protocol.json"
        )
    for id in ("é€🔌", "%20 %s $& {0}", 'a\0b"\\\n\u2028'):
        for probe in _with_ids(link, id):
            await link.is_taken(probe, "JSON-WHOLE-STRINGS")


@case(covers=["JSON-ANY-SPELLING"], only=can_be_probed)
async def any_spelling_is_read(peer: Peer) -> None:
    """The runner sends a request with its members reversed, white space everywhere, and every
    character escaped."""
    link = await peer.meet_working()
    probe = link.prepare_probe()
    await link.is_taken(probe, "JSON-ANY-SPELLING", strict_json.respelt(probe.value))


async def _is_taken_as(link: Link, probe: Message, value: Any, rule: str) -> None:
    if not link.allows(value):
        raise Skip(_CLOSED)
    probe.value = value
    await link.is_taken(link.enter(probe), rule)


@case(covers=["JSON-EXACT-NAMES"], only=_has_objects)
async def names_are_exact(peer: Peer) -> None:
    """The runner sends a request with extra members whose names differ only slightly from the real
    ones, such as by case, and expects them to be ignored."""
    link = await peer.meet_working()
    wider = link.compose_probe()
    wider.value["plugwireNote"] = 1
    if link.allows(wider.value):
        link.write_text(link.enter(wider).text)
        if not await link.is_answered(wider) or link.refusals:
            raise Skip(
                "needs a testee that accepts undeclared members; fix JSON-UNKNOWN-MEMBERS first"
            )
    probe = link.compose_probe()
    names = [name for name in probe.value if name.upper() not in probe.value]
    before = {spelling: 1 for name in names for spelling in (name.upper(), f"{name}\0a")}
    after = {spelling: 2 for name in names for spelling in (name.title(), f"{name}\0b")}
    odd = {name: each for name, each in after.items() if name not in probe.value}
    await _is_taken_as(link, probe, before | probe.value | odd, "JSON-EXACT-NAMES")


@case(covers=["JSON-UNKNOWN-MEMBERS"], only=can_be_probed)
async def unknown_members_are_accepted(peer: Peer) -> None:
    """The runner sends a request with unknown members, at its top level and before and after the
    members of its payload."""
    link = await peer.meet_working()
    probe, place = link.compose_probe(plugwireLast=1), link.envelope.payload
    value, payload = probe.value, pointer.get(probe.value, place)
    if isinstance(payload, dict) and "plugwireLast" in payload:
        value = pointer.put(value, place, {"plugwireFirst": {"a": [None]}} | payload)
    if isinstance(value, dict) and link.allows(wider := value | {"plugwireLast": 1}):
        value = wider
    if "plugwireLast" not in strict_json.dumps(value):
        raise Skip(_CLOSED)
    await _is_taken_as(link, probe, value, "JSON-UNKNOWN-MEMBERS")


def _holding(link: Link, text: str) -> tuple[Message, str]:
    """A prepared probe, and its spelling with `text` as the value of a further member."""
    probe = link.compose_probe(plugwireNote="as in the transcript")
    if '"as in the transcript"' not in probe.text:
        raise Skip(_CLOSED)
    return link.enter(probe), probe.text.replace('"as in the transcript"', text)


@case(covers=["JSON-LONE-SURROGATE"], only=can_be_probed)
async def lone_surrogate_is_accepted(peer: Peer) -> None:
    """The runner sends a request with a string that holds half of a surrogate pair."""
    link = await peer.meet_working()
    probe, text = _holding(link, r'"a\ud83d"')
    await link.is_taken(probe, "JSON-LONE-SURROGATE", text)


@case(covers=["JSON-DEPTH"], only=can_be_probed)
async def deep_nesting_is_survived(peer: Peer) -> None:
    """The runner sends a request nested 128 levels deep, which it expects to be accepted, and then
    one nested 100,000 deep, which it expects to cause no crash or hang."""
    link = await peer.meet_working()
    probe, text = _holding(link, strict_json.nested(126))
    await link.is_taken(probe, "JSON-DEPTH", text)
    link.stray_rule = None
    peer.scene.allow_exit("JSON-DEPTH", codes=() if peer.is_listened_to else (0,))
    deep, text = _holding(link, strict_json.nested(100_000))
    deep.is_sound = False
    link.write_text(text, deep.id)
    last = link.prepare_probe()
    link.write_text(last.text, last.id)
    if not await link.is_answered(last) and not link.ended:
        raise Broken("JSON-DEPTH", "a later request is answered, or the connection ends", "neither")
