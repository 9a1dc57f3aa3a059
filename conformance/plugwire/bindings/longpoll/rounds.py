"""Plays a host's case again, more slowly, while its finding is in doubt.

Nothing on this wire says that a poll has reached the host, and a stalled runner can let a mailbox
expire. So a message that does not come is at first only a Doubt. That forgives a host which loses
only some, so the case of a steady stream is not played again.
"""

import asyncio
import functools
import itertools
from collections.abc import Awaitable, Callable
from typing import TypeVar

from plugwire.bindings.longpoll.as_plugin import PACES, Doubt, Host
from plugwire.engine import transcript
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken, NoVerdict

_MOST_ROUNDS = 12
"""For a runner that keeps being late, which says nothing about the host."""
_CONTROL_MESSAGES = 8


async def _plain_loss(host: Host) -> Exception | None:
    """The finding against a host that misses even the plainest messages, at any pace."""
    host.scene.transcript.add(transcript.NOTE, "the runner tries plain messages, one at a time")
    loss = None
    for pace in (0, len(PACES) - 1):
        host.begin_round(pace)
        try:
            for number in range(_CONTROL_MESSAGES):
                await host.still_delivers("LP-WAKE", f"{host.path}-control-{number}")
        except Doubt as doubt:
            loss = doubt.outcome
        except Broken:
            # The case's own polls may have used the host up.
            return None
        else:
            return None
    return loss


async def _cause(host: Host, outcome: Exception) -> Exception:
    """A lost message is not a fault of names or routing if the host loses plain ones too."""
    if isinstance(outcome, Broken) and outcome.finding.requirement != "LP-WAKE":
        return await _plain_loss(host) or outcome
    return outcome


SomeHost = TypeVar("SomeHost", bound=Host)


def in_rounds(body: Callable[[SomeHost], Awaitable[None]]) -> Callable[[SomeHost], Awaitable[None]]:
    """Starts the host, and plays `body` until it ends without a Doubt."""

    @functools.wraps(body)
    async def play(host: SomeHost) -> None:
        await host.start()
        for number in itertools.count():
            host.begin_round(number)
            try:
                await body(host)
                return
            except Doubt as doubt:
                was_late = isinstance(doubt.outcome, NoVerdict)
                if number + 1 >= (_MOST_ROUNDS if was_late else len(PACES)):
                    raise await _cause(host, doubt.outcome) from None
            host.scene.transcript.add(transcript.NOTE, "the runner starts again, more slowly")
            # Whatever kept the machine busy gets time to end.
            await asyncio.sleep(min(number + 1, PATIENCE) if was_late else 0)

    return play
