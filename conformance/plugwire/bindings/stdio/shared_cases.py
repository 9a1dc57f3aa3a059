"""What spec/stdio.md and json.md ask of either role of any profile on stdio."""

import asyncio
from collections.abc import Iterator

from plugwire import strict_json
from plugwire.bindings.stdio.as_host import Plugin
from plugwire.bindings.stdio.as_plugin import Host
from plugwire.bindings.stdio.frames import frame
from plugwire.bindings.stdio.link import Link
from plugwire.bindings.stdio.rpc import (
    CANCEL,
    UNKNOWN_METHOD,
    Message,
    code_of,
    error_code,
    notification,
)
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.strict_json import dumps

Peer = Plugin | Host

_CONTENT_TYPE = "Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n"


def invalid_messages(link: Link, *, requests: bool) -> Iterator[tuple[Message, str, str]]:
    """The vectors that the testee could be sent, whose fault is in their params.

    Each comes with the fault's pointer and keyword.
    """
    scene = link.scene
    sender = "host" if link.role == "plugin" else "plugin"
    for method, declared in scene.protocol.messages.items():
        is_wanted = scene.protocol.sends(sender, method) and ("reply" in declared) == requests
        for vector in scene.vectors(method, valid=False) if is_wanted else ():
            is_json = vector.rule not in ("syntax", "limit")
            if method != "initialize" and is_json and vector.pointer.startswith("/params"):
                message = strict_json.loads(link.dialect.localize(scene, vector.text))
                # JSON-RPC itself wants structured params, so a scalar may get another error.
                if isinstance(message["params"], dict):
                    yield message, vector.pointer, vector.rule or ""


async def _is_taken(link: Link, request: Message, text: str, rule: str) -> None:
    link.stray_rule = rule
    link.send_text(text)
    await link.probe_is_answered(request, rule)


async def _goes_on_or_ends(link: Link, rule: str) -> None:
    """Probes more than once, since the receiver may lose a frame while it finds its place."""
    for _ in range(3):
        request = link.prepare_probe()
        link.send(request)
        found = await link.responses.take(PATIENCE / 2, lambda each: each["id"] is not None)
        if found or link.ended:
            return
    raise Broken(rule, "later requests are answered, or the connection ends", "neither")


def _with_text(request: Message, text: str) -> str:
    """The request with `text` where it has the string "HERE"."""
    return dumps(request).replace('"HERE"', text)


@case(
    covers=[
        "RPC-FRAMES",
        "RPC-ENVELOPE",
        "RPC-SCHEMA",
        "JSON-WELL-FORMED",
        "RUN-ALIVE",
        "RUN-NO-FLOOD",
    ]
)
async def speaks_in_frames(peer: Peer) -> None:
    """The handshake is made, a request is answered, and the testee stays while nothing happens."""
    link = await peer.start_working()
    await asyncio.sleep(2 * SETTLE)
    await link.still_answers("RPC-ANSWER")


@case(covers=["RPC-ANSWER"])
async def ids_are_repeated(peer: Peer) -> None:
    """Requests have the ids 0, -1, 2^53 - 1, 7 and the empty string, all at once, and then "7"."""
    link = await peer.start_working()
    requests = [link.prepare_probe(id) for id in (0, -1, 2**53 - 1, 7, "")]
    for request in requests:
        link.send(request)
    for request in requests:
        await link.probe_is_answered(request, "RPC-ANSWER")
    # Not beside 7, because vscode-jsonrpc keys its queue by an id's text.
    text_id = link.prepare_probe("7")
    await _is_taken(link, text_id, dumps(text_id), "RPC-ANSWER")


@case(covers=["JSON-WHOLE-STRINGS", "RPC-FRAMES"])
async def lengths_count_bytes(peer: Peer) -> None:
    """Ids of several bytes a character, and one with U+0000, come back whole."""
    link = await peer.start_working()
    for id in ("é€🔌", 'a\0b"\\\n\u2028'):
        request = link.prepare_probe(id)
        await _is_taken(link, request, dumps(request), "JSON-WHOLE-STRINGS")


