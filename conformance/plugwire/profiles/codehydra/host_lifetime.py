"""How a host starts its editor, and how it shuts down."""

import asyncio
import contextlib
import sys
from pathlib import Path

from plugwire.bindings.socketio.as_plugin import HostLink
from plugwire.bindings.socketio.packets import Kind
from plugwire.engine import system, transcript
from plugwire.engine.case import case
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SLACK
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.host import CommandHost
from plugwire.wire import launch

_EDITOR = Path(__file__).with_name("stand_in_editor.py")


async def _start_editor(host: CommandHost) -> tuple[str, Inbox[str]]:
    """Returns what the editor found in the variable, and an inbox that ends when it does."""
    scene = host.scene
    reports: Inbox[str] = Inbox()

    async def serve(reader: asyncio.StreamReader, _: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            reports.put((await reader.readline()).decode(errors="replace").strip())
            await reader.read()
        scene.transcript.add(transcript.NOTE, "the editor has ended")
        reports.end("the editor has ended")

    listener = await scene.listen(scene.reserve_port(), serve)
    variable = scene.protocol.discovery["port_env"]
    await scene.act(
        "start_editor", command=[sys.executable, "-I", str(_EDITOR), str(listener.port), variable]
    )
    found = await reports.take(scene.stage.settings.start_timeout)
    if found is None:
        raise Broken("CH-EDITOR-PORT", "the editor is started", "it never ran")
    return found, reports


@case(covers=["CH-EDITOR-PORT"], needs=["start_editor"], fresh=True)
async def editor_is_told_the_port(host: CommandHost) -> None:
    """The runner has the host start a program as its editor, and checks the port in that program's
    environment."""
    variable = host.protocol.discovery["port_env"]
    # An editor that inherited it from the runner would show nothing.
    await host.launch({} if host.scene.port_variable == variable else {variable: ""})
    found, _ = await _start_editor(host)
    if found != str(host.scene.port):
        raise Broken("CH-EDITOR-PORT", f"{variable}={host.scene.port}", f"{variable}={found}")


async def _shut_down(host: CommandHost, *links: HostLink) -> None:
    host.scene.allow_exit()
    host.scene.driver.begin("shutdown")
    for link in links:
        if not await link.packets.ends_within(PATIENCE + SLACK):
            raise Broken(
                "CH-SHUTDOWN", "the connection closes", f"it is open after {PATIENCE + SLACK:g} s"
            )


@case(covers=["CH-SHUTDOWN"], needs=["shutdown"])
async def shutdown_closes_everything(host: CommandHost) -> None:
    """The host is told to shut down while two plugins have joined and a third has only connected.
    The runner expects all connections and the port to close."""
    await _shut_down(host, await host.start(), await host.join(), await host.open())
    for _ in range(int(PATIENCE * 5)):
        addresses = system.loopback_addresses()
        if not any([await launch.takes_connections(each, host.scene.port) for each in addresses]):
            return
        await asyncio.sleep(0.2)
    raise Broken("CH-SHUTDOWN", "the port is closed", f"it takes connections after {PATIENCE:g} s")


@case(covers=["CH-SHUTDOWN-INVITES"], needs=["shutdown"])
async def shutdown_dismisses_nobody(host: CommandHost) -> None:
    """The host is told to shut down. The runner expects its connection to close without a
    DISCONNECT packet."""
    link = await host.start()
    await _shut_down(host, link)
    if dismissal := await link.packets.take(0, lambda each: each.kind is Kind.DISCONNECT):
        raise Broken("CH-SHUTDOWN-INVITES", "a close without DISCONNECT", str(dismissal))


@case(covers=["CH-EDITOR-FIRST"], needs=["shutdown", "start_editor"], fresh=True)
async def editor_stops_before_the_connections(host: CommandHost) -> None:
    """The host is told to shut down, and its editor takes a second to exit. The runner expects the
    editor to have exited when the plugin's connection closes."""
    link = await host.start()
    _, editor = await _start_editor(host)
    await _shut_down(host, link)
    if not await editor.ends_within(0.2):
        raise Broken(
            "CH-EDITOR-FIRST", "the editor ends first", "the connection closed while it ran"
        )
