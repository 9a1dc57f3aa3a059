"""The runner's end of a pair of byte streams."""

import asyncio
import contextlib
from functools import cached_property

from plugwire.engine import system, transcript
from plugwire.engine.verdict import Broken
from plugwire.session.peer import Peer
from plugwire.session.rpc import RpcLink
from plugwire.wire.frames import BadFrame, Framing
from plugwire.wire.outlet import Outlet


class Link(RpcLink):
    def __init__(
        self,
        peer: Peer,
        framing: Framing,
        source: asyncio.StreamReader,
        sink: asyncio.WriteTransport,
    ) -> None:
        super().__init__(peer)
        self.frame = framing.frame
        self.frames_rule = framing.rule
        self.number = self.scene.transcript.next_connection()
        self._source, self._sink = source, sink
        self._frames = framing.reader()
        self._outlet = Outlet(self.scene, self._put)
        self._is_abandoned = False

    def note(self, text: str) -> None:
        self.scene.transcript.add(transcript.NOTE, text, self.number)

    def _put(self, data: bytes) -> None:
        if not self._sink.is_closing():
            self._sink.write(data)

    def write(self, data: bytes, shown: str | None = None) -> None:
        self.scene.transcript.add(transcript.SENT, shown or repr(data), self.number)
        self._outlet.write(data)

    def write_text(self, text: str, id: object = None) -> None:
        self.write(self.frame(text), text)

    async def catches_up(self) -> bool:
        return await super().catches_up() if self.envelope.answers_unknown else not self.ended

    def _close(self, abruptly: bool) -> None:
        self.note("the runner closes its side of the stream")
        self._sink.close()

    def abandon(self) -> None:
        """The runner ends the other process, so what is cut short now is not a fault."""
        self._is_abandoned = True

    def absence(self, rule: str, expected: str, silence: str) -> Broken:
        """What was waited for may be stuck in a frame that has no end."""
        if stuck := self._frames.unfinished:
            return Broken(self.frames_rule, "a whole frame", f"{stuck}, and then {silence}")
        return Broken(rule, expected, silence)

    async def _read(self) -> bytes:
        # A full buffer never suspends, and a flooding testee would starve the other cases.
        await asyncio.sleep(0)
        with contextlib.suppress(OSError):
            data = await self._source.read(1 << 16)
            if data and not self._is_abandoned:
                self.scene.hear()
            return data if self.scene.count("bytes", len(data)) else b""
        return b""

    def _next_body(self) -> bytes | None:
        while True:
            try:
                return self._frames.next()
            except BadFrame as fault:
                if not self._frames.resumes:
                    raise
                self.scene.transcript.add(transcript.RECEIVED, str(fault), self.number)
                broken = Broken(self.frames_rule, "nothing but frames", str(fault))
                self.peer.take_unreadable(self, broken)

    async def run(self) -> None:
        record = self.scene.transcript.add
        try:
            while data := await self._read():
                self._frames.feed(data)
                while (body := self._next_body()) is not None and self.scene.count("messages"):
                    record(transcript.RECEIVED, body.decode(errors="replace"), self.number)
                    self.receive_text(body)
            if (stuck := self._frames.unfinished) and not self._is_abandoned:
                raise BadFrame(f"{stuck}, and then the stream ended")
        except BadFrame as fault:
            record(transcript.RECEIVED, str(fault), self.number)
            self.scene.report(self.frames_rule, "nothing but frames", str(fault))
        except Broken as broken:
            self.scene.halt(broken)
        finally:
            self.note("the stream ended")
            self.end("the stream ended")


class HostLink(Link):
    """Through a relay, which exits with code 1 at a close."""

    pid = 0

    def _close(self, abruptly: bool) -> None:
        self.abandon()
        super()._close(abruptly)

    @cached_property
    def process(self) -> system.Process | None:
        """The relay's, if the runner can see it. In a sandbox its number may be a stranger's.

        It is looked for only when it is wanted: the relay can arrive before the runner has
        learnt of the host's own process.
        """
        family = self.scene.testee.family() if self.scene.testee else []
        return next((each for each in family[1:] if each.pid == self.pid), None)

    @property
    def is_direct(self) -> bool:
        """False if a shell or a sandbox may stand between the host and the relay. The host would
        see that one's exit, and it would keep the relay's output open."""
        if self.process is None:
            return False
        parents = system.ancestors(self.process)
        return bool(parents) and not system.may_share_input(parents[0], self.process)
