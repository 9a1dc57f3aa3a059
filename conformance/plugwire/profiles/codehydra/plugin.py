"""A plugin under test."""

from typing import Any

from plugwire.bindings.socketio.as_host import Plugin
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.messages import command
from plugwire.strict_json import dumps, same
from plugwire.wire.spellings import WORDS


class CommandPlugin(Plugin):
    auth_rule = "CH-AUTH"
    polling_rule = "CH-TRANSPORT"
    other_probe = command("plugwire.other", ["one"])

    async def round_trip(self, rule: str) -> None:
        """Only a driver shows what the command was run with."""
        if not await self.scene.offers("define_command", "command"):
            await super().round_trip(rule)
            return
        await self.scene.act("define_command", command="plugwire.words")
        await self.link.ack(self.link.emit(command("plugwire.words", [WORDS])), rule)
        await self.expect_run("plugwire.words", [WORDS], rule)

    async def next_run(self, name: str, seconds: float) -> dict[str, Any] | None:
        return await self.scene.driver.events.take(
            seconds, lambda each: each["event"] == "command" and each.get("command") == name
        )

    async def expect_run(self, name: str, args: list[Any], rule: str = "CH-RUN") -> None:
        run = await self.next_run(name, PATIENCE)
        if run is None or not same(run.get("args"), args):
            received = f"it runs with {dumps(run.get('args'))}" if run else "it is not run"
            raise Broken(rule, f"{name} runs with {dumps(args)}", received)
