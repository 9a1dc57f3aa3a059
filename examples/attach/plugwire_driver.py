"""A driver for Plugwire's runner, to copy into an editor's plugin. It needs Python 3.8."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
import time
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

_RETRY_SECONDS = 0.5


class Driver:
    def __init__(
        self,
        actions: Mapping[str, Callable[[dict[str, Any]], Any]],
        events: Sequence[str] = (),
        schedule: Callable[[Callable[[], None]], object] = lambda work: work(),
    ) -> None:
        """An action may return a dict of members for its answer. `schedule` has it run on the
        editor's main thread."""
        self._actions = actions
        self._hello = {"format": 1, "actions": list(actions), "events": list(events)}
        self._schedule = schedule
        self._socket: socket.socket | None = None
        self._lock = threading.RLock()

    def start(self) -> None:
        """Call it before the plugin connects to its host."""
        if port := int(os.environ.get("PLUGWIRE_DRIVER_PORT", "0")):
            self._connect(port)
            threading.Thread(target=self._serve, args=(port,), daemon=True).start()

    def report(self, event: str, **members: Any) -> None:
        self._say({"event": event, **members})

    def _say(self, line: dict[str, Any]) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._socket:
                self._socket.sendall(json.dumps(line).encode() + b"\n")

    def _connect(self, port: int) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._socket = socket.create_connection(("127.0.0.1", port))
            self._say({"hello": self._hello})

    def _carry_out(self, action: dict[str, Any]) -> None:
        try:
            members = self._actions[action["action"]](action)
            answer = {"ok": True, **(members if isinstance(members, dict) else {})}
        except Exception as error:
            answer = {"ok": False, "error": repr(error)}
        self._say({"id": action["id"], **answer})

    def _take_actions(self, link: socket.socket) -> None:
        with contextlib.suppress(OSError), link, link.makefile("rb") as lines:
            for line in lines:
                self._schedule(partial(self._carry_out, json.loads(line)))

    def _serve(self, port: int) -> None:
        while True:
            if self._socket:
                self._take_actions(self._socket)
                self._socket = None
            time.sleep(_RETRY_SECONDS)
            self._connect(port)
