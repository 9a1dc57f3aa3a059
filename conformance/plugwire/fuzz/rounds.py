"""The sequences of a campaign. Each follows from the seed and its own number alone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from plugwire import bindings, strict_json, vectors
from plugwire import protocol as protocols
from plugwire.engine.fuzz_hints import Hints
from plugwire.errors import UsageError
from plugwire.fuzz.mutations import LONGEST, Mutator
from plugwire.fuzz.steps import ANSWER, CONNECT, LINE, PACKET, SEND, UNGREETED, VALID, Step
from plugwire.protocol import Protocol
from plugwire.spec import OTHER_ROLE
from plugwire.strict_json import parsed
from plugwire.vectors import Vector

Corpus = Sequence[Sequence[tuple[str, str]]]

_SHALLOW = 32
"""With what mutations add, that is within the 128 levels."""


def _vectors_by_type(protocol: Protocol) -> dict[str, list[Vector]]:
    found = vectors.load(protocol.folder)
    if not found:
        raise UsageError(f"fuzzing {vectors.advice(protocol.folder)}")
    by_type: dict[str, list[Vector]] = {}
    for each in found:
        by_type.setdefault(each.type, []).append(each)
    return by_type


def _depth(text: str) -> int:
    """Roughly, since brackets in strings count too."""
    return max(accumulate((each in "[{") - (each in "]}") for each in text), default=0)


def _chunks(steps: Sequence[Step], size: int) -> list[list[Step]]:
    return [list(steps[start : start + size]) for start in range(0, len(steps), size)]


class Rounds(ABC):
    """Every other round is made up. Between them come the vectors and the corpus, as they are."""

    def __init__(self, protocol: Protocol, seed: int, *, goes_deep: bool) -> None:
        self.protocol = protocol
        self.seed = seed
        self.goes_deep = goes_deep
        self.vectors = _vectors_by_type(protocol)
        valid = [each.text for own in self.vectors.values() for each in own if each.valid]
        self.mutator = Mutator(valid, goes_deep=goes_deep)
        self.given: list[list[Step]] = []
        self.from_corpus: list[str] = []

    @abstractmethod
    def made_up(self, chance: Random) -> list[Step]: ...

    def give(self, rounds: list[list[Step]]) -> None:
        Random(self.seed).shuffle(rounds)
        self.given += rounds

    def is_given(self, number: int) -> bool:
        return number % 2 == 0 and number // 2 < len(self.given)

    def round(self, number: int) -> list[Step]:
        if self.is_given(number):
            return self.given[number // 2]
        return self.made_up(Random(f"{self.seed}/{number}"))

    def text(self, type: str, chance: Random, damage: float) -> str:
        own = self.vectors[type]
        valid = [each for each in own if each.valid]
        text, way = (
            chance.choice(valid if valid and chance.random() < 0.95 else own).text,
            chance.random(),
        )
        if self.from_corpus and chance.random() < 0.2:
            text = chance.choice(self.from_corpus)
        if way < damage:
            return self.mutator.damage(text, chance)
        return self.mutator.mutate(text, chance, strict_json.dumps(type)) if way < 0.75 else text


class CodecRounds(Rounds):
    _LINES = 500

    def __init__(self, protocol: Protocol, seed: int, corpus: Corpus) -> None:
        super().__init__(protocol, seed, goes_deep=True)
        self._types = [each for each in self.vectors if each in protocol.schemas]
        own: dict[str, list[Step]] = {each: [] for each in self._types}
        for word, text in (each for texts in corpus for each in texts):
            type = word if word in own else protocol.name_of(parsed(text))
            if type is not None and type in own:
                own[type].append(Step(LINE, text, type))
                self.from_corpus.append(text)
        self.give([chunk for steps in own.values() for chunk in _chunks(steps, self._LINES)])
        self.give([[Step(LINE, each.text, type) for each in self.vectors[type]] for type in own])

    def made_up(self, chance: Random) -> list[Step]:
        type = chance.choice(self._types)
        return [Step(LINE, self.text(type, chance, 0.15), type) for _ in range(self._LINES)]


class WireRounds(Rounds):
    _STEPS = 80

    def __init__(
        self, protocol: Protocol, role: str, hints: Hints, seed: int, corpus: Corpus, strict: bool
    ) -> None:
        # Closing is a fair reaction to depth, and for a plugin on stdio that is any kind of exit.
        self._binding = bindings.of(protocol)
        can_close = not (self._binding.framing and role == "plugin")
        super().__init__(protocol, seed, goes_deep=strict or can_close)
        self._role = role
        messages = protocol.messages
        posts = hints.posts if role == "host" else ()
        sendable = [*posts] or [each for each in messages if protocol.sends(OTHER_ROLE[role], each)]
        if protocol.envelope.has_codes:
            binding = _vectors_by_type(protocols.built_in("stdio"))
            self.vectors |= {f"stdio {each}": binding[each] for each in ("cancellation", "failure")}
            sendable.append("stdio cancellation")
        asked = [each for each in messages if protocol.sends(role, each)]
        answers = [f"{each}.reply" for each in asked] + ["stdio failure"]
        if not self._binding.packets:
            answers += [name for each in asked for name in messages[each].get("answered_by", ())]
        self._sendable = [each for each in sendable if each in self.vectors]
        self._answers = [each for each in answers if each in self.vectors]
        self._has_greeting = bool(protocol.opening)
        self._opener = hints.opener if hints.opener in self._sendable else None
        # After one of these little more can be judged, so most rounds do without.
        self._final = {
            name
            for name in messages
            if name in hints.ends or protocol.ends(name) or name in protocol.opening
        }
        self._walked = [
            name
            for name in self._sendable
            if name in messages and name not in self._final and not protocol.is_harmful(name)
        ]
        self._give_corpus(corpus)
        self._give_vectors()

    def _give_corpus(self, corpus: Corpus) -> None:
        steps = []
        known = {"", "host-message", "plugin-message", *self.vectors}
        for word, text in (each for texts in corpus for each in texts):
            value = parsed(text)
            is_answer = word.endswith(".reply") or (isinstance(value, dict) and "result" in value)
            is_fair = len(text) <= LONGEST and (self.goes_deep or _depth(text) < _SHALLOW)
            if word in known and is_fair:
                steps.append(Step(ANSWER if is_answer and self._answers else SEND, text))
                self.from_corpus.append(text)
        self.give(_chunks(steps, self._STEPS))

    def _give_vectors(self) -> None:
        steps = [
            Step(action, each.text)
            for action, types in ((SEND, self._sendable), (ANSWER, self._answers))
            for type in types
            for each in self.vectors[type]
        ]
        if self._role == self._binding.listener:
            steps += [
                Step(CONNECT, each.text) for each in self.vectors.get(self._binding.preface, ())
            ]
        self.give(_chunks(steps, self._STEPS // 2))

    def _oddity(self, chance: Random, damage: float) -> Step:
        """A new connection, a packet of the binding's, or a type that has no place here."""
        text = self.text(chance.choice(list(self.vectors)), chance, damage)
        options = [Step(SEND, text)] * 2
        if heads := self._binding.packets:
            options.append(Step(PACKET, chance.choice(heads) + chance.choice(("", text))))
        if self._role == self._binding.listener and not self._binding.framing:
            options += [Step(CONNECT), *[Step(UNGREETED)] * self._has_greeting]
            if self._binding.preface in self.vectors:
                options += [Step(CONNECT, self.text(self._binding.preface, chance, damage))] * 2
        return chance.choice(options)

    def _walk(self, chance: Random) -> list[Step]:
        """Mostly as a real peer would talk, so that a mutation meets a testee that is at work."""
        names = chance.sample(self._walked, min(len(self._walked), chance.choice((2, 5, 20))))
        mutating = chance.choice((0.1, 0.3, 0.6))
        return [
            Step(
                VALID,
                str(chance.randrange(10**6)) * (chance.random() < mutating),
                chance.choice(names),
            )
            for _ in range(self._STEPS)
        ]

    def made_up(self, chance: Random) -> list[Step]:
        """Each round has a mix of its own, since one kind of input can hide what another finds."""
        if self._walked and chance.random() < 0.3:
            return self._walk(chance)
        damage, oddness = chance.choice((0, 0, 0.03, 0.15)), chance.choice((0, 0.03, 0.15))
        echoing, hurrying = chance.choice((0, 0.5, 1)), chance.choice((0, 0, 0.8))
        is_ungreeted = self._has_greeting and chance.random() < 0.2
        with_final = is_ungreeted or chance.random() < 0.15
        mix = [
            (action, type)
            for action, types in ((SEND, self._sendable), (ANSWER, self._answers))
            for type in types
            if with_final or type.removesuffix(".reply") not in self._final
        ]
        if len(mix) > 3 and chance.random() < 0.5:
            mix = chance.sample(mix, chance.randint(2, len(mix)))
        greetings = [each for each in mix if each[1].removesuffix(".reply") in self._final]
        steps = [Step(UNGREETED)] * is_ungreeted
        if self._opener:
            steps += [
                Step(SEND, self.text(self._opener, chance, 0), hurries=True) for _ in range(3)
            ]
        while len(steps) < (self._STEPS // 5 if is_ungreeted else self._STEPS):
            if not mix or chance.random() < oddness:
                step = self._oddity(chance, damage)
            else:
                is_early = is_ungreeted and len(steps) < 4 and chance.random() < 0.7
                action, type = chance.choice(greetings if is_early and greetings else mix)
                step = Step(action, self.text(type, chance, damage))
            step = replace(
                step, echoes=chance.random() < echoing, hurries=chance.random() < hurrying
            )
            steps += [step] * chance.choice((1,) * 15 + (2, 3))
        return steps
