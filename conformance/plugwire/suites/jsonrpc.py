"""What spec/jsonrpc.md asks of either role, on any binding."""

from collections.abc import Iterator
from itertools import islice

from plugwire import pointer
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Id, Message, code_of, error_code, error_data
from plugwire.protocol import Protocol
from plugwire.session.conditions import host_initializes, refuses_majors
from plugwire.session.peer import Peer
from plugwire.session.rpc import RpcLink
from plugwire.session.samples import UNKNOWN_NAME
from plugwire.spec import OTHER_ROLE
from plugwire.strict_json import dumps, parsed

_JUNK_ID = 7654322
_MALFORMED = ("v{}", "{}-beta", "{}\n", "{}.", "{}.0.0", "0{}", "{}.00", "{}.1234567890", "")
"""Each is a near miss of the version that it is given."""


async def _start(peer: Peer, stray_rule: str | None = "") -> RpcLink:
    link = await peer.meet_working()
    assert isinstance(link, RpcLink)
    link.stray_rule = stray_rule
    return link


def _answers_to_junk(link: RpcLink) -> list[Message]:
    return [each for each in link.history if pointer.get(each, "/id") == _JUNK_ID]


def _ordinary(protocol: Protocol, role: str, *, requests: bool) -> list[str]:
    """What the testee may be sent in the middle of a conversation."""
    sender = OTHER_ROLE[role]
    return [
        name
        for name in protocol.sent_by(sender)
        if protocol.has_reply(name) == requests and protocol.is_repeatable(sender, name)
    ]


def _with_invalid_params(peer: Peer, method: str) -> Iterator[tuple[Message, str, str]]:
    """The vectors whose fault is in their params, each with the fault's pointer and keyword."""
    for vector in peer.samples.vectors(method, valid=False):
        message = parsed(vector.text) if vector.rule not in ("syntax", "limit", "format") else None
        params = pointer.get(message, "/params")
        # JSON-RPC itself wants structured params, so a scalar may get another error.
        if vector.pointer.startswith("/params") and isinstance(params, dict):
            yield {"method": method, "params": params}, vector.pointer, vector.rule or ""


def _invalid_messages(peer: Peer, *, requests: bool) -> Iterator[tuple[Message, str, str]]:
    """Of those, the ones that can be sent now."""
    monitor = peer.link.monitor
    offered = monitor.may_send(peer.own_role)
    for method in _ordinary(peer.protocol, peer.role, requests=requests):
        is_known = method in offered and peer.protocol.since(method) <= peer.version
        for each in _with_invalid_params(peer, method) if is_known else ():
            # A testee need not look at a member that it has not asked for.
            if not monitor.early_members(method, each[0]):
                yield each


def _points_at(given: object, place: str, keyword: str) -> bool:
    """Some validators name a missing or surplus member itself, and others its object."""
    if not isinstance(given, str):
        return False
    return (
        given == place
        or (keyword == "required" and given.rpartition("/")[0] == place)
        or (keyword in ("additionalProperties", "false") and given == place.rpartition("/")[0])
    )


async def _expect_invalid_params(
    link: RpcLink, id: Id, method: str, place: str, keyword: str, rule: str = "RPC-INVALID-PARAMS"
) -> bool:
    """False for another lawful error. A method that is not offered, for example, is refused before
    its params are read."""
    lawful = link.protocol.declared(method).get("errors", ())
    response = await link.error(id, "invalid_params", rule, lawful)
    if error_code(response) != code_of("invalid_params"):
        return False
    if not _points_at(error_data(response).get("pointer"), place, keyword):
        link.scene.report("RPC-POINTER", f"the pointer {place}", dumps(response["error"]))
    return True


