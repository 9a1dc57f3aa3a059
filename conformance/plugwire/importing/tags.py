"""Finds where the schemas of messages have their names, and sorts them by those."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from plugwire import pointer
from plugwire.importing.shapes import Branch, Shapes, any_of

_USUAL = ("type", "method", "kind", "event", "command", "action", "op", "name")


@dataclass
class Found:
    """One message of a source."""

    name: str
    schemas: list[Any] = field(default_factory=list)
    senders: set[str] = field(default_factory=set)
    labels: list[str] = field(default_factory=list)
    """The names and titles of its schemas."""
    answers: list[str] = field(default_factory=list)
    words: dict[str, Any] = field(default_factory=dict)
    """Its `description`, and whether it is `deprecated`."""

    @property
    def schema(self) -> Any:
        return any_of(self.schemas)


def _pinned(shapes: Shapes, schema: Any, depth: int = 2) -> Iterator[tuple[str, list[str]]]:
    """The places at which it lists strings. Of a tuple, only the first item can be a name."""
    for name in shapes.members(schema) if depth else ():
        inner, place = shapes.member(schema, name), f"/{pointer.escaped(name)}"
        if name.isdigit() and name != "0":
            continue
        if texts := shapes.texts(inner):
            yield place, texts
        else:
            yield from ((place + each, texts) for each, texts in _pinned(shapes, inner, depth - 1))


def find(shapes: Shapes, schemas: Sequence[Any]) -> str:
    """The place that tells the most branches apart. Empty if there is none."""
    counts: Counter[str] = Counter()
    names: dict[str, set[str]] = defaultdict(set)
    for branch in (each for schema in schemas for each in shapes.branches(schema)):
        for place, texts in _pinned(shapes, branch.schema):
            # A choice of values is not a name, unless it stands where names usually do.
            if len(texts) == 1 or place[1:] in _USUAL:
                counts[place] += 1
                names[place].add("\0".join(texts))

    def merit(place: str) -> tuple[bool, int, bool, int, int]:
        is_usual = place[1:] in _USUAL
        return len(names[place]) > 1, counts[place], is_usual, len(names[place]), -place.count("/")

    # A constant that all have alike, such as a version, is not a name.
    telling = (each for each in counts if len(names[each]) > 1 or counts[each] == 1)
    return max(telling, key=merit, default="")


def names_at(shapes: Shapes, schema: Any, tag: str) -> list[str]:
    return shapes.texts(shapes.at(schema, pointer.steps(tag)))


def split(shapes: Shapes, schema: Any, tag: str) -> Iterator[tuple[str | None, Branch]]:
    """Each branch under each of its names, or under None."""
    for branch in shapes.branches(schema, lambda each: len(names_at(shapes, each, tag)) == 1):
        names = names_at(shapes, branch.schema, tag)
        if len(names) < 2:
            yield next(iter(names), None), branch
            continue
        for name in names:
            pin: Any = {"const": name}
            for step in reversed(pointer.steps(tag)):
                pin = {"prefixItems": [pin]} if step == "0" else {"properties": {step: pin}}
            yield name, Branch({"allOf": [branch.schema, pin]}, branch.unions)


def has_names(shapes: Shapes, schema: Any, tag: str) -> bool:
    return any(name is not None for name, _ in split(shapes, schema, tag))


def add(found: dict[str, Found], shapes: Shapes, name: str, schema: Any) -> Found:
    own = found.setdefault(name, Found(name))
    own.schemas.append(schema)
    own.labels += shapes.labels(schema)
    if shapes.annotation(schema, "deprecated"):
        own.words["deprecated"] = True
    return own
