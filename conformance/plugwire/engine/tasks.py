"""Waiting for a condition, and for tasks so that none is left behind."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from plugwire.engine import system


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
    """False if Ctrl-C cancelled it. A second one does not cut its tidying short."""
    running = asyncio.create_task(work)
    to_cancel = [running]
    with system.on_interrupt(lambda: to_cancel and to_cancel.pop().cancel()):
        await asyncio.wait([running])
    if not running.cancelled():
        running.result()
    return not running.cancelled()


async def comes_true(holds: Callable[[], object], seconds: float, every: float = 0.02) -> bool:
    """For a condition that nothing announces."""
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() >= deadline:
            return False
        await asyncio.sleep(every)
    return True
