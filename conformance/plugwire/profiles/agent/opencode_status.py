"""How an adapter for OpenCode derives a workspace's status."""

import asyncio
import itertools
import time

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken
from plugwire.profiles.agent.adapter import Adapter
from plugwire.profiles.agent.opencode import Server
from plugwire.profiles.agent.opencode_1 import EarlyOpenCode1
from plugwire.profiles.agent.plugin_providers import expect_only_changes
from plugwire.profiles.agent.workspaces import new_workspace
from plugwire.strict_json import dumps


async def open_busy(adapter: Adapter) -> tuple[Server, str]:
    server, session = await adapter.open_opencode()
    server.set_status(session, "busy")
    await adapter.expect_status("busy", "OC-BUSY")
    return server, session


async def start_unconnected(adapter: Adapter) -> tuple[Server, str, int]:
    """The server has a root already."""
    session = adapter.storage.add(adapter.workspace)
    await adapter.start_opencode()
    port = await adapter.start_server()
    return adapter.last_server(), session, port


async def _expect_subscription(adapter: Adapter, server: Server) -> None:
    scene = adapter.scene
    constant = scene.real_seconds("resubscribe_within_ms")
    seconds = max(constant, scene.seconds("resubscribe_within_ms")) + SLACK
    before = len(server.subscriptions)
    if not await comes_true(lambda: len(server.subscriptions) > before, seconds):
        raise Broken("OC-RESUBSCRIBE", "GET /event again", f"nothing for {seconds:g} s")


@case(covers=["OC-BUSY", "AG-STATUS-CHANGED", "AG-ONLY-CHANGES"])
async def opencode_status_follows_the_session(adapter: Adapter) -> None:
    """An OpenCode session becomes busy, retries and becomes idle, and each event is sent twice. The
    runner expects one `statusChanged` for each real change."""
    server, session = await adapter.open_opencode()
    for kind, status in (("busy", "busy"), ("idle", "idle"), ("retry", "busy"), ("idle", "idle")):
        server.set_status(session, kind)
        server.set_status(session, kind)
        await adapter.expect_status(status, "OC-BUSY")
    for kind, properties in (
        ("session.idle", {}),
        ("session.status", {"status": {"type": "idle"}}),
    ):
        server.set_status(session, "busy")
        await adapter.expect_status("busy", "OC-BUSY")
        server.remember(session, "idle")
        server.emit(kind, sessionID=session, **properties)
        await adapter.expect_status("idle", "OC-BUSY")
    expect_only_changes(adapter)


@case(covers=["OC-BUSY"])
async def opencode_workspaces_keep_their_own_status(adapter: Adapter) -> None:
    """A session in one of two workspaces becomes busy. The runner expects the other workspace to
    stay idle."""
    server, session = await adapter.open_opencode()
    other = new_workspace(adapter.scene, "other")
    await adapter.open_workspace(other)
    server.set_status(session, "busy")
    await adapter.expect_status("busy", "OC-BUSY")
    await adapter.expect_status("idle", "OC-BUSY", other)


@case(covers=["OC-BUSY"])
async def opencode_is_busy_before_the_connect(adapter: Adapter) -> None:
    """An OpenCode session is already working when the adapter connects. The runner expects the
    status `busy`."""
    server, session, port = await start_unconnected(adapter)
    server.remember(session, "busy")
    await adapter.connect_provider(port)
    await adapter.expect_status("busy", "OC-BUSY")


