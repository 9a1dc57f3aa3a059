"""Streamable HTTP, on loopback."""

import base64
import contextlib
import json
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from notes import Refusal
from session import HANDSHAKE, VERSION, Session, failure, meta_of

STATUSES = {-32700: 400, -32600: 400}
STATELESS_STATUSES = STATUSES | {-32601: 404, -32602: 400, -32022: 400}

sessions: dict[str, Session] = {}


def decoded(header: str | None) -> str | None:
    if header and header.startswith("=?base64?") and header.endswith("?="):
        with contextlib.suppress(ValueError):
            return base64.b64decode(header[9:-2]).decode()
    return header


class Handler(BaseHTTPRequestHandler):
    def _reply(self, status: int, body: str = "", kind: str = "", session: str = "") -> None:
        self.send_response(status)
        for name, value in (("Content-Type", kind), ("Mcp-Session-Id", session)):
            if value:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def _mirrors(self, message: Any) -> bool:
        wanted = {"MCP-Protocol-Version": meta_of(message)[VERSION]}
        wanted["Mcp-Method"] = message.get("method")
        if message.get("method") in ("tools/call", "prompts/get", "resources/read"):
            wanted["Mcp-Name"] = message["params"].get("name", message["params"].get("uri"))
        return all(decoded(self.headers[name]) == value for name, value in wanted.items())

    def _serve(self, session: Session, body: bytes, statuses: dict[int, int], id: str = "") -> None:
        sent: list[Any] = []
        session.take(body, sent.append)
        if not sent:
            self._reply(202)
        elif len(sent) == 1 and "method" not in sent[0]:
            code = sent[0]["error"]["code"] if "error" in sent[0] else 0
            self._reply(statuses.get(code, 200), json.dumps(sent[0]), "application/json", id)
        else:
            events = "".join(f"data: {json.dumps(each)}\n\n" for each in sent)
            self._reply(200, events, "text/event-stream", id)

    def do_POST(self) -> None:
        body, message = self.rfile.read(int(self.headers["Content-Length"] or 0)), None
        with contextlib.suppress(ValueError, RecursionError):
            message = json.loads(body)
        origin, id = self.headers["Origin"], self.headers["Mcp-Session-Id"]
        if origin and urlsplit(origin).hostname not in ("localhost", "127.0.0.1"):
            self._reply(403)
        elif isinstance(message, dict) and VERSION in meta_of(message):
            if self._mirrors(message):
                self._serve(Session(), body, STATELESS_STATUSES)
            else:
                refusal = failure(message.get("id"), Refusal(-32020, "a header does not match"))
                self._reply(400, json.dumps(refusal), "application/json")
        elif isinstance(message, dict) and message.get("method") == "initialize" and not id:
            sessions[id := secrets.token_hex(16)] = Session()
            self._serve(sessions[id], body, STATUSES, id)
        elif not id:
            self._reply(400, "the session's id is missing")
        elif id not in sessions:
            self._reply(404, "there is no such session")
        elif self.headers.get("MCP-Protocol-Version", HANDSHAKE[0]) not in HANDSHAKE:
            self._reply(400, "there is no such revision")
        else:
            self._serve(sessions[id], body, STATUSES)

    def do_GET(self) -> None:
        self._reply(405)

    def do_DELETE(self) -> None:
        self._reply(200 if sessions.pop(self.headers["Mcp-Session-Id"], None) else 404)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def serve(port: int) -> None:
    Server(("127.0.0.1", port), Handler).serve_forever()
