"""Values that look as a member's name or format suggests. None leads to anything real."""

import uuid
from collections.abc import Callable
from random import Random

from plugwire.importing.shapes import words

HOME = "/plugwire-mock"
"""No such folder exists."""
DEAD_PORT = 9

_NOUNS = ("alder", "birch", "cedar", "hazel", "juniper", "larch", "maple", "rowan", "willow")
_TITLES = ("Release notes", "Fix the parser", "Weekly review", "Open questions", "First draft")
_SENTENCES = (
    "The build finished without errors.",
    "Three files have changed since the last run.",
    "This value is never read.",
    "Remember to update the manual.",
)
_FILES = ("src/main.py", "src/parser.ts", "lib/table.c", "docs/notes.md", "tests/test_table.py")
_FOLDERS = "dir directory folder cwd root workspace"
_EPOCH = 1_893_456_000
"""The start of 2030."""
_NO_PROCESS = 1 << 23
"""Above the highest id that Linux gives."""

Make = Callable[[Random], str]


def _one_of(*texts: str) -> Make:
    return lambda dice: dice.choice(texts)


def _uuid(dice: Random) -> str:
    return str(uuid.UUID(int=dice.getrandbits(128), version=4))


def _date(dice: Random) -> str:
    return f"2030-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}"


def _moment(dice: Random) -> str:
    return f"{_date(dice)}T{dice.randint(8, 18):02}:{dice.randint(0, 59):02}:00Z"


def _email(dice: Random) -> str:
    return f"{dice.choice(_NOUNS)}@example.invalid"


_BY_FORMAT: dict[str, Make] = {"uuid": _uuid, "date": _date, "date-time": _moment, "email": _email}
_BY_WORDS: dict[str, Make] = {
    "id key token session handle": lambda dice: f"{dice.choice(_NOUNS)}-{dice.getrandbits(16):04x}",
    "uuid guid": _uuid,
    "hash sha commit digest": lambda dice: f"{dice.getrandbits(160):040x}",
    "path file filename": _one_of(*(f"{HOME}/{each}" for each in _FILES)),
    _FOLDERS: _one_of(HOME),
    "uri": _one_of(*(f"file://{HOME}/{each}" for each in _FILES)),
    "url href link": _one_of(*(f"https://example.invalid/{each}" for each in _NOUNS)),
    "email": _email,
    "host hostname": _one_of("example.invalid"),
    "date": _date,
    "at time timestamp": _moment,
    "title label subject summary": _one_of(*_TITLES),
    "text message description detail reason content body comment documentation output": _one_of(
        *_SENTENCES
    ),
    "language": _one_of("python", "typescript", "c"),
    "mime": _one_of("text/plain"),
    "version": _one_of("1.4.2", "2.0.1", "0.9.0"),
    "color colour": lambda dice: f"#{dice.getrandbits(24):06x}",
}
_BY_WORD = {word: make for listed, make in _BY_WORDS.items() for word in listed.split()}


def _telling(name: str) -> list[str]:
    """The last word says the most, unless it is as bland as in `languageId` or `mimeType`."""
    own = [
        each if each in _BY_WORD or len(each) < 3 else each.removesuffix("s")
        for each in words(name)
    ]
    return own if own[:1] in (["language"], ["mime"]) else own[:-2:-1]


def text(dice: Random, name: str, format: str) -> str:
    if words(name)[-1:] == ("uri",) and {*words(name)} & {*_FOLDERS.split()}:
        return f"file://{HOME}"
    known = (_BY_WORD[each] for each in _telling(name) if each in _BY_WORD)
    usual = _BY_WORD["uri"] if format in ("uri", "iri") else _one_of(*_NOUNS)
    return (_BY_FORMAT.get(format) or next(known, usual))(dice)


def is_process(name: str) -> bool:
    return words(name)[-1:] == ("pid",) or words(name)[-2:] == ("process", "id")


def number(dice: Random, name: str) -> int | None:
    """None where another number would change what the message means."""
    if is_process(name):
        return _NO_PROCESS
    match _telling(name)[-1:]:
        case ["version" | "major" | "minor" | "code" | "port" | "kind" | "type" | "seq"]:
            return None
        case ["id" | "reference" | "handle"]:
            return dice.randint(1, 999)
        case ["at" | "time" | "timestamp"]:
            return (_EPOCH + dice.randrange(10**7)) * 1000
        case ["ms" | "timeout" | "duration"]:
            return dice.randint(1, 50) * 100
        case ["line" | "offset" | "size" | "length" | "percent" | "percentage"]:
            return dice.randint(1, 99)
    return dice.randint(1, 9)
