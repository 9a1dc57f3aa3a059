"""What a plugin sends, and what it must be able to read."""

from dataclasses import replace

from plugwire import strict_json
from plugwire.bindings import body_cases
from plugwire.bindings.websocket.link import SocketLine
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.editor import Editor, preview
from plugwire.profiles.hivesync.wire import (
    BOTH,
    HTTP,
    WEBSOCKET,
    Logs,
    handshake,
    message,
)
from plugwire.strict_json import dumps
from plugwire.wire import spellings
from plugwire.wire.launch import proxy_trap, run_once_elsewhere

_SHOWS = ["show_preview"]
_ESSENCES = {
    "preview_ready": "preview_token",
    "refactor_applied": "file_path",
    "ai_suggestion_ready": "job_id",
}
_EFFECTS = ("show_preview", "reload_file", "open_suggestion")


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
    """The runner expects the plugin to connect, to send `handshake` before the host does, and to
    stay connected."""
    line = await editor.arrive()
    first = await line.messages.take(PATIENCE / 2)
    line.send(handshake())
    if first is None or first["type"] != "handshake":
        await line.expect("HS-HANDSHAKE", "a `handshake`", line.named("handshake"))
        received = f"`{first['type']}`" if first else "nothing until the host had sent its own"
        editor.scene.report("HS-HANDSHAKE-FIRST", "`handshake` first", received)
    await line.stays_open("HS-STAYS", 2 * SETTLE)


@case(covers=["HS-PORT"], over=WEBSOCKET, fresh=True)
async def port_is_read_at_each_start(editor: Editor) -> None:
    """The runner starts the plugin twice on one workspace, with a different port each time, and
    expects it to connect to the new port."""
    await run_once_elsewhere(editor.scene, "HS-PORT")
    await editor.start()


@case(covers=["HS-FALLBACK", "HS-KEEPS-POLLING"], over=HTTP)
async def falls_back_and_polls(editor: Editor) -> None:
    """The runner refuses the upgrade to WebSocket with status 403. It expects the plugin to switch
    to HTTP, and to poll again after each message."""
    line = await editor.start()
    for _ in range(2):
        await editor.still_there(line, "HS-KEEPS-POLLING")


@case(covers=["HS-UNKNOWN"], over=BOTH)
async def unknown_types_are_ignored(editor: Editor) -> None:
    """The runner sends messages of unknown types, with and without an id and a payload, and expects
    no reaction."""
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


@case(covers=["HS-SURVIVES"], needs=_SHOWS, over=BOTH)
async def invalid_messages_have_no_effect(editor: Editor) -> None:
    """The runner sends messages whose main member, such as a token or a path, is missing or a
    number. It expects the user to be shown nothing."""
    line = await editor.start_showing()
    for name, member in _ESSENCES.items():
        sound = editor.sample(name)
        without = {key: each for key, each in sound["payload"].items() if key != member}
        for payload in (without, without | {member: 7}):
            editor.scene.driver.events.items.clear()
            line.send(invalid := sound | {"payload": payload})
            line.send(preview("SOUND"))
            await editor.shows(
                "HS-SURVIVES", "show_preview", lambda each: each.get("preview_token") == "SOUND"
            )
            for event in editor.scene.driver.events.items:
                if event["event"] in _EFFECTS:
                    raise Broken("HS-SURVIVES", f"no effect of {dumps(invalid)}", dumps(event))


@case(covers=["HS-SURVIVES"], over=BOTH, upsets=True)
async def invalid_messages_are_survived(editor: Editor) -> None:
    """The runner sends broken JSON, and then messages that break their schemas in each way. It
    expects the plugin to stay connected."""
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


@case(covers=["VER-UNSTATED"], needs=_SHOWS, over=WEBSOCKET)
async def push_before_the_handshake_is_shown(editor: Editor) -> None:
    """The runner sends `preview_ready` before its own `handshake`, and expects the plugin to show
    the preview."""
    await editor.shows_preview(await editor.start_ungreeted(), "VER-UNSTATED", "EARLY")


@case(covers=["WS-FRAGMENTS"], needs=_SHOWS, over=WEBSOCKET)
async def cut_messages_are_whole(editor: Editor) -> None:
    """The runner sends `preview_ready` in WebSocket fragments that are split across TCP segments,
    and then two such messages in one segment."""
    await editor.round_trips_in([spellings.CUT_TWICE])
    with editor.scene.speaking(spellings.TOGETHER, "WS-FRAGMENTS"):
        for token in (tokens := ("ONE", "TWO")):
            editor.link.send(preview(token))
        for token in tokens:
            await editor.shows_token("WS-FRAGMENTS", token)


