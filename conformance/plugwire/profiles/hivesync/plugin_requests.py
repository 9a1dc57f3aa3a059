"""The requests that a plugin's user makes, and each way in which they end."""

import asyncio

from plugwire import strict_json
from plugwire.bindings.websocket.link import Line, SocketLine
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.editor import Editor, preview
from plugwire.profiles.hivesync.wire import BOTH, ODD_TEXT, PROJECT, WEBSOCKET, Message, message
from plugwire.strict_json import dumps


async def asks(editor: Editor, line: Line, action: str, payload: Message) -> tuple[int, Message]:
    action_id = editor.scene.driver.begin(action, payload=payload)
    sent = await line.messages.take(PATIENCE, line.named(action))
    if sent is None:
        await editor.scene.driver.answer(action_id, 0)
        raise Broken("HS-REQUESTS", f"`{action}`", line.messages.silence(PATIENCE))
    return action_id, sent


async def _sends(editor: Editor, rule: str, line: Line, action: str, payload: Message) -> None:
    _, sent = await asks(editor, line, action, payload)
    for name, value in payload.items():
        if name not in sent["payload"] or not strict_json.same(sent["payload"][name], value):
            raise Broken(rule, f"{name} {dumps(value)}", dumps(sent))


def _changes(replacement: str) -> Message:
    span = {"start": 0, "end": 4}
    return {"changes": [{"file": "src/a.js", "range": span, "replacement": replacement}]}


_ASKING = ["request_preview", "apply_refactor", "open_external_diff"]
PREVIEW = {"project_id": PROJECT, "file_path": "src/a.js"}
_DIFF = {"file_path": "src/a.js", "diff_id": "diff-1"}
_REQUESTS = list(zip(_ASKING, (PREVIEW, _changes("let"), _DIFF), strict=True))


@case(covers=["HS-REQUESTS", "HS-NO-JWT"], needs=_ASKING, over=BOTH)
async def sends_each_request(editor: Editor) -> None:
    """The user asks for a preview, a refactoring and a diff. The runner expects the matching
    request for each."""
    line = await editor.start_ready()
    for action, payload in _REQUESTS:
        await _sends(editor, "HS-REQUESTS", line, action, payload)


@case(covers=["JSON-WHOLE-STRINGS", "JSON-NULL"], needs=_ASKING[:2], over=BOTH)
async def values_are_passed_on_whole(editor: Editor) -> None:
    """The user asks for a refactoring whose replacement has U+0000 and multi-byte characters, and
    for a preview whose context has nulls. The runner expects both unchanged."""
    line = await editor.start_ready()
    await _sends(editor, "HS-REQUESTS", line, "apply_refactor", _changes("let"))
    await _sends(editor, "JSON-WHOLE-STRINGS", line, "apply_refactor", _changes(ODD_TEXT))
    context: Message = {"a": None, "b": [None, False, {}, []]}
    await _sends(editor, "JSON-NULL", line, "request_preview", PREVIEW | {"context": context})


@case(covers=["HS-SENDS-ID", "HS-MATCH"], needs=_ASKING[:1], over=BOTH)
async def replies_are_matched_by_id(editor: Editor) -> None:
    """The user has several previews open at once. The runner answers them out of order, with an
    unrequested preview among them, and expects each to get its own token."""
    line = await editor.start_ready()
    editor.need_polls()
    asked = [await asks(editor, line, "request_preview", PREVIEW) for _ in range(3)]
    ids = [sent.get("request_id") for _, sent in asked]
    if None in ids or len(set(ids)) < len(ids):
        raise Broken("HS-SENDS-ID", "three different ids", dumps(ids))
    line.send(preview("PUSHED"))
    line.send(preview("TOKEN0", ids[0]))
    await editor.still_there(line, "HS-STAYS")
    asked.append(await asks(editor, line, "request_preview", PREVIEW))
    ids.append(asked[-1][1].get("request_id"))
    if ids[-1] in ids[1:-1]:
        raise Broken("HS-SENDS-ID", "an id that no open request has", dumps(ids))
    for index in (2, 3, 1):
        line.send(preview(f"TOKEN{index}", ids[index]))
    for index, (action_id, _) in enumerate(asked):
        answer = await editor.scene.driver.answer(action_id, PATIENCE)
        if answer is None or answer.get("preview_token") != f"TOKEN{index}":
            received = dumps(answer) if answer else "it never ends"
            raise Broken("HS-MATCH", f"request {ids[index]} ends with TOKEN{index}", received)


async def ends(editor: Editor, rule: str, action: int, outcome: str, extra: float = 0) -> None:
    answer = await editor.scene.driver.answer(action, PATIENCE + extra)
    if answer is None or answer.get("outcome") != outcome:
        received = dumps(answer) if answer else "it never ends"
        raise Broken(rule, f"the request ends as `{outcome}`", received)


