"""How the host of any profile on stdio starts and ends its plugin."""

import asyncio

from plugwire.bindings.stdio.as_plugin import Host
from plugwire.bindings.stdio.plugin_cases import EXIT_SECONDS
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Message, code_of
from plugwire.protocol import USUAL_ANSWER_SECONDS
from plugwire.session.conditions import can_be_probed, host_initializes
from plugwire.wire import relay


async def _hear_out(host: Host) -> Message:
    """Starts the host, and returns its `initialize`, which has yet to be answered."""
    await host.arrive()
    return await host.link.request(host.protocol.opening[0], "RPC-INITIALIZE")


@case(covers=["RPC-INITIALIZE"], only=host_initializes)
async def waits_for_initialize(host: Host) -> None:
    """The runner delays its answer to `initialize`, and expects the host to send nothing else
    meanwhile."""
    initialize = await _hear_out(host)
    limit = host.protocol.answer_seconds(initialize["method"]) or USUAL_ANSWER_SECONDS
    await asyncio.sleep(min(2 * SETTLE, limit / host.scene.stage.settings.time_scale / 4))
    await host.greet(host.link)
    await host.expect_work()


@case(covers=["RPC-INITIALIZE"], only=host_initializes)
async def refused_host_sends_nothing(host: Host) -> None:
    """The runner answers `initialize` with the error `version_mismatch`, and expects the host to
    send no ordinary request afterwards."""
    initialize = await _hear_out(host)
    # A host that needs its plugin may end with a failure.
    host.scene.allow_exit(codes=(0, 1) if host.may_finish else (0,))
    data = {"protocolVersion": f"{host.scene.protocol.major + 1}.0"}
    host.link.refuse(initialize, code_of("version_mismatch"), "Update the host", data)
    await host.link.responses.ends_within(3 * SETTLE)


@case(covers=["RPC-PLUGIN-GONE"])
async def outlives_its_plugin(host: Host) -> None:
    """The plugin exits with code 1 halfway through a frame. The runner expects the host not to
    crash."""
    link = await host.meet_working()
    host.scene.allow_exit("RPC-PLUGIN-GONE", codes=(0,) * host.may_finish)
    link.write(link.frame('{"jsonrpc":'.ljust(90))[:-79])
    link.close()
    await asyncio.sleep(3 * SETTLE)


@case(covers=["RPC-STDERR"], only=can_be_probed)
async def talkative_plugin_is_not_blocked(host: Host) -> None:
    """The plugin writes 512 KiB to its standard error and then sends a request. The runner expects
    the host to answer it."""
    link = await host.meet_working()
    link.write(relay.LOG, "(512 KiB on standard error)")
    await link.still_answers("RPC-STDERR")


@case(covers=["RPC-HOST-ENDS"], needs=["shutdown"], waits=5)
async def shutdown_ends_the_plugin(host: Host) -> None:
    """The host is told to shut down, and its plugin does not exit when its input ends. The runner
    expects the host to kill the plugin, and to exit."""
    link = await host.meet_working()
    if link.process is None:
        raise Skip("needs a host whose plugin's process the runner can see")
    host.scene.allow_exit()
    await host.scene.act("shutdown")
    if not await link.responses.ends_within(PATIENCE):
        raise Broken("RPC-HOST-ENDS", "the plugin's input ends", f"nothing for {PATIENCE:g} s")
    if not await system.ends_within(link.process, EXIT_SECONDS):
        raise Broken("RPC-HOST-ENDS", "the plugin is ended", f"it runs after {EXIT_SECONDS:g} s")
    testee = host.scene.testee
    if testee and not await comes_true(lambda: testee.code is not None, EXIT_SECONDS):
        raise Broken("RPC-HOST-ENDS", "the host exits after its plugin", "it keeps running")
