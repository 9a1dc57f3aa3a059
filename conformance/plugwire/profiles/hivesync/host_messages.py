"""What a host must be able to read, and how it answers."""

import asyncio
import contextlib
from collections.abc import Sequence

from plugwire import pointer, strict_json
from plugwire.bindings.http_cases import further_wire
from plugwire.bindings.websocket.link import SocketLine
from plugwire.confining import OWN
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.desktop import Desktop, HttpLine, Session, expect_error
from plugwire.profiles.hivesync.wire import (
    BOTH,
    ODD_TEXT,
    WEBSOCKET,
    Message,
    handshake,
    message,
)
from plugwire.strict_json import dumps
from plugwire.vectors import Vector
from plugwire.wire import http, spellings
from plugwire.wire.websocket import WebSocket

_NOWHERE = {"project_id": "plugwire-nowhere", "file_path": "a"}
_FITTING = ("1.0.0", "1.9.7", "1.20.30", "1.999999999.999999999")
_MALFORMED = (
    *("1", "1.", ".0", "1.0.", "1.0.0.0", "1,0", "v1.0", "1.0-beta", "1.0\n", "1.x", "1.0.x"),
    *("01.0", "1.00", "1.0.01", "1.1000000000", "1.0.1000000000", 1.5, ["1.0"]),
)
_NO_MESSAGES: dict[str, tuple[str | None, ...]] = {
    **dict.fromkeys(("{", '{"type":"ping"}}', "ping"), ("", None)),
    **dict.fromkeys(("null", "7", "[]", '"ping"'), ("",)),
    "{}": ("", "/type"),
    '{"type":7}': ("/type",),
}
"""With the pointers that will do."""


@case(
    covers=[
        "HS-HANDSHAKE",
        "HS-PING-REPLY",
        "HS-NO-JWT",
        "VER-SAME-MAJOR",
        "MSG-VALID",
        "JSON-WELL-FORMED",
        "RUN-ALIVE",
        "RUN-NO-FLOOD",
    ],
    over=BOTH,
)
async def greets_and_answers_pings(desktop: Desktop) -> None:
    """The runner sends `handshake`, then `ping` with and without a payload, and then ten pings at
    once. It expects an answer to each, and other 1.x versions to be accepted too."""
    session = await desktop.start_working()
    await session.line.expect("HS-HANDSHAKE", "a `handshake`", session.line.named("handshake"))
    session.ping('{"type":"ping","payload":{}}')
    for _ in range(10):
        session.ping()
    await session.gets_no_reply("HS-PING-REPLY")
    await session.all_answered("HS-PING-REPLY")
    for version in _FITTING:
        other = Session(await desktop.open())
        other.send(handshake(version))
        await other.still_answers("VER-SAME-MAJOR")
        if error := next(filter(other.line.named("error"), other.line.history), None):
            raise Broken("VER-SAME-MAJOR", f"that version {version} is accepted", dumps(error))
        other.line.close()


@case(covers=["WS-FRAGMENTS"], over=WEBSOCKET)
async def cut_messages_are_whole(desktop: Desktop) -> None:
    """The runner sends `ping` in WebSocket fragments that end inside characters, and splits those
    across TCP segments too."""
    await desktop.round_trips_in([spellings.CUT_TWICE])


async def _repeats(session: Session, rule: str, id: str, text: str | None = None) -> None:
    """A request that can only fail is the quickest to be answered."""
    session.send(text or message("request_preview", id, **_NOWHERE))
    reply = await session.line.expect(rule, "a reply", session.line.named("error", "preview_ready"))
    if reply.get("request_id") != id:
        raise Broken(rule, f"request_id {dumps(id)}", dumps(reply))
    if text and reply["payload"].get("code") == "invalid_payload":
        raise Broken(rule, "the request is understood", dumps(reply))


