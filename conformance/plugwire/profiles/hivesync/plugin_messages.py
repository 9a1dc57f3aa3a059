"""What a plugin sends, and what it must be able to read."""

from plugwire import strict_json
from plugwire.bindings.websocket.link import Line, SocketLine
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.editor import Editor, preview
from plugwire.profiles.hivesync.wire import (
    BOTH,
    HTTP,
    ODD_TEXT,
    PROJECT,
    WEBSOCKET,
    Logs,
    Message,
    handshake,
    message,
)
from plugwire.strict_json import dumps
from plugwire.wire.launch import proxy_trap

_SHOWS = ["show_preview"]


@case(
    covers=[
        "HS-PORT",
        "HS-HANDSHAKE",
        "HS-HANDSHAKE-FIRST",
        "HS-NO-JWT",
        "MSG-VALID",
        "JSON-WELL-FORMED",
        "RUN-ALIVE",
        "RUN-NO-FLOOD",
    ],
    over=BOTH,
)
async def connects_and_greets(editor: Editor) -> None:
    """The plugin connects, sends its handshake before the host does, and stays."""
    line = await editor.arrive()
    first = await line.messages.take(PATIENCE / 2)
    line.send(handshake())
    if first is None or first["type"] != "handshake":
        await line.expect("HS-HANDSHAKE", "a `handshake`", line.named("handshake"))
        received = f"`{first['type']}`" if first else "nothing until the host had sent its own"
        editor.scene.report("HS-HANDSHAKE-FIRST", "`handshake` first", received)
    await line.stays_open("HS-STAYS", 2 * SETTLE)


@case(covers=["WS-UPGRADE", "WS-FRAMES"], over=WEBSOCKET)
async def ping_frame_gets_a_pong_frame(editor: Editor) -> None:
    """A WebSocket ping, which is not the protocol's, is answered with its payload."""
    line = await editor.start()
    assert isinstance(line, SocketLine)
    await line.expect_pong_frame()


@case(covers=["HS-FALLBACK", "HS-KEEPS-POLLING"], over=HTTP)
async def falls_back_and_polls(editor: Editor) -> None:
    """The upgrade gets 403. The plugin goes on over HTTP, and polls again after each message."""
    line = await editor.start()
    for _ in range(2):
        await editor.still_there(line, "HS-KEEPS-POLLING")


@case(covers=["HS-UNKNOWN"], over=BOTH)
async def unknown_types_are_ignored(editor: Editor) -> None:
    """Messages of unknown types come, with and without an id and a payload."""
    line = await editor.start()
    await editor.still_there(line, "HS-STAYS")
    editor.need_polls()
    editor.scene.driver.events.items.clear()
    line.messages.items.clear()
    line.send(message("plugwire_future", "u1", list=[1, None]))
    for name in ("PONG", "", "constructor", "__proto__"):
        line.send({"type": name})
    await editor.still_there(line, "HS-UNKNOWN")
    if answer := await line.messages.take(0, lambda each: each.get("request_id") == "u1"):
        raise Broken("HS-UNKNOWN", "no answer", dumps(answer))
    if error := await editor.scene.driver.events.take(
        0, lambda each: each["event"] == "show_error"
    ):
        raise Broken("HS-UNKNOWN", "nothing shown", dumps(error))


@case(covers=["HS-SURVIVES"], over=BOTH)
async def invalid_messages_are_survived(editor: Editor) -> None:
    """Broken JSON comes, and then one message for each way of breaking a schema."""
    line = await editor.start()
    await editor.still_there(line, "HS-STAYS")
    editor.need_polls()
    scene = editor.scene
    texts = ["{", "null", "[]", '"pong"', "{}", '{"type":7}']
    for name in scene.protocol.messages:
        if scene.protocol.sends("host", name):
            # Over HTTP each takes a poll, and a plugin may pause between those.
            step = 1 if isinstance(line, SocketLine) else 12
            texts += [each.text for each in scene.vectors(name, valid=False)][::step]
    for text in texts:
        line.send(text)
    await editor.still_there(line, "HS-SURVIVES")