@case(covers=["OC-BUSY", "AG-DISCONNECT", "AG-SERVER-GONE"])
async def opencode_is_followed_after_reconnecting(adapter: Adapter) -> None:
    """The runner expects the status to follow an OpenCode session again after a disconnect and
    after a restart, and then stops the server while it is busy."""
    server, session = await open_busy(adapter)
    port = int((await adapter.expect_told("serverStarted", 1, "AG-ANNOUNCE"))["port"])
    await adapter.ask("disconnect", "AG-DISCONNECT")
    await adapter.expect_status("none", "AG-DISCONNECT")
    await adapter.keeps_status(lambda: server.set_status(session, "idle"), "AG-DISCONNECT")
    for restarts in (False, True):
        await adapter.connect_provider(await adapter.restart_server() if restarts else port)
        await adapter.expect_status("idle", "OC-BUSY")
        adapter.last_server().set_status(session, "busy")
        await adapter.expect_status("busy", "OC-BUSY")
    await adapter.ask("stopServer", "AG-STOP")
    await adapter.expect_status("none", "AG-SERVER-GONE")


@case(covers=["OC-EVERY-ROOT"])
async def opencode_every_root_counts(adapter: Adapter) -> None:
    """Two root sessions are working. One becomes idle, and the runner expects the status to stay
    `busy` until the other is deleted."""
    server, session = await open_busy(adapter)
    other = server.create()
    server.set_status(other, "busy")
    await adapter.keeps_status(lambda: server.set_status(session, "idle"), "OC-EVERY-ROOT")
    server.delete(other)
    await adapter.expect_status("idle", "OC-EVERY-ROOT")


@case(covers=["OC-CHILDREN"])
async def opencode_children_do_not_count(adapter: Adapter) -> None:
    """Child sessions start working before and after the adapter connects, and finish while their
    root is busy. The runner expects them not to affect the status."""
    server, root, port = await start_unconnected(adapter)
    early = server.create(root)
    server.remember(early, "busy")
    await adapter.connect_provider(port)
    await adapter.expect_status("idle", "OC-CHILDREN")
    late = server.create(early)
    await adapter.keeps_status(lambda: server.set_status(late, "busy"), "OC-CHILDREN")
    server.set_status(root, "busy")
    await adapter.expect_status("busy", "OC-BUSY")
    server.set_status(early, "idle")
    await adapter.keeps_status(lambda: server.set_status(late, "idle"), "OC-CHILDREN")


@case(covers=["OC-CHILDREN", "OC-EVERY-ROOT"])
async def opencode_old_sessions_resume(adapter: Adapter) -> None:
    """A child session and then a root session start working. Both are older than many others, and
    no event announces them. The runner expects only the root to count."""
    storage, here = adapter.storage, adapter.workspace
    child = storage.add(here, root := storage.add(here))
    for _ in range(120):
        storage.add(here)
    server, _ = await adapter.open_opencode()
    server.set_status(child, "busy")
    await asyncio.sleep(SETTLE)
    await adapter.expect_status("idle", "OC-CHILDREN")
    server.set_status(root, "busy")
    await adapter.expect_status("busy", "OC-EVERY-ROOT")


@case(covers=["OC-EARLY-STATUS"])
async def opencode_status_precedes_its_session(adapter: Adapter) -> None:
    """A root session and then a child session report that they are working before OpenCode
    announces them. The runner expects only the root to count."""
    server, session = await adapter.open_opencode()
    root = adapter.storage.add(adapter.workspace)
    server.set_status(root, "busy")
    server.announce(root)
    await adapter.expect_status("busy", "OC-EARLY-STATUS")
    child = adapter.storage.add(adapter.workspace, session)
    server.set_status(child, "busy")
    server.announce(child)
    server.set_status(root, "idle")
    await adapter.expect_status("idle", "OC-CHILDREN")


async def _waits_for_permissions(adapter: Adapter) -> None:
    server, session = await open_busy(adapter)
    first, second, third = (server.ask(session) for _ in range(3))
    await adapter.expect_status("idle", "OC-PERMISSION")
    server.reply(first)
    server.reply(third)
    await adapter.keeps_status(lambda: server.set_status(session, "busy"), "OC-PERMISSION")
    server.reply(second)
    await adapter.expect_status("busy", "OC-PERMISSION")


