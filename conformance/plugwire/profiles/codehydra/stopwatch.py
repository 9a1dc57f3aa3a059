"""Judges how long a testee's time-out took."""

import time

from plugwire.engine.scene import SETTLE, SLACK, UNSCALED, Scene
from plugwire.engine.verdict import Broken, Skip


class Stopwatch:
    def __init__(self, seconds: float, real: float) -> None:
        """`real` is what `seconds` is to a testee that ignores the time scale."""
        self.longest = max(seconds, real) + SLACK
        self._seconds = seconds
        self._real = real
        self._began = time.monotonic()

    @classmethod
    def of(cls, scene: Scene, constant: str) -> "Stopwatch":
        return cls(scene.seconds(constant), scene.real_seconds(constant))

    def expect_time_up(self, rule: str) -> None:
        taken = time.monotonic() - self._began
        latest = self._seconds + SLACK + SETTLE
        if taken > latest and taken > 0.9 * self._real:
            raise Skip(UNSCALED)
        if not 0.9 * self._seconds - 0.02 < taken <= latest:
            raise Broken(rule, f"the time-out after {self._seconds:.3g} s", f"after {taken:.3g} s")
