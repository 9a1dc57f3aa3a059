"""How the plugin of any profile on stdio starts and ends."""

import asyncio

from plugwire import pointer, protocol
from plugwire.bindings.stdio.as_host import Plugin
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE, SLACK
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import code_of, error_code
from plugwire.session.conditions import host_initializes, refuses_majors
from plugwire.strict_json import dumps

EXIT_SECONDS = protocol.built_in("stdio").constants["exit_within_ms"] / 1000 + SLACK


async def exits_when_input_ends(plugin: Plugin) -> None:
    plugin.scene.allow_exit("RPC-END", plugin.exit_codes)
    plugin.link.close()
    testee, link = plugin.testee, plugin.link
    # A process that it has left behind may keep its standard error open.
    if not await comes_true(
        lambda: testee.exit.ended or (testee.code is not None and link.ended), EXIT_SECONDS
    ):
        raise Broken("RPC-END", "the plugin exits", f"it still runs after {EXIT_SECONDS:g} s")


@case(covers=["RPC-READY", "RPC-UNINITIALIZED"], only=host_initializes)
async def initialize_comes_first(plugin: Plugin) -> None:
    """The runner sends a request before `initialize`. It expects that request to be refused, and
    `initialize` to succeed afterwards."""
    if (probe := plugin.probe()) is None:
        raise Skip(
            "needs a harmless request that a plugin answers; name one as `probe` in protocol.json"
        )
    early = await plugin.launch_with(lambda link: link.ask(probe))
    link = plugin.link
    response = await link.response(early.id, "RPC-ANSWER", "a response to the early request")
    if error_code(response) != code_of("not_initialized"):
        expected = f"the error {code_of('not_initialized')}"
        plugin.scene.report("RPC-UNINITIALIZED", expected, dumps(response))
    await asyncio.sleep(SETTLE)
    await plugin.greet(link)
    await link.still_answers("RPC-READY")


@case(
    covers=["RPC-MISMATCH"],
    only=lambda each, role: host_initializes(each, role) and refuses_majors(each, role),
)
async def other_major_gets_the_error(plugin: Plugin) -> None:
    """The runner sends `initialize` with a later major version, of two digits, and no other params.
    It expects the error `version_mismatch`."""
    link, handshake = await plugin.meet_working(), plugin.protocol.handshake
    assert handshake
    own = link.stated_version()
    bare = pointer.put(
        {"method": handshake.message}, handshake.place, f"{plugin.protocol.major or 1}0.0"
    )
    sent = await plugin.launch_with(lambda link: link.ask(bare), may_exit=True)
    response = await plugin.link.error(sent.id, "version_mismatch", "RPC-MISMATCH")
    if own and handshake.stated_in(response, None) != own:
        raise Broken("RPC-MISMATCH", f"its version, {own}, in data", dumps(response["error"]))


@case(covers=["RPC-END"])
async def exits_with_its_input(plugin: Plugin) -> None:
    """The runner closes the plugin's standard input, and expects the plugin to exit."""
    await plugin.meet_working()
    await exits_when_input_ends(plugin)


@case(covers=["RPC-END"])
async def exits_inside_a_frame(plugin: Plugin) -> None:
    """The runner closes the plugin's standard input in the middle of a message, and near its start,
    as when a host is killed. It expects the plugin to exit."""
    for end in (-79, 7):
        link = await plugin.meet_working()
        link.stray_rule = None
        link.write(link.frame('{"jsonrpc":'.ljust(90))[:end])
        await exits_when_input_ends(plugin)