@case(covers=["OC-PERMISSION"])
async def opencode_permission_shows_as_idle(adapter: Adapter) -> None:
    """A busy session asks for three permissions, which are granted out of order. The runner expects
    the status `idle` until the last is granted."""
    await _waits_for_permissions(adapter)


@case(covers=["OC-PERMISSION"])
async def opencode_old_permission_events_count(adapter: Adapter) -> None:
    """A busy session asks for three permissions with the event names of early OpenCode releases.
    The runner expects the status `idle` until the last is granted."""
    adapter.plays(EarlyOpenCode1)
    await _waits_for_permissions(adapter)


@case(covers=["OC-PERMISSION"])
async def opencode_childs_permission_counts(adapter: Adapter) -> None:
    """A grandchild of a busy root session asks for a permission. The runner expects the status
    `idle` until it gets a reply."""
    server, session = await open_busy(adapter)
    for _ in range(2):
        session = server.create(session)
        server.set_status(session, "busy")
    request = server.ask(session)
    await adapter.expect_status("idle", "OC-PERMISSION")
    server.reply(request)
    await adapter.expect_status("busy", "OC-PERMISSION")


@case(covers=["OC-DEAD-PERMISSION"])
async def opencode_aborted_permission_is_forgotten(adapter: Adapter) -> None:
    """A turn is aborted while it waits for a permission, and later a child session that waits for
    one is deleted. The runner expects neither request to count afterwards."""
    server, session = await open_busy(adapter)
    server.ask(session)
    await adapter.expect_status("idle", "OC-PERMISSION")
    server.set_status(session, "idle")
    server.set_status(session, "busy")
    await adapter.expect_status("busy", "OC-DEAD-PERMISSION")
    child = server.create(session)
    server.set_status(child, "busy")
    server.ask(child)
    await adapter.expect_status("idle", "OC-PERMISSION")
    server.delete(child)
    await adapter.expect_status("busy", "OC-DEAD-PERMISSION")


async def waits_for_each(adapter: Adapter, server: Server, session: str) -> None:
    for kind, refuses in itertools.product(server.request_kinds, (False, True)):
        rule = "OC-PERMISSION" if kind.startswith("permission") else "OC-QUESTION"
        request = server.ask(session, kind)
        await adapter.expect_status("idle", rule)
        server.reply(request, refuses=refuses)
        await adapter.expect_status("busy", rule)


@case(covers=["OC-QUESTION", "OC-PERMISSION"])
async def opencode_waits_for_its_user(adapter: Adapter) -> None:
    """A busy session asks its user in each way that OpenCode 1 has, and the user agrees once and
    refuses once. The runner expects the status `idle` while it waits."""
    await waits_for_each(adapter, *await open_busy(adapter))


async def is_waiting_before_the_connect(adapter: Adapter) -> None:
    server, session, port = await start_unconnected(adapter)
    server.remember(session, "busy")
    for kind in server.request_kinds:
        request = server.ask(session, kind)
        await adapter.connect_provider(port)
        await asyncio.sleep(SETTLE)
        await adapter.expect_status("idle", "OC-MISSED-PERMISSION")
        server.reply(request)
        await adapter.expect_status("busy", "OC-MISSED-PERMISSION")
        await adapter.ask("disconnect", "AG-DISCONNECT")


@case(covers=["OC-MISSED-PERMISSION"])
async def opencode_permission_precedes_the_connect(adapter: Adapter) -> None:
    """A session is already waiting for its user when the adapter connects, in each way that
    OpenCode 1 has. The runner expects the status `idle`."""
    await is_waiting_before_the_connect(adapter)


@case(covers=["OC-DEAD-PERMISSION"])
async def opencode_permission_died_before_the_connect(adapter: Adapter) -> None:
    """The adapter connects during a turn, while OpenCode still lists a permission request of an
    aborted turn. The runner expects the status `busy`."""
    server, session, port = await start_unconnected(adapter)
    server.ask(session)
    server.remember(session, "idle")
    server.remember(session, "busy")
    await adapter.connect_provider(port)
    await adapter.expect_status("busy", "OC-DEAD-PERMISSION")


