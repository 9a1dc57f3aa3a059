"""Waiting for a condition, and for tasks so that none is left behind."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from plugwire.engine import system
from plugwire.engine.verdict import SILENT


async def join(tasks: Sequence[asyncio.Task[None]]) -> None:
    """Waits for them all. The failure of one, or being cancelled, ends the others."""
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    for task in tasks:
        if not task.cancelled():
            task.result()


async def until_interrupted(work: Coroutine[Any, Any, None]) -> bool:
    """False if Ctrl-C cancelled it, or the end of whatever reads our output.

    A second Ctrl-C does not cut its tidying short. An error in one of asyncio's own callbacks is
    raised here, since a testee may have been left waiting for the callback.
    """
    running = asyncio.create_task(work)
    to_cancel = [running]
    errors: list[BaseException] = []

    def interrupt() -> None:
        if to_cancel:
            to_cancel.pop().cancel()

    def take_error(_: object, context: dict[str, Any]) -> None:
        error = context.get("exception")
        # A lack is the watch's to judge, and a task's error is that of whoever waited for it.
        if error and "future" not in context and not isinstance(error, OSError):
            errors.append(error)
            interrupt()

    asyncio.get_running_loop().set_exception_handler(take_error)
    with system.on_interrupt(interrupt):
        while not running.done():
            await asyncio.wait([running], timeout=0.1)
            if system.is_output_abandoned():
                interrupt()
    if errors:
        raise errors[0]
    if not running.cancelled():
        running.result()
    return not running.cancelled()


async def comes_true(holds: Callable[[], object], seconds: float, every: float = 0.02) -> bool:
    """For a condition that nothing announces."""
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() >= deadline:
            SILENT.set(True)
            return False
        await asyncio.sleep(every)
    return True
