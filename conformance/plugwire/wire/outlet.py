"""Bytes on their way out, in the pieces that the scene's spelling asks for."""

import asyncio
from collections import deque
from collections.abc import Callable
from itertools import pairwise

from plugwire.engine.scene import Scene

_PAUSE = 0.015
"""Seconds in which a testee can read one piece before the next joins it."""


class Outlet:
    def __init__(self, scene: Scene, sink: Callable[[bytes], None]) -> None:
        self._scene = scene
        self._sink = sink
        self._pieces: deque[bytes] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._pieces)

    def write(self, data: bytes, unmasked: bytes = b"") -> None:
        """`unmasked` is the same in the clear, to find its characters in."""
        spelling, was_busy = self._scene.spelling, self.is_busy
        if not (spelling.cuts or spelling.gathers or was_busy):
            self._sink(data)
            return
        if spelling.gathers and was_busy:
            data = self._pieces.pop() + data
        cuts = spelling.cuts(unmasked or data) if spelling.cuts else ()
        places = sorted({0, *(each for each in cuts if 0 < each < len(data)), len(data)})
        self._pieces.extend(data[start:end] for start, end in pairwise(places))
        if self._pieces and not was_busy:
            asyncio.get_running_loop().call_later(_PAUSE, self._send_next)

    def _send_next(self) -> None:
        self._sink(self._pieces.popleft())
        if self._pieces:
            asyncio.get_running_loop().call_later(_PAUSE, self._send_next)
