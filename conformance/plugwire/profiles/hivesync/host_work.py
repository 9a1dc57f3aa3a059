"""Previews, diffs, suggestions, and what a host logs."""

import asyncio
import sys
import time
from pathlib import Path

from plugwire.confining import OWN
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.profiles.hivesync.desktop import Desktop, Session, expect_error
from plugwire.profiles.hivesync.host_lifetime import next_status
from plugwire.profiles.hivesync.wire import BOTH, PROJECT, Logs, Message, message
from plugwire.strict_json import dumps

_BUILD_SECONDS = 30
_CENTURY = 100 * 365 * 86400
_WAIT_FOR_FILE = """\
import pathlib, sys, time
pathlib.Path(sys.argv[1]).touch()
while pathlib.Path(sys.argv[1]).exists() and not pathlib.Path(sys.argv[2]).exists():
    time.sleep(0.05)
"""
_IN_A_CHILD = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
"""As a build tool runs a compiler, which keeps the tool's output open."""


async def _start_with_project(desktop: Desktop) -> Session:
    (desktop.root / "index.js").write_text("console.log(1);\n")
    return await desktop.start_working()


def _begin_preview(session: Session) -> str:
    return session.begin("request_preview", project_id=PROJECT, file_path="index.js")


async def _preview(session: Session) -> Message:
    reply = await session.reply("HS-PREVIEW", _begin_preview(session), _BUILD_SECONDS)
    if reply["type"] == "error" and reply["payload"]["code"] == "build_failure":
        raise Skip("needs a host that can build a preview of a project with one index.js")
    if reply["type"] != "preview_ready":
        raise Broken("HS-PREVIEW", "`preview_ready`", dumps(reply))
    return reply


@case(covers=["HS-PREVIEW", "HS-TOKEN", "HS-NO-JWT"], over=BOTH)
async def preview_is_built(desktop: Desktop) -> None:
    """The runner asks for two previews, and expects each to get a different token that expires in
    the future."""
    session = await _start_with_project(desktop)
    began = time.time()
    first, second = (await _preview(session))["payload"], (await _preview(session))["payload"]
    await session.gets_no_reply("HS-PREVIEW")
    if first["preview_token"] == second["preview_token"] or not first["preview_token"]:
        raise Broken("HS-TOKEN", "two different tokens", dumps(first["preview_token"]))
    if not began <= first["expires_at"] < began + _CENTURY:
        raise Broken("HS-TOKEN", f"Unix seconds after {began:.0f}", dumps(first["expires_at"]))


@case(covers=["HS-PREVIEW-TIME"], waits=32, over=BOTH, fresh=True)
async def status_has_the_last_preview(desktop: Desktop) -> None:
    """The runner checks `last_preview_time` in a `desktop_status` before the first preview, and in
    one after it."""
    session = await _start_with_project(desktop)
    if "last_preview_time" in (before := await next_status(session))["payload"]:
        raise Broken("HS-PREVIEW-TIME", "no last_preview_time yet", dumps(before))
    began = time.time()
    await _preview(session)
    # Over HTTP a status of before the preview may still be on its way.
    await asyncio.sleep(SETTLE)
    session.line.messages.items.clear()
    after = await next_status(session)
    if not began - 2 <= after["payload"].get("last_preview_time", 0) <= time.time() + 2:
        raise Broken("HS-PREVIEW-TIME", f"a last_preview_time near {began:.0f}", dumps(after))


@case(covers=["HS-NO-PROJECT"], over=BOTH)
async def unknown_project_is_refused(desktop: Desktop) -> None:
    """The runner sends each request for a project that the host does not have, and expects the
    error `no_project`."""
    session = await _start_with_project(desktop)
    change = {"file": f"{OWN}a.txt", "range": {"start": 0, "end": 0}, "replacement": "x"}
    requests: dict[str, Message] = {
        "request_preview": {"file_path": "index.js"},
        "apply_refactor": {"changes": [change]},
        "open_external_diff": {"file_path": "index.js", "diff_id": "d"},
    }
    for type, payload in requests.items():
        for id in ("proj-10", "constructor"):
            reply = await session.ask("HS-NO-PROJECT", type, project_id=id, **payload)
            expect_error("HS-NO-PROJECT", reply, "no_project")


async def _hold_builds(desktop: Desktop, **options: int) -> tuple[Path, Path]:
    """The first file appears when a build has begun. The second ends it."""
    begun, go = desktop.scene.folder / "begun", desktop.scene.folder / "go"
    python = [sys.executable, "-S", "-c"]
    command = [*python, _IN_A_CHILD, *python, _WAIT_FOR_FILE, str(begun), str(go)]
    await desktop.scene.act("set_preview_command", command=command, **options)
    return begun, go


