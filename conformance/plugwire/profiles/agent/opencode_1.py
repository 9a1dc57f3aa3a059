"""The API of OpenCode 1."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from plugwire.envelopes.jsonrpc import Message
from plugwire.profiles.agent.opencode import Request, Server, Session, count_in

_LISTS = {"/permission": "permission", "/question": "question"}
_WRAPPED_LISTS = {
    "/api/permission/request": "permission.v2",
    "/api/question/request": "question.v2",
}
_QUESTIONS = [{"question": "Which?", "header": "Choice", "options": []}]


class OpenCode1(Server):
    version = "1.19.5"
    events_path = "/event"
    statuses_path = "/session/status"
    payload_name = "properties"
    request_kinds: ClassVar[tuple[str, ...]] = (*_LISTS.values(), *_WRAPPED_LISTS.values())

    def listen(self, port: int) -> None:
        self.user = self.run.environment.get("OPENCODE_SERVER_USERNAME", self.user)
        self.password = self.run.environment.get("OPENCODE_SERVER_PASSWORD", "")
        self.run.order("listen", port)
        self.run.order("print", f"opencode server listening on http://127.0.0.1:{port}")

    def _info(self, session: Session) -> Message:
        return session.common_members | {"directory": session.directory, "version": self.version}

    def announce(self, id: str, kind: str = "session.created") -> None:
        self.emit(kind, sessionID=id, info=self._info(self.storage.sessions[id]))

    def remember(self, id: str, kind: str) -> Message:
        status = {"type": kind} | (
            {"attempt": 1, "message": "Overloaded", "next": 1} if kind == "retry" else {}
        )
        self._statuses[id] = status
        if kind == "idle":
            del self._statuses[id]
            for each in self._waiting.values():
                each.is_aborted |= each.members["sessionID"] == id
        return status

    def set_status(self, id: str, kind: str) -> None:
        self.emit("session.status", sessionID=id, status=self.remember(id, kind))
        if kind == "idle":
            self.emit("session.idle", sessionID=id)

    def ask(self, session: str, kind: str = "permission") -> str:
        id = f"{kind[:3]}_{next(self.storage.numbers)}"
        tool = {"messageID": f"msg_{id}", "callID": "call_1"}
        details: dict[str, Message] = {
            "permission": {"permission": "bash", "patterns": ["ls"], "always": [], "metadata": {}},
            "permission.v2": {"action": "bash", "resources": ["ls"]},
        }
        members = {"id": id, "sessionID": session} | details.get(kind, {"questions": _QUESTIONS})
        members |= (
            {"source": {"type": "tool", **tool}} if kind == "permission.v2" else {"tool": tool}
        )
        self._waiting[id] = Request(kind, members)
        self.emit(f"{kind}.asked", **members)
        return id

    def reply(self, id: str, *, refuses: bool = False) -> None:
        request = self._waiting.pop(id)
        names = {"sessionID": request.members["sessionID"], "requestID": id}
        if request.kind.startswith("permission"):
            self.emit(f"{request.kind}.replied", **names, reply="reject" if refuses else "once")
        elif refuses:
            self.emit(f"{request.kind}.rejected", **names)
        else:
            self.emit(f"{request.kind}.replied", **names, answers=[["This"]])

    def _is_api(self, path: str) -> bool:
        others = ("/path", "/global/health", "/config", "/api/health", *_LISTS, *_WRAPPED_LISTS)
        return path.startswith("/session") or path in others

    def _needs_password(self, path: str) -> bool:
        return True

    def _sessions(self, query: Mapping[str, str]) -> list[Session]:
        chosen = self.storage.newest_first(query.get("directory"))
        if query.get("roots") == "true":
            chosen = [each for each in chosen if not each.parent]
        return chosen[: count_in(query, "limit", 100)]

    def _of_session(self, session: Session, rest: str) -> Any:
        if rest == "children":
            everyone = self.storage.newest_first()
            return [self._info(each) for each in everyone if each.parent == session.id]
        if request := self._waiting.get(rest.removeprefix("message/msg_")):
            times = {"created": 1} | ({"completed": 2} if request.is_aborted else {})
            state = {"status": "error" if request.is_aborted else "running"}
            return {
                "info": {"id": rest.removeprefix("message/"), "role": "assistant", "time": times},
                "parts": [{"type": "tool", "callID": "call_1", "state": state}],
            }
        return None if rest else self._info(session)

    def _body(self, method: str, path: str, query: Mapping[str, str]) -> Any:
        sessions = self.storage.sessions
        if method == "POST":
            return self._info(sessions[self.create()]) if path == "/session" else None
        id, _, rest = path.removeprefix("/session/").partition("/")
        if id in sessions:
            return self._of_session(sessions[id], rest)
        if path in _LISTS:
            return self._listed(_LISTS[path])
        if path in _WRAPPED_LISTS:
            location = {"directory": self.run.folder}
            return {"location": location, "data": self._listed(_WRAPPED_LISTS[path])}
        return {
            "/path": {"directory": self.run.folder, "worktree": Path(self.run.folder).anchor},
            "/global/health": {"healthy": True, "version": self.version},
            "/api/health": {"healthy": True},
            "/config": {},
            "/session": [self._info(each) for each in self._sessions(query)],
            "/session/status": self._statuses,
        }.get(path)


class EarlyOpenCode1(OpenCode1):
    """It states no version, lists no requests, ignores queries, and has other names in events."""

    version = "1.0.185"
    request_kinds = ("permission",)

    def ask(self, session: str, kind: str = "permission") -> str:
        id = f"per_{next(self.storage.numbers)}"
        members: Message = {"id": id, "sessionID": session, "type": "bash", "title": "ls"}
        members |= {"messageID": "msg_1", "metadata": {}, "time": {"created": 1}}
        self._waiting[id] = Request(kind, members)
        self.emit("permission.updated", **members)
        return id

    def reply(self, id: str, *, refuses: bool = False) -> None:
        session = self._waiting.pop(id).members["sessionID"]
        response = "reject" if refuses else "once"
        self.emit("permission.replied", sessionID=session, permissionID=id, response=response)

    def _is_api(self, path: str) -> bool:
        return path.startswith("/session") or path in ("/path", "/config")

    def _sessions(self, query: Mapping[str, str]) -> list[Session]:
        return self.storage.newest_first()
