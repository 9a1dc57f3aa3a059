"""The runner as a host, facing a plugin over either transport."""

import asyncio
from collections.abc import Callable, Mapping
from urllib.parse import parse_qs

from plugwire import envelopes
from plugwire.bindings.websocket.as_host import Plugin
from plugwire.bindings.websocket.link import Line, SocketLine
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.hivesync.editor_http import HttpLine
from plugwire.profiles.hivesync.wire import (
    Message,
    after_timer,
    check_no_jwt,
    handshake,
    message,
    screen,
)
from plugwire.protocol import Protocol
from plugwire.session.link import Link
from plugwire.strict_json import dumps
from plugwire.wire import http
from plugwire.wire.json_text import read_json
from plugwire.wire.spellings import WORDS


def _has_greeted(line: Link) -> bool:
    return line.latest("host", "handshake") is not None


def _wait_of(parameters: Mapping[str, list[str]], longest: float) -> float:
    try:
        wait = float(parameters.get("wait", ["inf"])[0])
    except ValueError:
        return longest
    return wait if 0 <= wait < longest else longest


class Editor(Plugin):
    """The plugin under test."""

    path_rule = "HS-PORT"

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.held = {"request_preview", "apply_refactor", "open_external_diff"}
        self.greets = True
        """Whether its handshake is answered as it comes."""
        self.pong_delay: float | None = 0
        """None leaves pings unanswered."""
        self.poll_status: int | None = None
        """That of each new `HttpLine`."""
        self._clients: dict[str, HttpLine] = {}
        self._refusals = 0
        self._has_upgraded = False
        self.polls = True
        """False once it has shown that it does not, so that no push can reach it."""

    def take(self, link: Link, message: envelopes.Message) -> None:
        screen(link, message)
        super().take(link, message)

    def serve(self, link: Link, request: envelopes.Message) -> None:
        if request.name == "handshake" and self.greets and not _has_greeted(link):
            link.send(handshake() | ({} if request.id is None else {"request_id": request.id}))
        elif request.name != "ping" or self.pong_delay == 0:
            super().serve(link, request)
        elif self.pong_delay:
            asyncio.get_running_loop().call_later(self.pong_delay, super().serve, link, request)

    def _client(self, name: str, is_handshake: bool) -> HttpLine:
        line = self._clients.get(name)
        begins_anew = line and is_handshake and any(map(line.named("handshake"), line.history))
        if line and begins_anew:
            line.messages.end("a new handshake")
        if line is None or line.messages.ended:
            line = self._clients[name] = HttpLine(self)
            line.poll_status = self.poll_status
            self.lines.put(line)
        return line

    async def _take_plain(self, wire: http.Wire, request: http.Head) -> bool:
        parameters = parse_qs(request.target.partition("?")[2])
        name = parameters.get("client", [""])[0]
        if request.method == "POST":
            is_handshake = self.scene.protocol.name_of(read_json(request.body)) == "handshake"
            return await self._client(name, is_handshake).take_post(wire, request.body)
        if request.method != "GET":
            wire.respond(
                405, "Method Not Allowed", {"Allow": "GET, POST"}, keep_alive=wire.reusable
            )
            return True
        known = self._clients.get(name)
        if known and known.messages.ended and not known.closed_by_runner:
            wire.respond(204, "No Content", {}, keep_alive=wire.reusable)
            return True
        longest = self.scene.real_seconds("longest_poll_ms")
        return await self._client(name, False).take_poll(wire, _wait_of(parameters, longest))

    async def take_request(self, wire: http.Wire, request: http.Head) -> bool:
        check_no_jwt(" ".join((request.target, *request.headers.values())))
        transport = self.scene.case.transport
        if not request.lists("upgrade", "websocket"):
            # A plugin may fall back after an upgrade that was cut, and has to try that again.
            if transport == "websocket" and (self._has_upgraded or self.scene.is_resumed):
                wire.cut()
                return False
            if transport == "websocket":
                raise Skip("needs a plugin that speaks WebSocket; see --transport")
            served = await self._take_plain(wire, request)
            if served and not wire.reusable:
                wire.close()
            return served and wire.reusable
        if transport == "http":
            self._refusals += 1
            wire.respond(403, "Forbidden", {})
            wire.close()
        else:
            self._has_upgraded = True
            self.accept(wire, request)
        return False

    async def first_line(self) -> Line:
        if self.scene.case.transport != "http":
            return await super().first_line()
        # Some fall back only once their quick retries have failed too.
        constants = self.scene.protocol.constants
        ladder = (constants["quick_retries"] + 1) * self.scene.seconds("quick_retry_ms")
        if line := await self.lines.take(ladder + self.scene.seconds("slow_retry_ms") + SLACK):
            return line
        if self.scene.stage.settings.transport:
            received = f"{self._refusals} upgrades, and nothing else"
            raise Broken("HS-FALLBACK", "a plain request once the upgrade is refused", received)
        raise Skip("needs a plugin that speaks HTTP; see --transport")

    async def settle_in(self, line: Line) -> Line:
        """Waits until pushes can reach the plugin."""
        if not await line.messages.take(2 * SETTLE, line.named("handshake")) and not _has_greeted(
            line
        ):
            line.send(handshake())
        if isinstance(line, HttpLine) and self.polls and not await line.polls.ends_within(PATIENCE):
            self.polls = False
            self.scene.report("HS-KEEPS-POLLING", "a poll of the same client", "none")
        return line

    def need_polls(self) -> None:
        if not self.polls:
            raise Broken("HS-KEEPS-POLLING", "a poll of the same client", "none")

    @property
    def time_to_notice(self) -> float:
        """Without a poll, only its next ping tells a plugin that its host has gone."""
        return 0 if self.polls else self.scene.seconds("ping_interval_ms")

    async def start(self, env: Mapping[str, str] | None = None) -> Line:
        await self.launch(env)
        return await self.settle_in(await self.first_line())

    async def start_ready(self) -> Line:
        """The same, and waits until the plugin has had time to see that it is connected."""
        line = await self.start()
        await self.still_there(line, "HS-STAYS")
        return line

    async def arrive(self, env: Mapping[str, str] | None = None) -> Line:
        self.greets = False
        await self.launch(env)
        self.link = line = await self.first_line()
        return line

    async def start_ungreeted(self) -> Line:
        """The host has yet to say anything. The plugin has greeted, if it does so first."""
        line = await self.arrive()
        await line.messages.take(PATIENCE / 2, line.named("handshake"))
        return line

    async def comes_back(self, rule: str, extra_seconds: float = 0) -> Line:
        line = await after_timer(
            self.scene,
            "slow_retry_ms",
            lambda seconds: self.lines.take(seconds + extra_seconds + self.time_to_notice),
        )
        if line is None:
            raise Broken(rule, "a new connection", "none in time")
        return await self.settle_in(line)

    async def still_there(self, line: Line, rule: str) -> None:
        """A plugin answers no message, so staying is all that the wire can show."""
        await line.stays_open(rule, 2 * SETTLE)
        if isinstance(line, SocketLine):
            await line.socket.expect_pong("WS-FRAMES")
        elif self.polls:
            self.attempts.items.clear()
            line.send(message("desktop_status", version="1.0.0", connected=True))
            if await self.attempts.take(PATIENCE) is None:
                raise Broken(rule, "another poll", f"none for {PATIENCE:g} s")
        await line.stays_open(rule, 0)

    async def shows(
        self, rule: str, event: str, wanted: Callable[[Message], bool] = lambda _: True
    ) -> Message:
        self.need_polls()
        events = self.scene.driver.events
        found = await events.take(PATIENCE, lambda each: each["event"] == event and wanted(each))
        if found is None:
            others = [dumps(each) for each in events.items if each["event"] == event]
            raise Broken(rule, f"the event {event}", others[-1] if others else "none")
        return found

    async def ends_up_showing(
        self, rule: str, what: str, wanted: Callable[[Message], bool], seconds: float = PATIENCE
    ) -> None:
        """The latest status counts, since one that is replaced at once is not seen."""
        self.need_polls()

        def latest() -> Message:
            events = reversed(self.scene.driver.events.items)
            return next((each for each in events if each["event"] == "status"), {})

        await asyncio.sleep(SETTLE)
        if not await comes_true(lambda: latest() and wanted(latest()), seconds):
            raise Broken(rule, what, dumps(latest()) if latest() else "none")

    async def shows_preview(
        self, line: Line, rule: str, token: str, text: str | None = None
    ) -> None:
        """Pushes a preview, as `text` if that is given, and sees that it is the next one shown."""
        line.send(text or preview(token))
        await self.shows_token(rule, token)

    async def reloads(self, path: str) -> None:
        if (seen := await self.shows("HS-RELOAD", "reload_file")).get("file_path") != path:
            raise Broken("HS-RELOAD", f"a reload of {path}", dumps(seen))

    async def shows_token(self, rule: str, token: str) -> None:
        seen = await self.shows(rule, "show_preview")
        if seen.get("preview_token") != token:
            raise Broken(rule, f"the token {dumps(token)}", dumps(seen))

    @classmethod
    def has_round_trip(cls, protocol: Protocol, role: str) -> bool:
        return True

    async def begin_round_trips(self) -> None:
        self.link = line = await self.start()
        await self.scene.need("show_preview")
        await self.shows_preview(line, "HS-SHOW-PREVIEW", "FIRST")

    async def round_trip(self, rule: str) -> None:
        assert isinstance(self.link, Line)
        await self.shows_preview(self.link, rule, f"{WORDS}{next(self.numbers)}")

    async def start_showing(self) -> Line:
        """Starts the plugin, and shows that it reacts, so that a later silence has a cause."""
        line = await self.start()
        await self.shows_preview(line, "HS-SHOW-PREVIEW", "FIRST")
        return line


def preview(token: str, request_id: str | None = None) -> Message:
    return message("preview_ready", request_id, preview_token=token, expires_at=4102444800)
