"""As much of OpenCode's API as spec/agent-opencode.md describes, behind a scripted agent."""

import asyncio
import contextlib
import itertools
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from plugwire.bindings.http import Head, NoMessage, Wire
from plugwire.bindings.stdio.rpc import Message
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.profiles.agent.scripted import Run
from plugwire.strict_json import dumps

_JSON = {"Content-Type": "application/json"}
_STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
    b"Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
)


class Storage:
    """The sessions, which all servers share and which outlast them."""

    def __init__(self) -> None:
        self.sessions: dict[str, Message] = {}
        self.numbers = itertools.count(1)

    def add(self, directory: str, parent: str | None = None, updated: int | None = None) -> str:
        number = next(self.numbers)
        id = f"ses_{number}"
        self.sessions[id] = {
            "id": id,
            "projectID": "global",
            "directory": directory,
            "title": f"Session {number}",
            "version": "1.19.5",
            "time": {"created": number, "updated": updated or 1000 + number},
        } | ({"parentID": parent} if parent else {})
        return id


class Server:
    """One run of `opencode serve`."""

    def __init__(self, run: Run, storage: Storage) -> None:
        self.run = run
        self.storage = storage
        self.is_old = False
        """Whether it names permissions as old versions do, and cannot list them."""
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
        self._permissions: dict[str, Message] = {}
        self._streams: list[Wire] = []
        run.serve = self._serve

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

    def emit(self, kind: str, **properties: Any) -> None:
        self.write(f"data: {dumps({'type': kind, 'properties': properties})}\n\n".encode())

    def announce(self, id: str, kind: str = "session.created") -> None:
        self.emit(kind, sessionID=id, info=self.storage.sessions[id])

    def create(self, parent: str | None = None) -> str:
        id = self.storage.add(self.run.folder, parent)
        self.announce(id)
        return id

    def delete(self, id: str) -> None:
        self.announce(id, "session.deleted")
        del self.storage.sessions[id]
        self._statuses.pop(id, None)
        self._permissions = {
            name: each for name, each in self._permissions.items() if each["sessionID"] != id
        }

    def remember(self, id: str, kind: str) -> Message:
        """Changes a session's status without an event."""
        status = {"type": kind} | (
            {"attempt": 1, "message": "Overloaded", "next": 1} if kind == "retry" else {}
        )
        self._statuses[id] = status
        if kind == "idle":
            del self._statuses[id]
        return status

    def set_status(self, id: str, kind: str) -> None:
        self.emit("session.status", sessionID=id, status=self.remember(id, kind))
        if kind == "idle":
            self.emit("session.idle", sessionID=id)

    def ask(self, session: str) -> str:
        id = f"per_{next(self.storage.numbers)}"
        request: Message = {"id": id, "sessionID": session, "metadata": {}}
        if self.is_old:
            request |= {"type": "bash", "title": "ls", "messageID": "msg_1", "time": {"created": 1}}
        else:
            request |= {"permission": "bash", "patterns": ["ls"], "always": ["ls *"]}
        self._permissions[id] = request
        self.emit("permission.updated" if self.is_old else "permission.asked", **request)
        return id

    def reply(self, id: str) -> None:
        names = ("permissionID", "response") if self.is_old else ("requestID", "reply")
        session = self._permissions.pop(id)["sessionID"]
        self.emit("permission.replied", sessionID=session, **{names[0]: id, names[1]: "once"})

    def end_streams(self, *, cleanly: bool) -> None:
        for stream in self._streams:
            stream.record(transcript.NOTE, f"the event stream {'ends' if cleanly else 'breaks'}")
            stream.write(b"0\r\n\r\n" if cleanly else b'40\r\ndata: {"type":"sess')
            stream.close()
        self._streams = []

    # HTTP

    def _body(self, method: str, path: str) -> Any:
        """None for what is not there."""
        sessions = self.storage.sessions
        if method == "POST":
            return sessions[self.create()] if path == "/session" else None
        bodies = {
            "/path": {"directory": self.run.folder, "worktree": Path(self.run.folder).anchor},
            "/global/health": {"healthy": True, "version": "1.19.5"},
            "/config": {},
            "/session": sorted(sessions.values(), key=lambda each: -each["time"]["updated"]),
            "/session/status": self._statuses,
            "/permission": None if self.is_old else list(self._permissions.values()),
        }
        for id, session in sessions.items():
            children = [each for each in sessions.values() if each.get("parentID") == id]
            bodies |= {f"/session/{id}": session, f"/session/{id}/children": children}
        return bodies.get(path)

    async def _stream(self, wire: Wire) -> None:
        wire.write(_STREAM_HEAD)
        greeting = b'data: {"type":"server.connected","properties":{}}\n\n'
        wire.write(b"%x\r\n%s\r\n" % (len(greeting), greeting))
        self._streams.append(wire)
        await wire.peer_leaves()
        with contextlib.suppress(ValueError):
            self._streams.remove(wire)

    async def _answer(self, wire: Wire, head: Head) -> bool:
        """Whether the connection can take another request."""
        path = urlsplit(head.target).path
        self.requests.put(path)
        if path == "/event":
            self.subscriptions.append(time.monotonic())
        if self.is_deaf:
            await wire.peer_leaves()
            return False
        if not self.is_healthy or (path == "/event" and self.refuses_streams):
            wire.respond(503, "Service Unavailable", _JSON, "{}")
            return False
        if path == "/event":
            await self._stream(wire)
            return False
        body = self._body(head.method, path)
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
