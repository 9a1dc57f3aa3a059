"""Makes the protocol folder of one revision from the models in the package mcp-types."""

from collections.abc import Iterator
from typing import Any

from plugwire import pointer
from plugwire.protocol.derived import DIALECT

HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""The revisions that begin with `initialize`, oldest first."""
STATELESS = "2026-07-28"
REVISIONS = (*HANDSHAKE, STATELESS)

STDIO = "stdio-lines"
HTTP = "streamable-http"

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"

SERVER_OFFERS = {
    "tools/list": "tools",
    "tools/call": "tools",
    "prompts/list": "prompts",
    "prompts/get": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resources",
    "resources/read": "resources",
    "resources/subscribe": "resources/subscribe",
    "resources/unsubscribe": "resources/subscribe",
    "logging/setLevel": "logging",
    "completion/complete": "completions",
    "notifications/tools/list_changed": "tools/listChanged",
    "notifications/prompts/list_changed": "prompts/listChanged",
    "notifications/resources/list_changed": "resources/listChanged",
    "notifications/resources/updated": "resources/subscribe",
}
"""The capability behind each message, as a pointer without its first slash."""
CLIENT_OFFERS = {
    "roots/list": "roots",
    "sampling/createMessage": "sampling",
    "elicitation/create": "elicitation",
    "notifications/roots/list_changed": "roots/listChanged",
}

# The package has one set of models for all revisions with a handshake. These tables take out what
# each revision has added: members by their model, and models from the unions that they are in.
_ADDED_MEMBERS = {
    "2025-03-26": {
        "ProgressNotificationParams": "message",
        "ServerCapabilities": "completions",
        "Tool": "annotations",
    },
    "2025-06-18": {
        "Annotations": "lastModified",
        "CallToolResult": "structuredContent",
        "ClientCapabilities": "elicitation",
        "CompleteRequestParams": "context",
        "Tool": "_meta title outputSchema",
        **dict.fromkeys(("Implementation", "PromptArgument", "PromptReference"), "title"),
        **dict.fromkeys(("Prompt", "Resource", "ResourceTemplate"), "_meta title"),
        **dict.fromkeys(("TextContent", "ImageContent", "AudioContent", "Root"), "_meta"),
        **dict.fromkeys(
            ("EmbeddedResource", "TextResourceContents", "BlobResourceContents"), "_meta"
        ),
    },
    "2025-11-25": {
        "CallToolRequestParams": "task",
        "ClientCapabilities": "tasks",
        "CreateMessageRequestParams": "task toolChoice tools",
        "ElicitRequestFormParams": "task mode",
        "Elicitation": "form url",
        "Implementation": "description icons websiteUrl",
        "Sampling": "context tools",
        "SamplingMessage": "_meta",
        "ServerCapabilities": "tasks",
        "Tool": "execution icons",
        **dict.fromkeys(("InputSchema", "OutputSchema", "RequestedSchema"), "$schema"),
        **dict.fromkeys(("Prompt", "Resource", "ResourceLink", "ResourceTemplate"), "icons"),
    },
}
_ADDED_CHOICES = {
    "2025-03-26": ("AudioContent",),
    "2025-06-18": ("ResourceLink",),
    "2025-11-25": ("ToolUseContent", "ToolResultContent", "ElicitRequestURLParams"),
}


def _tidied(schema: Any, *, is_map: bool = False) -> Any:
    """Without prose, and without the null by which a model stands for a member that is absent."""
    if isinstance(schema, list):
        return [_tidied(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if is_map:
        return {name: _tidied(each) for name, each in schema.items()}
    kept = {
        key: _tidied(each, is_map=key == "properties")
        for key, each in schema.items()
        if key not in ("title", "description", "default")
    }
    if schema.get("default", ...) is None and "anyOf" in kept:
        choices = [each for each in kept["anyOf"] if each != {"type": "null"}]
        return choices[0] if len(choices) == 1 else {"anyOf": choices}
    return kept


def _unions(schema: Any) -> Iterator[list[Any]]:
    if isinstance(schema, dict) and isinstance(schema.get("anyOf"), list):
        yield schema["anyOf"]
    if isinstance(schema, dict | list):
        for each in schema.values() if isinstance(schema, dict) else schema:
            yield from _unions(each)


def _reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}


def _take_back(models: dict[str, Any], later: str) -> None:
    for model, members in _ADDED_MEMBERS[later].items():
        for member in members.split():
            models.get(model, {}).get("properties", {}).pop(member, None)
    added = [*map(_reference, _ADDED_CHOICES[later])]
    for union in [*_unions(models)]:
        union[:] = [each for each in union if each not in added]
    if later == "2025-11-25":
        models["CancelledNotificationParams"]["required"] = ["requestId"]
        for model in ("SamplingMessage", "CreateMessageResult"):
            union = models[model]["properties"]["content"]["anyOf"]
            union[:] = [each for each in union if each.get("type") != "array"]


def _tighten(models: dict[str, Any], revision: str) -> None:
    """Where the package takes more than the specification's schema does."""
    for name in ("InputSchema", "OutputSchema") if revision != STATELESS else ():
        models[name]["properties"]["properties"]["additionalProperties"] = {"type": "object"}
    kinds = ["string", "number", "integer", "boolean", *["array"] * (revision >= "2025-11-25")]
    if "RequestedSchema" in models:
        field = {"type": "object", "properties": {"type": {"enum": kinds}}, "required": ["type"]}
        models["RequestedSchema"]["properties"]["properties"]["additionalProperties"] = field
        # The published JSON Schema has only integers here, and its TypeScript source any number.
        value = {"type": [each for each in kinds if each != "integer"], "items": {"type": "string"}}
        models["ElicitResult"]["properties"]["content"]["additionalProperties"] = value
    for members in (each.get("properties", {}) for each in models.values()):
        if SERVER_INFO_KEY in members:
            members[SERVER_INFO_KEY] = _reference("Implementation")


