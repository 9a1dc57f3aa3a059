"""Stands between a real plugin and a real host, and notes how far they get with each other."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl, urlencode

from plugwire import bindings
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.tasks import comes_true
from plugwire.engine.transcript import Transcript
from plugwire.engine.verdict import Broken
from plugwire.envelopes import Message
from plugwire.protocol.versioning import Version
from plugwire.session.audit import Audit
from plugwire.session.proxy import Junction, PortProxy
from plugwire.session.reading import Repeat, Sign
from plugwire.session.recording import Entry
from plugwire.session.samples import Samples, is_heartbeat
from plugwire.session.tap import StreamTap
from plugwire.spec import OTHER_ROLE
from plugwire.suites.assembly import general_rule
from plugwire.wire import http, launch, pipes

_OWN_NUMBER = 999_999_999
_OWN_HEADERS = {
    "host",
    "connection",
    "content-length",
    "transfer-encoding",
    "expect",
    "accept-encoding",
}


class Onlooker:
    def __init__(self, scenes: dict[str, Scene]) -> None:
        self.scenes = scenes
        self.protocol = protocol = scenes["host"].protocol
        self.transcript = Transcript()
        self.connected = False
        self.stated: dict[str, str] = {}
        """Each role's version."""
        self.exchanged: str | None = None
        """The first request that got its answer."""
        self.refusal: str | None = None
        """How one side first ended it."""
        self.refuser: str | None = None
        self.explained = False
        """That was the plugin's own choice, or the host said something first."""
        self.returned = False
        """The plugin came again after that."""
        self._requests: list[Message] = []
        """Those whose answer would show that the two fit."""
        self._has_host_reacted = self._is_forging = False
        self._binding = bindings.of(protocol)
        self._may_finish = (
            bool(self._binding.framing) and not scenes["host"].stage.profile.is_shipped
        )
        """Whether a close after some work is an orderly end."""
        self._reader = self._binding.reader(protocol)
        self._audit = Audit(self._reader, partial(general_rule, scenes["host"].stage.profile))
        self._audit.on_event = self._note
        self._junctions: list[Junction] = []
        self._proxy: PortProxy | None = None
        self.address = ""
        """At which a side with a port listens."""

    @property
    def open_requests(self) -> list[Message]:
        return [each for each in self._requests if not each.answer]

    async def until(self, seconds: float, holds: Callable[[], object]) -> bool:
        return await comes_true(holds, seconds)

    # Starting the two

    async def start(self) -> None:
        if framing := self._binding.framing:
            await self._join_streams(StreamTap(self._take, framing))
            return
        server, client = (
            self.scenes[each]
            for each in (self._binding.listener, OTHER_ROLE[self._binding.listener])
        )
        self.address = await launch.launch_host(server)
        self._proxy = proxy = PortProxy(
            self._take, self.protocol, self._binding.listener, server.port
        )
        # What a host says unasked must not pass for its reaction to the plugin's first message.
        proxy.delay, self._junctions = SETTLE / 2, proxy.junctions

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            client.hear()
            await proxy.serve(reader, writer)

        await client.listen(client.port, serve)
        await launch.launch_plugin(client)
        client.allow_exit()

    async def _join_streams(self, tap: StreamTap) -> None:
        host, plugin = self.scenes["host"], self.scenes["plugin"]
        arrivals: Inbox[tuple[asyncio.StreamReader, asyncio.WriteTransport]] = Inbox()

        async def arrive(
            source: asyncio.StreamReader, sink: asyncio.WriteTransport, _: int
        ) -> None:
            arrivals.put((source, sink))

        async def hear() -> None:
            plugin.hear()

        def begin(output: asyncio.StreamReader, input: asyncio.WriteTransport) -> None:
            from_host, to_host = arrivals.items[0]
            self._junctions.append(junction := Junction(tap, {"host": to_host, "plugin": input}))
            host.spawn(junction.pump("host", from_host))
            plugin.spawn(junction.pump("plugin", output, hear))

        await pipes.launch_host(
            host, await pipes.install_relay(host, host.folder / "plugin", arrive)
        )
        host.allow_exit()
        await pipes.launch_plugin(plugin, begin, may_exit=True)

    # What they say

    def _record(self, entry: Entry) -> None:
        body = entry.body if isinstance(entry.body, str) else f"<{len(entry.body)} bytes>"
        words = {
            "request": f"{entry.method} {entry.target}",
            "response": str(entry.status),
            "close": "<closed>",
        }
        text = " ".join(
            filter(None, (words.get(entry.kind), body, "(by the relay)" * self._is_forging))
        )
        self.transcript.add(f"{entry.sender} -> {OTHER_ROLE[entry.sender]}", text)

    def _take(self, entry: Entry) -> None:
        scene, audit = self.scenes[entry.sender], self._audit
        ends_talk = entry.kind == "close" and (
            self._binding.framing or entry.connection in audit.upgraded
        )
        if entry.kind != "close" or ends_talk:
            self._record(entry)
        if not (scene.count("messages") and scene.count("bytes", len(entry.body))):
            return
        audit.take(replace(entry, seconds=time.monotonic()))
        while audit.faults:
            fault, profile = audit.faults.pop(0), scene.stage.profile
            found = fault.finding
            is_must = profile.requirements[found.requirement].level == "MUST"
            # Timers are for `plugwire test`, which knows what the time scale does to them.
            if is_must and not (fault.is_of_time or profile.excuses(found.requirement, fault.role)):
                scene.halt(
                    Broken(
                        found.requirement, f"{found.expected} from the {fault.role}", found.received
                    )
                )
        if ends_talk and not (self.exchanged and self._may_finish):
            has_spoken = self._has_host_reacted or "host" in self.stated
            self._refuse(
                entry.sender,
                "closed",
                explained=has_spoken if entry.sender == "host" else bool(entry.status),
            )

    def _refuse(self, role: str, how: str, *, explained: bool = True) -> None:
        if self.refusal is None:
            self.refuser, self.refusal, self.explained = role, f"the {role} {how}", explained

    def _note_sign(self, sender: str, sign: Sign) -> None:
        if sign is Sign.ARRIVAL:
            self.returned |= self.refusal is not None
        elif sign is Sign.ADMISSION:
            self.connected = True
        elif sign is Sign.POLL:
            self.exchanged = sign.value
        else:
            self._refuse(sender, sign.value)

    def _note(self, entry: Entry, event: Message | Sign) -> None:
        if isinstance(event, Sign):
            self._note_sign(entry.sender, event)
            return
        protocol, request = self.protocol, event.request
        self.connected = True
        self._may_finish |= protocol.ends(event.name)
        self._has_host_reacted |= event.sender == "host" and (
            "plugin" in self.stated or not protocol.handshake
        )
        if (version := protocol.stated_by(event)) is not None:
            self.stated[event.sender] = str(version)
        if request and request.name in protocol.opening and event.is_failure:
            self._refuse(event.sender, Sign.REFUSAL.value)
        # A message without an id may be a push, unless it can be nothing but an answer.
        is_its_own = (
            event.name is None or event.id is not None or is_heartbeat(protocol, event.value)
        )
        is_refusal = protocol.envelope.is_failure(event.value) or (
            event.is_failure and self.refusal
        )
        if (
            request
            and request in self._requests
            and not is_refusal
            and (is_its_own or request.id is None)
        ):
            self.exchanged = self.exchanged or request.name
        # Before both have stated their versions, an answer says nothing about whether they fit.
        is_agreed = not protocol.handshake or len(self.stated) == 2 or self._is_forging
        is_request = protocol.has_reply(event.name) or protocol.declared(event.name).get(
            "answered_by"
        )
        if is_agreed and is_request and event.name not in protocol.opening:
            self._requests.append(event)

    # Speaking in the name of one

    def probe(self, sender: str) -> Message | None:
        protocol, scene = self.protocol, self.scenes["host"]
        samples = Samples(protocol, scene.stage.profile.samples(scene), scene.confine)
        for value in samples.probes(sender, Version(protocol.major, 0))[:1]:
            envelope, name = protocol.envelope, protocol.name_of(value) or ""
            value = envelope.wrap(
                value, _OWN_NUMBER if protocol.has_reply(name) else None, _OWN_NUMBER
            )
            if envelope.chooses_ids and (
                protocol.has_reply(name) or samples.has_id(name, envelope.id)
            ):
                value = samples.with_id(name, value, envelope.id, "plugwire-probe", _OWN_NUMBER)
            message = envelope.read(sender, value)
            return message if envelope.id else replace(message, id=_OWN_NUMBER)
        return None

    async def _repeat(self, repeat: Repeat) -> bool:
        """Through the proxy, like the client's latest request of that kind."""
        made = (tap.last_request for tap in reversed(self._proxy.taps)) if self._proxy else ()
        model = next(
            (each for each in made if each and each.method.decode() == repeat.method), None
        )
        if model is None:
            return False
        path, _, query = model.target.decode("latin-1").partition("?")
        target = f"{path}?{urlencode(dict(parse_qsl(query) + parse_qsl(repeat.query)))}"
        fields = ((name.decode(), value.decode("latin-1")) for name, value in model.headers)
        headers = {name: value for name, value in fields if name not in _OWN_HEADERS}
        client = self.scenes[OTHER_ROLE[self._binding.listener]]
        with contextlib.suppress(http.NoMessage):
            asking = http.request_once(
                client, "127.0.0.1", repeat.method, target, headers, repeat.body
            )
            await http.in_time(asking, PATIENCE)
        return True

    async def make_request(self) -> bool:
        """Makes one in the name of the side that would. False if it cannot."""
        probes = {
            role: self.probe(role)
            for role in ("plugin", "host")[:: -1 if self._binding.framing else 1]
        }
        self._is_forging = True
        try:
            for sender, probe in probes.items():
                if probe and any(
                    each.forge(sender, self._reader.text_of(probe))
                    for each in reversed(self._junctions)
                ):
                    return True
        finally:
            self._is_forging = False
        repeat = self._reader.repeat(probes[OTHER_ROLE[self._binding.listener]])
        return repeat is not None and await self._repeat(repeat)