async def _asks(editor: Editor, line: Line, action: str, payload: Message) -> tuple[int, Message]:
    action_id = editor.scene.driver.begin(action, payload=payload)
    sent = await line.messages.take(PATIENCE, line.named(action))
    if sent is None:
        await editor.scene.driver.answer(action_id, 0)
        raise Broken("HS-REQUESTS", f"`{action}`", line.messages.silence(PATIENCE))
    return action_id, sent


async def _sends(editor: Editor, rule: str, line: Line, action: str, payload: Message) -> None:
    _, sent = await _asks(editor, line, action, payload)
    for name, value in payload.items():
        if name not in sent["payload"] or not strict_json.same(sent["payload"][name], value):
            raise Broken(rule, f"{name} {dumps(value)}", dumps(sent))


def _changes(replacement: str) -> Message:
    span = {"start": 0, "end": 4}
    return {"changes": [{"file": "src/a.js", "range": span, "replacement": replacement}]}


_ASKING = ["request_preview", "apply_refactor", "open_external_diff"]
_PREVIEW = {"project_id": PROJECT, "file_path": "src/a.js"}


@case(covers=["HS-REQUESTS", "HS-NO-JWT"], needs=_ASKING, over=BOTH)
async def sends_each_request(editor: Editor) -> None:
    """The user asks for a preview, a refactoring and a diff."""
    line = await editor.start_ready()
    payloads = (_PREVIEW, _changes("let"), {"file_path": "src/a.js", "diff_id": "diff-1"})
    for action, payload in zip(_ASKING, payloads, strict=True):
        await _sends(editor, "HS-REQUESTS", line, action, payload)


@case(covers=["JSON-WHOLE-STRINGS", "JSON-NULL"], needs=_ASKING[:2], over=BOTH)
async def values_are_passed_on_whole(editor: Editor) -> None:
    """A replacement has U+0000 and characters of every length, and a context has nulls."""
    line = await editor.start_ready()
    await _sends(editor, "HS-REQUESTS", line, "apply_refactor", _changes("let"))
    await _sends(editor, "JSON-WHOLE-STRINGS", line, "apply_refactor", _changes(ODD_TEXT))
    context: Message = {"a": None, "b": [None, False, {}, []]}
    await _sends(editor, "JSON-NULL", line, "request_preview", _PREVIEW | {"context": context})


@case(covers=["HS-SENDS-ID", "HS-MATCH"], needs=_ASKING[:1], over=BOTH)
async def replies_are_matched_by_id(editor: Editor) -> None:
    """Three previews are open. A push and a stranger's reply come first, and then theirs, mixed."""
    line = await editor.start_ready()
    editor.need_polls()
    asked = [await _asks(editor, line, "request_preview", _PREVIEW) for _ in range(3)]
    ids = [sent.get("request_id") for _, sent in asked]
    if None in ids or len(set(ids)) < len(ids):
        raise Broken("HS-SENDS-ID", "three different ids", dumps(ids))
    line.send(preview("PUSHED"))
    line.send(preview("STRANGE", "plugwire-nobody"))
    for index in (2, 0, 1):
        line.send(preview(f"TOKEN{index}", ids[index]))
    for index, (action_id, _) in enumerate(asked):
        answer = await editor.scene.driver.answer(action_id, PATIENCE)
        if answer is None or answer.get("preview_token") != f"TOKEN{index}":
            received = dumps(answer) if answer else "it never ends"
            raise Broken("HS-MATCH", f"request {ids[index]} ends with TOKEN{index}", received)


@case(covers=["VER-UNSTATED"], needs=_SHOWS, over=WEBSOCKET)
async def push_before_the_handshake_is_shown(editor: Editor) -> None:
    """The host has not stated its version when it pushes a preview."""
    await editor.shows_preview(await editor.start_ungreeted(), "VER-UNSTATED", "EARLY")


