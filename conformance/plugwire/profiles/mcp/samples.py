"""What the runner says as a server: one tool, one prompt and one resource."""

from typing import Any

from plugwire.envelopes.jsonrpc import notification, sample_reply, sample_request
from plugwire.profiles.mcp.definitions import (
    CAPABILITIES_KEY,
    SERVER_INFO_KEY,
    STATELESS,
    VERSION_KEY,
)
from plugwire.profiles.mcp.headers import MARK

ABOUT = {"name": "plugwire", "version": "1"}
TEXT = {"type": "text", "text": "plugwire"}

_URI = "plugwire://notes/first"


def tool(revision: str) -> dict[str, Any]:
    text = {"type": "string"} | ({MARK: "Text"} if revision == STATELESS else {})
    return {
        "name": "echo",
        "description": "Gives a text.",
        "inputSchema": {"type": "object", "properties": {"text": text}},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }


def results(revision: str) -> dict[str, Any]:
    offers = ("tools", "prompts", "resources", "logging", "completions")
    capabilities: dict[str, Any] = {each: {} for each in offers}
    cached: dict[str, Any] = {
        "tools/list": {"tools": [tool(revision)]},
        "prompts/list": {"prompts": [{"name": "greet"}]},
        "resources/list": {"resources": [{"uri": _URI, "name": "first"}]},
        "resources/templates/list": {"resourceTemplates": []},
        "resources/read": {"contents": [{"uri": _URI, "text": "plugwire"}]},
    }
    others: dict[str, Any] = {
        "tools/call": {"content": [TEXT]},
        "prompts/get": {"messages": [{"role": "user", "content": TEXT}]},
        "completion/complete": {"completion": {"values": ["plugwire"]}},
    }
    if revision != STATELESS:
        about = {"protocolVersion": revision, "capabilities": capabilities, "serverInfo": ABOUT}
        return cached | others | {"initialize": about, "ping": {}, "logging/setLevel": {}}
    cached["server/discover"] = {"supportedVersions": [revision], "capabilities": capabilities}
    cached = {name: each | {"ttlMs": 0, "cacheScope": "public"} for name, each in cached.items()}
    common = {"resultType": "complete", "_meta": {SERVER_INFO_KEY: ABOUT}}
    return {name: each | common for name, each in (cached | others).items()}


def given(revision: str) -> dict[str, Any]:
    """For what plays either role without a peer of this profile's."""
    found = {f"{name}.reply": sample_reply(each) for name, each in results(revision).items()}
    if revision == STATELESS:
        meta = {VERSION_KEY: revision, CAPABILITIES_KEY: {}}
        return found | {"server/discover": sample_request("server/discover", _meta=meta)}
    offer = {"protocolVersion": revision, "capabilities": {}, "clientInfo": ABOUT}
    return found | {
        "initialize": sample_request("initialize", **offer),
        "notifications/initialized": notification("notifications/initialized", {}),
        "ping": sample_request("ping"),
    }
