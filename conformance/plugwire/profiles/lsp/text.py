"""Documents, and positions in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

ENCODINGS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
USUAL_ENCODING = "utf-16"

_LINE_END = re.compile(r"\r\n|\r|\n")

Point = tuple[int, int]
Span = tuple[Point, Point]


def units(text: str, encoding: str) -> int:
    codec, size = ENCODINGS[encoding]
    return len(text.encode(codec, "replace")) // size


def point(position: Any) -> Point:
    return int(position["line"]), int(position["character"])


def position(at: Point) -> dict[str, int]:
    return {"line": at[0], "character": at[1]}


def as_range(start: Point, end: Point) -> dict[str, Any]:
    return {"start": position(start), "end": position(end)}


def is_position(value: Any) -> bool:
    return isinstance(value, dict) and all(type(value.get(k)) is int for k in ("line", "character"))


def is_range(value: Any) -> bool:
    return isinstance(value, dict) and all(is_position(value.get(k)) for k in ("start", "end"))


def span(range: Any) -> Span:
    return point(range["start"]), point(range["end"])


def tokens(data: list[int]) -> Iterator[tuple[int, int, int, int, int]]:
    """Each semantic token's line, start, length, type and modifiers."""
    line = start = 0
    for at in range(0, len(data) - 4, 5):
        down, across, length, kind, modifiers = map(int, data[at : at + 5])
        line, start = line + down, across if down else start + across
        yield line, start, length, kind, modifiers


@dataclass
class Text:
    content: str
    encoding: str = USUAL_ENCODING
    lines: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.lines = _LINE_END.split(self.content)

    def at(self, line: int, index: int) -> Point:
        """`index` counts Python's characters."""
        return line, units(self.lines[line][:index], self.encoding)

    @property
    def end(self) -> Point:
        return self.at(len(self.lines) - 1, len(self.lines[-1]))

    def clamped(self, at: Point) -> Point:
        """A position beyond the end of its line, or of the text, stands for that end."""
        line, character = at
        if line >= len(self.lines):
            return self.end
        return line, min(character, units(self.lines[line], self.encoding))

    def _offset(self, at: Point) -> int:
        line, character = self.clamped(at)
        codec, size = ENCODINGS[self.encoding]
        before = self.lines[line].encode(codec, "replace")[: character * size]
        starts = [0, *(each.end() for each in _LINE_END.finditer(self.content))]
        return starts[line] + len(before.decode(codec, "ignore"))

    def changed(self, change: dict[str, Any]) -> "Text":
        """By one of the `contentChanges` of a didChange."""
        if not is_range(change.get("range")):
            return Text(change["text"], self.encoding)
        start, end = map(self._offset, span(change["range"]))
        return Text(self.content[:start] + change["text"] + self.content[end:], self.encoding)
