"""A protocol folder: its protocol.json and its schemas."""

import logging
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from plugwire import files, pointer, resources
from plugwire.errors import UsageError, suggestion
from plugwire.oracle import Schema

_POINTERS = {"websocket": ("/type", "/request_id"), "socketio": ("/0", "")}


def _without_closures(schema: Any) -> Any:
    """plugwirec only warns about a member that it does not know, so we must not refuse one."""
    if not isinstance(schema, dict):
        return schema
    return {
        name: _without_closures(value)
        for name, value in schema.items()
        if (name, value) != ("additionalProperties", False)
    }


def _unknown_members(manifest: Any, rules: Any) -> Iterator[str]:
    """A misspelt `answered_by` would otherwise leave every answer unchecked, without a word."""
    inner = {name: rules["properties"][name] for name in ("discovery", "handshake")}
    objects = [
        ("", manifest, rules),
        *((f" in {name}", manifest.get(name, {}), schema) for name, schema in inner.items()),
        *(
            (f" in the message {name!r}", message, rules["$defs"]["message"])
            for name, message in manifest["messages"].items()
        ),
    ]
    for place, members, schema in objects:
        known = schema["properties"]
        for name in members:
            if name not in known:
                yield f"{name!r} means nothing{place}{suggestion(name, known)}"


class Protocol:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / "protocol.json"
        self._manifest = files.read_json(self._path)
        rules = _without_closures(files.read_json(resources.SCHEMAS / "protocol.schema.json"))
        if fault := Schema(rules).fault(self._manifest):
            raise UsageError(f"{self._path}: {fault}")
        for warning in _unknown_members(self._manifest, rules):
            logging.getLogger("plugwire").warning("%s: warning: %s", self._path, warning)
        self.name: str = self._manifest["name"]
        self.version: str = self._manifest["version"]
        self.major, self.minor = map(int, self.version.split(".")[:2])
        self.binding: str = self._manifest.get("binding", "websocket")
        self.handshake: dict[str, str] | None = self._manifest.get("handshake")
        tag, id = _POINTERS.get(self.binding, ("/method", "/id"))
        self.tag: str = self._manifest.get("tag", tag)
        self.id: str = self._manifest.get("id", id)
        self.rejects_unknown: bool = self._manifest.get("unknown_messages") == "reject"
        self.discovery: dict[str, Any] = self._manifest.get("discovery", {})
        self.constants: dict[str, Any] = self._manifest.get("constants", {})
        self.messages: dict[str, dict[str, Any]] = self._manifest["messages"]

        references = dict(self._manifest.get("types", {}))
        for name, message in self.messages.items():
            references[name] = message["schema"]
            if "reply" in message:
                references[f"{name}.reply"] = message["reply"]
        self.schemas = {name: Schema.at(self._path, each) for name, each in references.items()}

    def name_of(self, message: Any) -> str | None:
        name = pointer.get(message, self.tag)
        return name if isinstance(name, str) else None

    def sends(self, role: str, message: object) -> bool:
        declared = self.messages.get(message) if isinstance(message, str) else None
        return declared is not None and declared["from"] in (role, "both")


@cache
def built_in(name: str, major: int = 1) -> Protocol:
    return Protocol(resources.SCHEMAS / name / f"v{major}")
