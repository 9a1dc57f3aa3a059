"""The scripted agent: a program for an adapter to start, and the runner's hold on its runs."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from plugwire.engine import system, transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.wire.http import Wire


class Run:
    """One process of the scripted agent."""

    def __init__(self, greeting: dict[str, Any], writer: asyncio.StreamWriter) -> None:
        self.arguments: list[str] = greeting["arguments"]
        self.folder: str = greeting["folder"]
        self.environment: dict[str, str] = greeting["environment"]
        self.done: Inbox[str] = Inbox()
        """The orders that it has carried out. It ends with the process."""
        self.ready_since: float | None = None
        self.serve: Callable[[Wire], Awaitable[None]] | None = None
        """Takes each connection that it accepts."""
        self._writer = writer

    def option(self, *names: str) -> str | None:
        for at, word in enumerate(self.arguments):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else "".join(self.arguments[at + 1 : at + 2])
        return None

    def is_ready_in(self, seconds: float) -> None:
        """An adapter cannot be blamed for not finding it healthy before then."""
        self.ready_since = time.monotonic() + seconds

    def order(self, word: str, detail: int | str = 0) -> None:
        if not self._writer.is_closing():
            self._writer.write(f"{word} {detail}\n".encode())

    async def obey(self, word: str) -> None:
        self.order(word)
        if not await self.done.take(PATIENCE, lambda each: each == word):
            raise NoVerdict(f"the scripted agent did not {word}: {self.done.silence(PATIENCE)}")

    async def must_end(self, rule: str, seconds: float) -> None:
        if not await self.done.ends_within(seconds):
            raise Broken(rule, "the agent's process is ended", f"it runs after {seconds:g} s")


class ScriptedAgent:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.path = ""
        self.version = "1.19.5"
        """What it prints for --version."""
        self.runs: list[Run] = []
        self.on_run: Callable[[Run], None] = lambda _: None
        """By default a run does nothing, for ever."""
        self._new: Inbox[Run] = Inbox()
        self._by_pid: dict[int, Run] = {}

    async def install(self) -> None:
        port = self.scene.reserve_port()
        await self.scene.listen(port, self._serve)
        folder = self.scene.folder / "scripted agent"
        folder.mkdir()
        script = Path(__file__).with_name("stand_in.py")
        self.path = str(system.install_script(script, folder / "opencode", str(port)))

    async def next_run(self, rule: str) -> Run:
        return await self._new.expect(rule, "the agent's program is run", 2 * PATIENCE)

    def forget_runs(self) -> None:
        """`next_run` gives only those that come from now on."""
        self._new.items.clear()

    def _note(self, text: str) -> None:
        self.scene.transcript.add(transcript.NOTE, text)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            greeting = json.loads(await reader.readline())
            if "arguments" in greeting:
                await self._follow(greeting, reader, writer)
            elif "wants" in greeting:
                writer.write(f"{self.version}\n".encode())
            elif serve := self._by_pid[greeting["pid"]].serve:
                await serve(Wire(self.scene, reader, writer))
        except (OSError, json.JSONDecodeError):
            pass
        finally:
            writer.close()

    async def _follow(
        self, greeting: dict[str, Any], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        run = self._by_pid[greeting["pid"]] = Run(greeting, writer)
        self.runs.append(run)
        number = len(self.runs)
        self._note(f"agent {number} runs in {run.folder}: {' '.join(run.arguments)}")
        self.on_run(run)
        self._new.put(run)
        try:
            while line := await reader.readline():
                if line == b"listen\n":
                    run.is_ready_in(0)
                run.done.put(line.decode().strip())
        finally:
            self._note(f"agent {number} has ended")
            run.done.end("it has ended")
