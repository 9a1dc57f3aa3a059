"""The runner as a host, facing one client of the HTTP fallback."""

import asyncio
import contextlib
from collections import deque
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from plugwire import strict_json
from plugwire.bindings.websocket.link import Line
from plugwire.engine.inbox import Inbox
from plugwire.profiles.hivesync.wire import (
    JSON_TYPE,
)
from plugwire.session.peer import Peer
from plugwire.wire import http
from plugwire.wire.json_text import read_json

_SHORTEST_POST_WAIT = 1.0


@dataclass
class _Held:
    """A request that waits for its response, which is a text or else nothing."""

    posted: Any = None
    response: Inbox[str] = field(default_factory=Inbox)


def _respond(wire: http.Wire, status: int, text: str | None = None) -> None:
    headers = {} if text is None else JSON_TYPE
    wire.respond(status, HTTPStatus(status).phrase, headers, text or "", keep_alive=wire.reusable)


class HttpLine(Line):
    """One `client`."""

    def __init__(self, peer: Peer) -> None:
        super().__init__(peer)
        self.polls: Inbox[None] = Inbox()
        """Ends with the first."""
        self.mute = False
        """Requests are held for ever."""
        self.poll_count = 0
        self.poll_status: int | None = None
        """Each poll gets this at once."""
        self.request_status: int | None = None
        """For each POST with a request of the user's, in place of 200 or 204."""
        self._queue: deque[str] = deque()
        self._held: list[_Held] = []

    def _is_reply(self, text: str, posted: Any) -> bool:
        try:
            reply = strict_json.loads(text)
        except strict_json.NotJson:
            return False
        answers = self.scene.protocol.messages.get(posted["type"], {}).get("answered_by", ())
        answers = ("handshake", "error") if posted["type"] == "handshake" else answers
        return self.scene.protocol.name_of(reply) in answers and reply.get(
            "request_id"
        ) == posted.get("request_id")

    def write_text(self, text: str, id: Any = None) -> None:
        posts = (each for each in self._held if each.posted and self._is_reply(text, each.posted))
        polls = (each for each in self._held if not each.posted)
        if held := next(posts, None) or next(polls, None):
            self._held.remove(held)
            held.response.put(text)
        else:
            self._queue.append(text)

    def _close(self, abruptly: bool) -> None:
        self.messages.end("the runner ended the session")
        for held in self._held:
            held.response.end("cut")

    async def _await_response(self, wire: http.Wire, held: _Held, seconds: float) -> bool:
        async def note_leaving() -> None:
            await wire.peer_leaves()
            held.response.end("left")

        leaving = self.scene.spawn(note_leaving())
        text = await held.response.take(seconds)
        if text is None and self.mute:
            await held.response.ending()
        leaving.cancel()
        with contextlib.suppress(ValueError):
            self._held.remove(held)
        await asyncio.wait([leaving])
        if text is None and held.response.ended:
            wire.cut()
            return False
        is_request = self.scene.protocol.name_of(held.posted) in self.held
        status = self.request_status if is_request else None
        _respond(wire, status or (204 if text is None else 200), text)
        return True

    async def take_post(self, wire: http.Wire, body: bytes) -> bool:
        held = _Held(read_json(body))
        if self.scene.protocol.name_of(held.posted):
            self._held.append(held)
        self.receive_text(body)
        seconds = max(self.scene.seconds("post_wait_ms"), _SHORTEST_POST_WAIT)
        return await self._await_response(wire, held, seconds)

    async def take_poll(self, wire: http.Wire, wait: float) -> bool:
        self.polls.end("polled")
        self.poll_count += 1
        if self.poll_status:
            _respond(wire, self.poll_status)
            return True
        held = _Held()
        if self._queue:
            held.response.put(self._queue.popleft())
        else:
            self._held.append(held)
        return await self._await_response(wire, held, wait)
