"""Makes a transcript short enough, and its JSON plain enough, to be read."""

import itertools
import re
from collections.abc import Iterator, Sequence

from plugwire.engine.transcript import ACTION, NOTE, REPORT, Line
from plugwire.reports.summary import counted

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|[\[\]{},:]|[^\[\]{},:"]+', re.DOTALL)
_DEEPEST = 6
_ROUTINE = re.compile(r'\{"hello":|\{"event": ?"unsupported"|\{"id": ?\d+, ?"ok": ?true\}$')
_LONGEST_TALK = 3
_FIRST, _BEFORE, _AFTER, _LAST = 4, 12, 2, 4
"""The lines that an excerpt keeps: at its start, around each mark, and at its end."""
_SHORT = 24


def _members(tokens: Sequence[str]) -> Iterator[list[str]]:
    """Each with its comma. A text that was cut may end anywhere."""
    depth, member = 0, []
    for token in tokens:
        member.append(token)
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth == 0:
            yield member
            member = []
    if member:
        yield member


def _laid_out(tokens: Sequence[str], width: int, depth: int) -> Iterator[str]:
    indent = "  " * depth
    flat = "".join(f"{each} " if each in (",", ":") else each for each in tokens).rstrip()
    start = next((at + 1 for at, each in enumerate(tokens) if each in ("[", "{")), 0)
    if len(indent + flat) <= width or not start or depth == _DEEPEST:
        yield indent + flat
        return
    levels = itertools.accumulate(
        (each in ("[", "{")) - (each in ("]", "}")) for each in tokens[start:]
    )
    end = next((start + at for at, level in enumerate(levels) if level < 0), len(tokens))
    yield indent + "".join(tokens[:start]).replace('":', '": ')
    for member in _members(tokens[start:end]):
        yield from _laid_out(member, width, depth + 1)
    if tokens[end:]:
        yield indent + "".join(tokens[end:])


def json(text: str, width: int) -> list[str]:
    """The lines of a text that may end in JSON. Only white space between its tokens changes."""
    start = re.search(r'[\[{]\s*["\[{]', text)
    if start is None or len(text) <= width:
        return [text]
    tokens = [each.strip(" ") for each in _TOKEN.findall(text, start.start())]
    first, *rest = _laid_out([*filter(None, tokens)], width, 0)
    return [text[: start.start()] + first, *rest]


def _is_of_the_driver(line: Line) -> bool:
    return line.direction in (ACTION, REPORT) and not line.breaks


def _chatter(lines: Sequence[Line]) -> Iterator[bool]:
    for is_talk, group in itertools.groupby(lines, _is_of_the_driver):
        talk = list(group)
        telling = [at for at, each in enumerate(talk) if not _ROUTINE.match(each.text)]
        yield from (is_talk and at not in telling[-_LONGEST_TALK:] for at in range(len(talk)))


def folded(lines: Sequence[Line]) -> Iterator[Line | list[Line]]:
    """A list is the driver's chatter: its routine lines, and the start of any long talk."""
    pairs = zip(_chatter(lines), lines, strict=True)
    for is_chatter, group in itertools.groupby(pairs, lambda pair: pair[0]):
        part = [line for _, line in group]
        yield from [part] if is_chatter else part


def excerpt(lines: Sequence[Line]) -> list[Line]:
    """Without chatter, and with a note for each stretch that is far from a mark and both ends."""
    told: list[Line] = []
    for each in folded(lines):
        if isinstance(each, Line):
            told.append(each)
        elif count := sum(not _ROUTINE.match(line.text) for line in each):
            told.append(Line(each[0].ms, NOTE, f"({counted(count, 'line')} of the driver's)"))
    marks = [at for at, each in enumerate(told) if each.breaks] or [len(told) - _LAST - _AFTER]
    near = {at for mark in marks for at in range(mark - _BEFORE, mark + _AFTER + 1)}
    near |= {*range(_FIRST), *range(len(told) - _LAST, len(told))}
    shown: list[Line] = []
    for is_near, group in itertools.groupby(range(len(told)), near.__contains__):
        part = [told[at] for at in group]
        is_kept = is_near or len(part) == 1 or len(told) <= _SHORT
        shown += part if is_kept else [Line(part[0].ms, NOTE, f"({len(part)} lines left out)")]
    return shown
