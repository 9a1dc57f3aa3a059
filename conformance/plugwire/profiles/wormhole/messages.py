"""The profile's messages."""

from typing import Any

Message = dict[str, Any]


def intent(method: str, **params: Any) -> Message:
    return {"jsonrpc": "2.0", "method": method} | ({"params": params} if params else {})


CLOSE = intent("editor/close")
ZEN = intent("editor/toggleZenMode")
UNKNOWN = intent("plugwire/unknown")

CLOSE_COMMAND = "workbench.action.closeWindow"
ZEN_COMMAND = "workbench.action.toggleZenMode"