@case(covers=["RPC-PIECES"])
async def frames_ignore_reads(peer: Peer) -> None:
    """Three frames come in one write, and then one comes a byte at a time."""
    link = await peer.start_working()
    link.stray_rule = "RPC-PIECES"
    together = [link.prepare_probe() for _ in range(3)]
    link.write(b"".join(frame(dumps(each)) for each in together))
    for request in together:
        await link.probe_is_answered(request, "RPC-PIECES")
    slow = link.prepare_probe(plugwireNote="é€🔌")
    await link.send_slowly(dumps(slow))
    await link.probe_is_answered(slow, "RPC-PIECES")


@case(covers=["RPC-PIECES"])
async def long_frame_is_read(peer: Peer) -> None:
    """A body of 1 MiB holds text that looks like a head."""
    link = await peer.start_working()
    request = link.prepare_probe(plugwireNote="Content-Length: 2\r\n\r\n{}")
    await _is_taken(link, request, dumps(request).ljust(1 << 20), "RPC-PIECES")


@case(covers=["RPC-HEADERS"])
async def other_headers_are_accepted(peer: Peer) -> None:
    """Content-Type comes before the length and after it, and a name is in lower case."""
    link = await peer.start_working()
    link.stray_rule = "RPC-HEADERS"
    requests = [link.prepare_probe() for _ in range(3)]
    frames = (
        frame(dumps(requests[0]), before=_CONTENT_TYPE),
        frame(dumps(requests[1]), after=_CONTENT_TYPE),
        frame(dumps(requests[2])).replace(b"Content-Length", b"content-length"),
    )
    for request, data in zip(requests, frames, strict=True):
        link.write(data)
        await link.probe_is_answered(request, "RPC-HEADERS")


async def _meets_bad_frame(peer: Peer, data: bytes) -> None:
    link = await peer.start_working()
    link.stray_rule = None
    if link.role == "plugin":
        peer.scene.allow_any_end()
    link.write(data)
    await _goes_on_or_ends(link, "RPC-BAD-FRAME")
    await link.error(None, "parse_error", "RPC-BAD-FRAME")


@case(covers=["RPC-BAD-FRAME"])
async def noise_is_reported(peer: Peer) -> None:
    """A log line comes between two frames."""
    await _meets_bad_frame(peer, b"listening on port 4100\n")


@case(covers=["RPC-BAD-FRAME"])
async def bad_length_is_reported(peer: Peer) -> None:
    """A frame's Content-Length is a word."""
    await _meets_bad_frame(peer, b"Content-Length: many\r\n\r\n{}")


@case(covers=["RPC-UNKNOWN"])
async def unknown_method_is_refused(peer: Peer) -> None:
    """Unknown requests get their error, whatever they are named, and notifications nothing."""
    link = await peer.start_working()
    link.stray_rule = "RPC-UNKNOWN"
    for method in (UNKNOWN_METHOD, "$/plugwire", "constructor", link.dialect.probe[0].upper()):
        link.notify(method, {})
        await link.error(link.begin(method, {}), "method_not_found", "RPC-UNKNOWN")
    await link.still_answers("RPC-UNKNOWN")


@case(covers=["RPC-STRAY"])
async def stray_response_is_ignored(peer: Peer) -> None:
    """Results and errors come for requests that were never sent."""
    link = await peer.start_working()
    link.stray_rule = "RPC-STRAY"
    error = {"code": code_of("parse_error"), "message": "Parse error"}
    link.send({"jsonrpc": "2.0", "id": 987654321, "result": {}})
    link.send({"jsonrpc": "2.0", "id": "plugwire", "error": error})
    link.send({"jsonrpc": "2.0", "id": None, "error": error})
    await link.still_answers("RPC-STRAY")
    await link.still_answers("RPC-STRAY")


@case(covers=["RPC-INVALID-NOTIFICATION"])
async def invalid_notification_is_ignored(peer: Peer) -> None:
    """Each way to break the params of a notification, $/cancelRequest included."""
    link = await peer.start_working()
    link.stray_rule = "RPC-INVALID-NOTIFICATION"
    link.notify(CANCEL, {})
    link.notify(CANCEL, {"id": [1]})
    for message, _, _ in invalid_messages(link, requests=False):
        link.send(notification(message["method"], message["params"]))
    await link.still_answers("RPC-INVALID-NOTIFICATION")
    await link.still_answers("RPC-INVALID-NOTIFICATION")


