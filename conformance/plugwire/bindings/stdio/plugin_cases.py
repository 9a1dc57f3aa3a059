"""How the plugin of any profile on stdio starts and ends."""

import asyncio

from plugwire.bindings.stdio.as_host import Plugin
from plugwire.bindings.stdio.rpc import BINDING, code_of, error_code, error_data
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE, SLACK
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken
from plugwire.strict_json import dumps

EXIT_SECONDS = BINDING.constants["exit_within_ms"] / 1000 + SLACK


async def exits_when_input_ends(plugin: Plugin) -> None:
    plugin.scene.allow_exit("RPC-END")
    plugin.link.close()
    testee, link = plugin.testee, plugin.link
    # A process that it has left behind may keep its standard error open.
    if not await comes_true(
        lambda: testee.exit.ended or (testee.code is not None and link.ended), EXIT_SECONDS
    ):
        raise Broken("RPC-END", "the plugin exits", f"it still runs after {EXIT_SECONDS:g} s")


@case(covers=["RPC-READY", "RPC-UNINITIALIZED"])
async def initialize_comes_first(plugin: Plugin) -> None:
    """A request comes before `initialize`, which then succeeds all the same."""
    early = await plugin.launch(lambda link: link.begin(*link.dialect.probe))
    link = plugin.link
    response = await link.response(early, "RPC-ANSWER", "a response to the early request")
    if error_code(response) != code_of("not_initialized"):
        expected = f"the error {code_of('not_initialized')}"
        plugin.scene.report("RPC-UNINITIALIZED", expected, dumps(response))
    await asyncio.sleep(SETTLE)
    await link.call("initialize", plugin.initialize_params(), "RPC-READY")
    await link.still_answers("RPC-READY")


@case(covers=["RPC-MISMATCH"])
async def other_major_gets_the_error(plugin: Plugin) -> None:
    """The host has the next major, and none of the other params of this one."""
    await plugin.start_working()
    own = plugin.about["protocolVersion"]
    params = {"protocolVersion": f"{plugin.scene.protocol.major + 1}.0"}
    id = await plugin.launch(lambda link: link.begin("initialize", params), may_exit=True)
    response = await plugin.link.error(id, "version_mismatch", "RPC-MISMATCH")
    if error_data(response).get("protocolVersion") != own:
        raise Broken("RPC-MISMATCH", f"protocolVersion {own} in data", dumps(response["error"]))


@case(covers=["RPC-END"])
async def exits_with_its_input(plugin: Plugin) -> None:
    """The host closes the plugin's standard input."""
    await plugin.start_working()
    await exits_when_input_ends(plugin)


@case(covers=["RPC-END"])
async def exits_inside_a_frame(plugin: Plugin) -> None:
    """The input ends halfway through a body, as when the host is killed."""
    link = await plugin.start_working()
    link.stray_rule = None
    link.write(b'Content-Length: 90\r\n\r\n{"jsonrpc":')
    await exits_when_input_ends(plugin)
