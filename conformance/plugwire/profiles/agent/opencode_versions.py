"""An adapter for OpenCode meets its other versions."""

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken
from plugwire.envelopes.jsonrpc import error_data
from plugwire.profiles.agent.adapter import Adapter
from plugwire.profiles.agent.opencode_2 import OpenCode2, UnknownOpenCode
from plugwire.profiles.agent.opencode_setup import becomes_healthy_late, run_wrapper
from plugwire.profiles.agent.opencode_status import (
    is_waiting_before_the_connect,
    open_busy,
    start_unconnected,
    waits_for_each,
)
from plugwire.strict_json import dumps


@case(covers=["OC-VERSIONS", "OC-BUSY"])
async def opencode_2_is_followed(adapter: Adapter) -> None:
    """With OpenCode 2, turns succeed, fail and are interrupted, and then a forked session works.
    The runner expects the status to follow."""
    adapter.plays(OpenCode2)
    server, session = await adapter.open_opencode()
    assert isinstance(server, OpenCode2)
    for ending in ("idle", "failed", "interrupted"):
        server.set_status(session, "busy")
        await adapter.expect_status("busy", "OC-BUSY")
        server.set_status(session, ending)
        await adapter.expect_status("idle", "OC-BUSY")
    server.set_status(server.fork(session), "busy")
    await adapter.expect_status("busy", "OC-EVERY-ROOT")


@case(covers=["OC-BUSY", "OC-CHILDREN"])
async def opencode_2_works_before_the_connect(adapter: Adapter) -> None:
    """With OpenCode 2, a root session and a child are working when the adapter connects. The runner
    expects the status `busy` only until the root finishes."""
    adapter.plays(OpenCode2)
    server, root, port = await start_unconnected(adapter)
    for each in (root, server.create(root)):
        server.remember(each, "busy")
    await adapter.connect_provider(port)
    await adapter.expect_status("busy", "OC-BUSY")
    server.set_status(root, "idle")
    await adapter.expect_status("idle", "OC-CHILDREN")
    await adapter.keeps_status(
        lambda: server.set_status(server.create(root), "busy"), "OC-CHILDREN"
    )


@case(covers=["OC-PERMISSION", "OC-QUESTION"])
async def opencode_2_waits_for_its_user(adapter: Adapter) -> None:
    """With OpenCode 2, a busy session asks for a permission, and then shows a form. The runner
    expects the status `idle` while it waits."""
    adapter.plays(OpenCode2)
    await waits_for_each(adapter, *await open_busy(adapter))


@case(covers=["OC-MISSED-PERMISSION"])
async def opencode_2_waits_before_the_connect(adapter: Adapter) -> None:
    """With OpenCode 2, a permission request or a form is already waiting when the adapter connects.
    The runner expects the status `idle`."""
    adapter.plays(OpenCode2)
    await is_waiting_before_the_connect(adapter)


@case(covers=["OC-HEALTH"])
async def opencode_2_is_not_healthy_by_its_web_page(adapter: Adapter) -> None:
    """OpenCode 2 serves its web page with status 200 while its API still answers with 503. The
    runner expects `startServer` to wait for the API."""
    adapter.plays(OpenCode2)
    await becomes_healthy_late(adapter, deaf=False)


@case(covers=["OC-WRAPPER"])
async def opencode_2_wrapper_names_the_server(adapter: Adapter) -> None:
    """The runner runs the adapter's wrapper for OpenCode 2, which has no command `attach`, and
    expects it to run `opencode --server`."""
    adapter.plays(OpenCode2)
    await run_wrapper(adapter, "--server")


@case(covers=["OC-UNKNOWN-VERSION"])
async def opencode_of_an_unknown_major_is_refused(adapter: Adapter) -> None:
    """The server has the API of OpenCode 2, but says that it is version 99.0.0. The runner expects
    an error that names that version."""
    adapter.plays(UnknownOpenCode)
    await adapter.start_opencode()
    rule, expected = "OC-UNKNOWN-VERSION", "the start or the connect fails, and names 99.0.0"
    id = adapter.begin("startServer")
    response = await adapter.link.response(id, rule, expected, adapter.start_seconds)
    if "result" in response:
        id = adapter.begin("connect", port=response["result"]["port"])
        response = await adapter.link.response(id, rule, expected, 2 * PATIENCE)
    adapter.excuse_failed_start(error_data(response).get("code"))
    if UnknownOpenCode.version not in dumps(response.get("error")):
        raise Broken(rule, expected, dumps(response))
    await adapter.expect_status("none", rule)
