"""A host under test. If it has a driver, the runner also plays the application behind it."""

import itertools
from collections.abc import Mapping
from typing import Any

from plugwire.bindings.socketio.as_plugin import HostLink
from plugwire.bindings.socketio.packets import Kind, compose, is_ack, is_event
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SLACK, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes import Message
from plugwire.profiles.codehydra.host import UNREACHED_MS, WORKSPACE, Call, CommandHost
from plugwire.profiles.codehydra.messages import workspace_path
from plugwire.profiles.codehydra.v2.messages import (
    CALLS,
    DELETE,
    GET_METADATA,
    REQUESTS,
    SHUTDOWN,
    Sample,
    holds,
)
from plugwire.session.link import Link
from plugwire.strict_json import dumps

Line = dict[str, Any]


class ServingHost(CommandHost):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.results: dict[str, Any] = {each.name: each.result for each in CALLS}
        """What the application answers to each call. None leaves that to the case."""
        self.reported: Inbox[Line] = Inbox()
        """The `api_call` events."""
        self._asked: list[Sample] = []
        self._doomed = (workspace_path(f"doomed-{number}") for number in itertools.count(1))
        self._next_id = 0

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        await super().launch(env)
        self.scene.spawn(self._play_application())

    async def _play_application(self) -> None:
        events = self.scene.driver.events
        while call := await events.take(3600, lambda each: each["event"] == "api_call"):
            if "call" in call and (result := self.results.get(str(call.get("name")))):
                self.answer_call(call, result)
            self.reported.put(call)

    def answer_call(self, call: Line, result: Any) -> None:
        self.scene.driver.begin(
            "answer_call", workspace=call.get("workspace"), call=call.get("call"), result=result
        )

    def serve(self, link: Link, request: Message) -> None:
        if not any(request.name == each.name for each in REQUESTS):
            super().serve(link, request)
        elif not any(holds(request.value, each.event) for each in self._asked):
            link.answer(request, self.sample(f"{request.name}.reply"))

    async def join_doomed(self) -> tuple[HostLink, str]:
        """A workspace for one `delete` or `shutdown`, after which a host may dismiss its plugin."""
        path = next(self._doomed)
        link = await self.join_as(path)
        await link.settled()
        return link, path

    # The host's requests

    def send_request(
        self, sample: Sample, path: str = WORKSPACE, timeout_ms: int | None = UNREACHED_MS
    ) -> int:
        """`timeout_ms=None` leaves the time-out to the host."""
        self._asked.append(sample)
        members = {"request": sample.request, "timeout_ms": timeout_ms}
        given = {name: value for name, value in members.items() if value is not None}
        return self.scene.driver.begin("send_request", workspace=path, name=sample.name, **given)

    async def request_of(
        self, link: HostLink, sample: Sample, timeout_ms: int | None = UNREACHED_MS
    ) -> Call:
        """Others of that name may come before it, since a host may send some of its own accord."""
        link, path = await self.join_doomed() if sample is SHUTDOWN else (link, WORKSPACE)
        await link.settled()
        action = self.send_request(sample, path, timeout_ms)
        event = await link.packets.take(
            PATIENCE, lambda each: is_event(each, sample.name) and holds(each.payload, sample.event)
        )
        if event is None:
            others = [str(each) for each in link.packets.items if is_event(each, sample.name)]
            received = others[-1] if others else link.packets.silence(PATIENCE)
            raise Broken("CH-REQUEST", dumps(sample.event), received)
        return Call(action, link, event)

    # The plugin's calls

    async def link_for(self, name: str, usual: HostLink) -> HostLink:
        """Where to make a call that the host may carry out."""
        return (await self.join_doomed())[0] if name == DELETE.name else usual

    def emit(self, link: HostLink, event: Any) -> int:
        id, self._next_id = self._next_id, self._next_id + 1
        link.send(compose(Kind.EVENT, event, id=id))
        return id

    async def ack(self, link: HostLink, id: int, name: str, rule: str, what: str = "") -> Line:
        """The result in the one valid ack of that call. An application's time is never scaled."""
        seconds = max(self.scene.real_seconds("call_timeout_ms") + SLACK, PATIENCE)
        ack = await link.expect(
            rule, f"an ack for {what or name}", lambda each: is_ack(each, id), seconds
        )
        if fault := self.scene.protocol.schemas[f"{name}.reply"].fault(ack.payload):
            raise Broken("CH-SERVE", f"a valid `{name}.reply`", f"{ack}: {fault}")
        result: Line = ack.payload[0]
        return result

    async def ask(self, link: HostLink, event: list[Any], rule: str = "CH-SERVE") -> Line:
        return await self.ack(link, self.emit(link, event), event[0], rule, dumps(event))

    async def join_served(self, path: str) -> HostLink:
        """Joins, and shows that a call succeeds, so that a later failure has a cause."""
        link = await self.join_as(path)
        await link.settled()
        if not (await self.ask(link, GET_METADATA.event))["success"]:
            raise Skip(
                f"needs a host that serves calls for the workspace {path}, and this one failed "
                "api:workspace:getMetadata there"
            )
        return link

    async def start_acking(self) -> HostLink:
        """Joins as a workspace that does not exist, so that no call can delete a real one."""
        link = await self.start()
        await link.settled()
        await self.ask(link, GET_METADATA.event)
        return link
