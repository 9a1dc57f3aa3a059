"""Runs a plugin's own commands, so that what they send is judged."""

import time
from pathlib import Path

from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Skip
from plugwire.errors import suggestion
from plugwire.protocol.versioning import Version, read_version
from plugwire.session.monitor import shown
from plugwire.session.peer import Peer

_TEXT = "The first line.\nThe second line.\n"
_SELECTION = {"start": {"line": 1, "character": 4}, "end": {"line": 1, "character": 10}}
_PROMPTS = 5
"""A menu that comes back after each choice must end."""
_LONGEST = 30
"""Seconds for all commands together. Later ones are still run, but not waited for."""
_AFTERWARDS = 0.05


async def _open_a_document(peer: Peer) -> None:
    """Many commands are about the selection, and do nothing without one."""
    document = Path(peer.workspace, "example.txt")
    document.write_text(_TEXT, encoding="utf-8")
    place = [document.as_uri(), {"selection": _SELECTION}]
    await peer.act("run_command", command="vscode.open", args=place)


def _check_names(peer: Peer) -> None:
    protocol, link = peer.protocol, peer.link
    stated = read_version(link.stated_version())
    if stated and stated > Version(protocol.major, protocol.minor):
        return
    for message in link.log:
        if message.sender == peer.role and protocol.is_undeclared(message.name):
            hint = suggestion(message.name or "", protocol.sent_by(peer.role))
            expected = f"a declared message, which `{message.name}` is not{hint}"
            peer.scene.report("MSG-COMMANDS", expected, shown(message))


async def _listed(peer: Peer) -> list[str]:
    if not peer.scene.driver.is_connected:
        return []
    try:
        await peer.scene.need("list_commands", "run_command")
    except Skip:
        return []
    await _open_a_document(peer)
    listed: list[str] = (await peer.act("list_commands")).get("commands", [])
    return listed


async def run_each(peer: Peer) -> None:
    """If the testee's driver has any. A command may end the connection, or make another."""
    driver, deadline = peer.scene.driver, time.monotonic() + _LONGEST
    commands = await _listed(peer)
    for number, command in enumerate(commands, 1):
        action = driver.begin("run_command", command=command, accept=_PROMPTS)
        await driver.answer(action, min(PATIENCE, deadline - time.monotonic()))
        is_last = number == len(commands)
        await peer.link.messages.ends_within(2 * SETTLE if is_last else _AFTERWARDS)
        _check_names(peer)
        if peer.link.ended and await peer.rejoin(SETTLE):
            await peer.link.messages.ends_within(SETTLE)
            _check_names(peer)
        elif peer.link.ended and not is_last:
            await peer.meet()
            await _open_a_document(peer)