@case(covers=["HS-BUSY-PONG"], needs=["set_preview_command"], over=BOTH, fresh=True)
async def slow_build_delays_no_pong(desktop: Desktop) -> None:
    """The runner keeps a preview build running, and meanwhile expects its pings to be answered, on
    that connection and on another."""
    session = await _start_with_project(desktop)
    begun, go = await _hold_builds(desktop)
    id = _begin_preview(session)
    if not await comes_true(begun.exists, _BUILD_SECONDS):
        raise NoVerdict(
            "the host never ran the build command that the driver's action set_preview_command "
            "gave it"
        )
    await session.still_answers("HS-BUSY-PONG")
    await Session(await desktop.open()).still_answers("HS-BUSY-PONG")
    go.touch()
    if (reply := await session.reply("HS-PREVIEW", id))["type"] != "preview_ready":
        raise Broken("HS-PREVIEW", "`preview_ready`", dumps(reply))


@case(
    covers=["HS-PREVIEW", "HS-BUILD-TIMEOUT"], needs=["set_preview_command"], over=BOTH, fresh=True
)
async def failed_build_is_an_error(desktop: Desktop) -> None:
    """The runner has one preview build exit with code 1, and another never end. It expects the
    error `build_failure` for both, with `timed_out` for the second."""
    session = await _start_with_project(desktop)
    command = [sys.executable, "-S", "-c", "raise SystemExit(1)"]
    await desktop.scene.act("set_preview_command", command=command)
    failed = await session.reply("HS-PREVIEW", _begin_preview(session), _BUILD_SECONDS)
    expect_error("HS-PREVIEW", failed, "build_failure")
    await _hold_builds(desktop, timeout_ms=1000)
    late = await session.reply("HS-BUILD-TIMEOUT", _begin_preview(session))
    expect_error("HS-BUILD-TIMEOUT", late, "build_failure")
    for reply, timed_out in ((failed, False), (late, True)):
        if reply["payload"].get("timed_out", False) != timed_out:
            raise Broken("HS-BUILD-TIMEOUT", f"timed_out {dumps(timed_out)}", dumps(reply))


@case(covers=["HS-DIFF"], needs=["open_diff"], over=BOTH)
async def diff_is_opened(desktop: Desktop) -> None:
    """The runner sends `open_external_diff` without a `request_id` or a project, and expects the
    host to open its diff viewer."""
    session = await _start_with_project(desktop)
    session.send(message("open_external_diff", file_path="index.js", diff_id="diff-1"))
    events = desktop.scene.driver.events
    seen = await events.take(PATIENCE, lambda each: each["event"] == "open_diff")
    if seen is None or (seen.get("file_path"), seen.get("diff_id")) != ("index.js", "diff-1"):
        raise Broken(
            "HS-DIFF", "the viewer opens diff-1 of index.js", dumps(seen) if seen else "nothing"
        )
    await session.gets_no_reply("HS-DIFF")


@case(covers=["HS-SUGGESTION"], needs=["push_suggestion"], over=BOTH)
async def suggestions_are_pushed(desktop: Desktop) -> None:
    """The runner tells the host that three AI jobs have finished, and expects `ai_suggestion_ready`
    for each, in order."""
    line = (await desktop.start_working()).line
    jobs = ["job-1", "job-2", "job-3"]
    for job in jobs:
        await desktop.scene.act("push_suggestion", job_id=job, project_id=PROJECT)
    for job in jobs:
        push = await line.expect(
            "HS-SUGGESTION", f"a push for {job}", line.named("ai_suggestion_ready")
        )
        if push["payload"]["job_id"] != job:
            rule = "HS-POLL" if desktop.scene.case.transport == "http" else "HS-SUGGESTION"
            raise Broken(rule, f"a push for {job}", dumps(push))


@case(covers=["HS-LOG-NO-PAYLOAD"], waits=2, over=BOTH, in_walks=False)
async def payloads_stay_out_of_logs(desktop: Desktop) -> None:
    """The runner puts a unique text into valid, invalid and unknown messages, and expects not to
    find it in the host's output or files."""
    logs = Logs(desktop.scene)
    await desktop.start(logs.env)
    session = await desktop.join()
    change = {
        "file": f"{OWN}missing.txt",
        "range": {"start": 0, "end": 0},
        "replacement": logs.marker,
    }
    testee = desktop.scene.testee
    assert testee
    for text in (
        dumps(message("apply_refactor", changes=[change])),
        dumps(message("request_preview", project_id="none", file_path="a", context=logs.marker)),
        dumps(message("plugwire_future", text=logs.marker)),
        dumps(message("apply_refactor", changes=logs.marker)),
        f'{{"{logs.marker}',
    ):
        session.send(text)
        await session.still_answers()
        await asyncio.sleep(SETTLE / 2)
        if testee.has_printed(logs.marker):
            raise Broken("HS-LOG-NO-PAYLOAD", "no payload in its output", f"some of {text}")
    logs.check("HS-LOG-NO-PAYLOAD")