@case(covers=["RPC-BAD-MESSAGE"])
async def bad_json_gets_a_parse_error(peer: Peer) -> None:
    """Well-framed bodies are not JSON."""
    link = await peer.start_working()
    link.stray_rule = None
    for text in ('{"jsonrpc":"2.0","method":', "hello"):
        link.send_text(text)
        await link.error(None, "parse_error", "RPC-BAD-MESSAGE")
    await link.still_answers("RPC-BAD-MESSAGE")


@case(covers=["RPC-BAD-MESSAGE"])
async def other_json_gets_invalid_request(peer: Peer) -> None:
    """Bodies are JSON, but no message: a number, an empty array, and a method that is no string."""
    link = await peer.start_working()
    link.stray_rule = None
    for text in ("7", "[]", dumps(link.prepare("", {}) | {"method": 7})):
        link.send_text(text)
        response = await link.responses.take(PATIENCE)
        if response is None or error_code(response) != code_of("invalid_request"):
            received = dumps(response) if response else link.responses.silence(PATIENCE)
            raise Broken("RPC-BAD-MESSAGE", f"the error {code_of('invalid_request')}", received)
    await link.still_answers("RPC-BAD-MESSAGE")


@case(covers=["RPC-CANCEL"])
async def cancelled_request_is_answered_once(peer: Peer) -> None:
    """A request is cancelled at once, again after its response, and one that never was."""
    link = await peer.start_working()
    link.stray_rule = "RPC-CANCEL"
    request = link.prepare_probe()
    cancellation = notification(CANCEL, {"id": request["id"]})
    link.write(frame(dumps(request)) + frame(dumps(cancellation)))
    await link.response(request["id"], "RPC-CANCEL", "a response to the cancelled request")
    link.send(cancellation)
    link.notify(CANCEL, {"id": "plugwire"})
    await link.still_answers("RPC-CANCEL")
    await link.still_answers("RPC-CANCEL")


@case(covers=["JSON-ANY-SPELLING"])
async def any_spelling_is_read(peer: Peer) -> None:
    """A request has its members reversed, white space everywhere, and every character escaped."""
    link = await peer.start_working()
    request = link.prepare_probe()
    await _is_taken(link, request, strict_json.respelt(request), "JSON-ANY-SPELLING")


@case(covers=["JSON-EXACT-NAMES"])
async def names_are_exact(peer: Peer) -> None:
    """Members that are nearly named `id` or `method` stand before the real ones and after them."""
    link = await peer.start_working()
    request = link.prepare_probe()
    before = {"ID": 1, "id\0a": 2, "METHOD": 3, "method\0a": 4}
    after = {"Id": 5, "id\0b": 6, "Method": 7, "method\0b": 8}
    await _is_taken(link, request, dumps(before | request | after), "JSON-EXACT-NAMES")


@case(covers=["JSON-UNKNOWN-MEMBERS"])
async def unknown_members_are_accepted(peer: Peer) -> None:
    """A request has a further member, and so have its params."""
    link = await peer.start_working()
    request = link.prepare_probe(plugwireNote={"a": [None]}) | {"plugwireNote": 1}
    await _is_taken(link, request, dumps(request), "JSON-UNKNOWN-MEMBERS")


@case(covers=["JSON-LONE-SURROGATE"])
async def lone_surrogate_is_accepted(peer: Peer) -> None:
    """A string holds half of a surrogate pair."""
    link = await peer.start_working()
    request = link.prepare_probe(plugwireNote="HERE")
    await _is_taken(link, request, _with_text(request, r'"a\ud83d"'), "JSON-LONE-SURROGATE")


@case(covers=["JSON-DEPTH"])
async def deep_nesting_is_survived(peer: Peer) -> None:
    """A request is nested 128 deep, and then one 100,000 deep."""
    link = await peer.start_working()
    request = link.prepare_probe(plugwireNote="HERE")
    await _is_taken(link, request, _with_text(request, strict_json.nested(126)), "JSON-DEPTH")
    link.stray_rule = None
    if link.role == "plugin":
        peer.scene.allow_exit("JSON-DEPTH")
    deep = link.prepare_probe(plugwireNote="HERE")
    link.send_text(_with_text(deep, strict_json.nested(100_000)))
    last = link.prepare_probe()
    link.send(last)
    answered = await link.responses.take(PATIENCE, lambda each: each["id"] == last["id"])
    if not answered and not link.ended:
        raise Broken("JSON-DEPTH", "a later request is answered, or the connection ends", "neither")