@case(covers=["HS-ANY-FRAMING"], needs=_SHOWS, over=HTTP)
async def responses_are_read_in_any_spelling(editor: Editor) -> None:
    """The runner sends HTTP responses that are split inside lines and characters, are chunked, and
    have various headers and lengths."""
    await editor.round_trips_in((*spellings.USUAL_HTTP, spellings.CHUNKED))


rare_spellings_are_read = replace(body_cases.rare_spellings_are_read, needs=(*_SHOWS,), over=HTTP)


@case(covers=["HS-LARGE"], needs=_SHOWS, over=BOTH)
async def large_message_is_taken(editor: Editor) -> None:
    """The runner sends an `error` of 1 MiB, as with a build log in its `details`, and expects the
    plugin to keep working."""
    line = await editor.start_showing()
    error = message("error", code="build_failure", message="The build has failed.", details="")
    error["payload"]["details"] = "x" * ((1 << 20) - len(dumps(error)))
    line.send(error)
    await editor.shows_preview(line, "HS-LARGE", "AFTER")


@case(covers=["JSON-ANY-SPELLING", "JSON-UNKNOWN-MEMBERS"], needs=_SHOWS, over=BOTH)
async def any_spelling_is_read(editor: Editor) -> None:
    """The runner sends one `preview_ready` with unusual white space and escapes, and one with
    unknown members. It expects both to be shown."""
    line = await editor.start_showing()
    await editor.shows_preview(
        line, "JSON-ANY-SPELLING", "é🔌", strict_json.respelt(preview("é🔌"))
    )
    wider = {"plugwire": {"a": [None]}, **preview("WIDER")}
    wider["payload"]["plugwire"] = 1
    await editor.shows_preview(line, "JSON-UNKNOWN-MEMBERS", "WIDER", dumps(wider))


@case(covers=["JSON-EXACT-NAMES"], needs=_SHOWS, over=BOTH)
async def names_are_exact(editor: Editor) -> None:
    """The runner sends `preview_ready` with extra members whose names only resemble
    `preview_token`, and expects the real token to be shown."""
    line = await editor.start_showing()
    push = preview("RIGHT")
    alike = dict.fromkeys(("PREVIEW_TOKEN", "preview_token\x00x"), "WRONG")
    push["payload"] = alike | push["payload"] | {"Preview_Token": "WRONG"}
    await editor.shows_preview(line, "JSON-EXACT-NAMES", "RIGHT", dumps(push))


@case(covers=["JSON-LONE-SURROGATE", "JSON-DEPTH"], needs=_SHOWS, waits=2, over=BOTH)
async def odd_json_is_survived(editor: Editor) -> None:
    """The runner sends messages that hold half of a surrogate pair and 128 levels of nesting. After
    one with 100,000 levels, it expects the plugin to keep working."""
    line = await editor.start_showing()
    text = dumps(preview("ODD") | {"plugwire": "HOLE"})
    await editor.shows_preview(line, "JSON-LONE-SURROGATE", "ODD", text.replace("HOLE", "\\ud83d"))
    deep = text.replace('"HOLE"', strict_json.nested(127))
    await editor.shows_preview(line, "JSON-DEPTH", "ODD", deep)
    line.send(f'{{"type":"plugwire_deep","payload":{strict_json.nested(100_000)}}}')
    if await line.messages.ends_within(2 * SETTLE):
        line = await editor.comes_back("JSON-DEPTH")
    await editor.shows_preview(line, "JSON-DEPTH", "AFTER")


@case(covers=["HS-NO-LOG-FILE"], over=BOTH, in_walks=False)
async def writes_no_log_file(editor: Editor) -> None:
    """The runner puts a unique text into an error and an unknown message, and expects not to find
    it in any file afterwards."""
    logs = Logs(editor.scene)
    line = await editor.start(logs.env)
    editor.need_polls()
    line.send(message("error", code="build_failure", message=logs.marker, details=logs.marker))
    line.send(message("plugwire_future", text=logs.marker))
    await editor.still_there(line, "HS-STAYS")
    logs.check("HS-NO-LOG-FILE")


@case(covers=["NET-NO-PROXY"], over=BOTH, in_walks=False)
async def proxy_variables_are_ignored(editor: Editor) -> None:
    """The runner sets `http_proxy` and similar variables to a second port of its own, and expects
    the plugin not to connect there."""
    await editor.start(await proxy_trap(editor.scene))
