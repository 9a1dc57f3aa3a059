"""The HTTP headers that mirror a message of the stateless revision."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from plugwire import pointer
from plugwire.profiles.mcp.definitions import VERSION_KEY
from plugwire.strict_json import dumps

VERSION = "MCP-Protocol-Version"
MARK = "x-mcp-header"

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_PLAIN = re.compile(r"(?!=\?base64\?.*\?=$)(?:[!-~](?:[ -~]*[!-~])?)?")
_WRAPPED = re.compile(r"=\?base64\?([A-Za-z0-9+/]*={0,2})\?=")


def encoded(value: Any) -> str:
    text = value if isinstance(value, str) else dumps(value)
    if _PLAIN.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def says(header: str | None, wanted: str) -> bool:
    """Whether a header has the value that `encoded` spells as `wanted`."""
    wrapped = f"=?base64?{base64.b64encode(wanted.encode()).decode()}?="
    return header == wanted or (header == wrapped and not _WRAPPED.fullmatch(wanted))


def marked(schema: Any, place: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The schemas with the mark that `properties` alone lead to, each with its place."""
    members = schema.get("properties") if isinstance(schema, dict) else None
    for name, own in members.items() if isinstance(members, dict) else ():
        if isinstance(own, dict) and MARK in own:
            yield (*place, name), own
        yield from marked(own, (*place, name))


def mirrored(message: Any, input_schema: Any = None) -> dict[str, str]:
    method, meta = pointer.get(message, "/method"), pointer.get(message, "/params/_meta")
    if not isinstance(method, str):
        return {}
    values = {VERSION: meta.get(VERSION_KEY) if isinstance(meta, dict) else None}
    values["Mcp-Method"] = method
    if method in _NAMED_BY:
        values["Mcp-Name"] = pointer.get(message, f"/params/{_NAMED_BY[method]}")
    for place, own in marked(input_schema):
        value = pointer.get(message, "/params/arguments")
        for step in place:
            value = value.get(step) if isinstance(value, dict) else None
        if is_token(own[MARK]):
            values[f"Mcp-Param-{own[MARK]}"] = value
    return {name: encoded(each) for name, each in values.items() if each is not None}


def is_token(name: Any) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII))