@case(covers=["OC-NO-GAP"])
async def opencode_changes_during_the_connect(adapter: Adapter) -> None:
    """While the adapter connects, a session starts working before an older response arrives that
    shows it as idle. The runner expects the status `busy`."""
    server, session, port = await start_unconnected(adapter)
    server.gate = (server.statuses_path, asyncio.Event())
    server.requests.items.clear()
    id = adapter.begin("connect", port=port)
    await server.requests.take(PATIENCE, lambda path: path == server.statuses_path)
    server.set_status(session, "busy")
    await asyncio.sleep(SETTLE / 2)
    server.gate[1].set()
    await adapter.link.result(id, "AG-CONNECT")
    await asyncio.sleep(SETTLE)
    await adapter.expect_status("busy", "OC-NO-GAP")


@case(covers=["OC-EVENTS"])
async def opencode_stream_is_read_in_any_form(adapter: Adapter) -> None:
    """OpenCode's events come after junk and a large event, with CRLF, on two lines, and a byte at a
    time. The runner expects the status to follow them."""
    server, session = await open_busy(adapter)

    def change(kind: str) -> str:
        properties = {"sessionID": session, "status": server.remember(session, kind), "é": "🔌"}
        return dumps({"type": "session.status", "properties": properties})

    server.write(b': comment\n\ndata: not JSON\n\ndata: [1]\n\ndata: {"type":"session.status"}\n\n')
    server.emit("plugwire.unknown", sessionID=session, text="x" * 300_000)
    server.write(f"id: 1\r\ndata:{change('idle')}\r\n\r\n".encode())
    await adapter.expect_status("idle", "OC-EVENTS")
    server.write(f"data: {{\n: comment\ndata: {change('busy')[1:]}\n\n".encode())
    await adapter.expect_status("busy", "OC-EVENTS")
    await server.write_slowly(f"data: {change('idle')}\r\n\r\n".encode())
    await adapter.expect_status("idle", "OC-EVENTS")


@case(covers=["OC-RESUBSCRIBE"])
async def opencode_lost_stream_is_reopened(adapter: Adapter) -> None:
    """OpenCode's event stream ends cleanly and later breaks, and each time the status changes
    meanwhile. The runner expects the adapter to reopen it and catch up."""
    server, session = await adapter.open_opencode()
    for cleanly, status in ((True, "busy"), (False, "idle")):
        server.end_streams(cleanly=cleanly)
        server.remember(session, status)
        await _expect_subscription(adapter, server)
        await adapter.expect_status(status, "OC-RESUBSCRIBE")
    server.set_status(session, "busy")
    await adapter.expect_status("busy", "OC-RESUBSCRIBE")


@case(covers=["OC-RESUBSCRIBE", "OC-NO-SPIN"], waits=10)
async def opencode_refused_stream_is_retried(adapter: Adapter) -> None:
    """OpenCode's event stream ends, and the next five attempts to open it are refused. The runner
    expects the adapter to keep trying, with pauses."""
    server, session = await adapter.open_opencode()
    server.refuses_streams = True
    server.end_streams(cleanly=True)
    earlier, began = len(server.subscriptions), time.monotonic()
    while len(server.subscriptions) < earlier + 5:
        await _expect_subscription(adapter, server)
    await asyncio.sleep(SETTLE / 2)
    attempts, seconds = len(server.subscriptions) - earlier, time.monotonic() - began
    scene = adapter.scene
    constant = scene.real_seconds("resubscribe_within_ms")
    if (attempts - 1) * min(constant, scene.seconds("resubscribe_within_ms")) / 30 > seconds:
        raise Broken("OC-NO-SPIN", "pauses", f"{attempts} attempts in {seconds:.2f} s")
    server.remember(session, "busy")
    server.refuses_streams = False
    await _expect_subscription(adapter, server)
    await adapter.expect_status("busy", "OC-RESUBSCRIBE")
