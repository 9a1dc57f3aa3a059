"""A client under test, whose server the runner plays."""

from typing import Any

from plugwire import pointer
from plugwire.bindings import lines
from plugwire.bindings.streamable import as_server
from plugwire.engine.scene import SETTLE, Scene
from plugwire.engine.verdict import Skip
from plugwire.envelopes import Message
from plugwire.profiles.mcp import headers, samples
from plugwire.profiles.mcp.definitions import SERVER_OFFERS, STATELESS
from plugwire.profiles.mcp.survey import SURVEY, Surveyed
from plugwire.profiles.mcp.watcher import ACKNOWLEDGED, SUBSCRIPTION_KEY
from plugwire.session.link import Link
from plugwire.session.monitor import Breach
from plugwire.strict_json import parsed
from plugwire.wire import http

_LONGEST_WATCH = 10


class Client(Surveyed):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.results: dict[str, Any] = samples.results(self.revision)
        """By method. A function gets the request."""
        self.probe_error = -32601
        """For a `server/discover`, in a revision that has none."""
        self.held = set()

    def probe(self) -> Any:
        return None if self.protocol.is_stateless else self.message("ping")

    def hears(self, breach: Breach) -> bool:
        return breach.role == self.role and super().hears(breach)

    def _is_refused(self, request: Message) -> bool:
        """Not so its greeting, or nothing more would be seen of it."""
        return request in self.invalid and request.name != "initialize"

    def _result_for(self, request: Message) -> Any:
        name = request.name or ""
        stated = self.results["server/discover" if self.protocol.is_stateless else "initialize"]
        lacks = name in SERVER_OFFERS and not pointer.has(
            stated, f"/capabilities/{SERVER_OFFERS[name]}"
        )
        result = None if lacks or self._is_refused(request) else self.results.get(name)
        return result(request) if callable(result) else result

    def serve(self, link: Link, request: Message) -> None:
        if request.id is None:
            return
        if request.name == "subscriptions/listen" and self.protocol.is_stateless:
            self.tell(ACKNOWLEDGED, {"notifications": {}, "_meta": {SUBSCRIPTION_KEY: request.id}})
        elif (result := self._result_for(request)) is not None:
            link.answer(request, {"result": result})
        else:
            code = self.probe_error if request.name == "server/discover" else -32601
            code = -32602 if self._is_refused(request) else code
            link.answer(request, {"error": {"code": code, "message": "Not served"}})

    def sent(self, name: str | None = None) -> list[Message]:
        """The client's requests and notifications, or those of that name."""
        own = (each for each in self.link.log if each.sender == self.role and each.name)
        return [each for each in own if name in (None, each.name)]

    async def await_next(self, name: str | None, seconds: float) -> bool:
        """A client may give up one connection, and go on with a new one."""
        while not await self.link.until(SETTLE / 4, lambda: self.sent(name)):
            if later := await self.connect(SETTLE / 4):
                self.link = later
            elif (seconds := seconds - SETTLE / 2) < 0 or self.has_left:
                return bool(self.sent(name))
        return True

    @property
    def has_left(self) -> bool:
        return bool(self.scene.testee and self.scene.testee.exit.ended)

    async def arrive(self, env: Any = None) -> Link:
        link = await super().arrive(env)
        # A client that is refused something may well end with a failure, which is not a fault.
        self.scene.allow_exit(codes=range(126))
        return link

    async def greet(self, link: Link) -> None:
        is_stateless = self.protocol.is_stateless
        if not await self.await_next(None if is_stateless else "initialize", self.patience):
            if self.scene.noted or self.scene.case.name.startswith(SURVEY):
                raise Skip("needs a client that opens a conversation")
            rule = "MCP-VALID" if is_stateless else "MCP-INITIALIZE-FIRST"
            raise self.link.absence(rule, "a first request", self.link.ended or "none")
        if is_stateless or "initialize" in self.link.held:
            return
        if not await self.link.until(self.patience, lambda: self.sent("notifications/initialized")):
            expected = f"`notifications/initialized` after a result for {self.revision}"
            raise self.link.absence("MCP-INITIALIZED", expected, self.link.ended or "none")

    async def watch(self) -> None:
        """Serves the client until it leaves, or falls silent."""
        for _ in range(int(_LONGEST_WATCH / SETTLE / 4)):
            count = len(self.link.log)
            await self.link.messages.ends_within(4 * SETTLE)
            if later := await self.connect(SETTLE if self.link.ended and not self.has_left else 0):
                self.link = later
            elif self.link.ended or len(self.link.log) == count:
                return

    async def leave(self) -> None:
        """The case is over."""


class OnStdio(Client, lines.Host):
    pass


class OnHttp(Client, as_server.Client):
    def check(self, request: http.Head) -> None:
        super().check(request)
        value = parsed(request.body.decode(errors="replace"))
        method, wanted = pointer.get(value, "/method"), {}
        if self.protocol.is_stateless:
            is_call = method == "tools/call" and pointer.get(value, "/params/name") == "echo"
            schema = samples.tool(STATELESS)["inputSchema"] if is_call else None
            wanted = headers.mirrored(value, schema) if pointer.has(value, "/id") else {}
        elif method not in ("initialize", "server/discover") and hasattr(self, "link"):
            has_agreed = self.link.monitor.state in ("answered", "ready")
            wanted = {headers.VERSION: ""} if has_agreed and request.method != "DELETE" else {}
        for name, text in wanted.items():
            given = request.headers.get(name.lower())
            if not (headers.says(given, text) if text else given):
                self.note(
                    "MCP-SENDS-HEADERS", f"{name}: {text or '...'}", given or "no such header"
                )
