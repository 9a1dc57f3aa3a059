"""Starts a plugin or host for each sequence, and says whether that broke it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from plugwire import bindings
from plugwire.engine.case import Case, Profile, no_body
from plugwire.engine.doubts import is_of_timing, stand_in_explains
from plugwire.engine.fuzz_hints import Hints
from plugwire.engine.scene import SETTLE, Scene
from plugwire.engine.settings import Settings
from plugwire.engine.stage import Stage
from plugwire.engine.verdict import Broken, NoVerdict, SetUpFault, Skip
from plugwire.fuzz.life import Life, Unanswered, await_crash
from plugwire.fuzz.steps import (
    CRASH,
    HANG,
    INVALID,
    Fault,
    Step,
    Trial,
)
from plugwire.fuzz.talk import Talk
from plugwire.hiding import hidden
from plugwire.wire.json_text import Unreadable

_SILENCES = {"LP-WAIT", "LP-MANY", "MSG-SURVIVES"}


class WirePlayer:
    def __init__(self, profile: Profile, settings: Settings, hints: Hints) -> None:
        usual = profile.samples
        self.profile = profile = replace(
            profile, samples=lambda scene: {**usual(scene), **hints.samples(scene)}
        )
        self._hints = hints
        self._peer = (
            profile.suites[settings.role].peer
            if hints.needs_own_peers
            else bindings.of(profile.protocol).peers[settings.role]
        )
        self._stage = Stage(profile, settings)
        self._case = Case("fuzz", no_body, (), (), 0, settings.role, profile.name)
        self.mark = self._stage.mark

    def _judge(self, scene: Scene, cause: BaseException | None, played: int) -> Trial:
        setup = next((each for each in scene.halts.items if isinstance(each, SetUpFault)), cause)
        if isinstance(setup, SetUpFault):
            raise setup
        if death := scene.death():
            kind, broken = CRASH, death
        elif isinstance(cause, Broken):
            is_silence = isinstance(cause, Unanswered) or cause.finding.requirement in _SILENCES
            kind, broken = HANG if is_silence else INVALID, cause
        elif cause is None and scene.warnings and self._stage.settings.strict:
            kind, broken = INVALID, scene.warnings[0]
        elif cause is None or isinstance(cause, Unreadable):
            # A testee may repeat what it was sent, however deep that was.
            return Trial(played)
        elif isinstance(cause, NoVerdict | Skip):
            stderr = scene.testee.stderr if scene.testee else ""
            return Trial(played, doubt=hidden(str(cause), is_ours=True), stderr=stderr)
        else:
            raise cause
        if cause_in_editor := stand_in_explains(scene, broken.finding):
            raise SetUpFault(cause_in_editor)
        lack, testee = self._stage.watch.lack_in(scene), scene.testee
        # An input that uses up the memory does so again, and that is a finding.
        if lack and not (testee and testee.was_killed):
            return Trial(played, doubt=lack.cause)
        stderr, doubt = testee.stderr if testee else "", lack.cause if lack else ""
        is_timed = kind == INVALID and is_of_timing(scene, broken)
        return Trial(played, Fault(kind, broken.finding, scene.transcript, stderr, doubt, is_timed))

    async def play(
        self, steps: Sequence[Step], *, is_hasty: bool = False, deadline: float = math.inf
    ) -> Trial:
        """Raises SetUpFault."""
        async with self._stage.room.place():
            return await self._play(steps, is_hasty, deadline)

    async def _play(self, steps: Sequence[Step], is_hasty: bool, deadline: float) -> Trial:
        scene = Scene(self._stage, self._case)
        try:
            await scene.open()
            scene.spawn(self._stage.watch.run())
            life = Life(scene, Talk(self._peer(scene), self._hints), is_hasty)
            playing = scene.spawn(life.play(steps, deadline))
            playing.add_done_callback(lambda _: scene.halts.end("completed"))
            cause = None
            while cause is None and (scene.halts.items or not scene.halts.ended):
                cause = await scene.halts.take(3600)
            playing.cancel()
            if cause:
                await await_crash(scene, 2 * SETTLE)
            return self._judge(scene, cause, life.played)
        finally:
            await scene.close()