@case(covers=["WS-FRAGMENTS"], needs=_SHOWS, over=WEBSOCKET)
async def cut_messages_are_whole(editor: Editor) -> None:
    """Pushes come in fragments, a few bytes at a time, and two to a segment."""
    line = await editor.start_showing()
    assert isinstance(line, SocketLine)
    tokens = ("CUT", "SLOW 🔌", "ONE", "TWO")
    line.socket.send_fragmented(dumps(preview(tokens[0])))
    await line.socket.send_slowly(dumps(preview(tokens[1])))
    line.socket.send(*(dumps(preview(token)) for token in tokens[2:]))
    for token in tokens:
        if (seen := await editor.shows("WS-FRAGMENTS", "show_preview")).get(
            "preview_token"
        ) != token:
            raise Broken("WS-FRAGMENTS", f"the token {token}", dumps(seen))


@case(covers=["JSON-ANY-SPELLING", "JSON-UNKNOWN-MEMBERS"], needs=_SHOWS, over=BOTH)
async def any_spelling_is_read(editor: Editor) -> None:
    """One push is respelt in every way that JSON allows, and one has unknown members."""
    line = await editor.start_showing()
    await editor.shows_preview(
        line, "JSON-ANY-SPELLING", "é🔌", strict_json.respelt(preview("é🔌"))
    )
    wider = {"plugwire": {"a": [None]}, **preview("WIDER")}
    wider["payload"]["plugwire"] = 1
    await editor.shows_preview(line, "JSON-UNKNOWN-MEMBERS", "WIDER", dumps(wider))


@case(covers=["JSON-EXACT-NAMES"], needs=_SHOWS, over=BOTH)
async def names_are_exact(editor: Editor) -> None:
    """Beside the token there are members whose names only resemble its own."""
    line = await editor.start_showing()
    push = preview("RIGHT")
    alike = dict.fromkeys(("PREVIEW_TOKEN", "preview_token\x00x"), "WRONG")
    push["payload"] = alike | push["payload"] | {"Preview_Token": "WRONG"}
    await editor.shows_preview(line, "JSON-EXACT-NAMES", "RIGHT", dumps(push))


@case(covers=["JSON-LONE-SURROGATE", "JSON-DEPTH"], needs=_SHOWS, waits=2, over=BOTH)
async def odd_json_is_survived(editor: Editor) -> None:
    """Pushes hold half a surrogate pair and 128 levels. After 100,000 the plugin still works."""
    line = await editor.start_showing()
    text = dumps(preview("ODD") | {"plugwire": "HOLE"})
    await editor.shows_preview(line, "JSON-LONE-SURROGATE", "ODD", text.replace("HOLE", "\\ud83d"))
    deep = text.replace('"HOLE"', strict_json.nested(127))
    await editor.shows_preview(line, "JSON-DEPTH", "ODD", deep)
    line.send(f'{{"type":"plugwire_deep","payload":{strict_json.nested(100_000)}}}')
    if await line.messages.ends_within(2 * SETTLE):
        line = await editor.comes_back("JSON-DEPTH")
    await editor.shows_preview(line, "JSON-DEPTH", "AFTER")


@case(covers=["HS-NO-LOG-FILE"], over=BOTH)
async def writes_no_log_file(editor: Editor) -> None:
    """Pushes and errors hold a marker, which afterwards is in no file."""
    logs = Logs(editor.scene)
    line = await editor.start(logs.env)
    editor.need_polls()
    line.send(message("error", code="build_failure", message=logs.marker, details=logs.marker))
    line.send(message("plugwire_future", text=logs.marker))
    await editor.still_there(line, "HS-STAYS")
    logs.check("HS-NO-LOG-FILE")


@case(covers=["NET-NO-PROXY"], over=BOTH)
async def proxy_variables_are_ignored(editor: Editor) -> None:
    """The proxy variables name another port of the runner's, which must stay unused."""
    await editor.start(await proxy_trap(editor.scene))