@case(covers=["HS-REQUEST-ID", "JSON-WHOLE-STRINGS"], over=BOTH)
async def request_id_is_repeated(desktop: Desktop) -> None:
    """The runner sends requests and a ping whose `request_id` is empty, looks like a number, or
    holds unusual characters. It expects each reply to repeat the id exactly."""
    session = await desktop.start_working()
    for id in ("1234", "", "0", "007", "null", "x" * 300):
        await _repeats(session, "HS-REQUEST-ID", id)
    await _repeats(session, "JSON-WHOLE-STRINGS", ODD_TEXT)
    session.ping(dumps({"type": "ping", "request_id": "beat"}))
    await session.all_answered("HS-PING-REPLY")
    pongs = [each for each in session.line.history if each["type"] == "pong"]
    if not any(each.get("request_id") == "beat" for each in pongs):
        raise Broken("HS-REQUEST-ID", 'a `pong` with request_id "beat"', dumps(pongs[-1]))


@case(covers=["HS-MANY"], over=BOTH)
async def replies_reach_their_own_plugin(desktop: Desktop) -> None:
    """Three plugins send requests with the same `request_id`, and then one disconnects. The runner
    expects each to get only its own reply."""
    sessions = [await desktop.start_working()]
    for _ in range(2):
        sessions.append(Session(await desktop.open()))
        await sessions[-1].still_answers("HS-MANY")
    for session in sessions:
        await _repeats(session, "HS-MANY", "shared")
    sessions.pop(1).line.close(abruptly=True)
    for session in sessions:
        await session.gets_no_reply("HS-MANY")


@case(covers=["HTTP-STALL"], over=WEBSOCKET, upsets=True)
async def frozen_plugin_holds_up_no_other(desktop: Desktop) -> None:
    """One plugin stops reading while the host owes it 12 MiB of pongs, and a web page never reads
    the answer to its upgrade. The runner expects another plugin to be served, also after it has
    reset those two connections."""
    other, frozen = await desktop.start_working(), await desktop.open_socket()
    desktop.scene.forbid_exit("HTTP-STALL")
    page = await further_wire(desktop, "HTTP-STALL")
    page.stop_reading()
    with contextlib.suppress(http.NoMessage):
        upgrade = WebSocket.open(page, desktop.path, {"Origin": "https://page.example"})
        await http.in_time(upgrade, SETTLE / 4)
    frozen.socket.wire.stop_reading()
    for number in range(24):
        frozen.socket.send(dumps({"type": "ping", "request_id": str(number).ljust(1 << 19)}))
    for _ in range(3):
        await asyncio.sleep(SETTLE)
        await other.still_answers("HTTP-STALL")
    # What they have left unread turns each close into a reset.
    page.cut()
    frozen.close(abruptly=True)
    await asyncio.sleep(SETTLE)
    await other.still_answers("HTTP-STALL")


@case(covers=["HS-UNKNOWN"], waits=3, over=BOTH)
async def unknown_types_are_ignored(desktop: Desktop) -> None:
    """The runner sends messages of unknown types, with and without an id and a payload, and expects
    no reply."""
    session = await desktop.start_working()
    session.send(message("plugwire_future", "u1", list=[1, None]))
    for name in ("PING", "constructor"):
        session.send({"type": name})
    await session.gets_no_reply("HS-UNKNOWN")


async def _is_refused(session: Session, text: str, rule: str = "HS-INVALID-PAYLOAD") -> Message:
    session.send(text)
    reply: Message = await session.line.expect(
        rule,
        f"`invalid_payload` for {text}",
        session.line.named("error", "preview_ready", "refactor_applied", "refactor_failed"),
    )
    if reply["type"] != "error" or reply["payload"]["code"] != "invalid_payload":
        raise Broken(rule, f"`invalid_payload` for {text}", dumps(reply))
    return reply


def _check_pointer(session: Session, reply: Message, places: Sequence[str | None]) -> None:
    if reply["payload"].get("pointer") not in places:
        session.scene.report("HS-POINTER", f"the pointer {dumps(places[0])}", dumps(reply))