@case(
    covers=["RPC-INVALID-PARAMS", "RPC-POINTER"],
    only=lambda each, role: _ordinary(each, role, requests=True),
)
async def invalid_params_are_refused(peer: Peer) -> None:
    """The runner sends each request with its params broken in each way, and expects the error
    `invalid_params` with a pointer to the fault."""
    link = await _start(peer)
    invalid = list(_invalid_messages(peer, requests=True))
    if not invalid:
        raise Skip("needs a request whose params can be invalid")
    was_judged = False
    for message, place, keyword in invalid:
        id = link.begin(message["method"], message["params"])
        was_judged |= await _expect_invalid_params(link, id, message["method"], place, keyword)
    # One that also looks like a response may be refused in any way, or ignored.
    link.send_junk(dumps({"jsonrpc": "2.0", "id": _JUNK_ID, **invalid[0][0], "result": {}}))
    await link.still_answers("RPC-INVALID-PARAMS")
    if served := [each for each in _answers_to_junk(link) if "result" in each]:
        raise Broken("RPC-INVALID-PARAMS", "no result for invalid params", dumps(served[0]))
    if not was_judged:
        raise Skip(f"needs a {peer.role} that offers a request whose params can be invalid")


@case(
    covers=["VER-MALFORMED", "RPC-INVALID-PARAMS", "RPC-POINTER", "RPC-READY"],
    only=lambda each, role: (
        role == "plugin" and host_initializes(each, role) and refuses_majors(each, role)
    ),
)
async def invalid_initialize_is_refused(peer: Peer) -> None:
    """The runner sends `initialize` with its params broken in each way, and with versions that are
    slightly malformed. It expects the error `invalid_params` with a pointer to the fault, and a
    valid `initialize` to succeed afterwards."""
    handshake, own = peer.protocol.handshake, peer.version
    assert handshake
    name, place, greeting = handshake.message, handshake.place, peer.greeting(handshake.message)
    invalid = [
        (
            peer.samples.with_version(name, message, pointer.get(greeting, place)),
            *fault,
            "RPC-INVALID-PARAMS",
        )
        for message, *fault in _with_invalid_params(peer, name)
        if fault[0] != place and pointer.has(message, place)
    ]
    versions = (*(each.format(own) for each in _MALFORMED), str(own.major), own.major)
    invalid += [
        (pointer.put(greeting, place, each), place, "", "VER-MALFORMED") for each in versions
    ]
    peer.first_words = invalid[0][0]
    link = await peer.arrive()
    assert isinstance(link, RpcLink)
    early = link.latest(peer.own_role, name)
    for message, where, keyword, rule in invalid:
        peer.scene.allow_exit(rule)
        request, early = early or link.ask(message), None
        await _expect_invalid_params(link, request.id, name, where, keyword, rule)
    await link.result(link.ask(greeting).id, "RPC-READY")


@case(covers=["RPC-UNKNOWN"])
async def unknown_method_is_refused(peer: Peer) -> None:
    """The runner sends requests and notifications with unknown methods. It expects
    `method_not_found` for each request, and no answer to a notification."""
    link = await _start(peer, "RPC-UNKNOWN")
    alike = [each.upper() for each in _ordinary(peer.protocol, peer.role, requests=True)[:1]]
    for method in (UNKNOWN_NAME, "$/plugwire", "constructor", *alike):
        if method not in peer.protocol.messages:
            if not peer.protocol.rejects_unknown(peer.role):
                link.notify(method, {})
            await link.error(link.begin(method, {}), "method_not_found", "RPC-UNKNOWN")
    await link.still_answers("RPC-UNKNOWN")


@case(covers=["RPC-STRAY"])
async def stray_response_is_ignored(peer: Peer) -> None:
    """The runner sends results and errors for requests that were never made, and expects them to be
    ignored."""
    link = await _start(peer, "RPC-STRAY")
    error = {"code": code_of("parse_error"), "message": "Parse error"}
    link.send({"jsonrpc": "2.0", "id": 987654321, "result": {}})
    link.send({"jsonrpc": "2.0", "id": "plugwire", "error": error})
    link.send({"jsonrpc": "2.0", "id": None, "error": error})
    await link.still_answers("RPC-STRAY")
    await link.still_answers("RPC-STRAY")


