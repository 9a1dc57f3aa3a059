"""The runner as a long-poll server, facing a plugin."""

import asyncio
import re
import time
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qs

from plugwire.bindings.longpoll import timers
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.ports import Listener
from plugwire.engine.scene import PATIENCE, SLACK, Scene
from plugwire.engine.verdict import Broken
from plugwire.protocol import Protocol
from plugwire.session.link import Link
from plugwire.session.peer import Peer
from plugwire.strict_json import dumps
from plugwire.wire import http, launch
from plugwire.wire.json_text import read_json

JSON = "application/json"
JSON_HEAD = f"HTTP/1.1 200 OK\r\nContent-Type: {JSON}\r\n"

_ANSWERED = "the runner answered it"
_LEAST_RETRY_SECONDS = 10
"""However the time is scaled, so that a plugin on real time with any usual pause gets through."""


def takes_posts(protocol: Protocol) -> bool:
    return bool(protocol.sent_by("plugin")) or any(map(protocol.has_reply, protocol.messages))


class Mailbox(Link):
    """What waits for the plugin's polls. There is no connection that could end."""

    peer: "Plugin"

    def __init__(self, peer: "Plugin") -> None:
        super().__init__(peer)
        self.waiting: list[str] = []
        self.is_idle = False
        """A poll is open, and nothing waits for it."""

    def write_text(self, text: str, id: Any = None) -> None:
        self.is_idle = False
        self.waiting.append(text)

    def _close(self, abruptly: bool) -> None:
        pass

    async def catches_up(self) -> bool:
        return await self.until(self.peer.patience, lambda: self.is_idle)


class Poll:
    """One poll. It stays open until the case answers it."""

    def __init__(self, wire: http.Wire, request: http.Head, waiting: list[str]) -> None:
        self._waiting = waiting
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
    def asked_wait(self) -> float:
        """Unscaled."""
        preferred = re.findall(r'(?i)\bwait\s*=\s*"?(\d+)', self.request.headers.get("prefer", ""))
        for text in self.parameters.get("wait", [])[:1] + preferred:
            if text.isascii() and text.isdigit():
                return float(text)
        return timers.real_seconds("default_wait_ms")

    @property
    def wait(self) -> float:
        """The same, but no more than a host has to grant."""
        return min(self.asked_wait, timers.real_seconds("default_wait_ms"))

    def respond(self, body: str, status: int = 200, content_type: str = JSON) -> None:
        phrase = "OK" if status == 200 else "Error"
        headers = {"Content-Type": content_type}
        self.wire.respond(status, phrase, headers, body, keep_alive=self.wire.reusable)
        self.fate.end(_ANSWERED)

    def answer(self, *messages: Any) -> None:
        """Behind any that the runner owes the plugin."""
        texts = [*self._waiting, *map(dumps, messages)]
        self._waiting.clear()
        self.respond(f"[{','.join(texts)}]")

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


class Plugin(Peer):
    """The plugin under test. A case answers its polls, unless it leaves that to `connect`."""

    has_connection = False
    link: Mailbox

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.can_refuse = takes_posts(self.protocol)
        self.link = Mailbox(self)
        self._delivering: asyncio.Task[None] | None = None
        self.arrivals: Inbox[Poll] = Inbox()
        self.listener: Listener
        self.path: str = scene.protocol.discovery.get("path", "/")
        self._other_request = ""

    @property
    def fillers(self) -> list[Any]:
        """One message that makes a plugin do nothing, if there is such."""
        return [] if self.protocol.rejects_unknown("plugin") else [self.samples.unknown()]

    @property
    def patience(self) -> float:
        """A batch that it cannot read is a failed poll, after which a plugin may pause."""
        longest = timers.scaled(self.scene, timers.real_seconds("longest_retry_ms"))
        return max(longest, 2 * PATIENCE) + SLACK

    def screen(self, poll: Poll) -> None:
        """Raises Broken if the poll is not as the profile wants it."""

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if self.scene.testee:
            await self.scene.retire_testee()
            self.link, self.arrivals = Mailbox(self), Inbox()
        if not hasattr(self, "listener"):
            self.listener = await self.scene.listen(self.scene.port, self._serve)
        await launch.launch_plugin(self.scene, env)
        self.scene.end_with_testee(self.arrivals)

    async def _deliver(self, link: Mailbox, arrivals: Inbox[Poll]) -> None:
        """A poll stays among the arrivals until it is answered, so that a case can take over."""
        while not await arrivals.ends_within(0.005):
            arrivals.items[:] = [each for each in arrivals.items if not each.fate.ended]
            link.is_idle = bool(arrivals.items) and not link.waiting
            for poll in arrivals.items[:1]:
                if link.waiting or time.monotonic() > poll.at + timers.scaled(
                    self.scene, poll.wait
                ):
                    poll.respond(f"[{link.waiting.pop(0) if link.waiting else ''}]")

    def _stop_delivering(self) -> None:
        if self._delivering:
            self._delivering.cancel()

    async def connect(self, seconds: float) -> Mailbox:
        """One that greets first may not poll before it is greeted, so its speaking is enough."""
        self._stop_delivering()
        self._delivering = self.scene.spawn(self._deliver(self.link, self.arrivals))
        return self.link

    async def start(self) -> Poll:
        """Its first poll after any greetings."""
        await self.launch()
        if self.protocol.opening or self.prepare:
            await self.greet(await self.connect(0))
            await self.link.catches_up()
            self._stop_delivering()
        return await self.polls("LP-POLL")

    async def start_working(self) -> Poll:
        """Its second poll, which shows that it has a loop."""
        (await self.start()).answer(*self.fillers)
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
            poll = Poll(wire, request, self.link.waiting)
            self.screen(poll)
            self.arrivals.put(poll)
            await self._hold(poll)
        elif request.method == "POST" and request.target.startswith(self.path) and self.can_refuse:
            wire.respond(200, "OK", {"Content-Type": JSON}, "[]", keep_alive=wire.reusable)
            value = read_json(request.body)
            for each in value if isinstance(value, list) else [value]:
                self.link.receive(self.protocol.envelope.read("plugin", each))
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
