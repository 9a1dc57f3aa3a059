"""What a plugin makes of a batch, or of the lack of one."""

import asyncio

from plugwire import strict_json
from plugwire.bindings.longpoll.as_host import JSON_HEAD
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.wormhole.editor import COMMANDS, Editor, listed
from plugwire.profiles.wormhole.messages import (
    CLOSE,
    CLOSE_COMMAND,
    UNKNOWN,
    ZEN,
    ZEN_COMMAND,
    intent,
)
from plugwire.strict_json import dumps

_ZEN_TEXT = dumps(ZEN)
_OVERDUE_SECONDS = 30
_LONGEST_ASKED = 300


@case(covers=["WH-RUN"], needs=COMMANDS)
async def each_intent_runs_its_command(plugin: Editor) -> None:
    """The runner answers one poll with `editor/toggleZenMode` and the next with `editor/close`, and
    expects the editor to run the matching commands."""
    (await plugin.start_obeying()).answer(ZEN)
    await plugin.runs("WH-RUN", [ZEN_COMMAND])
    (await plugin.polls("LP-AGAIN")).answer(CLOSE)
    await plugin.runs("WH-RUN", [CLOSE_COMMAND])


@case(covers=["WH-ORDER", "WH-RUN"], needs=COMMANDS)
async def batch_runs_whole_and_in_order(plugin: Editor) -> None:
    """The runner answers one poll with `editor/toggleZenMode` twice and then `editor/close`, and
    expects the commands to run in that order."""
    (await plugin.start_obeying()).answer(ZEN, ZEN, CLOSE)
    expected = [ZEN_COMMAND, ZEN_COMMAND, CLOSE_COMMAND]
    if (seen := await plugin.commands(len(expected))) != expected:
        rule = "WH-ORDER" if sorted(seen) == sorted(expected) else "WH-RUN"
        raise Broken(rule, f"the editor runs {listed(expected)}", f"it ran {listed(seen)}")


async def _skips(plugin: Editor, *methods: str) -> None:
    (await plugin.start_obeying()).answer(*map(intent, methods), ZEN)
    await plugin.runs("WH-UNKNOWN", [ZEN_COMMAND], also=methods)


@case(covers=["WH-UNKNOWN"], needs=COMMANDS)
async def unknown_intents_are_skipped(plugin: Editor) -> None:
    """The runner sends an unknown method, the id of an editor command, and methods that only
    resemble `editor/close`. It expects none of them to run."""
    alike = ("editor/Close", "editor/closeAll", "editor/close\0x")
    await _skips(plugin, UNKNOWN["method"], CLOSE_COMMAND, *alike)


@case(covers=["WH-UNKNOWN"], needs=COMMANDS)
async def inherited_names_are_unknown_intents(plugin: Editor) -> None:
    """The runner sends methods such as `constructor`, which a lookup in a plain JavaScript object
    would find. It expects them to be skipped."""
    await _skips(plugin, "constructor", "toString", "__proto__")


@case(covers=["WH-CARRY-ON"], needs=COMMANDS)
async def batch_goes_on_after_a_failure(plugin: Editor) -> None:
    """The runner sends two messages in one batch, and makes the first one's command throw. It
    expects the second to run."""
    poll = await plugin.start_obeying()
    await plugin.scene.act("define_command", command=ZEN_COMMAND, throws="It is not available")
    poll.answer(ZEN, CLOSE)
    await plugin.runs("WH-CARRY-ON", [ZEN_COMMAND, CLOSE_COMMAND])


@case(covers=["WH-BAD-ITEM"], needs=COMMANDS)
async def batch_goes_on_after_a_bad_item(plugin: Editor) -> None:
    """The runner sends a batch in which a number, an array, `null` and incomplete objects come
    before a valid message. It expects that message to run."""
    poll = await plugin.start_obeying()
    poll.answer(7, [], None, {}, ZEN | {"method": 7}, intent("editor/openFile"), ZEN)
    await plugin.runs("WH-BAD-ITEM", [ZEN_COMMAND])


@case(covers=["WH-DECLINED"], needs=COMMANDS)
async def polls_on_after_a_declined_close(plugin: Editor) -> None:
    """The runner sends `editor/close`, but the window stays open. It expects the plugin to keep
    polling, and to run the next message."""
    (await plugin.start_obeying()).answer(CLOSE)
    await plugin.runs("WH-RUN", [CLOSE_COMMAND])
    (await plugin.polls("WH-DECLINED")).answer(ZEN)
    await plugin.runs("WH-DECLINED", [ZEN_COMMAND])


@case(covers=["LP-ABORT"], needs=[*COMMANDS, "release_command", "deactivate"])
async def closed_window_leaves_no_poll(plugin: Editor) -> None:
    """The editor deactivates the plugin while the close command runs, as a real close does. The
    runner expects no poll to stay open."""
    poll = await plugin.start_obeying()
    await plugin.scene.act("define_command", command=CLOSE_COMMAND, held=True)
    poll.answer(CLOSE)
    await plugin.runs("WH-RUN", [CLOSE_COMMAND])
    plugin.deactivate()
    # A plugin's deactivation may wait for the command, or end the process.
    await plugin.scene.driver.answers.take(2 * SETTLE)
    plugin.scene.driver.begin("release_command", command=CLOSE_COMMAND)
    await asyncio.sleep(2 * SETTLE)
    for late in list(plugin.arrivals.items):
        if late.wait >= PATIENCE and not await late.fate.ends_within(PATIENCE):
            raise Broken("LP-ABORT", "no open poll after deactivation", str(late))


