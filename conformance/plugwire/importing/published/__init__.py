"""The files that the publishers of MCP, LSP, DAP and ACP give out."""

from pathlib import Path
from typing import Any

from plugwire import files
from plugwire.importing.draft import Draft


def add_known(draft: Draft, name: str) -> None:
    """What the specification says only in prose, from the file of that name beside this one."""
    known: dict[str, Any] = files.read_json(Path(__file__).with_name(f"{name}.json"))
    for message, members in known.pop("messages").items():
        draft.messages.get(message, {}).update(members)
    draft.members = known | draft.members