@case(
    covers=["RPC-INVALID-NOTIFICATION"],
    only=lambda each, role: each.cancel or _ordinary(each, role, requests=False),
)
async def invalid_notification_is_ignored(peer: Peer) -> None:
    """The runner sends each notification, including the one that cancels a request, with its params
    broken in each way, and an invalid request without an id. It expects no answer."""
    link = await _start(peer, "RPC-INVALID-NOTIFICATION")
    if cancel := peer.protocol.cancel:
        link.send({"jsonrpc": "2.0", "method": cancel["message"]})
        link.notify(cancel["message"], {})
        link.notify(cancel["message"], pointer.put({}, cancel["id"], [1]).get("params"))
    without_id = islice(_invalid_messages(peer, requests=True), 1)
    for message, _, _ in (*_invalid_messages(peer, requests=False), *without_id):
        link.notify(message["method"], message["params"])
    await link.still_answers("RPC-INVALID-NOTIFICATION")
    await link.still_answers("RPC-INVALID-NOTIFICATION")


@case(covers=["RPC-BAD-MESSAGE"])
async def bad_json_gets_a_parse_error(peer: Peer) -> None:
    """The runner sends correctly framed bodies that are not JSON, and expects the error
    `parse_error`."""
    link = await _start(peer, None)
    for text in ('{"jsonrpc":"2.0","method":', "hello"):
        link.write_text(text)
        await link.error(None, "parse_error", "RPC-BAD-MESSAGE")
    await link.still_answers("RPC-BAD-MESSAGE")


@case(covers=["RPC-BAD-MESSAGE"])
async def other_json_gets_invalid_request(peer: Peer) -> None:
    """The runner sends JSON that is not an object, has no method, has a method or an id of the
    wrong type, or states another version of JSON-RPC. It expects one `invalid_request` for each."""
    link = await _start(peer, None)
    wrong = ('"id":7654321,"method":7', f'"id":[],"method":"{UNKNOWN_NAME}"')
    for text in (
        "7",
        "[]",
        "null",
        '{"jsonrpc":"2.0","params":{}}',
        f'{{"jsonrpc":"3.0","id":{_JUNK_ID},"method":"{UNKNOWN_NAME}","params":{{}}}}',
        *(f'{{"jsonrpc":"2.0",{each},"params":{{}}}}' for each in wrong),
    ):
        link.responses.items.clear()
        link.send_junk(text)
        response = await link.responses.take(PATIENCE)
        if response is None or error_code(response) != code_of("invalid_request"):
            received = dumps(response) if response else link.responses.silence(PATIENCE)
            raise Broken("RPC-BAD-MESSAGE", f"the error {code_of('invalid_request')}", received)
    await link.still_answers("RPC-BAD-MESSAGE")
    if len(answers := _answers_to_junk(link)) > 1:
        raise Broken("RPC-BAD-MESSAGE", "one response to an invalid request", dumps(answers))


@case(covers=["RPC-CANCEL"], only=lambda each, _: each.cancel)
async def cancelled_request_is_answered_once(peer: Peer) -> None:
    """The runner cancels a request right after sending it, cancels it again after its response, and
    cancels a request that it never sent."""
    link, cancel = await _start(peer, "RPC-CANCEL"), peer.protocol.cancel

    def withdraw(id: object) -> None:
        link.send(pointer.put({"jsonrpc": "2.0", "method": cancel["message"]}, cancel["id"], id))

    link.write_text((probe := link.prepare_probe()).text)
    withdraw(probe.id)
    if cancel.get("answered", True):
        await link.answer_to(probe, "RPC-CANCEL")
    withdraw(probe.id)
    withdraw("plugwire")
    await link.still_answers("RPC-CANCEL")
    await link.still_answers("RPC-CANCEL")
