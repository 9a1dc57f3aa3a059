"""A host under test, whose plugins the runner plays through a relay."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugwire.bindings.stdio.link import HostLink, Link
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes import Message as Sent
from plugwire.envelopes.jsonrpc import Message
from plugwire.session.peer import Peer
from plugwire.strict_json import dumps
from plugwire.wire import pipes
from plugwire.wire.frames import HEADS

UNREACHED_MS = 600_000
"""Under a large time scale the protocol's time-out would expire on any busy machine."""


class Relay:
    """An executable for the host to start. Each run of it is one link."""

    def __init__(self, host: "Host") -> None:
        self.host = host
        self.links: Inbox[HostLink] = Inbox()
        self.path = ""

    async def install(self, target: Path) -> None:
        self.path = self.path or await pipes.install_relay(self.host.scene, target, self._arrive)

    async def _arrive(
        self, source: asyncio.StreamReader, sink: asyncio.WriteTransport, pid: int
    ) -> None:
        link = HostLink(self.host, self.host.framing, source, sink)
        link.note("the host has started its plugin")
        link.pid = pid
        self.links.put(link)
        await link.run()

    async def next_link(self, rule: str, seconds: float = PATIENCE) -> HostLink:
        return await self.links.expect(rule, "the host starts its plugin", seconds)


class Host(Peer):
    reconnects = False
    framing = HEADS
    link: HostLink

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.may_finish = not scene.stage.profile.is_shipped
        self.relay = Relay(self)

    async def install(self) -> dict[str, str]:
        """Installs the relay, and returns the further variables that the host is started with."""
        await self.relay.install(self.scene.folder / "plugin")
        return {}

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if hasattr(self, "link"):
            self.link.abandon()
        await self.scene.retire_testee()
        variables = await self.install()
        self.relay.links.items.clear()
        await pipes.launch_host(self.scene, self.relay.path, {**variables, **(env or {})})

    async def connect(self, seconds: float) -> HostLink | None:
        return await self.relay.links.take(seconds)

    async def meet_working(self) -> HostLink:
        await super().meet_working()
        return self.link

    # The driver's action `call`

    @property
    def called(self) -> Message:
        """A harmless request of the host's."""
        if not (probes := self.samples.probes("host", self.version)):
            raise Skip(
                "needs a harmless request that a host sends; name one as `probe` in protocol.json"
            )
        found: Message = probes[0]
        return found

    def begin_call(self, **members: Any) -> int:
        """`timeout_ms=None` leaves the time-out to the host."""
        usual = {"method": self.called["method"], "params": self.called.get("params", {})}
        given = usual | {"timeout_ms": UNREACHED_MS} | members
        return self.scene.driver.begin(
            "call", **{name: each for name, each in given.items() if each is not None}
        )

    async def call(self, link: Link, **members: Any) -> tuple[int, Message]:
        """The action's id, and the request that has reached the plugin.

        The host may send the same request by itself, so the params carry a mark.
        """
        method, mark = self.called["method"], f"{link.number}.{len(link.history)}"
        marked = link.envelope.padded(self.called, {"plugwireMark": mark})
        if not link.allows(marked):
            raise Skip(f"needs a schema of `{method}` that allows further params")
        link.held.add(method)
        action = self.begin_call(params=marked["params"], **members)
        try:
            while True:
                request = await link.request(method, "RPC-ANY-ORDER")
                if request.get("params", {}).get("plugwireMark") == mark:
                    return action, request
                self.serve(link, Sent("host", request, method, request["id"]))
        except Broken:
            await self.scene.driver.answer(action, 0)
            raise
        finally:
            link.held.discard(method)

    async def outcome(
        self, action: int, rule: str, expected: str, seconds: float = PATIENCE
    ) -> Message:
        answer = await self.scene.driver.answer(action, seconds)
        if answer is None:
            raise Broken(rule, expected, f"no end of the call for {seconds:.3g} s")
        return answer

    async def expect_failure(self, action: int, rule: str, seconds: float = PATIENCE) -> Message:
        answer = await self.outcome(action, rule, "the call fails", seconds)
        if not isinstance(failure := answer.get("failure"), dict):
            raise Broken(rule, "the call fails", dumps(answer))
        return failure
