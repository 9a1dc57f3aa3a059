"""What a plugin shows its user. Only a driver can tell."""

from plugwire.engine.case import case
from plugwire.engine.verdict import Broken
from plugwire.profiles.hivesync.editor import Editor
from plugwire.profiles.hivesync.wire import BOTH, PROJECT, Message, handshake, message
from plugwire.strict_json import dumps

_CATEGORIES: list[tuple[Message, str]] = [
    ({"code": "build_failure", "timed_out": True}, "desktop_timeout"),
    ({"code": "build_failure"}, "backend_error"),
    ({"code": "build_failure", "timed_out": False}, "backend_error"),
    ({"code": "patch_conflict"}, "editor_error"),
    ({"code": "invalid_payload", "pointer": "/payload"}, "invalid_job"),
    ({"code": "no_project", "timed_out": True}, "invalid_project"),
    ({"code": "plugwire_future"}, "unknown_error"),
    ({"code": "build", "timed_out": True}, "unknown_error"),
    ({"code": "version_mismatch_later"}, "unknown_error"),
    ({"code": "constructor"}, "unknown_error"),
    ({"code": "desktop_crash"}, "desktop_unavailable"),
]
_RAW = "plugwire-raw-text"


@case(covers=["HS-SHOW-PREVIEW"], needs=["show_preview"], over=BOTH)
async def preview_token_is_shown(editor: Editor) -> None:
    """The runner sends `preview_ready` without and with its optional members, and expects the token
    to be shown."""
    line = await editor.start_showing()
    full = message("preview_ready", preview_token="NEXT", expires_at=4102444800, project_id=PROJECT)
    await editor.shows_preview(line, "HS-SHOW-PREVIEW", "NEXT", dumps(full))


@case(covers=["HS-RELOAD"], needs=["reload_file"], over=BOTH)
async def each_changed_file_is_reloaded(editor: Editor) -> None:
    """The runner sends `refactor_applied` for two files, and then for the first again. It expects a
    reload each time."""
    line = await editor.start()
    for path in ("src/a.js", "src/é b.js", "src/a.js"):
        line.send(message("refactor_applied", success=True, file_path=path))
        await editor.reloads(path)


@case(covers=["HS-SHOW-FAILURE"], needs=["show_refactor_failure"], over=BOTH)
async def failed_refactoring_is_shown(editor: Editor) -> None:
    """The runner sends `refactor_failed`, and expects the user to be told."""
    line = await editor.start()
    line.send(message("refactor_failed", reason="Two spans overlap.", file_path="src/a.js"))
    await editor.shows("HS-SHOW-FAILURE", "show_refactor_failure")


@case(covers=["HS-OPEN-SUGGESTION"], needs=["open_suggestion"], over=BOTH)
async def suggestion_is_opened(editor: Editor) -> None:
    """The runner sends `ai_suggestion_ready`, and expects that job's result to be opened."""
    line = await editor.start()
    line.send(message("ai_suggestion_ready", job_id="job-1", project_id=PROJECT))
    await editor.shows(
        "HS-OPEN-SUGGESTION", "open_suggestion", lambda each: each.get("job_id") == "job-1"
    )


@case(covers=["HS-SHOW-STATUS"], needs=["status"], over=BOTH)
async def status_follows_the_host(editor: Editor) -> None:
    """The runner sends `desktop_status` with `connected` true and then false, and expects the
    status indicator to follow."""
    line = await editor.start()
    line.send(message("desktop_status", version="2.1.0", connected=True, last_preview_time=1))
    await editor.ends_up_showing(
        "HS-SHOW-STATUS", "the status connected", lambda each: each.get("state") == "connected"
    )
    line.send(message("desktop_status", version="2.1.0", connected=False))
    await editor.ends_up_showing(
        "HS-SHOW-STATUS", "another status", lambda each: each.get("state") != "connected"
    )


@case(covers=["HS-ERROR-CATEGORY", "HS-NO-RAW-ERROR"], needs=["show_error"], over=BOTH)
async def errors_are_mapped(editor: Editor) -> None:
    """The runner sends an `error` with each known code and with unknown ones. It expects the
    right category to be shown, and none of the error's own text."""
    line = await editor.start()
    for payload, category in _CATEGORIES:
        line.send(message("error", message=_RAW, details=_RAW, **payload))
        seen = await editor.shows("HS-ERROR-CATEGORY", "show_error")
        if seen.get("category") != category:
            raise Broken("HS-ERROR-CATEGORY", f"{category} for {dumps(payload)}", dumps(seen))
        for event in (seen, *editor.scene.driver.events.items):
            if _RAW in dumps(event.get("text")):
                raise Broken("HS-NO-RAW-ERROR", "a text of the plugin's own", dumps(event))


@case(covers=["HS-UPGRADE-NOTICE"], needs=["show_upgrade_notice"], over=BOTH, in_walks=False)
async def newer_host_brings_a_notice(editor: Editor) -> None:
    """The runner states version 2.0 in its handshake, and expects the plugin to show an upgrade
    notice."""
    line = await editor.start_ungreeted()
    editor.scene.allow_exit()
    line.send(handshake("2.0"))
    await editor.shows("HS-UPGRADE-NOTICE", "show_upgrade_notice")


@case(covers=["HS-UPGRADE-NOTICE"], needs=["show_upgrade_notice"], over=BOTH, in_walks=False)
async def refusal_brings_a_notice(editor: Editor) -> None:
    """The runner answers the handshake with the error `version_mismatch`, and expects the plugin to
    show an upgrade notice."""
    line = await editor.start_ungreeted()
    editor.scene.allow_exit()
    line.send(message("error", code="version_mismatch", message="Update the plugin."))
    await editor.shows("HS-UPGRADE-NOTICE", "show_upgrade_notice")
