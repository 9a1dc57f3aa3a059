"""What only a plugin on the HTTP fallback meets."""

import asyncio
import math

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.editor import Editor
from plugwire.profiles.hivesync.editor_http import HttpLine
from plugwire.profiles.hivesync.plugin_lifetime import does_not_spin, next_ping
from plugwire.profiles.hivesync.plugin_requests import PREVIEW, asks, ends
from plugwire.profiles.hivesync.wire import HTTP, message
from plugwire.strict_json import dumps

_ASKING = ["request_preview"]
_STATUS = message("desktop_status", version="1.0.0", connected=True)


async def _start_polling(editor: Editor) -> HttpLine:
    line = await editor.start_ready()
    editor.need_polls()
    assert isinstance(line, HttpLine)
    return line


@case(covers=["HS-NO-SPIN"], waits=3, over=HTTP)
async def failing_polls_do_not_spin(editor: Editor) -> None:
    """The runner accepts the plugin's POSTs, but answers every poll with status 500 at once. It
    expects at most ten polls a second."""
    editor.poll_status = 500
    await editor.start()
    editor.need_polls()
    await does_not_spin(editor, "HS-NO-SPIN")


@case(covers=["HS-KEEPS-POLLING", "HS-IDLE"], waits=3, over=HTTP)
async def empty_polls_are_renewed_calmly(editor: Editor) -> None:
    """The runner answers every poll with status 204 at once. It expects further polls, but at most
    ten a second."""
    line = await _start_polling(editor)
    line.poll_status, before = 204, line.poll_count
    line.send(_STATUS)
    if not await comes_true(lambda: line.poll_count >= before + 2, 2 * PATIENCE):
        raise Broken("HS-KEEPS-POLLING", "another poll after status 204", "none in time")
    editor.attempts.items.clear()
    await does_not_spin(editor, "HS-IDLE")


@case(covers=["HS-REFUSED-POST"], needs=_ASKING, over=HTTP)
async def error_is_read_despite_its_status(editor: Editor) -> None:
    """The runner answers the POST of a request with an `error` and status 400. It expects the
    request to end with that error."""
    line = await _start_polling(editor)
    line.request_status = 400
    action, sent = await asks(editor, line, "request_preview", PREVIEW)
    line.send(message("error", sent.get("request_id"), code="no_project", message="No."))
    await ends(editor, "HS-REFUSED-POST", action, "error")


@case(covers=["HS-REFUSED-POST", "HS-KEEPS-POLLING"], needs=_ASKING, waits=5, over=HTTP)
async def failed_post_ends_its_request(editor: Editor) -> None:
    """The runner answers the POST of a request with status 500, and expects the request to end. If
    the plugin then connects with another `client` parameter, the old one has to stop polling."""
    line, scene = await _start_polling(editor), editor.scene
    line.request_status = 500
    action, _ = await asks(editor, line, "request_preview", PREVIEW)
    answer = await scene.driver.answer(action, PATIENCE + scene.seconds("pong_timeout_ms"))
    if answer is None or answer.get("outcome") not in ("lost", "error"):
        received = dumps(answer) if answer else "it never ends"
        raise Broken("HS-REFUSED-POST", "the request ends as `lost` or `error`", received)
    if await editor.lines.take(scene.seconds("quick_retry_ms") + 2 * SETTLE) and not line.ended:
        before = line.poll_count
        line.send(_STATUS)
        await asyncio.sleep(SETTLE)
        if line.poll_count > before:
            raise Broken("HS-KEEPS-POLLING", "polls of the new client only", "one of the old")


@case(covers=["HS-BUSY-PING"], needs=_ASKING, waits=20, over=HTTP, in_walks=False)
async def slow_requests_delay_no_ping(editor: Editor) -> None:
    """The user asks for many previews at once, and the runner holds each POST for 1 s. It expects
    the next `ping` in time."""
    line, scene = await _start_polling(editor), editor.scene
    line.messages.items.clear()
    seconds = scene.seconds("ping_interval_ms") + scene.seconds("pong_timeout_ms") + SLACK
    for _ in range(math.ceil(seconds)):
        scene.driver.begin("request_preview", payload=PREVIEW)
    await next_ping(editor, line, "HS-BUSY-PING")
