"""Samples that look like real messages. They are put together from the vectors, a step at a time,
and a step counts only if the message stays valid."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random
from typing import Any

from plugwire import confining, pointer
from plugwire.envelopes import Message
from plugwire.importing.shapes import words as words_of
from plugwire.mock import words
from plugwire.protocol import Protocol
from plugwire.protocol.manifest import needs_of
from plugwire.session.samples import Samples
from plugwire.strict_json import same

_FILLER = "text"
"""What the compiler puts where any string will do. For a number it is 1."""
_FREE_FORM = {"any": [Decimal("1.5"), _FILLER, None]}
"""What it puts where any object will do."""
_ASKS_FOR_MORE = {"cursor", "next", "more", "error", "meta", "task", "incomplete", "experimental"}
"""An optional member with one of these words would have the receiver page on, or give up."""
_USUAL_OPTIONALS = 3
_MOST_STEPS = 300
_DEEPEST_OPTIONAL = 6


@dataclass
class _Outline:
    """What the vectors show of one place."""

    plain: Any
    inner: dict[str, "_Outline"] = field(default_factory=dict)
    item: "_Outline | None" = None
    """Of an array that may be empty."""

    def _is_same_branch(self, value: Any) -> bool:
        return all(
            key in value and (isinstance(each, dict | list | None) or same(each, value[key]))
            for key, each in self.plain.items()
        )

    def learn(self, value: Any) -> "_Outline":
        self.plain = value if self.plain is None else self.plain
        if isinstance(value, dict) and isinstance(self.plain, dict) and self._is_same_branch(value):
            parts = {
                key: each
                for key, each in value.items()
                if not key.startswith("unknown") and (key in self.plain or each != _FREE_FORM)
            }
        elif isinstance(value, list) and isinstance(self.plain, list) and value:
            parts = {str(at): each for at, each in enumerate(value[: len(self.plain)])}
            self.item = None if parts else (self.item or _Outline(None)).learn(value[0])
        else:
            return self
        for key, each in parts.items():
            self.inner.setdefault(key, _Outline(None)).learn(each)
        return self


def _leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """By their names, the outer ones last."""
    for inner in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _leaves(inner)
    if isinstance(value, dict):
        yield from ((key, each) for key, each in value.items() if isinstance(each, str | int))


def _tells_of_error(value: Any) -> bool:
    """The protocol may not know a branch for a failure, which a reader would."""
    return any("error" in words_of(name) for name, _ in _leaves(value))


class _Making:
    def __init__(self, samples: "Lifelike", name: str, value: Any, dice: Random) -> None:
        self.value = value
        self._samples, self._name, self._dice = samples, name, dice
        self._schema = samples.protocol.schemas[name]
        self._is_failure = samples.is_failure(name, value)
        self._holds = samples.fits if samples.fits(name, value) else samples.is_valid
        self._steps = 0

    def _put(self, place: str, new: Any) -> bool:
        changed, self._steps = pointer.put(self.value, place, new), self._steps + 1
        if is_sound := self._holds(self._name, changed) and (
            self._samples.is_failure(self._name, changed) == self._is_failure
        ):
            self.value = changed
        return is_sound

    def _is_wanted(self, place: str, key: str, plain: Any, optionals: int) -> bool:
        samples, inner = self._samples, f"{place}/{pointer.escaped(key)}"
        if any(f"{each}/".startswith(f"{inner}/") for each in samples.offers(self._name)):
            return True
        envelope = samples.protocol.envelope
        if _ASKS_FOR_MORE & {*words_of(key)} or inner in (envelope.id, envelope.answer_id):
            return False
        if inner in (envelope.payload, envelope.result):
            return samples.protocol.declared(self._name).get("payload") is not True
        if place.endswith("/capabilities"):
            return isinstance(plain, bool | dict)
        is_deep = inner.count("/") > _DEEPEST_OPTIONAL or "/capabilities/" in place
        return not is_deep and self._dice.random() < min(0.7, _USUAL_OPTIONALS / optionals)

    def _format_at(self, place: str) -> str:
        faults = self._schema.misformed(pointer.put(self.value, place, "\\ %"))
        return next((each.format for each in faults if each.pointer == place), "")

    def _fill(self, place: str, name: str, known: dict[str, Any]) -> None:
        """`known` has the values that belong together, such as the lines of a range."""
        old = pointer.get(self.value, place)
        # A peer may watch the process whose id it is given, and exit for lack of it.
        if words.is_process(name) and self._put(place, None):
            return
        if isinstance(old, str):
            format = self._format_at(place)
            is_filler = format or old.removeprefix(confining.OWN) == _FILLER
            new: Any = words.text(self._dice, name, format) if is_filler else None
        else:
            new = words.number(self._dice, name) if same(old, 1) else None
        if new is None or (name in known and self._put(place, known[name])):
            return
        if isinstance(new, int) and (unit := "".join(words_of(name)[-1:])) in (
            "line",
            "column",
            "character",
        ):
            new = known.setdefault(unit, new)
        self._put(place, new)

    def grow(self, place: str, outline: _Outline, name: str, known: dict[str, Any]) -> None:
        if self._steps > _MOST_STEPS or (
            pointer.get(self.value, place) is None and not self._put(place, outline.plain)
        ):
            return
        if outline.item and outline.item.plain is not None:
            count = self._dice.randint(2, 3) if place.count("/") < 4 else 1
            fitting = (each for each in (count, 1) if self._put(place, [outline.item.plain] * each))
            for at in range(next(fitting, 0)):
                self.grow(f"{place}/{at}", outline.item, name, {})
        elif isinstance(outline.plain, dict | list):
            is_tuple = isinstance(outline.plain, list)
            optionals = len(outline.inner) - len(outline.plain)
            for key, inner in outline.inner.items():
                if (
                    is_tuple
                    or key in outline.plain
                    or self._is_wanted(place, key, inner.plain, optionals)
                ):
                    own = name if is_tuple else key
                    self.grow(f"{place}/{pointer.escaped(key)}", inner, own, known)
        else:
            self._fill(place, name, known)


class Lifelike(Samples):
    def __init__(self, protocol: Protocol, given: Mapping[str, Any], seed: int) -> None:
        def confine(text: str) -> str:
            return confining.confine(text, words.HOME, words.DEAD_PORT, protocol.messages)

        super().__init__(protocol, given, confine)
        self._seed = seed
        self._counts: Counter[str] = Counter()
        self._outlines: dict[tuple[str, bool], _Outline | None] = {}
        self._needed = [
            each for own in protocol.messages.values() for each in needs_of(own).values()
        ]

    def offers(self, name: str) -> list[str]:
        """The places in it that other messages need."""
        return [
            each.removeprefix(f"{name}#") for each in self._needed if each.startswith(f"{name}#/")
        ]

    def is_failure(self, name: str, value: Any) -> bool:
        own = name if name in self.protocol.messages else None
        return self.protocol.is_failure(Message("", value, own))

    def _outline(self, name: str, fails: bool) -> _Outline | None:
        if (name, fails) not in self._outlines:
            outline = _Outline(None)
            for each in sorted(self.valid(name), key=lambda each: _tells_of_error(each) != fails):
                if self.is_failure(name, each) == fails:
                    outline.learn(each)
            self._outlines[name, fails] = None if outline.plain is None else outline
        return self._outlines[name, fails]

    def _without_id(self, request: Any) -> Any:
        return pointer.without(request, self._envelope.id) if self._envelope.id else request

    def made(self, name: str, request: Any = None, *, fails: bool = False) -> Any:
        """A success or a failure, which repeats what `request` has under the same names. None if
        the vectors have no such value."""
        if (outline := self._outline(name, fails)) is None:
            return None
        self._counts[name] += 1
        making = _Making(
            self, name, outline.plain, Random(f"{self._seed} {name} {self._counts[name]}")
        )
        making.grow("", outline, "", dict(_leaves(self._without_id(request))))
        return making.value

    def answer(self, name: str, request: Any) -> Any:
        """The author's, else a made-up one."""
        for fails in (False, True) if name not in self.given else ():
            if (made := self.made(name, request, fails=fails)) is not None:
                return made
        return super().sample(name)

    def sample(self, name: str) -> Any:
        return self.answer(name, None)
