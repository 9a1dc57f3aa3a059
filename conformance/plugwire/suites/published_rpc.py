"""What JSON-RPC 2.0 itself asks, for the profiles of specifications that build on it."""

from dataclasses import replace
from typing import Any

from plugwire import strict_json
from plugwire.engine.case import Case, case
from plugwire.engine.scene import SETTLE
from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import code_of, error_code
from plugwire.session.monitor import shown
from plugwire.session.samples import UNKNOWN_NAME
from plugwire.suites.published import Conversant
from plugwire.wire import spellings

_JUNK = {
    '{"jsonrpc":"2.0","method":': "parse_error",
    "7": "invalid_request",
    '{"jsonrpc":"2.0","id":7654321,"method":7}': "invalid_request",
}


@case(covers=["ANSWERS", "UNKNOWN-METHOD"])
async def requests_get_their_answers(peer: Conversant) -> None:
    """The runner sends requests whose ids are 0, -1, 2^31 - 1 and strings. It also sends a request
    with an unknown method, which gets an error, and such a notification, which gets nothing."""
    link = await peer.meet()
    for id in (0, -1, 2**31 - 1, "7000007", "é€🔌"):
        await peer.answer_to(link.ask(peer.plain_request(), asks=True, id=id, trims=False))
    peer.tell(UNKNOWN_NAME, {})
    answer, rule = await peer.fetch(UNKNOWN_NAME, {}), f"{peer.prefix}-UNKNOWN-METHOD"
    peer.expect_error(answer, code_of("method_not_found"), rule, "an unknown method")
    await peer.goes_on()


def has_unknown_member(request: Any) -> bool:
    """Beside its params, for which some widely used libraries drop a request."""
    return bool(request.keys() - {"jsonrpc", "id", "method", "params"})


@case(covers=["UNKNOWN-MEMBERS"])
async def unknown_members_are_accepted(peer: Conversant) -> None:
    """The runner sends a request with an unknown member inside its params, and another with one
    beside its params."""
    link, rule = await peer.meet(), f"{peer.prefix}-UNKNOWN-MEMBERS"
    usual = await peer.answer_to(link.ask(peer.plain_request(), asks=True, trims=False))
    link.stray_rule = None
    peer.scene.allow_exit(rule, codes=())
    for place, value in (
        ("in its params", link.envelope.padded(peer.plain_request(), {"plugwireNote": 1})),
        ("beside its params", peer.plain_request() | {"plugwireNote": 1}),
    ):
        request = link.compose(value, asks=True, trims=False)
        link.write_text(link.enter(request).text)
        request.is_sound, link.refusals = False, []
        await peer.reaction(request)
        if not request.answer or error_code(request.answer.value) != error_code(usual.value):
            expected = f"the usual answer to a request with an unknown member {place}"
            peer.note(
                rule, expected, request.answer or next(iter(link.refusals), link.ended or "none")
            )


async def _reaction_to_junk(peer: Conversant, text: str) -> Message | str | None:
    link = peer.link
    start, link.refusals = len(link.log), []
    link.send_junk(text)

    def reaction() -> Message | str | None:
        came = (each for each in link.log[start:] if each.sender == peer.role and not each.name)
        own = (each for each in came if each.request is None or each.request.is_junk)
        return next(own, None) or next((e for e in link.refusals if e.startswith("status")), None)

    await peer.reaction()
    await link.until(2 * SETTLE, reaction)
    return reaction()


@case(covers=["BAD-MESSAGE"])
async def bad_messages_get_errors(peer: Conversant) -> None:
    """The runner sends a body that is not JSON, a bare number, and a request whose method is a
    number. It expects an error for each."""
    link, rule = await peer.meet(), f"{peer.prefix}-BAD-MESSAGE"
    await peer.goes_on()
    peer.scene.allow_exit(rule, codes=())
    # Whatever it makes of these, the first fault is the sender's.
    usual = peer.rule_for
    peer.rule_for = lambda breach: rule if breach.kind == "form" else usual(breach)
    wrong = []
    for text, name in _JUNK.items():
        reaction = await _reaction_to_junk(peer, text)
        if link.ended:
            raise Broken(rule, f"the error {code_of(name)} for {text}", link.ended)
        # Many libraries cannot tell the two apart, and either says that the message was bad.
        codes = [*map(code_of, ("parse_error", "invalid_request", "invalid_params"))]
        if reaction is None:
            wrong.append(f"nothing for {text}")
        elif isinstance(reaction, Message) and error_code(reaction.value) not in codes:
            wrong.append(f"{shown(reaction)} for {text}")
    await peer.goes_on(rule)
    if wrong:
        peer.note(rule, "the error -32700 or -32600 for each bad message", "; ".join(wrong))


@case(covers=["READS"])
async def stream_is_read_however_it_comes(peer: Conversant) -> None:
    """The runner sends three requests in one write, one in small pieces, and one with its members
    reversed, extra white space and every character escaped."""
    await peer.meet()
    link, rule = peer.link, f"{peer.prefix}-READS"
    usual = await peer.answer_to(link.ask(peer.plain_request(), asks=True, trims=False))
    link.stray_rule = rule
    peer.scene.allow_exit(rule, codes=())
    # Some readers take U+2028 for the end of a line.
    ids = (9_000_001, 9_000_002, 9_000_003, "é€\u2028🔌", 9_000_004)
    *together, slow, odd = sent = [
        link.enter(link.compose(peer.plain_request(), asks=True, id=id, trims=False)) for id in ids
    ]
    link.write(b"".join(link.frame(each.text) for each in together))  # type: ignore[attr-defined]
    with peer.scene.speaking(spellings.IN_SEGMENTS, rule):
        link.write_text(slow.text)
    link.write_text(" ".join(strict_json.respelt(odd.value).split()))
    for request in sent:
        answer = await peer.answer_to(request, rule)
        if error_code(answer.value) != error_code(usual.value):
            raise Broken(rule, f"an answer like a plain request's, {shown(usual)}", shown(answer))


def cases(prefix: str) -> list[Case]:
    """With the ids that they have in the profile of that prefix."""
    found = (each for each in globals().values() if isinstance(each, Case))
    return [replace(each, covers=tuple(f"{prefix}-{id}" for id in each.covers)) for each in found]