@case(covers=["WH-STALL"], waits=40, in_walks=False)
async def unanswered_poll_is_given_up(plugin: Editor) -> None:
    """The runner never answers a poll. It expects the plugin to close that poll within 30 s after
    the wait that it asked for, and to poll again."""
    poll = await plugin.start_working()
    if poll.asked_wait > _LONGEST_ASKED:
        raise Skip(f"needs a plugin that asks for a wait of at most {_LONGEST_ASKED} s")
    # A library's own time-out knows of no time scale.
    seconds = (poll.asked_wait + _OVERDUE_SECONDS) / min(1, plugin.scene.stage.settings.time_scale)
    if not await poll.fate.ends_within(seconds + SLACK):
        raise Broken("WH-STALL", "the poll is closed", f"it is open after {seconds:g} s")
    await plugin.retries()


@case(covers=["LP-STATUS"], needs=COMMANDS, waits=2)
async def body_of_an_error_is_not_run(plugin: Editor) -> None:
    """The runner answers a poll with status 500 and a body that looks like a batch, and expects
    nothing in it to run."""
    (await plugin.start_obeying()).respond(dumps([ZEN]), 500)
    (await plugin.retries()).answer(CLOSE)
    await plugin.runs("LP-STATUS", [CLOSE_COMMAND])


@case(covers=["LP-ANY-FRAMING"], needs=COMMANDS)
async def every_framing_is_read(plugin: Editor) -> None:
    """The runner sends batches in small TCP segments, delimited by a length, by chunks, and only by
    the closing of the connection."""
    poll = await plugin.start_obeying()
    head, body = JSON_HEAD.encode(), dumps([UNKNOWN | {"params": ["é"]}, ZEN]).encode()
    parts = [body[:30], body[30:], b""]
    framings = {
        "with a length": b"content-length: %d\r\n\r\n%s" % (len(body), body),
        "in chunks": b"Transfer-Encoding: chunked\r\n\r\n"
        + b"".join(b"%X\r\n%s\r\n" % (len(part), part) for part in parts),
        "until the close": b"Connection: close\r\n\r\n" + body,
    }
    for label, rest in framings.items():
        # The runner cannot tell a client that will close from one that speaks HTTP/1.0.
        if label == "in chunks" and not poll.wire.reusable:
            continue
        whole = head + rest
        pieces = [whole[at : at + 23] for at in range(0, len(whole), 23)]
        shown = f"HTTP/1.1 200 OK {body.decode()} ({label}, in {len(pieces)} segments)"
        await poll.send_pieces(pieces, shown, close=label == "until the close")
        await plugin.runs("LP-ANY-FRAMING", [ZEN_COMMAND])
        poll = await plugin.polls("LP-AGAIN")


async def _toggles_once(plugin: Editor, rule: str, batch: str) -> None:
    (await plugin.start_obeying()).respond(batch)
    await plugin.runs(rule, [ZEN_COMMAND])


def _with_member(text: str) -> str:
    return f'[{_ZEN_TEXT[:-1]},"x":{text}}}]'


@case(covers=["JSON-ANY-SPELLING"], needs=COMMANDS)
async def any_spelling_is_read(plugin: Editor) -> None:
    """The runner sends a batch with its members reversed, white space everywhere, and every
    character escaped."""
    await _toggles_once(plugin, "JSON-ANY-SPELLING", f"\n{strict_json.respelt([ZEN])}\n")


@case(covers=["JSON-EXACT-NAMES"], needs=COMMANDS)
async def only_the_exact_name_is_the_method(plugin: Editor) -> None:
    """The runner sends a message with extra members, such as `METHOD`, that name `editor/close`. It
    expects only the real `method` to run."""
    close = CLOSE["method"]
    message = {"METHOD": close, "method\0x": close} | ZEN | {"Method": close, "method\0y": close}
    await _toggles_once(plugin, "JSON-EXACT-NAMES", dumps([message]))


@case(covers=["JSON-UNKNOWN-MEMBERS"], needs=COMMANDS)
async def unknown_members_are_accepted(plugin: Editor) -> None:
    """The runner sends a message with a member that no schema declares and with `params` that it
    does not need, and expects it to run."""
    message = {"later": CLOSE} | ZEN | {"params": {"later": [True, None, 1.5]}}
    await _toggles_once(plugin, "JSON-UNKNOWN-MEMBERS", dumps([message]))


@case(covers=["JSON-LONE-SURROGATE"], needs=COMMANDS)
async def lone_surrogate_is_accepted(plugin: Editor) -> None:
    """The runner sends a message with a string that holds half of a surrogate pair, and expects it
    to run."""
    await _toggles_once(plugin, "JSON-LONE-SURROGATE", _with_member(r'"a\ud83db"'))


@case(covers=["JSON-DEPTH"], needs=COMMANDS, waits=2)
async def deep_batches_do_no_harm(plugin: Editor) -> None:
    """The runner expects a batch nested 128 levels deep to run. After one nested 10,000 deep, it
    expects the plugin to keep polling."""
    await _toggles_once(plugin, "JSON-DEPTH", _with_member(strict_json.nested(126)))
    (await plugin.polls("LP-AGAIN")).respond(strict_json.nested(10_000))
    try:
        await plugin.retries()
    except Broken as silence:
        raise Broken("JSON-DEPTH", "another poll", silence.finding.received) from None
