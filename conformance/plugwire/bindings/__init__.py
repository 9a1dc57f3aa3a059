"""The ways in which messages travel. Each is one module, and nothing else knows its name."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from plugwire.protocol import Protocol
    from plugwire.session.peer import Peer
    from plugwire.session.reading import Reader
    from plugwire.wire.frames import Framing


class Entry(NamedTuple):
    module: str
    templates: Sequence[str]
    """The folders that `plugwire init` copies. A later one's file replaces an earlier one's."""


REGISTRY = {
    "websocket": Entry("websocket", ["websocket"]),
    "socketio": Entry("socketio", ["socketio"]),
    "longpoll": Entry("longpoll", ["websocket"]),
    "stdio": Entry("stdio", ["stdio"]),
    "stdio-lines": Entry("lines", ["stdio"]),
    "streamable-http": Entry("streamable", ["stdio", "streamable-http"]),
}
FOR_URLS = "streamable-http"
"""The one that --url means."""


@dataclass(frozen=True)
class Binding:
    pages: Sequence[str]
    peers: Mapping[str, type[Peer]]
    """By the testee's role, as are the cases."""
    cases: Mapping[str, Sequence[ModuleType]]
    reader: Callable[[Protocol], Reader]
    framing: Framing | None = None
    """Of a binding on standard streams. Any other has a port."""
    listener: str = "host"
    """The role that has that port."""
    preface: str = ""
    """The type of what a client sends as it connects, outside any message."""
    aliases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By role: its own ids for the rules of the cases that it shares with other bindings."""
    packets: Sequence[str] = ()
    """Heads of its own packets, sound and broken, for the fuzzer."""


def of(protocol: Protocol) -> Binding:
    module = importlib.import_module(f"{__name__}.{REGISTRY[protocol.binding].module}")
    found: Binding = module.describe(protocol)
    return found
