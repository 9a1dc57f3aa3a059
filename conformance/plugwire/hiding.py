"""Keeps secrets out of all that is shown or stored.

A process has one list of them, as it has one log: any text of a testee's may repeat one.
"""

import base64
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

MASK = "***"

_SECRET_WORDS = r"token|secret|passw(?:or)?d|credential|(?:api|access|private)[-_.]?key"
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORDS})s?(?![a-z])", re.IGNORECASE)
_IN_URL = re.compile(
    r"(?<=://)[^/?#\s\"'\\]+(?=@)"
    rf"|(?P<name>[?&#][\w.-]{{0,40}}(?:{_SECRET_WORDS}|key|auth|authorization|jwt|sig|signature"
    r"|pass|pwd)=)[^&#\s\"'\\]+",
    re.IGNORECASE,
)
_FLAG = re.compile(rf"-[\w.-]*(?:{_SECRET_WORDS})", re.IGNORECASE)
_ASSIGNMENT = re.compile(rf"([\w.-]*(?:{_SECRET_WORDS})=)(.+)", re.IGNORECASE | re.DOTALL)
_PLACEHOLDER = re.compile(
    r"(?:(?:\w+://)?(?:localhost|127\.0\.0\.1|\[::1\]):)?\{(?:port|workspace|plugin)\}/?"
)
_WORD = re.compile(r"\w+(?:[-./:]\w+)*")
_SHORTEST_WORD = 4
_SHORTEST_PART = 8
"""A shorter value is hidden only as a whole word, since it is part of too many others."""

_labels: dict[str, str] = {}
"""What is shown in place of each spelling of a secret."""
_any_secret: re.Pattern[str] | None = None
_perhaps_ordinary: set[str] = set()
"""Values that look like a word, and whose name does not say that they are secret."""
_public_names: set[str] = set()


def is_placeholder(value: str) -> bool:
    """Such as `{port}`, which says nothing of the user's."""
    return _PLACEHOLDER.fullmatch(value) is not None


def _spellings(value: str) -> set[str]:
    data = value.encode(errors="surrogateescape")
    escaped = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(data)[1:])
    found = {value, quote(data, safe=""), quote_plus(data), *(each[1:-1] for each in escaped)}
    if len(value) >= _SHORTEST_PART:
        parts = re.split(r"[\r\n]|\{(?:port|workspace|plugin)\}", value)
        found |= {each for each in parts if len(each) >= _SHORTEST_PART and "://" not in each}
        found.add(base64.b64encode(data).decode().rstrip("="))
    return found


def _add(value: str, label: str) -> None:
    global _any_secret
    _perhaps_ordinary.discard(value)
    _labels.update(dict.fromkeys(_spellings(value), label))
    patterns = (
        re.escape(each) if len(each) >= _SHORTEST_PART else rf"(?<!\w){re.escape(each)}(?!\w)"
        for each in sorted(_labels, key=len, reverse=True)
    )
    _any_secret = re.compile("|".join(patterns))


def _add_credentials(text: str) -> None:
    for match in _IN_URL.finditer(text):
        credential = match[0][len(match["name"] or "") :]
        for each in {credential, unquote(credential), credential.rpartition(":")[2]}:
            if len(each) >= _SHORTEST_WORD:
                _add(each, MASK)


def keep_values(given: Sequence[tuple[str, str]]) -> None:
    """Those of --env and --setting. To hide each `1` or `true` would only garble a report."""
    for name, value in given:
        _add_credentials(value)
        is_common = len(value) < _SHORTEST_WORD or value in ("true", "false", "null")
        if value and not is_placeholder(value) and (_SECRET_NAME.search(name) or not is_common):
            _add(value, f"<{name}>")
            if _WORD.fullmatch(value) and not _SECRET_NAME.search(name):
                _perhaps_ordinary.add(value)


def keep_public(names: Iterable[str]) -> None:
    """A protocol's own, which the runner's sentences use."""
    _public_names.update(names)


@cache
def _own_words() -> frozenset[str]:
    texts = Path(__file__).parent.rglob("*.py")
    return frozenset(word for each in texts for word in _WORD.findall(each.read_text("utf-8")))


def _is_ordinary(value: str) -> bool:
    """To hide a word of our own sentences garbles them, and tells the word all the same."""
    return value in _perhaps_ordinary and (value in _public_names or value in _own_words())


def keep_headers(given: Sequence[tuple[str, str]]) -> None:
    """A server may repeat a token without the word before it, such as `Bearer`."""
    for name, value in given:
        for each in {value, value.rpartition(" ")[2]}:
            if len(each) >= _SHORTEST_WORD:
                _add(each, f"<{name}>")


def keep_inherited(variables: Mapping[str, str]) -> None:
    """A testee gets the whole environment, which in CI has tokens."""
    for name, value in variables.items():
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_PART:
            _add(value, f"<{name}>")


def command(words: Sequence[str]) -> list[str]:
    """The words without their credentials, which are hidden elsewhere too from now on."""
    shown = []
    for before, word in zip(("", *words), words, strict=False):
        _add_credentials(word)
        assigned = _ASSIGNMENT.fullmatch(word)
        name, value = assigned.groups() if assigned else ("", word)
        is_secret = assigned or (_FLAG.fullmatch(before) and not word.startswith("-"))
        if is_secret and len(value) >= _SHORTEST_WORD:
            _add(value, MASK)
        shown.append(name + MASK if is_secret else _without_credentials(word))
    return shown


def _without_credentials(text: str) -> str:
    return _IN_URL.sub(lambda match: (match["name"] or "") + MASK, text)


def hidden(text: str, *, is_ours: bool = False) -> str:
    """`is_ours` is for a sentence of the runner's, although that may quote a testee."""

    def label(match: re.Match[str]) -> str:
        return match[0] if is_ours and _is_ordinary(match[0]) else _labels[match[0]]

    if _any_secret:
        text = _any_secret.sub(label, text)
    return _without_credentials(text)


def beginning(text: str, length: int, *, is_ours: bool = False) -> str:
    """A secret is hidden before the cut, which would else leave a part of it."""
    enough = length + max(map(len, _labels), default=0) + length
    return hidden(text[:enough], is_ours=is_ours)[:length]
