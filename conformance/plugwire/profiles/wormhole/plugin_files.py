"""How a plugin opens a file."""

import os
from pathlib import Path
from typing import Any

from plugwire.bindings.longpoll.as_host import Poll
from plugwire.engine.case import case
from plugwire.engine.driver import Message
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.wormhole.editor import Editor
from plugwire.profiles.wormhole.messages import intent
from plugwire.strict_json import dumps
from plugwire.wire import spellings

_NEEDS = ["command"]


def _make_file(plugin: Editor, name: str) -> str:
    path = Path(plugin.scene.workspace, name)
    path.write_text("".join(f"line {number}\n" for number in range(1, 100)), "utf-8")
    return str(path)


def _mentions(value: Any, path: str) -> bool:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return any(_mentions(each, path) for each in inner)
    return isinstance(value, str) and os.path.normcase(value) == os.path.normcase(path)


async def _shows(plugin: Editor, rule: str, path: str) -> None:
    def is_about_it(event: Message) -> bool:
        member = {"opened": "path", "command": "args"}.get(event["event"])
        return member is not None and _mentions(event.get(member), path)

    events = plugin.scene.driver.events
    if not (found := await events.take(PATIENCE, is_about_it)):
        others = [str(each.get("path")) for each in events.items if each["event"] == "opened"]
        seen = f"it showed {others[-1]}" if others else "it showed no file"
        raise Broken(rule, f"the editor shows {path}", seen)
    events.items.insert(0, found)


async def _start_opening(plugin: Editor) -> Poll:
    """Shows that it opens an ordinary file."""
    poll = await plugin.start()
    path = _make_file(plugin, "plain.txt")
    poll.answer(intent("editor/openFile", path=path, line=1))
    try:
        await _shows(plugin, "WH-OPEN-FILE", path)
    except Broken:
        raise Skip("needs a plugin that carries out editor/openFile") from None
    return await plugin.polls("LP-AGAIN")


@case(covers=["WH-OPEN-FILE", "WH-OPEN-LINE"], needs=_NEEDS)
async def file_opens_at_its_line(plugin: Editor) -> None:
    """The runner sends `editor/openFile` for line 42 of a file with 99 lines, and checks which file
    is shown and where the cursor is."""
    poll = await plugin.start()
    path = _make_file(plugin, "notes.txt")
    poll.answer(intent("editor/openFile", path=path, line=42))
    await _shows(plugin, "WH-OPEN-FILE", path)

    def places_cursor(event: Message) -> bool:
        return event["event"] == "opened" and "line" in event

    # A plugin may show the file first and move the cursor afterwards.
    events, line = plugin.scene.driver.events, None
    while line != 42 and (
        event := await events.take(2 * SETTLE if line is None else PATIENCE / 2, places_cursor)
    ):
        line = event["line"]
    if line not in (None, 42):
        raise Broken("WH-OPEN-LINE", "the cursor on line 42", f"on line {line}")


@case(covers=["WH-OPEN-FILE"], needs=_NEEDS)
async def awkward_path_opens(plugin: Editor) -> None:
    """The runner sends `editor/openFile` for a file whose name has characters that are special in a
    URL or a shell, and expects that file to be shown."""
    poll = await _start_opening(plugin)
    path = _make_file(plugin, "a b#1 %41 $HOME [x] 'q'.txt")
    poll.answer(intent("editor/openFile", path=path))
    await _shows(plugin, "WH-OPEN-FILE", path)


@case(covers=["JSON-WHOLE-STRINGS", "LP-ANY-FRAMING"], needs=_NEEDS)
async def path_keeps_every_character(plugin: Editor) -> None:
    """The runner sends `editor/openFile` for paths with a character beyond U+FFFF: as it is,
    escaped, and split across TCP segments or chunks."""
    poll = await _start_opening(plugin)
    for number, plug in enumerate(("🔌", r"\ud83d\udd0c")):
        path = _make_file(plugin, f"{number}-ß€🔌.txt")
        poll.respond(dumps([intent("editor/openFile", path=path)]).replace("🔌", plug))
        await _shows(plugin, "JSON-WHOLE-STRINGS", path)
        poll = await plugin.polls("LP-AGAIN")

    for number, spelling in enumerate((spellings.IN_SEGMENTS, spellings.CHUNKED)):
        path = _make_file(plugin, f"cut-{number}-{spellings.WORDS}.txt")
        with plugin.scene.speaking(spelling, "LP-ANY-FRAMING"):
            poll.answer(intent("editor/openFile", path=path))
            await _shows(plugin, "LP-ANY-FRAMING", path)
        poll = await plugin.polls("LP-AGAIN")
