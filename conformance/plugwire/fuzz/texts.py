"""What the fuzzer knows of a text, and what it changes before it sends one."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from plugwire import strict_json

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
"""Also one that never ends, which would else be read again from each quote inside it."""
_NUMBER = r"-?[0-9][0-9.eE+-]*"
_STRINGS = re.compile(_STRING, re.DOTALL)
_MEMBERS = re.compile(rf"({_STRING})(?:\s*:\s*({_STRING}|{_NUMBER}))?", re.DOTALL)
_SURROGATE = re.compile(r"(?<!\\)(?:\\\\)*\\u[dD][89a-fA-F]")
_PAIR = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..")
_PORT_NAME = re.compile(r"(?:^|[_-])(?:port|PORT)$|[a-z]Port$")
_ADDRESS = re.compile(r"\b(https?|wss?)://[^/?#]*", re.IGNORECASE)
_CLIMB = re.compile(r"(?<![^/\\])\.\.(?![^/\\])")
_ROOTED = re.compile(r"[/\\~]|[A-Za-z]:" if os.name == "nt" else "[/~]")
_DEEPEST_PLAIN = 100


def _read(spelling: str) -> str:
    if "\\" in spelling:
        with contextlib.suppress(ValueError):
            return str(json.loads(spelling, strict=False))
    return spelling[1:].removesuffix('"')


def strings_in(text: str) -> set[str]:
    """Also of a text that only a lenient parser reads."""
    return {_read(each) for each in set(_STRINGS.findall(text))}


def _is_plain(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST_PLAIN and all(_is_plain(each, depth + 1) for each in parts)
    if isinstance(value, int | Decimal):
        return -(2**53) < value < 2**53 and Decimal(repr(float(value))) == value
    return True


def is_plain(text: str, value: Any) -> bool:
    """Whether every receiver MUST read it as we do. Past doubles, with a lone surrogate or at
    great depth, that is only a SHOULD."""
    return _is_plain(value, 0) and not _SURROGATE.search(_PAIR.sub("", text))


def listen(value: Any, heard: dict[str, str]) -> None:
    """Notes the spelling of each string and number that is a member, by its name."""
    for name, part in value.items() if isinstance(value, dict) else ():
        if isinstance(part, str | int) and not isinstance(part, bool) and len(str(part)) < 1000:
            heard[name] = strict_json.dumps(part)
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            listen(part, heard)


def echo(text: str, heard: Mapping[str, str]) -> str:
    def replace(member: re.Match[str]) -> str:
        spelling = heard.get(_read(member[1])) if member[2] else None
        return f"{member[1]}:{spelling}" if spelling else member[0]

    return _MEMBERS.sub(replace, text) if heard else text


def _is_port(spelling: str) -> bool:
    try:
        return 0 < float(spelling.strip('"')) < 65536
    except ValueError:
        return False


def confine(text: str, workspace: str, port: int) -> str:
    """A testee may carry a message out. So its paths lead into `workspace`, and its ports and URLs
    to `port`, where nothing listens."""

    home = Path(workspace).as_uri()

    @functools.cache
    def move(spelling: str) -> str:
        before = _read(spelling)
        after = _ADDRESS.sub(rf"\1://127.0.0.1:{port}", _CLIMB.sub("__", before))
        if after.lower().startswith("file:") and not f"{after}/".startswith(f"{home}/"):
            after = f"{home}/{after[5:].lstrip('/')}"
        elif _ROOTED.match(after) and not (after + os.sep).startswith(workspace + os.sep):
            after = workspace + os.sep + after.lstrip("/\\")
        return spelling if after == before else json.dumps(after)

    def redirect(member: re.Match[str]) -> str:
        if not (member[2] and _is_port(member[2]) and _PORT_NAME.search(_read(member[1]))):
            return member[0]
        return f'{member[1]}:"{port}"' if member[2][0] == '"' else f"{member[1]}:{port}"

    return _MEMBERS.sub(redirect, _STRINGS.sub(lambda each: move(each[0]), text))
