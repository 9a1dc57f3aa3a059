"""The runner's end of spec/driver.md."""

import asyncio
from collections.abc import Callable
from typing import Any

from plugwire import protocol, strict_json
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.transcript import Transcript
from plugwire.engine.verdict import NoVerdict

LONGEST_LINE = 64 << 20
_MOST_LINES = 10_000

Message = dict[str, Any]


class Driver:
    def __init__(self, record: Transcript, halt: Callable[[NoVerdict], None]) -> None:
        self.hellos: Inbox[frozenset[str]] = Inbox()
        self.answers: Inbox[Message] = Inbox()
        self.events: Inbox[Message] = Inbox()
        self.unsupported: dict[str, bool] = {}
        """What the plugin has used that its editor only pretends to have; True if harmless."""
        self._record = record
        self._halt = halt
        self._writer: asyncio.StreamWriter | None = None
        self._last_id = 0
        self._count = 0

    def begin_case(self, record: Transcript, halt: Callable[[NoVerdict], None]) -> None:
        """For a connection that outlives a case. What it said before is dropped."""
        self._record, self._halt, self._count = record, halt, 0
        self.answers.items.clear()
        self.events.items.clear()

    @property
    def is_connected(self) -> bool:
        return self._writer is not None

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serves one testee's connection. A later testee of the same case takes over."""
        self._writer, self._count, is_first = writer, 0, True
        try:
            while (line := await reader.readline()).endswith(b"\n"):
                self._count += 1
                if self._count > _MOST_LINES:
                    raise NoVerdict(f"the driver flooded the runner with {_MOST_LINES} lines")
                if line.strip():
                    self._take(line.decode().strip(), is_first)
                    is_first = False
        except NoVerdict as problem:
            self._halt(problem)
        except ValueError as error:
            self._halt(NoVerdict(f"the driver sent a line that is not JSON: {error}"))
        except OSError:
            pass
        finally:
            writer.close()
            if self._writer is writer:
                self.answers.end("the driver's connection closed")

    def _take(self, line: str, is_first: bool) -> None:
        self._record.add(transcript.REPORT, line)
        message = strict_json.loads(line)
        is_event = isinstance(message, dict) and "event" in message and "ok" not in message
        kind = "hello" if is_first else "event" if is_event else "answer"
        if fault := protocol.built_in("driver").schemas[kind].fault(message):
            raise NoVerdict(f"the driver sent an invalid {kind}: {transcript.shorten(fault)}")
        if is_first:
            self.answers.ended = None
            self.hellos.put(frozenset(message["hello"]["actions"] + message["hello"]["events"]))
        elif not is_event:
            self.answers.put(message)
        elif message["event"] == "unsupported":
            member = transcript.shorten(str(message.get("member")), 100)
            self.unsupported[member] = message.get("harmless") is True
        else:
            self.events.put(message)

    def begin(self, action: str, **members: Any) -> int:
        """Sends an action, and returns its id."""
        assert self._writer, "the case does not declare what it needs"
        self._last_id += 1
        line = strict_json.dumps({"id": self._last_id, "action": action, **members})
        self._record.add(transcript.ACTION, line)
        if not self._writer.is_closing():
            self._writer.write(line.encode() + b"\n")
        return self._last_id

    async def answer(self, action_id: int, seconds: float) -> Message | None:
        """None if it has not come by then."""
        found = await self.answers.take(
            seconds, lambda each: strict_json.same(each["id"], action_id)
        )
        if found is None and self.answers.ended:
            raise NoVerdict(f"the driver's action {action_id} got no answer: {self.answers.ended}")
        if found is not None and not found["ok"]:
            reason = transcript.shorten(found.get("error", "no reason given"))
            raise NoVerdict(f"the driver refused action {action_id}: {reason}")
        return found