def _places(desktop: Desktop, vector: Vector, value: Message) -> list[str]:
    """The pointers that will do for its fault."""
    if vector.rule != "required":
        return [vector.pointer]
    whole, lacking = (
        pointer.get(each, vector.pointer) for each in (desktop.sample(vector.type), value)
    )
    return [vector.pointer, *(f"{vector.pointer}/{name}" for name in whole.keys() - lacking.keys())]


@case(covers=["HS-INVALID-PAYLOAD", "HS-POINTER"], over=BOTH, upsets=True)
async def what_is_no_message_is_refused(desktop: Desktop) -> None:
    """The runner sends texts that are not JSON, are not an object, or have no `type`. It expects
    the error `invalid_payload` for each."""
    session = await desktop.start_working()
    for text, places in _NO_MESSAGES.items():
        _check_pointer(session, await _is_refused(session, text), places)
    await session.still_answers("HS-INVALID-PAYLOAD")


@case(covers=["HS-INVALID-PAYLOAD", "HS-POINTER", "HS-REQUEST-ID", "VER-MALFORMED"], over=BOTH)
async def each_broken_rule_is_refused(desktop: Desktop) -> None:
    """The runner sends the handshake and each request with its schema broken in each way, and
    expects the error `invalid_payload` for each."""
    session = await desktop.start_working()
    scene = desktop.scene
    for name in ("handshake", "ping", "request_preview", "apply_refactor", "open_external_diff"):
        for vector in scene.vectors(name, valid=False):
            try:
                value = strict_json.loads(scene.confine(vector.text))
            except strict_json.NotJson:
                continue
            if scene.protocol.name_of(value) != name:
                continue
            value.setdefault("request_id", "v")
            reply = await _is_refused(session, dumps(value))
            if (
                isinstance(value["request_id"], str)
                and reply.get("request_id") != value["request_id"]
            ):
                raise Broken(
                    "HS-REQUEST-ID", f"request_id {dumps(value['request_id'])}", dumps(reply)
                )
            _check_pointer(session, reply, _places(desktop, vector, value))
    # Over HTTP each takes a connection, and this case is the longest there already.
    for version in _MALFORMED[: None if isinstance(session.line, SocketLine) else 1]:
        await _is_refused(
            session, dumps(message("handshake", protocol_version=version)), "VER-MALFORMED"
        )
    await session.still_answers("HS-INVALID-PAYLOAD")


@case(covers=["JSON-ANY-SPELLING", "JSON-UNKNOWN-MEMBERS", "JSON-EXACT-NAMES"], over=BOTH)
async def any_spelling_is_read(desktop: Desktop) -> None:
    """The runner sends a request with unusual white space and escapes, one with unknown members,
    and one with names that only resemble `request_id`."""
    session = await desktop.start_working()
    request = message("request_preview", "é🔌", **_NOWHERE)
    await _repeats(session, "HS-REQUEST-ID", "é🔌", dumps(request))
    await _repeats(session, "JSON-ANY-SPELLING", "é🔌", strict_json.respelt(request))
    wider = message("request_preview", "w", plugwire=[{}], **_NOWHERE) | {"plugwire": None}
    await _repeats(session, "JSON-UNKNOWN-MEMBERS", "w", dumps(wider))
    alike = (
        dict.fromkeys(("REQUEST_ID", "request_id\x00x"), "wrong") | request | {"Request_Id": "no"}
    )
    await _repeats(session, "JSON-EXACT-NAMES", "é🔌", dumps(alike))


