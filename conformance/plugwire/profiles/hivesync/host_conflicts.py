"""Another program writes to a file while the host is changing it.

No host can close the last moment before it replaces a file. So only a write counts that comes while
the host is plainly still preparing: it has put some new contents beside the files, but not all.
"""

import contextlib
import os
from pathlib import Path

from plugwire.confining import OWN
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.hivesync.desktop import Desktop, Session
from plugwire.profiles.hivesync.wire import WEBSOCKET
from plugwire.strict_json import dumps

_COUNTS = (200, 200, 400, 800, 1600, 1600)
"""Of files in each try. More of them give a late runner more time."""
_EDIT = b" and an edit"
_SECONDS = 5 * PATIENCE


def _listing(folder: Path) -> dict[str, int]:
    return {each.name: each.inode() for each in os.scandir(folder)}


def _prepared(folder: Path, originals: dict[str, int]) -> Path | None:
    """A file whose new content lies beside it, so that the host has read it."""
    for name in _listing(folder).keys() - originals.keys():
        with contextlib.suppress(OSError):
            word, _, source = (folder / name).read_text("latin-1").partition(" ")
            if word == "new" and source in originals:
                return folder / source
    return None


async def _meddle(session: Session, folder: Path, count: int) -> tuple[bool, Broken | None]:
    """Whether the write came in time, and what the host did wrong."""
    folder.mkdir()
    contents = {folder / f"{each}.txt": f"old {each}.txt".encode() for each in range(count)}
    for path, content in contents.items():
        path.write_bytes(content)
    originals, span = _listing(folder), {"start": 0, "end": 3}
    changes = [
        {"file": f"{folder.name}/{each.name}", "range": span, "replacement": "new"}
        for each in contents
    ]
    id = session.begin("apply_refactor", changes=changes)

    def has_ended() -> bool:
        replies = session.line.messages.items
        return bool(session.line.ended) or any(each.get("request_id") == id for each in replies)

    await comes_true(lambda: has_ended() or _prepared(folder, originals), _SECONDS, every=0.002)
    is_in_time = False
    if edited := _prepared(folder, originals):
        with contextlib.suppress(OSError), edited.open("r+b", buffering=0) as file:
            file.seek(0, os.SEEK_END)
            file.write(_EDIT)
            contents[edited] += _EDIT
            found = _listing(folder)
            is_in_time = len(found) < 2 * count and originals.items() <= found.items()
    reply = await session.reply("HS-APPLY", id, _SECONDS)
    for _ in range(count - 1 if reply["type"] == "refactor_applied" else 0):
        await session.reply("HS-APPLY", id)
    if reply["type"] != "error" or reply["payload"]["code"] != "patch_conflict":
        return is_in_time, Broken("HS-CONFLICT", "the error `patch_conflict`", dumps(reply))
    for path, content in contents.items():
        if (held := path.read_bytes() if path.is_file() else None) != content:
            return is_in_time, Broken("HS-CONFLICT", f"{path.name} holds {content!r}", f"{held!r}")
    return is_in_time, None


@case(covers=["HS-CONFLICT"], over=WEBSOCKET, in_walks=False)
async def edit_during_a_refactoring_is_kept(desktop: Desktop) -> None:
    """The runner asks for changes to 200 files, and adds to one of them while the host is preparing
    the new contents. It expects the error `patch_conflict`, and no change but its own."""
    session = await desktop.start_working()
    has_failed = False
    for number, count in enumerate(_COUNTS):
        was_in_time, fault = await _meddle(session, desktop.root / f"{OWN}busy-{number}", count)
        if fault is None:
            return
        # A host that takes several files at once may have been at its last moment with this one.
        if was_in_time and has_failed:
            raise fault
        has_failed |= was_in_time
    raise Skip("needs a host that writes all new contents beside the files before it replaces one")
