"""Sends what is typed."""

import asyncio
import contextlib
import math
import os
import signal
import threading
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from plugwire import pointer, strict_json
from plugwire.engine.inbox import Inbox
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.envelopes import Message
from plugwire.errors import suggestion
from plugwire.mock.conversation import Conversation
from plugwire.mock.player import Player
from plugwire.session.peer import Peer

_PAUSE = 2.0
"""Seconds for which a line waits for a stalled greeting, or for the last line's answer."""


def _read_lines(take: Callable[[str], None]) -> None:
    """Gives each line of standard input to `take`, in the event loop."""
    loop = asyncio.get_running_loop()
    if hasattr(signal, "SIGTTIN"):
        # A job in the background would else be stopped for reading from its terminal.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)

    def read() -> None:
        # Not sys.stdin, whose lock this thread would still hold as Python exits.
        with (
            contextlib.suppress(OSError, RuntimeError),
            os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace") as lines,
        ):
            for line in filter(None, map(str.strip, lines)):
                loop.call_soon_threadsafe(take, line)

    threading.Thread(target=read, daemon=True).start()


def _with_members(peer: Peer, value: Any, members: dict[str, Any]) -> Any:
    """Each goes into the payload, unless only the message itself has one of that name."""
    envelope = peer.protocol.envelope
    places = (envelope.payload, envelope.result)
    inner = next((each for each in places if isinstance(pointer.get(value, each), dict)), "")

    def put(whole: Any, key: str) -> Any:
        step = f"/{pointer.escaped(key)}"
        if inner and (pointer.has(value, inner + step) or not pointer.has(value, step)):
            return pointer.put(whole, inner + step, members[key])
        if pointer.has(value, step):
            return pointer.put(whole, step, members[key])
        return envelope.padded(whole, {key: members[key]})

    return reduce(put, members, value)


async def _send(peer: Peer, line: str) -> Message:
    link, protocol = peer.link, peer.protocol
    if line[0] in "{[":
        value = strict_json.loads(line)
        if (id := link.envelope.read(peer.own_role, value).id) is None:
            return link.ask(value, trims=False)
        return link.ask(value, asks=link.envelope.asks_by_id or None, id=id, trims=False)
    head, brace, rest = line.partition("{")
    if (name := head.strip()) not in protocol.messages:
        hint = suggestion(name, protocol.sent_by(peer.own_role))
        raise NoVerdict(f"there is no message `{name}`{hint}")
    if not brace:
        return link.ask(await peer.completed(peer.greeting(name)))
    value = link.lawful(peer.greeting(name))
    return link.ask(_with_members(peer, value, strict_json.loads(brace + rest)), trims=False)


class Keyboard:
    def __init__(self, player: Player) -> None:
        self._player = player
        self._lines: Inbox[str] = Inbox()

    @property
    def _open(self) -> Sequence[Conversation]:
        return [each for each in self._player.conversations.values() if not each.link.ended]

    def _take(self, line: str) -> None:
        player = self._player
        if line != "?":
            self._lines.put(line)
        elif not self._open:
            names = ", ".join(player.protocol.sent_by(player.own_role)) or "nothing"
            player.scene.console.note(f"once there is a conversation, it can send: {names}")
        for each in self._open if line == "?" else ():
            names = ", ".join(each.link.monitor.may_send(player.own_role)) or "nothing"
            each.note(f"in the state {each.link.monitor.state} it may send: {names}")

    def _is_greeted(self) -> bool:
        return any(each.is_greeted for each in self._open)

    def _is_its_turn(self) -> bool:
        return any(each.link.monitor.may_send(self._player.own_role) for each in self._open)

    async def run(self) -> None:
        """A line goes to each open conversation, or waits for one."""
        _read_lines(self._take)
        while line := await self._lines.take(math.inf):
            while not (await comes_true(self._is_greeted, _PAUSE) or self._is_its_turn()):
                pass
            for each in self._open:
                try:
                    sent = await _send(each.peer, line)
                except strict_json.NotJson as fault:
                    each.note(f"not sent, since it is not JSON: {fault}")
                except (Broken, NoVerdict, Skip) as fault:
                    each.note(f"not sent: {fault}")
                else:
                    if sent.is_sound and each.protocol.needs_answer(sent.name):
                        await each.link.until(_PAUSE, partial(getattr, sent, "answer"))