_FAILED = {"reason": "Two spans overlap.", "file_path": "src/a.js"}
_ENDINGS: list[tuple[str, Message, str, Message, str]] = [
    ("request_preview", PREVIEW, "preview_ready", preview("ASKED")["payload"], "show_preview"),
    (
        "request_preview",
        PREVIEW,
        "error",
        {"code": "build_failure", "message": "No."},
        "show_error",
    ),
    ("apply_refactor", _changes("let"), "refactor_failed", _FAILED, "show_refactor_failure"),
    (
        "apply_refactor",
        _changes("let"),
        "error",
        {"code": "no_project", "message": "No."},
        "show_error",
    ),
]
_RULES = {
    "show_preview": "HS-SHOW-PREVIEW",
    "show_error": "HS-ERROR-CATEGORY",
    "show_refactor_failure": "HS-SHOW-FAILURE",
}


@case(covers=["HS-ENDING", *_RULES.values()], needs=[*_ASKING, *_RULES], over=BOTH, upsets=True)
async def each_reply_ends_its_request(editor: Editor) -> None:
    """The runner answers the user's requests with each kind of success and failure. It expects the
    user to be shown each outcome, and no request to stay open."""
    line = await editor.start_ready()
    editor.need_polls()
    for name, payload, type, answer, event in _ENDINGS:
        action, sent = await asks(editor, line, name, payload)
        line.send(message(type, sent.get("request_id"), **answer))
        await editor.shows(_RULES[event], event)
        await ends(editor, "HS-ENDING", action, type)
    action, _ = await asks(editor, line, _ASKING[2], _DIFF)
    await ends(editor, "HS-ENDING", action, "sent")


@case(covers=["HS-RELOAD", "HS-ENDING"], needs=["apply_refactor", "reload_file"], over=BOTH)
async def each_file_of_a_refactoring_is_reloaded(editor: Editor) -> None:
    """The runner answers one refactoring with `refactor_applied` for three files, and expects each
    file to be reloaded."""
    line = await editor.start_ready()
    paths = ("src/a.js", "src/b.js", "src/c.js")
    changes = [_changes("let")["changes"][0] | {"file": each} for each in paths]
    action, sent = await asks(editor, line, "apply_refactor", {"changes": changes})
    for path in paths:
        line.send(message("refactor_applied", sent.get("request_id"), success=True, file_path=path))
    # Over HTTP the first comes on another connection than the rest, and may be overtaken.
    seen = [(await editor.shows("HS-RELOAD", "reload_file")).get("file_path") for _ in paths]
    if any(each not in seen for each in paths):
        raise Broken("HS-RELOAD", f"a reload of each of {', '.join(paths)}", dumps(seen))
    await ends(editor, "HS-ENDING", action, "refactor_applied")


@case(covers=["HS-LOST", "RUN-ALIVE"], needs=_ASKING, waits=4, over=BOTH, upsets=True)
async def requests_meet_an_outage(editor: Editor) -> None:
    """The runner cuts the connection while two requests are open, and the user makes more while it
    is down. It expects the requests to end as lost."""
    line = await editor.start_ready()
    editor.need_polls()
    asked = [(await asks(editor, line, *each))[0] for each in _REQUESTS[:2]]
    editor.turning_away = True
    editor.attempts.items.clear()
    line.close(abruptly=True)
    # An attempt shows that the plugin knows of its loss.
    await editor.attempts.take(editor.scene.real_seconds("slow_retry_ms") + SLACK)
    asked += [editor.scene.driver.begin(name, payload=each) for name, each in _REQUESTS[:2]]
    diff = editor.scene.driver.begin(_ASKING[2], payload=_DIFF)
    # Over HTTP, it may take a failed POST or a missing pong to end one.
    late = editor.scene.seconds("pong_timeout_ms")
    try:
        for action in asked:
            await ends(editor, "HS-LOST", action, "lost", late)
    except Broken as broken:
        editor.scene.report(*vars(broken.finding).values())
    await editor.scene.driver.answer(diff, 0)
    editor.turning_away = False
    line = await editor.comes_back("HS-RECONNECT")
    await editor.still_there(line, "HS-STAYS")
    await _sends(editor, "HS-REQUESTS", line, *_REQUESTS[0])


@case(covers=["HS-LOST", "RUN-ALIVE"], needs=_ASKING[:1], over=WEBSOCKET)
async def request_meets_a_closing_connection(editor: Editor) -> None:
    """The user makes a request between the host's close frame and the end of the TCP connection.
    The runner expects it to end as lost."""
    line = await editor.start_ready()
    assert isinstance(line, SocketLine)
    editor.turning_away = True
    line.send(message("desktop_status", version="1.0.0", connected=False))
    line.socket.wire.stop_reading()
    line.close()
    await asyncio.sleep(SETTLE / 2)
    action = editor.scene.driver.begin("request_preview", payload=PREVIEW)
    await asyncio.sleep(SETTLE)
    line.close(abruptly=True)
    await ends(editor, "HS-LOST", action, "lost")
