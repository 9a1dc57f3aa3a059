"""An adapter under test."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from typing import Any

from plugwire.bindings.stdio.as_host import Plugin
from plugwire.engine import system
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Id, Message, error_code, error_data
from plugwire.profiles.agent.opencode import Server, Storage
from plugwire.profiles.agent.opencode_1 import OpenCode1
from plugwire.profiles.agent.opencode_2 import OpenCode2
from plugwire.profiles.agent.scripted import Run, ScriptedAgent
from plugwire.strict_json import dumps
from plugwire.wire.launch import takes_connections

OPENCODE = "opencode"
TOO_SCALED = (
    "needs a smaller --time-scale; at this one, the timeouts expire before this machine has "
    "done the work"
)
_PASSWORDS = ("OPENCODE_SERVER_PASSWORD", "OPENCODE_PASSWORD")


class Adapter(Plugin):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.agent = ScriptedAgent(scene)
        self.storage = Storage()
        self.servers: list[Server] = []
        self.on_server: Callable[[Server], None] = lambda _: None
        """Prepares each scripted OpenCode before it listens."""
        self.is_scripted = False
        self._played: type[Server] = OpenCode1
        self._has_started = False
        self._has_turn = False

    @property
    def stop_seconds(self) -> float:
        return self.scene.real_seconds("stop_within_ms") + SLACK

    @property
    def start_seconds(self) -> float:
        """Not scaled, since the testee need not be."""
        return self.scene.real_seconds("health_timeout_ms") + self.stop_seconds

    # Starting the adapter

    async def _take_turn(self) -> None:
        if self.scene.seconds("health_timeout_ms") < SLACK:
            raise Skip(TOO_SCALED)
        if not self._has_turn:
            await self.scene.stage.crowded.acquire()
            self.scene.on_close(self.scene.stage.crowded.release)
            self._has_turn = True

    async def kind(self) -> str:
        """The binary is named before the adapter says what it drives, so a first run asks that."""
        learned = self.scene.stage.learned
        if "agent" not in learned:
            await self.meet()
            learned["agent"] = self.about["agent"]
        return str(learned["agent"])

    async def start_scripted(self, env: Mapping[str, str] | None = None) -> None:
        """With an agent that does what `agent.on_run` says, whatever its kind."""
        await self._take_turn()
        self.is_scripted = True
        await self.agent.install()
        # The user's own password would reach the transcript.
        blanks = {name: "" for name in _PASSWORDS if name in os.environ}
        self.greetings["initialize"] = self.protocol.envelope.padded(
            self.greeting("initialize"), {"binary": self.agent.path}
        )
        await self.meet({**blanks, **(env or {})})

    def plays(self, version: type[Server]) -> None:
        self._played = version
        is_second = issubclass(version, OpenCode2)
        self.agent.version = f"opencode v{version.version}" if is_second else version.version

    def _blame(self, rule: str) -> str:
        """An adapter that cannot reach version 2 at all breaks one rule, whatever the case."""
        return "OC-VERSIONS" if self._played is OpenCode2 else rule

    def play_opencode(self, run: Run) -> None:
        port = run.option("--port") or ""
        if "attach" in run.arguments or run.option("--server"):
            run.order("exit")
        elif "serve" in run.arguments and port.isascii() and port.isdigit():
            self.servers.append(self._played(run, self.storage))
            self.on_server(self.servers[-1])
            self.servers[-1].listen(int(port))
        else:
            self.scene.report("OC-SERVE", "serve --port PORT", " ".join(run.arguments))

    async def start_with_agent(self) -> None:
        """With an agent that works: the scripted OpenCode, or else the adapter's own."""
        await self._take_turn()
        if await self.kind() == OPENCODE:
            self.agent.on_run = self.play_opencode
            await self.start_scripted()
        elif self.scene.testee is None:
            await self.meet()

    async def start_opencode(self) -> None:
        await self._take_turn()
        if (kind := await self.kind()) != OPENCODE:
            raise Skip(f"needs an adapter for OpenCode, and this one is for {dumps(kind)[:40]}")
        await self.start_with_agent()

    # Requests

    def begin(self, method: str, workspace: str | None = None, **params: Any) -> Id:
        return self.link.begin(method, {"workspace": workspace or self.workspace, **params})

    async def ask(self, method: str, rule: str, workspace: str | None = None) -> Message:
        seconds = self.stop_seconds if method == "stopServer" else PATIENCE
        result: Message = await self.link.result(self.begin(method, workspace), rule, seconds)
        return result

    async def expect_result(
        self, method: str, result: Message, rule: str, workspace: str | None = None
    ) -> None:
        """The result may have further members."""
        given = await self.ask(method, rule, workspace)
        if any(given.get(name) != value for name, value in result.items()):
            raise Broken(rule, f"{dumps(result)} for {method}", dumps(given))

    async def expect_error(self, id: Id, code: str, rule: str, seconds: float = PATIENCE) -> None:
        number = self.scene.protocol.constants["agent_error"]
        expected = f"the error {number} with {code} in its data"
        response = await self.link.response(id, rule, expected, seconds)
        if error_code(response) != number or error_data(response).get("code") != code:
            raise Broken(rule, expected, dumps(response))
        if fault := self.scene.protocol.schemas["agent_error"].fault(error_data(response)):
            raise Broken("RPC-SCHEMA", "a valid agent_error", fault)

    # Servers

    def excuse_failed_start(self, code: object) -> None:
        if code == "SERVER_START_FAILED" and not self.is_scripted and not self._has_started:
            raise Skip("needs the adapter's own agent to be installed")
        fair_chance = time.monotonic() - self.scene.seconds("health_timeout_ms") / 2
        since = self.agent.runs[-1].ready_since if self.agent.runs else None
        was_ready = since is not None and since < fair_chance
        if code == "TIMEOUT" and self.scene.stage.settings.time_scale > 1 and not was_ready:
            raise Skip(TOO_SCALED)

    async def run_for(self, start: Id, rule: str = "AG-BINARY") -> Run:
        """The scripted agent's process that this start brings about."""
        try:
            return await self.agent.next_run(rule)
        except Broken:
            for response in self.link.responses.items:
                if response["id"] == start:
                    self.excuse_failed_start(error_data(response).get("code"))
            raise

    async def port_from(self, id: Id, rule: str) -> int:
        """The result of a start or restart."""
        expected = "a result with the server's port"
        response = await self.link.response(id, rule, expected, self.start_seconds)
        if "error" in response:
            self.excuse_failed_start(error_data(response).get("code"))
            raise Broken(rule, expected, f"the error {dumps(response['error'])}")
        self._has_started = True
        return int(response["result"]["port"])

    async def start_server(
        self, workspace: str | None = None, rule: str = "AG-START", **params: Any
    ) -> int:
        return await self.port_from(
            self.begin("startServer", workspace, **params), self._blame(rule)
        )

    async def restart_server(self, rule: str = "AG-RESTART") -> int:
        return await self.port_from(self.begin("restartServer"), rule)

    async def process_on(self, port: int, rule: str = "AG-START") -> system.Process:
        family = self.testee.family()
        found = [each for each, _ in await asyncio.to_thread(system.listeners, family, port)]
        if not found and not await takes_connections("127.0.0.1", port):
            raise Broken(rule, f"a server on port {port}", "nothing listens there")
        if not found:
            raise Skip(
                "needs an adapter that starts its servers as its own child processes, so that "
                "the runner can find them"
            )
        if found == family[:1]:
            raise Broken("AG-OWN-PORT", "a process for the server", "the adapter listens itself")
        return found[-1]

    async def must_end(self, process: system.Process, rule: str, seconds: float) -> None:
        if not await system.ends_within(process, seconds):
            raise Broken(rule, "the server's process has ended", f"it runs {seconds:g} s later")

    # Notifications

    def told(self, method: str, workspace: str | None = None) -> list[Message]:
        """The params of all that have come so far."""
        return [
            each["params"]
            for each in self.link.history
            if each.get("method") == method
            and each["params"]["workspace"] == (workspace or self.workspace)
        ]

    async def expect_told(
        self, method: str, count: int, rule: str, workspace: str | None = None
    ) -> Message:
        """Waits until there have been exactly so many, and returns the last."""
        await comes_true(lambda: len(self.told(method, workspace)) >= count, PATIENCE)
        told = self.told(method, workspace)
        if len(told) != count:
            raise Broken(rule, f"{method} {count} times so far", f"{len(told)} times")
        return told[-1] if told else {}

    # Providers

    def statuses(self, workspace: str | None = None) -> list[str]:
        """Each that the workspace has had, by the notifications."""
        changes = ["none"]
        for told in self.told("statusChanged", workspace):
            if told["status"] != changes[-1]:
                changes.append(told["status"])
        return changes

    async def connect_provider(
        self, port: int, workspace: str | None = None, rule: str = "AG-CONNECT"
    ) -> None:
        scene, began, rule = self.scene, time.monotonic(), self._blame(rule)
        try:
            await self.link.result(self.begin("connect", workspace, port=port), rule, 2 * PATIENCE)
        except Broken:
            waited, limit = time.monotonic() - began, scene.seconds("connect_timeout_ms")
            if scene.stage.settings.time_scale > 1 and 0.9 * limit < waited < 2 * PATIENCE:
                raise Skip(TOO_SCALED) from None
            raise

    async def expect_status(self, status: str, rule: str, workspace: str | None = None) -> None:
        was_told = await comes_true(lambda: self.statuses(workspace)[-1] == status, PATIENCE)
        given = (await self.ask("getStatus", "AG-METHODS", workspace))["status"]
        told = self.statuses(workspace)[-1]
        if (given == status) != was_told and given != told:
            raise Broken("AG-STATUS-CHANGED", f"statusChanged with {given}", f"last {told}")
        if given != status:
            raise Broken(rule, f"the status {status}", given)

    async def keeps_status(self, cause: Callable[[], object], rule: str) -> None:
        """The status does not change, even for a moment, through what `cause` does."""
        before = self.statuses()
        cause()
        await asyncio.sleep(SETTLE)
        if changes := self.statuses()[len(before) :]:
            raise Broken(rule, f"the status stays {before[-1]}", ", then ".join(changes))
        await self.expect_status(before[-1], rule)

    async def open_workspace(self, workspace: str | None = None) -> int:
        port = await self.start_server(workspace)
        await self.connect_provider(port, workspace)
        await self.expect_status("idle", "AG-CONNECT", workspace)
        return port

    async def session(self, rule: str = "OC-SESSION") -> str:
        result = await self.ask("getSession", rule)
        id: str = result.get("session", {}).get("sessionId", "")
        if id not in self.storage.sessions:
            raise Broken(rule, "one of the server's sessions", dumps(result))
        return id

    async def open_opencode(self) -> tuple[Server, str]:
        """The connected server, and the provider's session."""
        await self.start_opencode()
        await self.open_workspace()
        return self.last_server(), await self.session()

    def last_server(self) -> Server:
        if not self.servers:
            raise Broken("AG-BINARY", "the named binary is run", "a server without it")
        return self.servers[-1]