def _tell_results_apart(models: dict[str, Any]) -> None:
    """Any object with a `resultType` is a valid InputRequiredResult, which would excuse all."""
    models["InputRequiredResult"]["properties"]["resultType"] = {"const": "input_required"}
    # The published JSON Schema lacks null and fractions here, and its TypeScript source has them.
    models["JSONValue"] = True
    models["RequestMetaObject"]["properties"][VERSION_KEY]["examples"] = [STATELESS]


def _states(messages: dict[str, Any]) -> dict[str, Any]:
    asking = [each for each in CLIENT_OFFERS if "result" in messages.get(each, ())]

    def state(name: str, rule: str, host: dict[str, str], plugin: dict[str, str]) -> dict[str, Any]:
        return {
            "host": {"ping": name, "server/discover": name, **host},
            "plugin": {"*": name, **plugin},
            "rules": {"host": rule, "plugin": "MCP-SERVER-WAITS"},
        }

    outcomes = {"initialize.reply": "answered", "initialize.error": "new"}
    return {
        "new": state("new", "MCP-INITIALIZE-FIRST", {"initialize": "opening"}, {}),
        "opening": state("opening", "MCP-CLIENT-WAITS", {}, outcomes),
        "answered": state(
            "answered", "MCP-INITIALIZED", {"notifications/initialized": "ready"}, {}
        ),
        "ready": state(
            "ready", "MCP-INITIALIZE-FIRST", {"*": "ready"}, dict.fromkeys(asking, "ready")
        ),
    }


def _with_handshake(manifest: dict[str, Any], revision: str) -> None:
    messages = manifest["messages"]
    for offers, place in (
        (SERVER_OFFERS, "initialize.reply#/result"),
        (CLIENT_OFFERS, "initialize#/params"),
    ):
        for name in offers.keys() & messages.keys():
            messages[name]["needs"] = f"{place}/capabilities/{offers[name]}"
    if revision == "2024-11-05":
        del messages["completion/complete"]["needs"]
    messages["server/discover"] = {
        "from": "host",
        "payload": True,
        "result": True,
        "harmful": True,
        "description": "A later client's probe. It may move a server into that client's era.",
    }
    manifest["states"] = _states(messages)
    manifest["discovery"]["session_header"] = "Mcp-Session-Id"
    manifest["handshake"] = {
        "message": "initialize",
        "version": "/params/protocolVersion",
        "scheme": [revision, *(each for each in reversed(HANDSHAKE) if each != revision)],
        "mismatch": "negotiate",
    }


