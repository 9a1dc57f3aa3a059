"""One run of a codec: lines in, lines out."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence

from plugwire.engine.testee import MOST_OUTPUT, Testee
from plugwire.engine.transcript import Transcript, shorten
from plugwire.engine.verdict import Finding, NoVerdict

_LINGERING = 1
"""Seconds in which a codec that has answered everything may still say too much, or exit."""


class Conversation:
    def __init__(self, command: Sequence[str], env: Mapping[str, str], patience: float) -> None:
        self.findings: list[Finding] = []
        self.transcript = Transcript()
        self._command = command
        self._env = env
        self._patience = patience
        self._output = asyncio.StreamReader(limit=MOST_OUTPUT)
        self.testee = Testee(None, self._output.feed_eof, self._output)

    async def _next_line(self, seconds: float) -> bytes | None:
        with contextlib.suppress(asyncio.TimeoutError, ValueError):
            if line := await asyncio.wait_for(self._output.readline(), seconds):
                return line.rstrip(b"\r\n")
        return None

    def _ending(self) -> str:
        silence = (
            "the output ended" if self._output.at_eof() else f"nothing for {self._patience:g} s"
        )
        return self.testee.exit.ended or silence

    async def exchange(self, texts: Sequence[str]) -> list[bytes]:
        """Its lines, of which there is at most one more than there are texts."""
        await self.testee.start(self._command, self._env)
        # All at once and then the end, so that a codec which buffers its output is not stuck.
        self.testee.input.write("".join(f"{text}\n" for text in texts).encode())
        self.testee.input.write_eof()
        lines: list[bytes] = []
        while len(lines) <= len(texts):
            line = await self._next_line(self._patience if len(lines) < len(texts) else _LINGERING)
            if line is None:
                break
            lines.append(line)
        if len(lines) < len(texts):
            await self.testee.exit.ends_within(_LINGERING)
        if not lines:
            raise NoVerdict(f"the codec answered no line: {self._ending()}")
        return lines

    def shortfall(self, unanswered: str) -> str:
        return f"too few, and then {self._ending()}; next was {shorten(unanswered, 150)}"
