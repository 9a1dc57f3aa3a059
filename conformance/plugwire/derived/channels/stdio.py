"""Carries the messages of any protocol on this binding."""

import asyncio
import contextlib
from typing import Any

from plugwire import strict_json
from plugwire.bindings.stdio.as_plugin import install_relay, launch_host
from plugwire.bindings.stdio.frames import BadFrame, FrameReader, frame
from plugwire.bindings.stdio.rpc import UNKNOWN_METHOD, check_envelope, code_of, read_body
from plugwire.derived.channel import Channel
from plugwire.derived.stock import Stock
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import Broken
from plugwire.ledger import Message, envelope

_REFUSALS = ("parse_error", "invalid_request", "method_not_found", "invalid_params")
_BARRIER = "plugwire-barrier-"


class _Frames(Channel):
    reconnects = False

    def __init__(self, scene: Scene, stock: Stock) -> None:
        super().__init__(scene, stock)
        self._barriers: Inbox[Message] = Inbox()
        self._odd_ids: list[Any] = []
        self._frames = FrameReader()
        self._sink: asyncio.WriteTransport

    def adopt(self, source: asyncio.StreamReader, sink: asyncio.WriteTransport) -> None:
        self._sink, self._frames = sink, FrameReader()
        self.ending, self._barriers = Inbox(), Inbox()
        self.scene.spawn(self._read(source, self._frames, (self.ending, self._barriers)))

    async def _read(
        self, source: asyncio.StreamReader, frames: FrameReader, waiting: tuple[Inbox[Any], ...]
    ) -> None:
        scene = self.scene
        try:
            with contextlib.suppress(OSError):
                while (data := await source.read(1 << 16)) and frames is self._frames:
                    scene.hear()
                    frames.feed(data if scene.count("bytes", len(data)) else b"")
                    while (body := frames.next()) is not None and scene.count("messages"):
                        self._take(body)
                    await asyncio.sleep(0)
        except BadFrame as fault:
            raise Broken("RPC-FRAMES", "nothing but frames", str(fault)) from None
        for each in waiting:
            each.end("the stream ended")

    def _take(self, body: bytes) -> None:
        self.scene.transcript.add(transcript.RECEIVED, body.decode(errors="replace"))
        value = read_body(body)
        message = envelope(self.protocol, self.role, value)
        if message.name is None and any(strict_json.same(message.id, id) for id in self._odd_ids):
            return
        check_envelope(value)
        if message.name is None and str(message.id).startswith(_BARRIER):
            self._barriers.put(message)
            return
        if value.get("error", {}).get("code") in map(code_of, _REFUSALS):
            self.on_refusal(str(message))
        self.on_message(message)

    def wrap(self, value: Any, *, asks: bool) -> Message:
        if self.protocol.name_of(value) is None:
            return super().wrap(value, asks=asks)
        rest = {name: each for name, each in value.items() if name not in ("jsonrpc", "id")}
        ids = (next(self.ids), f"plugwire-{next(self.ids)}")
        value = {"jsonrpc": "2.0", **({"id": ids[0]} if asks else {}), **rest}
        if asks and (name := self.protocol.name_of(value) or "") in self.protocol.messages:
            value = self.stock.with_id(name, value, *ids)
        return super().wrap(value, asks=asks)

    def wrap_text(self, text: str) -> Message:
        """A response may repeat any id of a broken request, which is the runner's own doing."""
        message = super().wrap_text(text)
        self._odd_ids += [] if message.id is None else [message.id]
        message.id = None
        return message

    def write(self, text: str, id: Any) -> None:
        self.scene.transcript.add(transcript.SENT, text)
        if not self._sink.is_closing():
            self._sink.write(frame(text))

    def _respond(self, request: Message, **members: Any) -> Message:
        value = {"jsonrpc": "2.0", "id": request.id, **members}
        self.write(strict_json.dumps(value), None)
        return Message(self.own_role, value, None, request.id)

    def reply(self, request: Message, value: Any) -> Message:
        return self._respond(
            request, **{name: value[name] for name in {"result", "error"} & {*value}}
        )

    def decline(self, request: Message) -> Message | None:
        error = {"code": code_of("method_not_found"), "message": "Method not found"}
        return None if request.id is None else self._respond(request, error=error)

    async def catches_up(self) -> bool:
        id = f"{_BARRIER}{next(self.ids)}"
        request = {"jsonrpc": "2.0", "id": id, "method": UNKNOWN_METHOD, "params": {}}
        self.write(strict_json.dumps(request), None)
        return await self._barriers.take(PATIENCE, lambda each: each.id == id) is not None

    def close(self) -> None:
        self._frames = FrameReader()
        self._sink.close()


class ToPlugin(_Frames):
    """A plugin speaks only when it is asked, so its first message is sent before it has."""

    _is_new = False

    async def launch(self) -> None:
        self._frames = FrameReader()
        await self.scene.retire_testee()

        async def start() -> Testee:
            output = asyncio.StreamReader()
            testee = await self.scene.spawn_testee(None, wire=output)
            self.adopt(output, testee.input)
            self.on_start()
            return testee

        await self.scene.launch(start, "wrote to its standard output")
        self._is_new = True

    async def connect(self, seconds: float) -> bool:
        was_new, self._is_new = self._is_new, False
        return was_new


class ToHost(_Frames):
    may_finish = True

    def __init__(self, scene: Scene, stock: Stock) -> None:
        super().__init__(scene, stock)
        self._arrivals: Inbox[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = Inbox()
        self._relay = ""
        self.relay_path = scene.folder / "plugin"

    async def _arrive(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            await reader.readline()
        self._arrivals.put((reader, writer))
        self.scene.hear()

    async def launch(self) -> None:
        scene = self.scene
        self._frames = FrameReader()
        await scene.retire_testee()
        self._arrivals.items.clear()
        self._relay = self._relay or await install_relay(scene, self.relay_path, self._arrive)
        await launch_host(scene, self._relay)

    async def connect(self, seconds: float) -> bool:
        if arrival := await self._arrivals.take(seconds):
            self.adopt(arrival[0], arrival[1].transport)
        return arrival is not None
