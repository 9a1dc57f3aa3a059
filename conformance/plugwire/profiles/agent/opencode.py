"""What all versions of OpenCode share, behind a scripted agent. See spec/agent-opencode.md."""

import asyncio
import base64
import contextlib
import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import parse_qsl, unquote, urlsplit

from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.envelopes.jsonrpc import Message
from plugwire.profiles.agent.scripted import Run
from plugwire.strict_json import dumps
from plugwire.wire.http import Head, NoMessage, Wire

_JSON = {"Content-Type": "application/json"}
_PAGE = "<!doctype html>\n<title>OpenCode</title>"
_STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
    b"Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
)


@dataclass
class Session:
    id: str
    directory: str
    parent: str | None
    updated: int
    is_archived: bool = False

    @property
    def common_members(self) -> Message:
        times = {"created": 1, "updated": self.updated}
        return {
            "id": self.id,
            "projectID": "global",
            "title": self.id,
            "time": times | ({"archived": self.updated} if self.is_archived else {}),
        } | ({"parentID": self.parent} if self.parent else {})


@dataclass
class Request:
    """Something that waits for the user."""

    kind: str
    members: Message
    is_aborted: bool = False


class Storage:
    """The sessions, which all servers share and which outlast them."""

    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self.numbers = itertools.count(1)

    def add(self, directory: str, parent: str | None = None, updated: int | None = None) -> str:
        number = next(self.numbers)
        id = f"ses_{number}"
        self.sessions[id] = Session(id, directory, parent, updated or 1000 + number)
        return id

    def newest_first(self, directory: str | None = None) -> list[Session]:
        chosen = (each for each in self.sessions.values() if directory in (None, each.directory))
        return sorted(chosen, key=lambda each: -each.updated)


def count_in(query: Mapping[str, str], name: str, usual: int) -> int:
    text = query.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else usual


class Server(ABC):
    """One run of `opencode serve`."""

    version: ClassVar[str]
    events_path: ClassVar[str]
    statuses_path: ClassVar[str]
    payload_name: ClassVar[str]
    """The member of an event that holds what it says."""
    request_kinds: ClassVar[tuple[str, ...]]

    def __init__(self, run: Run, storage: Storage) -> None:
        self.run = run
        self.storage = storage
        self.user = "opencode"
        self.password = ""
        self.is_healthy = True
        self.is_deaf = False
        """It takes connections, and never answers those."""
        self.refuses_streams = False
        self.requests: Inbox[str] = Inbox()
        self.subscriptions: list[float] = []
        """When each was asked for."""
        self.gate: tuple[str, asyncio.Event] | None = None
        """A response for this path is composed at once, and sent when the event is set."""
        self._statuses: dict[str, Message] = {}
        self._waiting: dict[str, Request] = {}
        self._streams: list[Wire] = []
        run.serve = self._serve

    # What each version does in its own way

    @abstractmethod
    def listen(self, port: int) -> None: ...

    @abstractmethod
    def announce(self, id: str, kind: str = "session.created") -> None: ...

    @abstractmethod
    def remember(self, id: str, kind: str) -> Message:
        """Changes a session's status without an event."""

    @abstractmethod
    def set_status(self, id: str, kind: str) -> None: ...

    @abstractmethod
    def ask(self, session: str, kind: str = "permission") -> str: ...

    @abstractmethod
    def reply(self, id: str, *, refuses: bool = False) -> None: ...

    @abstractmethod
    def _is_api(self, path: str) -> bool:
        """Any other path has the web page."""

    @abstractmethod
    def _needs_password(self, path: str) -> bool: ...

    @abstractmethod
    def _body(self, method: str, path: str, query: Mapping[str, str]) -> Any:
        """None for what is not there."""

    # What happens in the agent

    def write(self, data: bytes) -> None:
        for stream in self._streams:
            stream.record(transcript.SENT, data.decode(errors="replace").strip() or repr(data))
            stream.write(b"%x\r\n%s\r\n" % (len(data), data))

    async def write_slowly(self, data: bytes) -> None:
        for stream in list(self._streams):
            stream.record(transcript.SENT, f"(in pieces) {data.decode().strip()}")
            for byte in data:
                stream.write(b"1\r\n%c\r\n" % byte)
                await asyncio.sleep(0.002)

    def _event(self, kind: str, payload: Message) -> bytes:
        return f"data: {dumps({'type': kind, self.payload_name: payload})}\n\n".encode()

    def emit(self, kind: str, **payload: Any) -> None:
        self.write(self._event(kind, payload))

    def create(self, parent: str | None = None) -> str:
        id = self.storage.add(self.run.folder, parent)
        self.announce(id)
        return id

    def delete(self, id: str) -> None:
        self.announce(id, "session.deleted")
        del self.storage.sessions[id]
        self._statuses.pop(id, None)
        self._forget_requests(id)

    def _forget_requests(self, session: str) -> None:
        self._waiting = {
            id: each for id, each in self._waiting.items() if each.members["sessionID"] != session
        }

    def _listed(self, kind: str) -> list[Message]:
        return [each.members for each in self._waiting.values() if each.kind == kind]

    def end_streams(self, *, cleanly: bool) -> None:
        for stream in self._streams:
            stream.record(transcript.NOTE, f"the event stream {'ends' if cleanly else 'breaks'}")
            stream.write(b"0\r\n\r\n" if cleanly else b'40\r\ndata: {"type":"sess')
            stream.close()
        self._streams = []

    # HTTP

    async def _stream(self, wire: Wire) -> None:
        wire.write(_STREAM_HEAD)
        greeting = self._event("server.connected", {})
        wire.write(b"%x\r\n%s\r\n" % (len(greeting), greeting))
        self._streams.append(wire)
        await wire.peer_leaves()
        with contextlib.suppress(ValueError):
            self._streams.remove(wire)

    def _refusal(self, head: Head, path: str) -> tuple[int, str] | None:
        pair = base64.b64encode(f"{self.user}:{self.password}".encode(errors="replace")).decode()
        is_known = head.headers.get("authorization", "").split()[1:] == [pair]
        if self.password and self._needs_password(path) and not is_known:
            return 401, "Unauthorized"
        is_refused = path == self.events_path and self.refuses_streams
        if is_refused or (not self.is_healthy and self._needs_password(path)):
            return 503, "Service Unavailable"
        return None

    async def _answer(self, wire: Wire, head: Head) -> bool:
        """Whether the connection can take another request."""
        target = urlsplit(head.target)
        path = unquote(target.path)
        self.requests.put(path)
        if path == self.events_path:
            self.subscriptions.append(time.monotonic())
        if self.is_deaf:
            await wire.peer_leaves()
            return False
        if refusal := self._refusal(head, path):
            wire.respond(*refusal, _JSON, "{}")
            return False
        if path == self.events_path:
            await self._stream(wire)
            return False
        if not self._is_api(path):
            wire.respond(200, "OK", {"Content-Type": "text/html"}, _PAGE, keep_alive=wire.reusable)
            return wire.reusable
        body = self._body(head.method, path, dict(parse_qsl(target.query)))
        text = dumps({"name": "NotFoundError"} if body is None else body)
        if self.gate and self.gate[0] == path:
            await self.gate[1].wait()
        status, phrase = (404, "Not Found") if body is None else (200, "OK")
        wire.respond(status, phrase, _JSON, text, keep_alive=wire.reusable)
        return wire.reusable

    async def _serve(self, wire: Wire) -> None:
        with contextlib.suppress(NoMessage):
            while await self._answer(wire, await wire.read_request()):
                pass
