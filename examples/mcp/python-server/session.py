"""One client's messages, in either era of the protocol. It knows no transport."""

import json
from collections.abc import Callable
from typing import Any

import notes
from notes import Json, Refusal

HANDSHAKE = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
STATELESS = "2026-07-28"
KEY = "io.modelcontextprotocol/"
VERSION = f"{KEY}protocolVersion"
ABOUT = {"name": "notes", "version": "1.0"}
CAPABILITIES: Json = {
    "tools": {"listChanged": True},
    "resources": {},
    "prompts": {},
    "completions": {},
    "logging": {},
}
LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]

Send = Callable[[Any], None]


def meta_of(message: Any) -> Json:
    params = message.get("params") if isinstance(message, dict) else None
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta if isinstance(meta, dict) else {}


def failure(id: Any, refusal: Refusal) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": refusal.error}


def notification(method: str, **params: Any) -> Json:
    return {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params}


def checked_level(level: Any) -> str:
    if level not in LEVELS:
        raise Refusal(-32602, "there is no such level")
    return str(level)


class Session:
    def __init__(self) -> None:
        self.revision = ""
        self.level = "info"

    def _offer(self, request: Json, level: str | None, send: Send) -> Json:
        """What both eras have."""
        method, params, meta = request["method"], request.get("params", {}), meta_of(request)

        def report(step: int) -> None:
            if isinstance(token := meta.get("progressToken"), str | int):
                send(notification("progress", progressToken=token, progress=step, total=2))
            if level in LEVELS[:2]:
                send(notification("message", level="info", data=f"step {step}"))

        match method:
            case "tools/list":
                return notes.page("tools", notes.TOOLS, params)
            case "resources/list":
                return notes.page("resources", notes.RESOURCES, params)
            case "prompts/list":
                return notes.page("prompts", notes.PROMPTS, params)
            case "tools/call":
                return notes.call_tool(params, report)
            case "resources/read":
                return notes.read_resource(params, -32602 if meta.get(VERSION) else -32002)
            case "prompts/get":
                return notes.get_prompt(params)
            case "completion/complete":
                return notes.complete(params)
        raise Refusal(-32601, "there is no such method")

    def _with_handshake(self, request: Json, send: Send) -> Json:
        params = request.get("params", {})
        match request["method"]:
            case "initialize":
                asked = notes.string(params, "protocolVersion")
                self.revision = asked if asked in HANDSHAKE else HANDSHAKE[0]
                about = {"capabilities": CAPABILITIES, "serverInfo": ABOUT}
                return {"protocolVersion": self.revision, **about}
            case "ping":
                return {}
            case "logging/setLevel":
                self.level = checked_level(params.get("level"))
                return {}
        return self._offer(request, self.level, send)

    def _stateless(self, request: Json, send: Send) -> Json | None:
        method, meta = request["method"], meta_of(request)
        if meta[VERSION] != STATELESS:
            versions = {"requested": str(meta[VERSION]), "supported": [STATELESS, *HANDSHAKE]}
            raise Refusal(-32022, "that revision is not supported", versions)
        if f"{KEY}clientCapabilities" not in meta:
            raise Refusal(-32602, "the client's capabilities are missing")
        level = checked_level(meta[f"{KEY}logLevel"]) if f"{KEY}logLevel" in meta else None
        if method == "subscriptions/listen":
            # The lists never change, so there is nothing to grant, and it stays open in silence.
            own = {f"{KEY}subscriptionId": request["id"]}
            send(notification("subscriptions/acknowledged", notifications={}, _meta=own))
            return None
        if method == "server/discover":
            result: Json = {"supportedVersions": [STATELESS], "capabilities": CAPABILITIES}
        else:
            result = self._offer(request, level, send)
        if method.endswith(("/list", "/read", "/discover")):
            result |= {"ttlMs": 0, "cacheScope": "public"}
        return result | {"resultType": "complete", "_meta": {f"{KEY}serverInfo": ABOUT}}

    def _respond(self, message: Any, send: Send) -> Json | None:
        if not isinstance(message, dict) or not isinstance(message.get("method", ""), str):
            return failure(None, Refusal(-32600, "that is not a message"))
        if "method" not in message or "id" not in message:
            return None
        if type(id := message["id"]) not in (str, int):
            return failure(None, Refusal(-32600, "an id is a string or an integer"))
        try:
            if not isinstance(message.get("params", {}), dict):
                raise Refusal(-32602, "params must be an object")
            serve = self._stateless if VERSION in meta_of(message) else self._with_handshake
            result = serve(message, send)
        except Refusal as refusal:
            return failure(id, refusal)
        return None if result is None else {"jsonrpc": "2.0", "id": id, "result": result}

    def take(self, body: bytes, send: Send) -> None:
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            send(failure(None, Refusal(-32700, "that is not JSON")))
            return
        response: Any
        if isinstance(message, list) and message and self.revision == "2025-03-26":
            response = [found for each in message if (found := self._respond(each, send))]
        else:
            response = self._respond(message, send)
        if response:
            send(response)
