"""A hivesync plugin on `websockets`, with the HTTP fallback. It knows no editor: what the user
would see goes to `show`."""

import asyncio
import contextlib
import itertools
import json
import re
from collections.abc import Callable
from typing import Any

from hivesync_links import Link, open_link

MAJOR, MINOR = 1, 0
PING_INTERVAL, PONG_TIMEOUT = 15, 5
QUICK_RETRY, QUICK_RETRIES, SLOW_RETRY = 2, 5, 5

ERRORS = {
    "build_failure": ("backend_error", "The preview could not be built."),
    "patch_conflict": ("editor_error", "A file changed meanwhile."),
    "invalid_payload": ("invalid_job", "The request was not understood."),
    "no_project": ("invalid_project", "That project is not open on the desktop."),
    "desktop_crash": ("desktop_unavailable", "The desktop has stopped."),
}
TIMED_OUT = ("desktop_timeout", "The preview took too long.")
UNKNOWN_ERROR = ("unknown_error", "The desktop reported a problem.")

PAYLOADS: dict[str, dict[str, type]] = {
    "handshake": {"protocol_version": str},
    "pong": {},
    "preview_ready": {"preview_token": str, "expires_at": int},
    "refactor_applied": {"success": bool, "file_path": str},
    "refactor_failed": {"reason": str, "file_path": str},
    "ai_suggestion_ready": {"job_id": str, "project_id": str},
    "desktop_status": {"version": str, "connected": bool},
    "error": {"code": str, "message": str},
}
REPLIES = ("preview_ready", "refactor_applied", "refactor_failed", "error")

Members = dict[str, Any]


class Mismatch(Exception):
    """The desktop has another major version."""


def parse(text: str | bytes) -> Members | None:
    """None for a message that is invalid or unknown."""
    try:
        message: Members = json.loads(text)
        payload = message.setdefault("payload", {})
        wanted = PAYLOADS[message["type"]]
        is_valid = all(isinstance(payload[name], kind) for name, kind in wanted.items())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return message if is_valid and isinstance(message.get("request_id", ""), str) else None


class Plugin:
    def __init__(self, port: int, time_scale: float, show: Callable[..., None]) -> None:
        self._port = port
        self._scale = time_scale
        self._show = show
        self._link: Link | None = None
        self._open: dict[str, asyncio.Future[Members]] = {}
        self._ids = itertools.count(1)
        self._pong = asyncio.Event()
        self._retries = 0

    async def ask(self, type: str, payload: Members) -> Members:
        """Sends a request, and says how it ended."""
        id = str(next(self._ids))
        ending: asyncio.Future[Members] = asyncio.get_running_loop().create_future()
        if self._link is None:
            return {"outcome": "lost"}
        self._open[id] = ending
        try:
            await self._link.send(json.dumps({"type": type, "request_id": id, "payload": payload}))
            return {"outcome": "sent"} if type == "open_external_diff" else await ending
        except OSError:
            return {"outcome": "lost"}
        finally:
            del self._open[id]

    def _show_status(self, state: str) -> None:
        self._show("status", state=state, text=f"Desktop {state.title()}")

    def _take_handshake(self, version: str) -> None:
        if match := re.fullmatch(r"([0-9]{1,9})\.([0-9]{1,9})(\.[0-9]{1,9})?", version):
            if int(match[1]) != MAJOR:
                raise Mismatch
            self._show("version_agreed", version=f"{MAJOR}.{min(MINOR, int(match[2]))}")

    def _take_error(self, payload: Members) -> None:
        if payload["code"] == "version_mismatch":
            raise Mismatch
        category, text = ERRORS.get(payload["code"], UNKNOWN_ERROR)
        if payload["code"] == "build_failure" and payload.get("timed_out") is True:
            category, text = TIMED_OUT
        self._show("show_error", category=category, text=text)

    def _react(self, type: str, payload: Members) -> None:
        if type == "pong":
            self._pong.set()
        elif type == "handshake":
            self._take_handshake(payload["protocol_version"])
        elif type == "error":
            self._take_error(payload)
        elif type == "desktop_status":
            self._show_status("connected" if payload["connected"] else "disconnected")
        elif type == "preview_ready":
            token, expiry = payload["preview_token"], payload["expires_at"]
            self._show("show_preview", preview_token=token, expires_at=expiry, text=token)
        elif type == "ai_suggestion_ready":
            job, project = payload["job_id"], payload["project_id"]
            self._show("open_suggestion", job_id=job, project_id=project)
        elif type == "refactor_applied" and payload["success"]:
            self._show("reload_file", file_path=payload["file_path"], text="Refactored.")
        else:
            text = "Please resolve the refactoring by hand."
            self._show("show_refactor_failure", file_path=payload["file_path"], text=text)

    def _settle(self, reply: Members) -> None:
        ending = self._open.get(reply.get("request_id", ""))
        if ending and not ending.done():
            token = {
                name: reply["payload"][name] for name in reply["payload"].keys() & {"preview_token"}
            }
            ending.set_result({"outcome": reply["type"], **token})

    async def _read(self, link: Link) -> None:
        while True:
            message = parse(await link.receive())
            if message is None:
                continue
            self._retries = 0
            self._react(message["type"], message["payload"])
            if message["type"] == "handshake":
                self._show_status("connected")
            if message["type"] in REPLIES:
                self._settle(message)

    async def _beat(self, link: Link) -> None:
        while True:
            await asyncio.sleep(PING_INTERVAL / self._scale)
            self._pong.clear()
            await link.send('{"type":"ping"}', urgent=True)
            await asyncio.wait_for(self._pong.wait(), PONG_TIMEOUT / self._scale)

    async def _converse(self) -> None:
        link = self._link = await open_link(self._port, 1 / self._scale)
        tasks = [asyncio.create_task(work(link)) for work in (self._read, self._beat)]
        try:
            hello = {"type": "handshake", "payload": {"protocol_version": f"{MAJOR}.{MINOR}"}}
            await link.send(json.dumps(hello))
            await asyncio.gather(*tasks)
        finally:
            self._link = None
            for task in tasks:
                task.cancel()
            for ending in self._open.values():
                if not ending.done():
                    ending.set_result({"outcome": "lost"})
            await link.close()

    async def run(self) -> None:
        """Returns only if the versions do not match."""
        try:
            while True:
                with contextlib.suppress(OSError, asyncio.TimeoutError):
                    await self._converse()
                has_given_up = self._retries >= QUICK_RETRIES
                self._show_status("unavailable" if has_given_up else "disconnected")
                self._retries += 1
                await asyncio.sleep((SLOW_RETRY if has_given_up else QUICK_RETRY) / self._scale)
        except Mismatch:
            self._show("show_upgrade_notice", text="Please update the desktop or this plugin.")