@case(covers=["JSON-LONE-SURROGATE", "JSON-DEPTH"], over=BOTH)
async def odd_json_is_survived(desktop: Desktop) -> None:
    """The runner sends requests that hold half of a surrogate pair and 128 levels of nesting. After
    one with 100,000 levels, it expects the host to keep working."""
    session = await desktop.start_working()
    text = dumps(message("request_preview", "odd", context="HOLE", **_NOWHERE))
    await _repeats(session, "HS-REQUEST-ID", "odd", text)
    await _repeats(session, "JSON-LONE-SURROGATE", "odd", text.replace("HOLE", "\\ud83d"))
    await _repeats(session, "JSON-DEPTH", "odd", text.replace('"HOLE"', strict_json.nested(126)))
    session.send(text.replace('"HOLE"', strict_json.nested(100_000)))
    await session.line.messages.take(2 * SETTLE, session.line.named("error"))
    await Session(await desktop.open()).still_answers("JSON-DEPTH")


@case(covers=["HS-TOO-LARGE"], over=BOTH, upsets=True)
async def huge_message_is_refused(desktop: Desktop) -> None:
    """The runner sends a message of 1 MiB, which it expects to be answered, and one of 17 MiB,
    which it expects to be refused without disturbing another plugin."""
    bystander, session = await desktop.start_working(), await desktop.join()
    session.ping(dumps(message("ping", padding="x" * (1 << 20))))
    await session.all_answered("HS-TOO-LARGE")
    huge = dumps(message("ping", padding="x" * (17 << 20)))
    line = session.line
    if isinstance(line, HttpLine):
        try:
            status = (await desktop.http_request("POST", line.query, huge)).status
        except http.Closed:
            status = 413  # A reset can overtake the response while the body is still being sent.
        except http.NoMessage as fault:
            raise Broken("HS-TOO-LARGE", "status 413", str(fault)) from None
        if status != 413:
            raise Broken("HS-TOO-LARGE", "status 413", f"status {status}")
    else:
        assert isinstance(line, SocketLine)
        line.closed_by_runner = True
        line.socket.send(huge)
        if not await line.messages.ends_within(PATIENCE) or line.socket.close_code not in (
            1009,
            None,
        ):
            raise Broken("HS-TOO-LARGE", "the close code 1009", line.messages.silence(PATIENCE))
    await bystander.still_answers("HS-TOO-LARGE")


async def _is_turned_away(
    desktop: Desktop, version: str, side: str, words: tuple[str, ...]
) -> None:
    (desktop.root / f"{OWN}a.txt").write_text("old")
    session = Session(await desktop.open())
    line, session.pinging = session.line, False
    change = {"file": f"{OWN}a.txt", "range": {"start": 0, "end": 3}, "replacement": "new"}
    session.send(handshake(version))
    session.begin("apply_refactor", changes=[change])
    refusal = await line.expect("HS-MISMATCH", "`version_mismatch`", line.named("error"))
    expect_error("HS-MISMATCH", refusal, "version_mismatch")
    is_socket = isinstance(line, SocketLine)
    if not await line.messages.ends_within(PATIENCE if is_socket else 2 * SETTLE) and is_socket:
        raise Broken("HS-MISMATCH", "the host closes", "the connection stays open")
    line.close()
    await Session(await desktop.open()).gets_no_reply("HS-MANY")
    if (desktop.root / f"{OWN}a.txt").read_text() != "old":
        raise Broken(
            "VER-OTHER-MAJOR", "the request behind the handshake is dropped", "it was applied"
        )
    payload = refusal["payload"]
    text = f"{payload['message']} {payload.get('details', '')}".lower()
    if (
        payload["update"] != side
        if "update" in payload
        else not any(each in text for each in words)
    ):
        desktop.scene.report("HS-UPDATE-SIDE", f"that the {side} is to be updated", dumps(refusal))


@case(covers=["HS-MISMATCH", "HS-UPDATE-SIDE", "VER-OTHER-MAJOR"], over=BOTH, upsets=True)
async def another_major_is_turned_away(desktop: Desktop) -> None:
    """Plugins state an older and a newer major version, and send a refactoring right after the
    handshake. The runner expects `version_mismatch`, and no change to the file."""
    await desktop.start_working()
    await _is_turned_away(desktop, "0.9", "plugin", ("plugin",))
    await _is_turned_away(desktop, "2.0", "host", ("host", "desktop"))
