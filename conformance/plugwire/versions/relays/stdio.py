"""Stands between a real host and a real plugin, and reads the frames that it passes on."""

import asyncio
import contextlib
from typing import Any

from plugwire import pointer, strict_json
from plugwire.bindings.stdio.as_plugin import install_relay, launch_host
from plugwire.bindings.stdio.frames import BadFrame, FrameReader, frame
from plugwire.bindings.stdio.rpc import Message, check_envelope, check_schema, read_body
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.testee import Testee
from plugwire.engine.verdict import Broken
from plugwire.spec import OTHER_ROLE
from plugwire.versions import samples
from plugwire.versions.relays.conversation import Conversation


class Relay:
    def __init__(self, host: Scene, plugin: Scene, conversation: Conversation) -> None:
        self.scenes = {"host": host, "plugin": plugin}
        self.talk = conversation
        self._arrivals: Inbox[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = Inbox()
        self._sinks: dict[str, asyncio.WriteTransport] = {}
        """To each role."""
        self._initialize_id: Any = None

    async def _arrive(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            await reader.readline()
        self._arrivals.put((reader, writer))
        self.scenes["host"].hear()

    async def start(self) -> None:
        host, plugin = self.scenes["host"], self.scenes["plugin"]
        await launch_host(host, await install_relay(host, host.folder / "plugin", self._arrive))
        arrival = await self._arrivals.take(PATIENCE)
        assert arrival
        from_host, to_host = arrival

        async def start_plugin() -> Testee:
            from_plugin = asyncio.StreamReader()
            testee = await plugin.spawn_testee(None, wire=from_plugin)
            self._sinks = {"host": to_host.transport, "plugin": testee.input}
            host.spawn(self._pump("host", from_host))
            plugin.spawn(self._pump("plugin", from_plugin))
            return testee

        await plugin.launch(start_plugin, "wrote to its standard output", may_exit=True)

    def _send(self, receiver: str, body: bytes) -> None:
        if not self._sinks[receiver].is_closing():
            self._sinks[receiver].write(frame(body))

    async def _pump(self, sender: str, source: asyncio.StreamReader) -> None:
        scene, frames = self.scenes[sender], FrameReader()
        try:
            with contextlib.suppress(OSError):
                while (data := await source.read(1 << 16)) and scene.count("bytes", len(data)):
                    scene.hear()
                    frames.feed(data)
                    while (body := frames.next()) is not None and scene.count("messages"):
                        if self._tap(sender, body):
                            self._send(OTHER_ROLE[sender], body)
                    await asyncio.sleep(0)
        except BadFrame as fault:
            raise Broken("RPC-FRAMES", f"only frames from the {sender}", str(fault)) from None
        except Broken as broken:
            found = broken.finding
            expected = f"{found.expected} from the {sender}"
            raise Broken(found.requirement, expected, found.received) from None
        self.talk.record(sender, "<the stream ended>")
        # A host has stated its version by now, which is all that it can say.
        self.talk.note_refusal(sender, "closed", explained=sender == "host")
        self._sinks[OTHER_ROLE[sender]].close()

    def _tap(self, sender: str, body: bytes) -> bool:
        """False keeps it from the other side."""
        talk = self.talk
        talk.record(sender, body.decode(errors="replace"))
        message = read_body(body)
        check_envelope(message)
        talk.connected = True
        if "method" not in message:
            self._take_response(sender, message)
            return bool(message["id"] != samples.PROBE_ID)
        if message["method"] == "initialize":
            self._initialize_id = message.get("id")
        elif talk.protocol.sends(sender, message["method"]):
            check_schema(talk.protocol, message["method"], message)
        talk.note_message(sender, message, message.get("id"))
        return True

    def _take_response(self, sender: str, response: Message) -> None:
        talk = self.talk
        if sender == "plugin" and strict_json.same(response["id"], self._initialize_id):
            self._initialize_id = object()
            self.scenes["host"].allow_exit()
            place = "/result" if "result" in response else "/error/data"
            if isinstance(stated := pointer.get(response, f"{place}/protocolVersion"), str):
                talk.stated["plugin"] = stated
            if "error" in response:
                talk.note_refusal("plugin", "refused the handshake", explained=True)
        for request in list(talk.open_requests):
            if request[0] != sender and strict_json.same(request[2], response["id"]):
                if "result" in response:
                    check_schema(talk.protocol, f"{request[1]}.reply", response)
                    talk.note_answer(request)
                else:
                    talk.open_requests.remove(request)

    async def make_request(self) -> bool:
        probe = samples.probe(self.talk.protocol, "host")
        if probe is None or "plugin" not in self.talk.stated:
            return False
        text = strict_json.dumps(probe.message)
        self.talk.record("host", f"{text}  (by the relay)")
        self.talk.note_message("host", probe.message, samples.PROBE_ID)
        self._send("plugin", text.encode())
        return True

    async def host_version(self, plugin_version: str | None) -> str | None:
        """A host states its version first, so there is nothing more to ask it."""
        return None
