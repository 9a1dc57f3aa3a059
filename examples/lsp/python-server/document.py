"""A plain text, in which each word is a symbol."""

import re
from typing import Any

Json = dict[str, Any]

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Document:
    """It works in offsets of characters, and converts positions at its edge."""

    def __init__(self, text: str, encoding: str) -> None:
        self.text = text
        self._codec, self._size = CODECS[encoding]

    def _lines(self) -> list[str]:
        """Each with its end."""
        return re.split(r"(?<=\n)|(?<=\r)(?!\n)", self.text)

    def position(self, offset: int) -> Json:
        lines, line = self._lines(), 0
        while line + 1 < len(lines) and offset >= len(lines[line]):
            offset, line = offset - len(lines[line]), line + 1
        before = lines[line][:offset].encode(self._codec, "replace")
        return {"line": line, "character": len(before) // self._size}

    def offset(self, position: Json) -> int:
        lines, line = self._lines(), int(position["line"])
        own = "".join(lines[line : line + 1]).rstrip("\r\n").encode(self._codec, "replace")
        column = len(own[: int(position["character"]) * self._size].decode(self._codec, "ignore"))
        return sum(map(len, lines[:line])) + column

    def range(self, start: int, end: int) -> Json:
        return {"start": self.position(start), "end": self.position(end)}

    def change(self, change: Json) -> None:
        whole = change.get("range") or self.range(0, len(self.text))
        start, end = self.offset(whole["start"]), self.offset(whole["end"])
        self.text = self.text[:start] + change["text"] + self.text[end:]

    def words(self) -> list[re.Match[str]]:
        return list(re.finditer(r"[A-Za-z]\w*", self.text))

    def word_at(self, position: Json) -> re.Match[str] | None:
        offset = self.offset(position)
        return next((each for each in self.words() if each.start() <= offset <= each.end()), None)

    def uses(self, position: Json) -> list[Json]:
        word = self.word_at(position)
        return [self.range(*each.span()) for each in self.words() if word and each[0] == word[0]]

    def groups(self) -> list[re.Match[str]]:
        """Each is in parentheses, and is named by its first word."""
        return list(re.finditer(r"\((\w+)[^()]*\)", self.text))
