"""One case for each type of any protocol, and what its answers must be."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from plugwire import profiles, spec, strict_json, vectors
from plugwire.codec.conversation import Conversation
from plugwire.engine.case import Case, Profile
from plugwire.engine.transcript import RECEIVED, SENT, shorten
from plugwire.engine.verdict import Broken, Skip
from plugwire.errors import UsageError
from plugwire.vectors import Vector

ROLE = "codec"
PAGE = "codec.md"
_EXACT = "CODEC-EXACT-NUMBERS"
_QUOTED = 150


def _only_repeats_a_name(vector: Vector) -> bool:
    """The standard parser takes such a text, but none of the other malformed ones."""
    try:
        json.loads(vector.text)
    except ValueError:
        return False
    return vector.rule == "syntax"


def _requirements(vector: Vector) -> tuple[str, ...]:
    """The first is about its verdict, and the last about its value."""
    if vector.exact:
        return (_EXACT,)
    if vector.valid:
        return ("CODEC-ACCEPTS", "CODEC-KEEPS")
    return ("CODEC-REPEATED-NAME" if _only_repeats_a_name(vector) else "CODEC-REFUSES",)


def _answer(line: bytes) -> dict[str, Any]:
    try:
        answer = strict_json.loads(line.decode())
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or not isinstance(answer.get("ok"), bool):
        received = line.decode(errors="replace")
        raise Broken("CODEC-ANSWERS", "a JSON object with `ok`", received or "an empty line")
    return answer


def fault_of(vector: Vector, line: bytes) -> Broken | None:
    answer = _answer(line)
    text, received = shorten(vector.text, _QUOTED), line.decode()
    covered = _requirements(vector)
    if not vector.valid:
        where = f" at {vector.pointer}" if vector.pointer else ""
        expected = f"a refusal of {text}, which breaks `{vector.rule}`{where}"
        return Broken(covered[0], expected, received) if answer["ok"] else None
    if not answer["ok"]:
        return Broken(covered[0], f"that {text} is accepted", received)
    kept = "value" in answer and strict_json.same(answer["value"], strict_json.loads(vector.text))
    return None if kept else Broken(covered[-1], f"the value {text}", received)


async def _play(sent: Sequence[Vector], codec: Conversation) -> None:
    lines = await codec.exchange([each.text for each in sent])
    for line in lines:
        _answer(line)
    # With a line too few or too many, nobody can say which answer belongs to which text.
    if len(lines) != len(sent):
        received = (
            "more lines" if len(lines) > len(sent) else codec.shortfall(sent[len(lines)].text)
        )
        raise Broken("CODEC-ANSWERS", f"one line for each of {len(sent)} texts", received)
    for vector, line in zip(sent, lines, strict=True):
        fault = fault_of(vector, line)
        if fault and all(each.requirement != fault.finding.requirement for each in codec.findings):
            codec.findings.append(fault.finding)
            codec.transcript.add(SENT, vector.text)
            codec.transcript.add(RECEIVED, line.decode())


async def _skip(folder: Path, _: Conversation) -> None:
    raise Skip(vectors.advice(folder))


@dataclass(frozen=True)
class CodecProfile(Profile):
    @cached_property
    def _cases(self) -> list[Case]:
        folder = self.protocol.folder
        by_type: dict[str, list[Vector]] = {name: [] for name in self.protocol.schemas}
        for vector in vectors.load(folder) or ():
            by_type.setdefault(vector.type, []).append(vector)
        found = []
        for name, own in by_type.items():
            covers = ["CODEC-ANSWERS", *(each for vector in own for each in _requirements(vector))]
            body = partial(_play, own) if own else partial(_skip, folder)
            body.__doc__ = f"The runner gives the codec each valid and invalid sample of `{name}`."
            found.append(Case(name, body, tuple(dict.fromkeys(covers)), (), 0, ROLE, self.name))
        return found

    @cached_property
    def requirements(self) -> dict[str, spec.Requirement]:
        """Only those that the vectors give occasion to break."""
        covered = {each for case in self._cases for each in case.covers}
        return {name: each for name, each in spec.read_pages([PAGE]).items() if name in covered}

    def cases(self, roles: Iterable[str] = (ROLE,)) -> list[Case]:
        return self._cases if ROLE in roles else []


def find(wanted: str) -> Profile:
    """By a profile's name, or by any protocol folder."""
    protocol = profiles.protocol_of(wanted)
    if not protocol.schemas:
        raise UsageError(f"{wanted} has no messages and no types")
    return CodecProfile(protocol.name, protocol, [PAGE], {})
