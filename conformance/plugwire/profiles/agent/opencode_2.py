"""The API of OpenCode 2."""

import base64
import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from plugwire.envelopes.jsonrpc import Message
from plugwire.profiles.agent.opencode import Request, Server, Session, count_in


def _info(session: Session) -> Message:
    return session.common_members | {"location": {"directory": session.directory}}


class OpenCode2(Server):
    version = "2.2.5"
    events_path = "/api/event"
    statuses_path = "/api/session/active"
    payload_name = "data"
    request_kinds = ("permission", "form")

    def listen(self, port: int) -> None:
        variables = self.run.environment
        given = variables.get("OPENCODE_PASSWORD") or variables.get("OPENCODE_SERVER_PASSWORD")
        self.password = given or secrets.token_urlsafe()
        self.run.order("listen", port)
        self.run.order("print", f"server listening on http://127.0.0.1:{port}")
        if not given:
            self.run.order("print", f"server password {self.password}")

    def announce(self, id: str, kind: str = "session.created") -> None:
        info = _info(self.storage.sessions[id]) if kind == "session.created" else {}
        shown = {name: value for name, value in info.items() if name not in ("id", "time")}
        self.emit(kind, sessionID=id, **shown)

    def fork(self, origin: str) -> str:
        """A fork is a root, although its event names a parent."""
        id = self.storage.add(self.run.folder)
        self.emit("session.forked", sessionID=id, parentID=origin)
        return id

    def remember(self, id: str, kind: str) -> Message:
        status = self._statuses[id] = {"type": "running"}
        if kind not in ("busy", "retry"):
            del self._statuses[id]
            self._forget_requests(id)
        return status

    def set_status(self, id: str, kind: str) -> None:
        """`kind` may also be `failed` or `interrupted`."""
        self.remember(id, kind)
        name = {"busy": "started", "idle": "succeeded"}.get(kind, kind)
        self.emit(f"session.execution.{name}", sessionID=id)

    def ask(self, session: str, kind: str = "permission") -> str:
        id = f"{'frm' if kind == 'form' else 'per'}_{next(self.storage.numbers)}"
        members: Message = {"id": id, "sessionID": session}
        self._waiting[id] = Request(kind, members)
        if kind == "form":
            members |= {"title": "Questions", "fields": [{"key": "q0", "type": "string"}]}
            self.emit("form.created", form=members)
        else:
            members |= {"action": "shell", "resources": ["ls"]}
            self.emit("permission.asked", **members)
        return id

    def reply(self, id: str, *, refuses: bool = False) -> None:
        request = self._waiting.pop(id)
        session = request.members["sessionID"]
        if request.kind == "permission":
            reply = "reject" if refuses else "once"
            self.emit("permission.replied", sessionID=session, requestID=id, reply=reply)
        elif refuses:
            self.emit("form.cancelled", id=id, sessionID=session)
        else:
            self.emit("form.replied", id=id, sessionID=session, answer={"q0": "This"})

    def _is_api(self, path: str) -> bool:
        return path.startswith("/api/")

    def _needs_password(self, path: str) -> bool:
        return self._is_api(path)

    def _page(self, query: Mapping[str, str]) -> Message:
        """A cursor stands for the whole query, and the place in its result."""
        try:
            cursor = base64.urlsafe_b64decode(query.get("cursor", "") + "==").decode()
        except ValueError:
            cursor = ""
        query = {**dict(parse_qsl(cursor)), **query}
        chosen = [
            each
            for each in self.storage.newest_first(query.get("directory"))
            if query.get("parentID") in (None, each.parent or "null")
            and query.get("archived") in (None, str(each.is_archived).lower())
        ]
        if query.get("order") == "asc":
            chosen.reverse()
        start = count_in(query, "start", 0)
        page = chosen[start : start + count_in(query, "limit", 50)]
        rest = {name: query[name] for name in query if name not in ("cursor", "limit")}
        following = urlencode(rest | {"start": str(start + len(page))}).encode()
        cursor = base64.urlsafe_b64encode(following).decode().rstrip("=")
        cursors = {"previous": None, "next": cursor if page else None}
        return {"data": [_info(each) for each in page], "cursor": cursors}

    def _body(self, method: str, path: str, query: Mapping[str, str]) -> Any:
        sessions, location = self.storage.sessions, {"directory": self.run.folder}
        if method == "POST":
            return {"data": _info(sessions[self.create()])} if path == "/api/session" else None
        if session := sessions.get(path.removeprefix("/api/session/")):
            return {"data": _info(session)}
        return {
            "/api/info": {"version": self.version, "pid": 1, "urls": [], "paths": {"tmp": "/tmp"}},
            "/api/location": location,
            "/api/session": self._page(query),
            "/api/session/active": {"data": self._statuses},
            "/api/permission/request": {"location": location, "data": self._listed("permission")},
            "/api/form": {"location": location, "data": self._listed("form")},
        }.get(path)


class UnknownOpenCode(OpenCode2):
    """Nobody can know that its messages mean what they did."""

    version = "99.0.0"
