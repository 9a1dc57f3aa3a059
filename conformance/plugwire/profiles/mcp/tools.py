"""A server's tools, and which of them the runner may call. Nothing else decides that."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from plugwire import pointer
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import SetUpFault
from plugwire.errors import suggestion
from plugwire.profiles.mcp import arguments
from plugwire.profiles.mcp.schemas import ToolSchema
from plugwire.strict_json import dumps, loads


def _is_marked_harmless(definition: dict[str, Any]) -> bool:
    """A tool that does not say is taken to write, and to reach the outside world."""
    read_only = pointer.get(definition, "/annotations/readOnlyHint")
    return read_only is True and pointer.get(definition, "/annotations/openWorldHint") is False


class Tool:
    def __init__(self, scene: Scene, revision: str, definition: Any, is_harmless: bool) -> None:
        self.definition: dict[str, Any] = definition
        self.name: str = definition["name"]
        self.schema = ToolSchema(definition["inputSchema"], revision)
        calls = scene.stage.settings.own.get("call", ())
        own = [each for name, each in calls if name == self.name or fnmatchcase(self.name, name)]
        self.is_allowed = is_harmless or bool(own)
        self.needs_task = pointer.get(definition, "/execution/taskSupport") == "required"
        self._given = [loads(each) for each in own if each]
        self._scene = scene

    def _confine(self, name: str, text: str) -> str:
        return str(*loads(self._scene.confine(dumps({name: text}))).values())

    @cached_property
    def valid_arguments(self) -> list[arguments.Arguments]:
        """The user's, or else made-up ones."""
        for each in self._given:
            if fault := self.schema.fault(each):
                raise SetUpFault(f"--call {self.name}: its `inputSchema` refuses that: {fault}")
        return self._given or arguments.valid(self.schema, self._confine)

    @property
    def obstacle(self) -> str | None:
        """Why it is not called."""
        if not self.is_allowed:
            return "not marked read-only and closed-world, so allow them with --call NAME"
        if self.needs_task:
            return "to be called only as tasks, which the runner does not do"
        return None if self.valid_arguments else "in need of arguments, as --call 'NAME={...}'"


def read(scene: Scene, revision: str, listed: Sequence[dict[str, Any]]) -> list[Tool]:
    doubtful = {each["name"] for each in listed if not _is_marked_harmless(each)}
    return [Tool(scene, revision, each, each["name"] not in doubtful) for each in listed]


def check_names(scene: Scene, tools: Sequence[Tool]) -> None:
    names = [each.name for each in tools]
    for wanted, _ in scene.stage.settings.own.get("call", ()):
        if not any(each == wanted or fnmatchcase(each, wanted) for each in names):
            raise SetUpFault(f"--call {wanted}: there is no such tool{suggestion(wanted, names)}")
