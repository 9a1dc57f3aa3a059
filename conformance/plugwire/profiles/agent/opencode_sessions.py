"""Which session an adapter for OpenCode takes for a workspace."""

from plugwire.engine.case import case
from plugwire.engine.verdict import Broken
from plugwire.profiles.agent.adapter import Adapter
from plugwire.profiles.agent.opencode_2 import OpenCode2

_MORE_THAN_A_PAGE = 120


@case(covers=["OC-SESSION"])
async def opencode_newest_root_is_taken(adapter: Adapter) -> None:
    """OpenCode has three root sessions in the workspace, a newer child session, and a newer root in
    another folder. The runner expects the workspace's newest root to be picked."""
    storage, here = adapter.storage, adapter.workspace
    _, newest, _ = (storage.add(here, updated=time) for time in (9, 100, 20))
    storage.add(here, parent=newest, updated=200)
    storage.add(f"{here}2", updated=300)
    _, session = await adapter.open_opencode()
    if session != newest:
        raise Broken("OC-SESSION", f"the session {newest}", session)


@case(covers=["OC-SESSION", "OC-KEEP-SESSION"])
async def opencode_session_is_created_and_kept(adapter: Adapter) -> None:
    """OpenCode has no session for the workspace. The runner expects the adapter to create one, to
    keep it when a newer one appears, and to cope when it is deleted."""
    foreign = adapter.storage.add(str(adapter.scene.folder))
    server, session = await adapter.open_opencode()
    if session == foreign:
        raise Broken("OC-SESSION", "a new session", "that of another folder")
    server.create()
    port = await adapter.restart_server()
    await adapter.connect_provider(port)
    if (after := await adapter.session()) != session:
        adapter.scene.report("OC-KEEP-SESSION", f"the session {session}", after)
    await adapter.ask("disconnect", "AG-DISCONNECT")
    adapter.last_server().delete(after)
    await adapter.connect_provider(port)
    await adapter.session()


async def _is_found_in_a_crowd(adapter: Adapter) -> None:
    storage, here = adapter.storage, adapter.workspace

    def crowd(parent: str) -> None:
        for _ in range(_MORE_THAN_A_PAGE):
            storage.add(here, parent)
            storage.add(f"{here}2")
            storage.sessions[storage.add(here)].is_archived = True

    crowd(wanted := storage.add(here))
    _, session = await adapter.open_opencode()
    if session != wanted:
        raise Broken("OC-CROWD", f"the session {wanted}", session)
    for _ in range(_MORE_THAN_A_PAGE):
        storage.add(here)
    await adapter.connect_provider(await adapter.restart_server())
    if (after := await adapter.session()) != session:
        adapter.scene.report("OC-KEEP-SESSION", f"the session {session}", after)


@case(covers=["OC-CROWD", "OC-KEEP-SESSION"])
async def opencode_session_is_found_in_a_crowd(adapter: Adapter) -> None:
    """The workspace's root session is older than many child sessions, archived sessions and
    sessions of other folders. The runner expects the adapter to find it."""
    await _is_found_in_a_crowd(adapter)


@case(covers=["OC-CROWD", "OC-KEEP-SESSION"])
async def opencode_2_session_is_found_in_a_crowd(adapter: Adapter) -> None:
    """With OpenCode 2, the workspace's root session is older than many other sessions of each kind.
    The runner expects the adapter to find it."""
    adapter.plays(OpenCode2)
    await _is_found_in_a_crowd(adapter)


@case(covers=["OC-ARCHIVED"])
async def opencode_archived_session_is_passed_over(adapter: Adapter) -> None:
    """The newest root session is archived, and before a second `connect` so is the one that the
    adapter picked. The runner expects the next newest each time."""
    sessions = adapter.storage.sessions
    oldest, middle, newest = (adapter.storage.add(adapter.workspace) for _ in range(3))
    await adapter.start_opencode()
    port = await adapter.start_server()
    for archived, wanted in ((newest, middle), (middle, oldest)):
        sessions[archived].is_archived = True
        await adapter.connect_provider(port)
        if (session := await adapter.session()) != wanted:
            raise Broken("OC-ARCHIVED", f"the session {wanted}", session)
        await adapter.ask("disconnect", "AG-DISCONNECT")
