"""How the host of any profile on stdio starts and ends its plugin."""

import asyncio

from plugwire.bindings.stdio.as_plugin import Host
from plugwire.bindings.stdio.plugin_cases import EXIT_SECONDS
from plugwire.bindings.stdio.rpc import code_of
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip


@case(covers=["RPC-INITIALIZE"])
async def waits_for_initialize(host: Host) -> None:
    """The plugin takes its time over `initialize`, and the host sends nothing else meanwhile."""
    initialize = await host.launch()
    await asyncio.sleep(min(2 * SETTLE, host.scene.seconds(host.dialect.call_timeout) / 4))
    host.welcome(host.link, initialize)
    await host.link.still_answers("RPC-ANSWER")


@case(covers=["RPC-INITIALIZE"])
async def refused_host_sends_nothing(host: Host) -> None:
    """The plugin answers `initialize` with `version_mismatch`."""
    initialize = await host.launch()
    host.scene.allow_exit()
    data = {"protocolVersion": f"{host.scene.protocol.major + 1}.0"}
    host.link.refuse(initialize, code_of("version_mismatch"), "Update the host", data)
    await host.link.responses.ends_within(3 * SETTLE)


@case(covers=["RPC-PLUGIN-GONE"])
async def outlives_its_plugin(host: Host) -> None:
    """The plugin exits with code 1, halfway through a frame."""
    link = await host.start_working()
    host.scene.forbid_exit("RPC-PLUGIN-GONE")
    link.write(b'Content-Length: 90\r\n\r\n{"jsonrpc":')
    link.close()
    await asyncio.sleep(3 * SETTLE)


@case(covers=["RPC-HOST-ENDS"], needs=["shutdown"], waits=5)
async def shutdown_ends_the_plugin(host: Host) -> None:
    """The host shuts down, and the plugin does not exit when its input ends."""
    link = await host.start_working()
    if link.process is None:
        raise Skip("needs a host whose plugin's process the runner can see")
    host.scene.allow_exit()
    await host.scene.act("shutdown")
    if not await link.responses.ends_within(PATIENCE):
        raise Broken("RPC-HOST-ENDS", "the plugin's input ends", f"nothing for {PATIENCE:g} s")
    if not await system.ends_within(link.process, EXIT_SECONDS):
        raise Broken("RPC-HOST-ENDS", "the plugin is ended", f"it runs after {EXIT_SECONDS:g} s")
