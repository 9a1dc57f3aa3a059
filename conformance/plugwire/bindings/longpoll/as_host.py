"""The runner as a long-poll server, facing a plugin."""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qs

from plugwire.bindings import http, launch
from plugwire.bindings.longpoll import timers
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.ports import Listener
from plugwire.engine.scene import PATIENCE, SLACK, Scene
from plugwire.engine.verdict import Broken
from plugwire.strict_json import dumps

JSON = "application/json"
JSON_HEAD = f"HTTP/1.1 200 OK\r\nContent-Type: {JSON}\r\n"

_ANSWERED = "the runner answered it"
_LEAST_RETRY_SECONDS = 10
"""However the time is scaled, so that a plugin on real time with any usual pause gets through."""


class Poll:
    """One poll. It stays open until the case answers it."""

    def __init__(self, wire: http.Wire, request: http.Head) -> None:
        self.wire = wire
        self.request = request
        self.at = time.monotonic()
        self.path, _, query = request.target.partition("?")
        self.parameters = parse_qs(query)
        self.fate: Inbox[None] = Inbox()
        """Ends when it is answered or given up."""

    def __str__(self) -> str:
        return transcript.shorten(f"GET {self.request.target}", 200)

    @property
    def wait(self) -> float:
        """Unscaled, and no more than a host has to grant."""
        longest = timers.real_seconds("default_wait_ms")
        preferred = re.findall(r'(?i)\bwait\s*=\s*"?(\d+)', self.request.headers.get("prefer", ""))
        for text in self.parameters.get("wait", [])[:1] + preferred:
            if text.isascii() and text.isdigit():
                return min(float(text), longest)
        return longest

    def respond(self, body: str, status: int = 200, content_type: str = JSON) -> None:
        phrase = "OK" if status == 200 else "Error"
        headers = {"Content-Type": content_type}
        self.wire.respond(status, phrase, headers, body, keep_alive=self.wire.reusable)
        self.fate.end(_ANSWERED)

    def answer(self, *messages: Any) -> None:
        self.respond(dumps(messages))

    async def send_pieces(self, pieces: Iterable[bytes], label: str, *, close: bool) -> None:
        """A response of the case's own making, each piece in a TCP segment of its own."""
        self.wire.record(transcript.SENT, label)
        for piece in pieces:
            self.wire.write(piece)
            await asyncio.sleep(0.02)
        self.wire.reusable &= not close
        self.fate.end(_ANSWERED)

    def cut(self) -> None:
        self.wire.reusable = False
        self.wire.cut()
        self.fate.end(_ANSWERED)


class Plugin(ABC):
    """The plugin under test. A profile adds what it knows."""

    probe: Any
    """A valid message that makes a plugin do nothing."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.arrivals: Inbox[Poll] = Inbox()
        self.listener: Listener
        self.path: str = scene.protocol.discovery.get("path", "/")
        self._other_request = ""

    @abstractmethod
    def screen(self, poll: Poll) -> None:
        """Raises Broken if the poll is not as the profile wants it."""

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        self.listener = await self.scene.listen(self.scene.port, self._serve)
        await launch.launch_plugin(self.scene, env)
        self.scene.end_with_testee(self.arrivals)

    async def start(self) -> Poll:
        await self.launch()
        return await self.polls("LP-POLL")

    async def start_working(self) -> Poll:
        """Its second poll, which shows that it has a loop."""
        (await self.start()).answer(self.probe)
        return await self.polls("LP-AGAIN")

    async def polls(self, rule: str, seconds: float = PATIENCE) -> Poll:
        """Its next poll that is still open."""
        poll = await self.arrivals.take(seconds, lambda each: not each.fate.ended)
        if poll is None:
            expected = f"a poll of {self.path}"
            instead = rule == "LP-POLL" and self._other_request
            raise Broken(rule, expected, instead or self.arrivals.silence(seconds))
        return poll

    async def retries(self) -> Poll:
        longest = timers.scaled(self.scene, timers.real_seconds("longest_retry_ms"))
        return await self.polls("LP-RETRY", max(longest, _LEAST_RETRY_SECONDS) + SLACK)

    def deactivate(self) -> None:
        """Without waiting for the answer, which may itself wait for the open poll."""
        self.scene.allow_exit()
        self.arrivals.items = [each for each in self.arrivals.items if not each.fate.ended]
        self.scene.driver.begin("deactivate")

    async def stays_away(self, seconds: float) -> None:
        if poll := await self.arrivals.take(seconds):
            raise Broken("LP-ABORT", "no poll after deactivation", str(poll))

    async def _hold(self, poll: Poll) -> None:
        async def watch() -> None:
            await poll.wire.peer_leaves()
            if not poll.fate.ended:
                poll.wire.record(transcript.NOTE, "the testee closes its open poll")
            poll.fate.end("the plugin closed it")

        watching = self.scene.spawn(watch())
        await poll.fate.ending()
        watching.cancel()
        await asyncio.wait([watching])

    async def _take(self, wire: http.Wire, request: http.Head) -> None:
        if request.method == "GET" and request.target.startswith(self.path):
            poll = Poll(wire, request)
            self.screen(poll)
            self.arrivals.put(poll)
            await self._hold(poll)
        else:
            self._other_request = f"only {request.method} {request.target}"
            wire.respond(404, "Not Found", {}, keep_alive=wire.reusable)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.scene.hear()
        wire = http.Wire(self.scene, reader, writer)
        while self.scene.count("messages"):
            request = await wire.expect_request("LP-POLL", "an HTTP request")
            if request is None:
                return
            await self._take(wire, request)
            if not wire.reusable:
                break
        wire.close()
