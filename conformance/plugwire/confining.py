"""A testee may carry a made-up message out. So that must name nothing of the user's."""

import contextlib
import functools
import json
import os
import re
import secrets
from collections.abc import Container
from pathlib import Path

OWN = f"plugwire{secrets.randbelow(10**9):09}-"
"""Begins the name of each file that the runner speaks of. A testee may work in any folder."""

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
"""Also one that never ends, which would else be read again from each quote inside it."""
MEMBERS = re.compile(rf"({STRING})(?:\s*:\s*({STRING}|-?[0-9][0-9.eE+-]*))?", re.DOTALL)

_STRINGS = re.compile(rf"({STRING})(\s*:)?", re.DOTALL)
_PORT_NAME = re.compile(r"(?:^|[_-])(?:port|PORT)$|[a-z]Port$")
_PATH_NAME = re.compile(
    r"(?:(?:^|[_.-])(?i:file|path|dir|folder|cwd)|File|Path|Dir|Folder)(?i:ectory|_?name)?s?$"
)
_ADDRESS = re.compile(r"\b(https?|wss?)://[^/?#]*", re.IGNORECASE)
_CLIMB = re.compile(r"(?<![^/\\])\.\.(?![^/\\])")
_ROOTED = re.compile(r"[/\\~]|[A-Za-z]:" if os.name == "nt" else "[/~]")


def read_string(spelling: str) -> str:
    """Also one that only a lenient parser reads."""
    if "\\" in spelling:
        with contextlib.suppress(ValueError):
            return str(json.loads(spelling, strict=False))
    return spelling[1:].removesuffix('"')


def _is_port(spelling: str) -> bool:
    try:
        return 0 < float(spelling.strip('"')) < 65536
    except ValueError:
        return False


def is_users(text: str) -> bool:
    """Whether it names a file of the folder in which the testee starts."""
    return os.path.lexists(text.partition("\0")[0].encode(errors="replace"))


def confine(text: str, workspace: str, port: int, names: Container[str] = ()) -> str:
    """The JSON text, with absolute paths that lead into `workspace`, relative ones that no file
    has, and ports and URLs that lead to `port`, where nothing listens. `names` are not paths."""
    home, member = Path(workspace).as_uri(), ""

    @functools.cache
    def move(spelling: str, is_path: bool, is_name: bool) -> str:
        before = read_string(spelling)
        after = _ADDRESS.sub(rf"\1://127.0.0.1:{port}", _CLIMB.sub("__", before))
        if after.lower().startswith("file:"):
            is_home = f"{after}/".startswith(f"{home}/")
            after = after if is_home else f"{home}/{after[5:].lstrip('/')}"
        elif _ROOTED.match(after):
            is_home = (after + os.sep).startswith(workspace + os.sep)
            after = after if is_home else workspace + os.sep + after.lstrip("/\\")
        elif after and not (is_name or after.startswith(OWN) or _ADDRESS.match(after)):
            after = OWN + after if is_path or (after not in names and is_users(after)) else after
        return spelling if after == before else json.dumps(after)

    def take(match: re.Match[str]) -> str:
        nonlocal member
        member = read_string(match[1]) if match[2] else member
        return move(match[1], bool(_PATH_NAME.search(member)), bool(match[2])) + (match[2] or "")

    def redirect(match: re.Match[str]) -> str:
        if not (match[2] and _is_port(match[2]) and _PORT_NAME.search(read_string(match[1]))):
            return match[0]
        return f'{match[1]}:"{port}"' if match[2][0] == '"' else f"{match[1]}:{port}"

    return MEMBERS.sub(redirect, _STRINGS.sub(take, text))
