"""The profile's messages, and how it fits its binding."""

from pathlib import Path
from typing import Any

from plugwire.bindings.socketio.link import Dialect
from plugwire.engine.scene import Scene

AWKWARD_STRINGS = ["", "a\0b", 'é€🔌"\\/\n\t\u2028', "\x1e"]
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


DIALECT = Dialect(
    auth=lambda name: auth(workspace_path(name)),
    probe=lambda padding: command("plugwire.probe", [padding] if padding else None),
    other_probe=command("plugwire.other", ["one"]),
    succeeded=lambda ack: ack[0]["success"],
    probe_timeout="command_timeout_ms",
    return_timeout="back_within_ms",
    first_retry="first_retry_ms",
    longest_retry="longest_retry_ms",
    transport_rule="CH-TRANSPORT",
    auth_rule="CH-AUTH",
    admit_rule="CH-ADMIT",
    event_rule="CH-COMMAND",
    answer_rule="CH-ACK",
    reply_rule="CH-ACK-SHAPE",
)
