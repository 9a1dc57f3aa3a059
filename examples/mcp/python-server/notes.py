"""What the server offers: two tools, two resources and a prompt, all about a few notes."""

import base64
import json
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

NOTES = {"note://shopping": "milk", "note://plans": "ship it"}
ICON = b"\x89PNG\r\n\x1a\n"
HARMLESS = {"readOnlyHint": True, "openWorldHint": False}
WORDS = {"type": "object", "properties": {"words": {"type": "integer"}}, "required": ["words"]}
TEXT = {
    "type": "object",
    "properties": {"text": {"type": "string", "x-mcp-header": "Text"}},
    "required": ["text"],
}
TOOLS = [
    {"name": "count_words", "inputSchema": TEXT, "outputSchema": WORDS, "annotations": HARMLESS},
    {"name": "forget_all", "inputSchema": {"type": "object"}},
]
RESOURCES = [{"uri": uri, "name": uri.removeprefix("note://")} for uri in NOTES]
PROMPTS = [{"name": "summarize", "arguments": [{"name": "topic", "required": True}]}]


class Refusal(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        self.error: Json = {"code": code, "message": message} | ({"data": data} if data else {})


def string(params: Json, name: str) -> str:
    if not isinstance(value := params.get(name), str):
        raise Refusal(-32602, f"{name} must be a string")
    return value


def text(content: str) -> Json:
    return {"type": "text", "text": content}


def page(member: str, items: list[Any], params: Json) -> Json:
    """Each has one item, and a cursor is the number of the next."""
    cursor = params.get("cursor", "0")
    if cursor not in [str(each) for each in range(len(items) or 1)]:
        raise Refusal(-32602, "no such cursor")
    start = int(cursor)
    more = {"nextCursor": str(start + 1)} if start + 1 < len(items) else {}
    return {member: items[start : start + 1], **more}


def call_tool(params: Json, report: Callable[[int], None]) -> Json:
    name, arguments = string(params, "name"), params.get("arguments")
    if name == "forget_all":
        NOTES.clear()
        return {"content": []}
    if name != "count_words":
        raise Refusal(-32602, f"there is no tool {name}")
    if not isinstance(arguments, dict) or not isinstance(arguments.get("text"), str):
        return {"content": [text("text must be a string")], "isError": True}
    for step in (1, 2):
        report(step)
    counted = {"words": len(arguments["text"].split())}
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(ICON).decode()}
    return {"content": [text(json.dumps(counted)), image], "structuredContent": counted}


def read_resource(params: Json, missing: int) -> Json:
    if (uri := string(params, "uri")) not in NOTES:
        raise Refusal(missing, "there is no such note")
    return {"contents": [{"uri": uri, "text": NOTES[uri]}]}


def get_prompt(params: Json) -> Json:
    arguments = params.get("arguments")
    if string(params, "name") != "summarize":
        raise Refusal(-32602, "there is no such prompt")
    topic = string(arguments if isinstance(arguments, dict) else {}, "topic")
    return {"messages": [{"role": "user", "content": text(f"Summarize my notes on {topic}.")}]}


def complete(params: Json) -> Json:
    reference = params.get("ref")
    if not isinstance(reference, dict) or reference.get("name") != "summarize":
        raise Refusal(-32602, "there is nothing to complete")
    return {"completion": {"values": [each["name"] for each in RESOURCES]}}
