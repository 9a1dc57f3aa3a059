"""The profile's messages."""

from pathlib import Path
from typing import Any

from plugwire.engine.scene import Scene

AWKWARD_STRINGS = ["", "a\0b", 'é€🔌"\\/\n\t\u2028', "\x1e", "%20 %s %n $& {0}"]
PLAIN_VALUES = [1, -2.5, "text", True, False, 0, [], {}, [1, [2]], {"a": {"b": "c"}}]


def command(name: str, args: list[Any] | None = None) -> list[Any]:
    return ["command", {"command": name} | ({} if args is None else {"args": args})]


def workspace_path(name: str) -> str:
    """Absolute on this system, and not meant to exist."""
    return str(Path(Path.cwd().anchor, "plugwire-absent", name))


def auth(path: Any) -> dict[str, Any]:
    return {"workspacePath": path}


def wrong_arguments(scene: Scene, name: str) -> list[str]:
    """The invalid vectors of an event in which only its argument is wrong.

    Other faults make it another event, or none.
    """
    return [
        each.text
        for each in scene.vectors(name, valid=False)
        if each.rule != "syntax" and each.pointer.split("/")[1:2] == ["1"]
    ]


def samples(scene: Scene) -> dict[str, Any]:
    return {"auth": auth(scene.workspace), "command": command("plugwire.probe")}