def negotiation_rule(revision: str) -> str:
    return "MCP-NEGOTIATED" if revision >= "2025-06-18" else "MCP-NEGOTIATED-EARLY"


def _messages_and_models(revision: str) -> tuple[dict[str, Any], dict[str, Any]]:
    from mcp_types import methods
    from pydantic import TypeAdapter

    tables: Any = {
        ("host", ""): {**methods.CLIENT_REQUESTS, **methods.CLIENT_NOTIFICATIONS},
        ("plugin", ""): {**methods.SERVER_REQUESTS, **methods.SERVER_NOTIFICATIONS},
        ("host", "result"): methods.SERVER_RESULTS,
        ("plugin", "result"): methods.CLIENT_RESULTS,
    }
    wanted: Any = [
        ((name, *kind), "validation", TypeAdapter(model))
        for kind, table in tables.items()
        for (name, its_revision), model in table.items()
        if its_revision == revision
    ]
    schemas: Any
    schemas, shared = TypeAdapter.json_schemas(wanted)
    models, messages = _tidied(shared["$defs"], is_map=True), dict[str, Any]()
    for ((name, sender, part), _), schema in schemas.items():
        message = messages.setdefault(name, {"from": sender})
        message["from"] = sender if message["from"] == sender else "both"
        if not part:
            whole = models[schema["$ref"].rpartition("/")[2]]
            schema = whole["properties"]["params"]
            message |= {} if "params" in whole["required"] else {"payload_optional": True}
        key = f"{name.replace('/', '.')}.{part or 'params'}"
        models[key], message[part or "payload"] = schema, f"types.json#/$defs/{key}"
    return messages, models


def files(revision: str) -> dict[str, Any]:
    messages, models = _messages_and_models(revision)
    probe = "server/discover" if revision == STATELESS else "ping"
    manifest = {
        "format": 2,
        "name": "mcp",
        "version": "1.0",
        "description": f"The Model Context Protocol, revision {revision}",
        "roles": {"host": "client", "plugin": "server"},
        "binding": [STDIO, HTTP],
        "discovery": {"listener": "plugin", "port_env": "PORT", "path": "/mcp"},
        "cancel": {
            "message": "notifications/cancelled",
            "id": "/params/requestId",
            "answered": False,
        },
        "failures": [{"/result/isError": True}],
        "probe": {"host": [probe], "plugin": [] if revision == STATELESS else [probe]},
        "rules": {
            "valid": "MCP-VALID",
            "answered": "MCP-ANSWERS",
            "needs": negotiation_rule(revision),
        },
        "messages": messages,
    }
    messages["tools/call"]["harmful"] = True
    waiting = ("tools/call", "subscriptions/listen", "sampling/createMessage", "elicitation/create")
    for name in messages.keys() & waiting:
        messages[name]["answer_within_ms"] = None
    for name in (each for each in SERVER_OFFERS if "result" in messages.get(each, ())):
        messages[name]["errors"] = [-32602]
    _tighten(models, revision)
    if call := pointer.get(models, "/Tools/properties/call"):
        # Left in place, it would want the same C name as the message `tools/call`.
        models["TaskSupport"] = call
        models["Tools"]["properties"]["call"] = _reference("TaskSupport")
    if revision == STATELESS:
        _tell_results_apart(models)
    else:
        _with_handshake(manifest, revision)
        for later in (each for each in HANDSHAKE if each > revision):
            _take_back(models, later)
    return {"protocol.json": manifest, "types.json": {"$schema": DIALECT, "$defs": models}}
