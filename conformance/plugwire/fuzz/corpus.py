"""Takes the messages out of a libFuzzer corpus."""

import re
from collections.abc import Iterator
from pathlib import Path

from plugwire.errors import UsageError
from plugwire.spec import ROLES

_LARGEST_FILE = 1 << 20
_MOST_BYTES = 64 << 20
_CARRIERS = re.compile(r"(text|frame|request|again|response)\d?")
_START = re.compile(r"[\[{]")


def _contents(folder: Path) -> Iterator[str]:
    total = 0
    try:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
                content = path.read_bytes()
                total += len(content)
                if total > _MOST_BYTES:
                    raise UsageError(f"--corpus {folder} has more than {_MOST_BYTES >> 20} MiB")
                yield content.decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"--corpus {error.filename}: {error.strerror}") from None


def _messages(content: str, role: str) -> Iterator[tuple[str, str]]:
    lines = [each.removesuffix("\r") for each in content.split("\n") if each.strip()]
    first = lines[0].partition(" ")[0] if lines else ""
    if first in ROLES:
        # A session with a state machine of that role. Its other lines are time and sockets.
        for word, _, rest in (each.partition(" ") for each in lines[1:]):
            start = _START.search(rest)
            if role in (first, "codec") and start and _CARRIERS.fullmatch(word):
                yield "", rest[start.start() :]
    elif re.fullmatch(r"[A-Za-z$][^\"{\[]*", first) and " " in lines[0]:
        yield from ((word, rest) for word, _, rest in (each.partition(" ") for each in lines))
    elif lines and all(each[0] in "[{" and each[-1] in "]}" for each in lines):
        yield from (("", each) for each in lines)
    elif lines:
        yield "", content


def read(folder: Path, role: str) -> list[list[tuple[str, str]]]:
    """For each file its texts, each with its type if the file names one."""
    if not folder.is_dir():
        raise UsageError(f"--corpus {folder} is not a folder")
    found = [texts for each in _contents(folder) if (texts := list(_messages(each, role)))]
    if not found:
        raise UsageError(f"--corpus {folder} holds no file with messages for a {role}")
    return found
