"""A host under test, whose driver sends the commands."""

from dataclasses import dataclass
from typing import Any

from plugwire import pointer
from plugwire.bindings.socketio.as_plugin import Host, HostLink
from plugwire.bindings.socketio.packets import Kind, Packet, compose, is_event
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.profiles.codehydra.messages import auth, workspace_path
from plugwire.session.link import Link
from plugwire.strict_json import dumps, same
from plugwire.wire.spellings import WORDS

WORKSPACE = workspace_path("one")

UNREACHED_MS = 60_000
"""Under a large time scale the protocol's time-out would expire on any busy machine."""


def _is_ours(event: Any) -> bool:
    return str(pointer.get(event, "/1/command")).startswith("plugwire.")


def is_ours(packet: Packet) -> bool:
    """A command that a case asked for, as opposed to one that the host sends by itself."""
    return is_event(packet, "command") and _is_ours(packet.payload)


def success(data: Any) -> dict[str, Any]:
    return {"success": True, "data": data}


def failure(error: str) -> dict[str, Any]:
    return {"success": False, "error": error}


@dataclass(frozen=True)
class Call:
    """A command that has reached its plugin."""

    action: int
    link: HostLink
    event: Packet

    def ack(self, result: Any) -> None:
        self.link.send(compose(Kind.ACK, [result], id=self.event.id))


class CommandHost(Host):
    admit_rule = "CH-ADMIT"

    def auth(self, name: str) -> Any:
        return auth(workspace_path(name))

    def serve(self, link: Link, request: Message) -> None:
        """A case answers the commands that it has asked for."""
        is_asked = request.name == "command" and _is_ours(request.value)
        if request.id is not None and not is_asked:
            link.answer(request, [{"success": True}])

    async def round_trip(self, rule: str) -> None:
        """Only a driver shows which workspace the host has read in the `auth`."""
        path = workspace_path(f"{WORDS}-{next(self.numbers)}")
        link = await self.join_as(path, rule)
        if await self.scene.offers("send_command"):
            await self.commands_reach(link, path, rule)

    async def join_as(self, path: str, rule: str | None = None) -> HostLink:
        return await self.join(auth(path), rule)

    async def start_working(self) -> HostLink:
        """Starts the host, joins it as WORKSPACE, and shows that a command gets through."""
        await self.launch()
        link = await self.join_as(WORKSPACE)
        await self.commands_reach(link, WORKSPACE, "CH-COMMAND")
        return link

    def send_command(
        self, path: str = WORKSPACE, name: str = "plugwire.test", **members: Any
    ) -> int:
        """`timeout_ms=None` leaves the time-out to the host."""
        given = {"timeout_ms": UNREACHED_MS} | members
        given = {name: value for name, value in given.items() if value is not None}
        return self.scene.driver.begin("send_command", workspace=path, command=name, **given)

    async def call(
        self, link: HostLink, path: str = WORKSPACE, rule: str = "CH-COMMAND", **members: Any
    ) -> Call:
        await link.settled()
        action = self.send_command(path, **members)
        event = await link.packets.take(PATIENCE, is_ours)
        if event is None:
            answer = await self.scene.driver.answer(action, 0)
            received = (
                f"the result {dumps(answer.get('result'))}"
                if answer
                else link.packets.silence(PATIENCE)
            )
            raise Broken(
                rule, f"the command for {path} on connection {link.socket.wire.number}", received
            )
        return Call(action, link, event)

    async def outcome(
        self, action: int, rule: str, expected: str, seconds: float = PATIENCE
    ) -> dict[str, Any]:
        answer = await self.scene.driver.answer(action, seconds)
        if answer is None:
            raise Broken(rule, expected, f"no result for {seconds:.3g} s")
        return answer

    async def expect_result(
        self, action: int, rule: str, *allowed: Any, seconds: float = PATIENCE
    ) -> None:
        """A host may add members of its own to a result."""
        expected = f"the result {' or '.join(map(dumps, allowed))}"
        result = (await self.outcome(action, rule, expected, seconds)).get("result")
        if not isinstance(result, dict) or not any(
            all(name in result and same(result[name], value) for name, value in each.items())
            for each in allowed
        ):
            raise Broken(rule, expected, f"the result {dumps(result)}")

    async def commands_reach(self, link: HostLink, path: str, rule: str) -> None:
        call = await self.call(link, path, rule)
        call.ack(success("reached"))
        await self.expect_result(
            call.action, "CH-OUTCOME" if rule == "CH-COMMAND" else rule, success("reached")
        )
