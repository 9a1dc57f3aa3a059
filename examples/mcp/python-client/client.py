"""An MCP client of both eras, which calls each read-only tool of a server. Its argument is the
server's program, or its URL."""

import itertools
import sys
from pathlib import Path
from typing import Any

from transports import Http, Stdio

Json = dict[str, Any]

HANDSHAKE = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
STATELESS = "2026-07-28"
KEY = "io.modelcontextprotocol/"
ABOUT = {"name": "tour", "version": "1.0"}
CAPABILITIES: Json = {"roots": {}}


class Refused(Exception):
    pass


class Client:
    def __init__(self, server: str) -> None:
        self._wire = Http(server) if server.startswith("http://") else Stdio(server)
        self._ids = itertools.count(1)
        self._revision: str | None = STATELESS

    def _send(self, message: Json) -> None:
        headers = {"MCP-Protocol-Version": self._revision} if self._revision else {}
        if self._revision == STATELESS and "method" in message:
            meta = {f"{KEY}protocolVersion": STATELESS, f"{KEY}clientCapabilities": {}}
            message["params"] |= {"_meta": meta}
            headers["Mcp-Method"] = message["method"]
            headers |= {"Mcp-Name": name} if (name := message["params"].get("name")) else {}
        self._wire.send({"jsonrpc": "2.0", **message}, headers)

    def _serve(self, request: Json) -> None:
        results = {"ping": {}, "roots/list": {"roots": [{"uri": Path.cwd().as_uri()}]}}
        if request["method"] in results:
            self._send({"id": request["id"], "result": results[request["method"]]})
        else:
            self._send({"id": request["id"], "error": {"code": -32601, "message": "unknown"}})

    def request(self, method: str, **params: Any) -> Json:
        self._send({"id": (id := next(self._ids)), "method": method, "params": params})
        while "method" in (message := self._wire.receive()) or message.get("id") != id:
            if "method" in message and "id" in message:
                self._serve(message)
        if "error" in message:
            raise Refused(message["error"]["code"])
        result: Json = message["result"]
        if result.get("resultType") == "input_required":
            return self.request(method, **params | {"requestState": result["requestState"]})
        return result

    def open(self) -> Json:
        """Gives the server's capabilities."""
        try:
            return dict(self.request("server/discover")["capabilities"])
        except Refused:
            self._revision = None
        offer = {"protocolVersion": HANDSHAKE[0], "capabilities": CAPABILITIES}
        result = self.request("initialize", **offer, clientInfo=ABOUT)
        if result["protocolVersion"] not in HANDSHAKE:
            sys.exit(f"the server speaks {result['protocolVersion']}")
        self._revision = result["protocolVersion"]
        self._send({"method": "notifications/initialized"})
        return dict(result["capabilities"])

    def tools(self) -> list[Json]:
        page = self.request("tools/list")
        found = list(page["tools"])
        while "nextCursor" in page:
            page = self.request("tools/list", cursor=page["nextCursor"])
            found += page["tools"]
        return found


client = Client(sys.argv[1])
for tool in client.tools() if "tools" in client.open() else ():
    if tool.get("annotations", {}).get("readOnlyHint"):
        print(tool["name"], client.request("tools/call", name=tool["name"], arguments={}))
