"""What only the HTTP fallback has."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import replace

from plugwire.bindings import body_cases
from plugwire.bindings.http_cases import further_wire
from plugwire.confining import OWN
from plugwire.engine import transcript
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.desktop import Desktop, HttpLine
from plugwire.profiles.hivesync.wire import (
    HTTP,
    JSON_TYPE,
    PROJECT,
    Message,
    handshake,
    holds,
    message,
)
from plugwire.strict_json import dumps
from plugwire.wire import http, spellings

_ANSWERS = ("handshake", "pong", "preview_ready", "refactor_applied", "refactor_failed", "error")
"""Any other message is a push, which may come at any time."""


async def _done(rule: str, exchange: Awaitable[Message | None]) -> Message | None:
    try:
        return await exchange
    except http.NoMessage as fault:
        raise Broken(rule, "status 200 or 204", str(fault)) from None


async def _join(desktop: Desktop) -> HttpLine:
    client = desktop.open_http()
    await _done("HS-HTTP", client.post(dumps(handshake())))
    reply = await _done("HS-HTTP", client.post('{"type":"ping"}'))
    if reply is None or reply["type"] != "pong":
        raise Broken("HS-HTTP", "200 with a `pong`", dumps(reply) if reply else "204")
    return client


async def _drain(client: HttpLine) -> None:
    for _ in range(20):
        if await _done("HS-POLL", client.poll(0)) is None:
            return


@case(covers=["HS-HTTP", "HS-CONTENT-TYPE"], over=HTTP)
async def post_gets_its_reply(desktop: Desktop) -> None:
    """The runner posts `ping` with a `client` parameter, and twice on one connection without one.
    It expects `pong` as the HTTP response each time."""
    await desktop.start()
    await _join(desktop)
    try:
        wire = await http.Wire.connect(desktop.scene, desktop.address)
        for _ in range(2):
            exchange = wire.request("POST", desktop.path, JSON_TYPE, '{"type":"ping"}')
            response = await http.in_time(exchange, PATIENCE)
            if response.status != 200 or not holds(response.body, "pong"):
                raise Broken("HS-HTTP", "200 with a `pong`", f"status {response.status}")
            if response.media_type != "application/json":
                desktop.scene.report(
                    "HS-CONTENT-TYPE", "application/json", response.media_type or "none"
                )
            if response.lists("connection", "close"):
                break
    except http.NoMessage as fault:
        raise Broken("HS-HTTP", "200 with a `pong`", str(fault)) from None


@case(covers=["HS-POLL"], over=HTTP)
async def further_replies_wait_for_polls(desktop: Desktop) -> None:
    """An HTTP client has three files refactored while it has no poll open. The runner expects the
    remaining replies in that client's later polls, and not in another client's."""
    await desktop.start()
    client, other = await _join(desktop), await _join(desktop)
    names = [f"{OWN}{each}.txt" for each in "abc"]
    for name in names:
        (desktop.root / name).write_text("old")
    span = {"start": 0, "end": 3}
    changes = [{"file": name, "range": span, "replacement": "new"} for name in names]
    await _done("HS-HTTP", client.post(dumps(message("apply_refactor", "r", changes=changes))))
    await asyncio.sleep(SETTLE)
    await _drain(other)
    applied = client.named("refactor_applied")
    deadline = time.monotonic() + PATIENCE
    while sum(map(applied, client.history)) < len(names) and time.monotonic() < deadline:
        await _done("HS-POLL", client.poll(1))
        await asyncio.sleep(0.02)
    await _drain(client)
    if failure := next(filter(client.named("refactor_failed", "error"), client.history), None):
        raise Broken("HS-APPLY", "`refactor_applied`", dumps(failure))
    if stray := next(filter(applied, other.history), None):
        raise Broken("HS-POLL", "nothing for the other client", dumps(stray))
    seen = [each["payload"]["file_path"] for each in filter(applied, client.history)]
    if len(seen) != len(names) or len(set(seen)) != len(names):
        raise Broken("HS-POLL", "each of three replies once", dumps(seen))


@case(covers=["HS-POLL", "HS-WAITS"], over=HTTP, upsets=True)
async def abandoned_poll_takes_nothing(desktop: Desktop) -> None:
    """An HTTP client closes its open poll. The runner expects later polls to get every reply, and a
    poll without `wait` to be held open."""
    await desktop.start()
    client = await _join(desktop)
    await _drain(client)
    left = desktop.scene.spawn(_poll_once(client, 20))
    await asyncio.sleep(SETTLE)
    left.cancel()
    await asyncio.sleep(SETTLE)
    await _expect_two_files(desktop, client)
    held = desktop.scene.spawn(_poll_once(client, None))
    await asyncio.sleep(SETTLE)
    if held.done() and not client.named("desktop_status")(client.history[-1]):
        raise Broken("HS-WAITS", "a poll without `wait` is held", "204 at once")


async def _poll_once(client: HttpLine, wait: int | None) -> None:
    await _done("HS-WAITS", client.poll(wait))


async def _expect_two_files(desktop: Desktop, client: HttpLine) -> None:
    span = {"start": 0, "end": 0}
    changes = [{"file": f"{OWN}{each}.txt", "range": span, "replacement": "new"} for each in "ab"]
    for each in changes:
        (desktop.root / str(each["file"])).write_text("")
    await _done("HS-HTTP", client.post(dumps(message("apply_refactor", "r", changes=changes))))
    applied, deadline = client.named("refactor_applied"), time.monotonic() + PATIENCE
    while (count := sum(map(applied, client.history))) < len(changes):
        if time.monotonic() > deadline:
            raise Broken("HS-POLL", "a reply for each of two files", f"{count} of them")
        await _done("HS-POLL", client.poll(1))
        await asyncio.sleep(0.02)


@case(covers=["HS-BROKEN-POST"], over=HTTP, upsets=True)
async def broken_post_changes_no_file(desktop: Desktop) -> None:
    """The runner posts one refactoring in Latin-1, and cuts the connection of another before its
    last bytes. It expects neither to be applied."""
    await desktop.start()
    client = await _join(desktop)
    (path := desktop.root / f"{OWN}whole.txt").write_text("")
    change = {"file": path.name, "range": {"start": 0, "end": 0}, "replacement": "new"}
    body = dumps(message("apply_refactor", changes=[change])).encode()
    for fault, sent, missing in (
        ("is not UTF-8", body.replace(b'"new"', b'"n\xe9w"'), 0),
        ("is cut short", body, 2),
    ):
        request = (
            f"POST {desktop.path}?{client.query} HTTP/1.1\r\n"
            f"Host: localhost:{desktop.scene.port}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(sent) + missing}\r\n\r\n"
        ).encode() + sent
        wire = await further_wire(desktop, "HS-HTTP")
        wire.record(transcript.SENT, transcript.quoted(request))
        wire.write(request)
        await asyncio.sleep(SETTLE / 2)
        wire.cut()
        await asyncio.sleep(SETTLE / 2)
        await _join(desktop)
        if content := path.read_bytes():
            raise Broken("HS-BROKEN-POST", f"no effect of a body that {fault}", f"{content!r}")


@case(covers=["HS-SILENCE"], needs=["push_suggestion"], waits=47, over=HTTP, in_walks=False)
async def forgotten_client_can_come_back(desktop: Desktop) -> None:
    """An HTTP client sends nothing for over 45 s, and then a new `handshake` with the same `client`
    parameter. The runner expects it to get pushes again."""
    await desktop.start()
    client = await _join(desktop)
    await asyncio.sleep(desktop.scene.seconds("silence_limit_ms") + 1.5)
    await _done("HS-SILENCE", client.post(dumps(handshake())))
    await desktop.scene.act("push_suggestion", job_id="job-1", project_id=PROJECT)
    client.keep_polling()
    pushed = client.named("ai_suggestion_ready")
    await client.expect("HS-SILENCE", "a push for a client that has come back", pushed)


@case(covers=["HS-WAITS"], waits=3, over=HTTP)
async def nothing_to_send_gives_204(desktop: Desktop) -> None:
    """The runner posts a message that has no reply, and polls with `wait=0` and `wait=2`. It
    expects status 204 for each, at the right time."""
    await desktop.start()
    client = await _join(desktop)
    await _drain(client)
    polled = 1.5 / desktop.scene.stage.settings.time_scale
    for what, least, most in (("the POST", 0, 1), ("wait=0", 0, 0), ("wait=2", polled, 2)):
        began = time.monotonic()
        exchange = (
            client.post('{"type":"plugwire_future"}') if what == "the POST" else client.poll(most)
        )
        found = await _done("HS-WAITS", exchange)
        took = time.monotonic() - began
        if found and (what == "the POST" or found["type"] in _ANSWERS):
            raise Broken("HS-WAITS", f"204 for {what}", dumps(found))
        if took > most + SLACK or (took < least and not found):
            raise Broken("HS-WAITS", f"204 for {what} after {most} s", f"after {took:.1f} s")


@case(covers=["HS-ANY-FRAMING"], over=HTTP)
async def requests_are_read_in_any_spelling(desktop: Desktop) -> None:
    """The runner sends HTTP requests that are split inside lines and characters, are chunked, and
    have various headers and lengths."""
    await desktop.round_trips_in((*spellings.USUAL_HTTP, spellings.CHUNKED))


rare_spellings_are_read = replace(body_cases.rare_spellings_are_read, over=HTTP)
