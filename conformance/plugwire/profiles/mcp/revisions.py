"""The protocol of each revision, and which requirements hold in it."""

import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from plugwire import spec
from plugwire.envelopes.jsonrpc import JsonRpc
from plugwire.profiles.mcp import definitions
from plugwire.profiles.mcp.definitions import HANDSHAKE, REVISIONS, STATELESS, STDIO
from plugwire.profiles.mcp.watcher import McpWatcher
from plugwire.protocol import derived

PAGE = "mcp.md"

_SCOPE = re.compile(
    r"(?:(?P<kind>From|Up to|In) MCP (?P<date>[\d-]{10})(?: to (?P<last>[\d-]{10}))?(?:, )?)?"
    r"(?:[Oo]n (?P<transport>stdio|HTTP))?: "
)


class _Envelope(JsonRpc):
    """An error may lack the id that could not be read, where JSON-RPC wants null."""

    def fault(self, value: Any) -> tuple[str, str] | None:
        return super().fault({"id": None} | value if self.is_failure(value) else value)


class Revision(derived.Derived):
    def __init__(self, revision: str) -> None:
        sources, make = [Path(definitions.__file__)], partial(definitions.files, revision)
        super().__init__(derived.folder(f"mcp@{revision}", "mcp-types", sources, make))
        self.revision = revision
        self.is_stateless = revision == STATELESS
        self.envelope = _Envelope()
        self.takes_batches = revision == "2025-03-26"
        self.watcher = partial(McpWatcher, newest=partial(protocol, HANDSHAKE[-1]))

    def has(self, rule: str) -> bool:
        return holds(rule, self.revision, self.binding)


@cache
def protocol(revision: str, binding: str = STDIO) -> Revision:
    found = Revision(revision) if binding == STDIO else protocol(revision, STDIO).over(binding)
    assert isinstance(found, Revision)
    return found


@cache
def _scopes() -> dict[str, re.Match[str] | None]:
    return {each.id: _SCOPE.match(each.text) for each in spec.read_page(PAGE)}


def holds(rule: str, revision: str, binding: str) -> bool:
    """By the first words of the requirement, such as "From MCP 2025-06-18, on HTTP:"."""
    if (scope := _scopes().get(rule)) is None:
        return True
    kind, date = scope["kind"], scope["date"]
    first = date if kind in ("From", "In") else REVISIONS[0]
    last = scope["last"] or (date if kind in ("Up to", "In") else REVISIONS[-1])
    transport = "stdio" if binding == STDIO else "HTTP"
    return first <= revision <= last and scope["transport"] in (None, transport)
