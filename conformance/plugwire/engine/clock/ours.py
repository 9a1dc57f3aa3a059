"""The runner's side. Each case's tasks have their own speed, of which the case knows nothing."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

real_time = time.monotonic


@dataclass(frozen=True)
class Pace:
    speed: int = 1
    origin: float = field(default_factory=real_time)

    def gained(self) -> float:
        return (real_time() - self.origin) * (self.speed - 1)


PACE = ContextVar("pace", default=Pace())  # noqa: B039


@contextlib.contextmanager
def paced() -> Iterator[None]:
    """Makes `time` and the running loop follow PACE. A user's cases.py calls those too.

    The loop itself runs outside every case's context, and so keeps real time.
    """
    loop, wall_time = asyncio.get_running_loop(), time.time
    call_at = loop.call_at

    def call_in_real_time(
        when: float, callback: Callable[..., Any], *rest: Any, **named: Any
    ) -> Any:
        pace = PACE.get()
        return call_at(pace.origin + (when - pace.origin) / pace.speed, callback, *rest, **named)

    vars(loop)["call_at"] = call_in_real_time
    vars(time).update(
        monotonic=lambda: real_time() + PACE.get().gained(),
        time=lambda: wall_time() + PACE.get().gained(),
    )
    try:
        yield
    finally:
        vars(time).update(monotonic=real_time, time=wall_time)
        del vars(loop)["call_at"]
