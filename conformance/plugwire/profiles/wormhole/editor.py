"""The plugin under test, and what its editor is seen to do."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from plugwire.bindings.longpoll.as_host import Plugin, Poll
from plugwire.engine.driver import Message
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.wormhole.messages import CLOSE_COMMAND, ZEN, ZEN_COMMAND
from plugwire.protocol import Protocol
from plugwire.strict_json import dumps
from plugwire.wire.spellings import WORDS

COMMANDS = ["define_command", "command"]
"""What a case needs of the driver to send intents that have an effect."""


class Editor(Plugin):
    name_rule = "WH-PROJECT"
    """What a wrong name breaks."""

    def screen(self, poll: Poll) -> None:
        protocol = self.scene.protocol
        spelling = poll.path.removeprefix(protocol.discovery["path"])
        leaf = Path(self.scene.workspace).name if self.scene.knows_workspace else unquote(spelling)
        # A host may take a raw # for the start of a fragment.
        if unquote(spelling) != leaf or "#" in spelling:
            raise Broken(self.name_rule, f"a poll for the project {dumps(leaf)}", str(poll))
        role = protocol.constants["editor_role"]
        if poll.parameters.get("role", [role])[0] != role:
            raise Broken("WH-ROLE", f"role={role}", str(poll))

    async def start_with_commands(self) -> Poll:
        """Defines both commands, so that they do nothing."""
        await self.launch()
        for command in (CLOSE_COMMAND, ZEN_COMMAND):
            await self.scene.act("define_command", command=command)
        return await self.polls("LP-POLL")

    async def start_obeying(self) -> Poll:
        """The same, and shows that it runs an intent, so that a later lapse has a cause."""
        (await self.start_with_commands()).answer(ZEN)
        await self.runs("WH-RUN", [ZEN_COMMAND])
        return await self.polls("LP-AGAIN")

    @classmethod
    def has_round_trip(cls, protocol: Protocol, role: str) -> bool:
        return True

    async def begin_round_trips(self) -> None:
        await self.launch()
        await self.scene.need(*COMMANDS)
        await self.scene.act("define_command", command=ZEN_COMMAND)

    async def round_trip(self, rule: str) -> None:
        """plugin_files.py has the one intent that shows what has become of a text."""
        (await self.polls("LP-AGAIN")).answer(ZEN | {"params": [WORDS]})
        await self.scene.driver.events.expect(
            rule,
            f"the editor runs {ZEN_COMMAND}",
            PATIENCE,
            lambda each: each.get("command") == ZEN_COMMAND,
        )

    async def commands(self, count: int, also: Sequence[str] = ()) -> list[str]:
        """The next `count` runs of the two commands or of `also`, and any that follow at once.

        A plugin may use other commands for its own ends.
        """
        watched = (CLOSE_COMMAND, ZEN_COMMAND, *also)

        def is_watched(event: Message) -> bool:
            return event["event"] == "command" and event.get("command") in watched

        seen: list[str] = []
        while len(seen) < count + 10 and (
            event := await self.scene.driver.events.take(
                PATIENCE if len(seen) < count else SETTLE, is_watched
            )
        ):
            seen.append(event["command"])
        return seen

    async def runs(self, rule: str, expected: list[str], also: Sequence[str] = ()) -> None:
        if (seen := await self.commands(len(expected), also)) != expected:
            raise Broken(rule, f"the editor runs {listed(expected)}", f"it ran {listed(seen)}")


def listed(commands: Sequence[str]) -> str:
    return ", then ".join(commands) or "nothing"
