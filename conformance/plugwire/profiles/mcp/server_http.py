"""A server on Streamable HTTP: one that the runner starts, or one that runs at --url."""

import contextlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from plugwire import pointer
from plugwire.bindings.streamable import as_client
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken, NoVerdict, SetUpFault
from plugwire.envelopes import Message
from plugwire.profiles.mcp import headers
from plugwire.profiles.mcp.server import Server
from plugwire.profiles.mcp.survey import SURVEY
from plugwire.session.link import Link
from plugwire.strict_json import dumps, parsed
from plugwire.wire import events, http

_POSTING = {"Content-Type": as_client.JSON, "Accept": f"{as_client.JSON}, {events.MEDIA_TYPE}"}


class Session(as_client.Session):
    peer: "OnHttp"

    def __init__(self, peer: "OnHttp") -> None:
        super().__init__(peer)
        self.statuses: dict[str, int] = {}
        """Of each POST, by its body."""

    def on_open(self) -> None:
        """The stateless revision has no stream to ask for."""
        (Link if self.peer.protocol.is_stateless else as_client.Session).on_open(self)

    def usual_headers(self, value: Any) -> dict[str, str]:
        peer, found = self.peer, dict(self.peer.own_headers)
        if peer.protocol.is_stateless:
            name = pointer.get(value, "/params/name")
            schema = next((each.schema.schema for each in peer.tools if each.name == name), None)
            return found | {headers.VERSION: peer.revision} | headers.mirrored(value, schema)
        agreed = self.stated_version() if self.monitor.state != "new" else None
        is_due = isinstance(agreed, str) and pointer.get(value, "/method") != "initialize"
        return found | ({headers.VERSION: headers.encoded(agreed)} if is_due else {})

    async def exchange(
        self,
        method: str,
        headers: Mapping[str, str],
        text: str | None,
    ) -> http.Head:
        usual = self.usual_headers(parsed(text or ""))
        head = await super().exchange(method, usual | dict(headers), text)
        self.statuses[text or ""] = head.status
        is_first = not self.history and method == "POST"
        if head.status == 429 or (head.status in (401, 403, 407) and is_first):
            advice = "try --jobs 1" if head.status == 429 else "give a token with --header"
            raise SetUpFault(f"the server answered with status {head.status}; {advice}")
        if is_first and 400 <= head.status < 500 and self.scene.case.name.startswith(SURVEY):
            self.peer.learn(None)
        # An older server refuses the stateless probe in such ways, which the survey expects.
        is_lost = 300 <= head.status < 400 or (head.status in (404, 405) and not _is_error(head))
        if is_first and is_lost and not self.peer.protocol.is_stateless:
            advice = "give the URL of its endpoint for Streamable HTTP with --url"
            raise NoVerdict(f"a POST to {self.peer.path} got status {head.status}; {advice}")
        return head


def _is_error(head: http.Head) -> bool:
    return pointer.has(parsed(head.body.decode(errors="replace")), "/error/code")


class OnHttp(Server, as_client.Server):
    link: Session

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        own = scene.stage.settings.own
        self.own_headers: dict[str, str] = dict(own.get("header", ()))
        self.url = urlsplit(own["url"]) if own.get("url") else None
        if self.url:
            self.path = (self.url.path or "/") + f"?{self.url.query}" * bool(self.url.query)
            self.own_headers = {"Host": self.url.netloc} | self.own_headers

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if self.url is None:
            await super().launch(env)
            return
        self.address = self.url.hostname or ""
        self.scene.port = self.url.port or (443 if self.url.scheme == "https" else 80)
        try:
            (await http.in_time(self.open_wire(), self.scene.stage.settings.start_timeout)).close()
        except http.NoMessage as fault:
            raise NoVerdict(f"--url: {fault}") from None
        self.scene.stage.has_spoken = self.scene.has_started = True

    async def open_wire(self) -> http.Wire:
        has_tls = self.url is not None and self.url.scheme == "https"
        return await http.Wire.connect(self.scene, self.address, has_tls=has_tls)

    async def connect(self, seconds: float) -> Session:
        return Session(self)

    def status_of(self, request: Message) -> int:
        """Of one that has been refused."""
        return self.link.statuses.get(request.text, 200)

    def is_settled(self, request: Message) -> bool:
        return request.answer is not None or self.status_of(request) >= 400

    async def answer_to(self, request: Message, rule: str = "") -> Message:
        await self.await_answers([request])
        if request.answer is None and not request.is_sound and self.status_of(request) >= 400:
            received = f"status {self.status_of(request)} without one"
            raise Broken(rule or "MCP-INVALID-PARAMS", "an error of JSON-RPC", received)
        return request.answer or self.give_up(request, rule)

    async def raw(
        self, rule: str, changes: Mapping[str, str | None], value: Any = None, method: str = "POST"
    ) -> http.Head:
        """A request of which the monitor hears nothing, by default a probe. None drops a header."""
        value = {"jsonrpc": "2.0", "id": 8_000_000 + next(self.numbers)} | (value or self.probe())
        wanted = _POSTING | self.link.session | self.link.usual_headers(value) | dict(changes)
        fields = {name: each for name, each in wanted.items() if each is not None}
        label = http.label_of({name: each or "none" for name, each in changes.items()})

        async def exchange() -> http.Head:
            with contextlib.closing(await self.open_wire()) as wire:
                body = dumps(value) if method == "POST" else None
                head, parts = await wire.begin_request(method, self.path, fields, body, label)
                if head.media_type != events.MEDIA_TYPE:
                    return await wire.finish_request(head, parts)
                wire.record_received(f"{head.status} ({head.media_type})".encode())
                return head

        try:
            return await http.in_time(exchange(), self.patience)
        except http.NoMessage as fault:
            raise Broken(rule, f"a response to a {method} {label}", str(fault)) from None

    async def leave(self) -> None:
        """A server that lives on is not left with the runner's sessions."""
        if self.url and hasattr(self, "link") and self.link.session:
            self.link.close()
            with contextlib.suppress(Broken, http.Silence):
                await http.in_time(self.raw("MCP-ANSWERS", {}, method="DELETE"), PATIENCE)
