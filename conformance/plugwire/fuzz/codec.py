"""Gives a codec a sequence of lines, with the runner's validator as the judge."""

import json
import math
import os
import re
import secrets
from collections.abc import Sequence
from itertools import takewhile

from plugwire import strict_json, vectors
from plugwire.codec import cases
from plugwire.codec.conversation import Conversation
from plugwire.engine import system
from plugwire.engine.case import Profile
from plugwire.engine.settings import Settings
from plugwire.engine.transcript import RECEIVED, SENT
from plugwire.engine.verdict import Broken, Finding, NoVerdict
from plugwire.fuzz import texts
from plugwire.fuzz.steps import CRASH, HANG, HASTE, INVALID, Fault, Step, Trial
from plugwire.vectors import Vector

_LINE_ENDS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
"""Those of some language's reader of lines."""


def _as_line(text: str) -> str:
    """One line in any language, which none takes for blank or trims."""
    line = _LINE_ENDS.sub(" ", text).strip().strip("\ufeff").strip()
    return line if re.search("[!-~]", line) else "?"


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def _miscount(codec: Conversation, sent: Sequence[str], answered: int) -> tuple[str, str] | None:
    """The kind of fault, and what came. Once all is answered, any exit code is fine."""
    testee = codec.testee
    if answered < len(sent):
        kind = CRASH if testee.exit.ended else HANG
        is_quiet_end = kind == CRASH and testee.code == 0
        return INVALID if is_quiet_end else kind, codec.shortfall(sent[answered])
    if (testee.code or 0) < 0:
        return CRASH, str(testee.exit.ended)
    return (INVALID, "more lines") if answered > len(sent) else None


class CodecPlayer:
    def __init__(self, profile: Profile, settings: Settings) -> None:
        self.profile = profile
        self.mark = secrets.token_hex(12)
        self._settings = settings
        known = vectors.load(profile.protocol.folder) or []
        self._dividing = {each.type for each in known if each.rule == "multipleOf"}
        """Doubles can get these wrong with any number."""
        self._first = next((each for each in known if each.valid), known[0])

    def _vector(self, type: str, text: str) -> Vector | None:
        """None if no MUST says what becomes of it."""
        try:
            value = strict_json.loads(text)
        except strict_json.PastLimit:
            return None
        except strict_json.NotJson:
            try:
                json.loads(text, parse_constant=_refuse_constant)
            except (ValueError, RecursionError):
                return Vector(type, False, text, "JSON", "", False)
            return Vector(type, False, text, "syntax", "", False) if self._settings.strict else None
        if not texts.is_plain(text, value) or (type in self._dividing and re.search(r"\d", text)):
            return None
        fault = self.profile.protocol.schemas[type].fault(value)
        return Vector(type, fault is None, text, fault, "", False)

    def _judge(self, type: str, text: str, line: bytes) -> Finding | None:
        vector = self._vector(type, text)
        if vector is None:
            # It may repeat the text, which the runner need not be able to read.
            is_answer = re.search(rb'"ok"\s*:\s*(true|false)', line)
            expected, received = "a JSON object with `ok`", line.decode(errors="replace")
            return None if is_answer else Broken("CODEC-ANSWERS", expected, received).finding
        try:
            broken = cases.fault_of(vector, line)
        except Broken as malformed:
            broken = malformed
        return broken.finding if broken else None

    async def _exchange(self, codec: Conversation, type: str, sent: Sequence[str]) -> Trial:
        try:
            lines = await codec.exchange(sent)
        except NoVerdict as problem:
            if not codec.testee.family() and codec.testee.code is None:
                return Trial(0, doubt=str(problem))
            lines = []
        if miscount := _miscount(codec, sent, len(lines)):
            kind, received = miscount
            broken = Broken("CODEC-ANSWERS", f"one line for each of {len(sent)} texts", received)
            return Trial(len(sent), Fault(kind, broken.finding, stderr=codec.testee.stderr))
        for count, (text, line) in enumerate(zip(sent, lines, strict=True), 1):
            if wrong := self._judge(type, text, line):
                codec.transcript.add(SENT, text)
                codec.transcript.add(RECEIVED, line.decode(errors="replace"))
                return Trial(count, Fault(INVALID, wrong, codec.transcript, codec.testee.stderr))
        return Trial(len(sent))

    async def play(
        self, steps: Sequence[Step], *, is_hasty: bool = False, deadline: float = math.inf
    ) -> Trial:
        """The steps of the first one's type. With none, it shows that the codec answers at all."""
        settings = self._settings
        type = steps[0].type if steps else self._first.type
        sent = [_as_line(each.text) for each in takewhile(lambda each: each.type == type, steps)]
        env = {**os.environ, **settings.env, system.MARK: self.mark}
        patience = settings.start_timeout / (HASTE if is_hasty else 1)
        codec = Conversation([*settings.command(str), type], env, patience)
        try:
            trial = await self._exchange(codec, type, sent or [self._first.text])
        finally:
            await codec.testee.stop()
        if not steps and trial.fault and trial.fault.kind != INVALID:
            doubt = f"the codec never answered: {trial.fault.finding.received}"
            return Trial(0, doubt=doubt, stderr=trial.fault.stderr)
        return trial
