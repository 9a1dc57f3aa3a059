"""What the fuzzer knows of a text, and what it changes before it sends one."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from plugwire import strict_json
from plugwire.confining import MEMBERS, STRING, read_string

_STRINGS = re.compile(STRING, re.DOTALL)
_SURROGATE = re.compile(r"(?<!\\)(?:\\\\)*\\u[dD][89a-fA-F]")
_PAIR = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..")
_DEEPEST_PLAIN = 100


def strings_in(text: str) -> set[str]:
    """Also of a text that only a lenient parser reads."""
    return {read_string(each) for each in set(_STRINGS.findall(text))}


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
        spelling = heard.get(read_string(member[1])) if member[2] else None
        return f"{member[1]}:{spelling}" if spelling else member[0]

    return MEMBERS.sub(replace, text) if heard else text
