"""The runner's end of one JSON-RPC connection. It checks all that the testee sends."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from plugwire import strict_json
from plugwire.bindings.stdio.frames import BadFrame, FrameReader, frame
from plugwire.bindings.stdio.rpc import (
    CANCEL,
    UNKNOWN_METHOD,
    Id,
    Message,
    check_envelope,
    check_schema,
    code_of,
    error_code,
    notification,
    read_body,
)
from plugwire.engine import transcript
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken
from plugwire.strict_json import dumps


@dataclass(frozen=True)
class Dialect:
    """How a profile fits the binding."""

    initialize: Callable[[Scene], Message]
    """The params of the runner's `initialize`, besides the version."""
    initialized: Callable[[Scene], Message]
    """Its result, besides the version."""
    probe: tuple[str, Message]
    """The method and params of a harmless request that any plugin answers with a result."""
    probe_result: Callable[[str], Message]
    """A valid result of the probe that holds the text. `{}` must be an invalid one."""
    serve: Callable[["Link", Message], None]
    """Answers a valid request that the profile declares, when no case holds it."""
    call_timeout: str
    """The constant after which a host gives a call up."""
    localize: Callable[[Scene, str], str] = lambda _, text: text
    """Makes a vector's text harmless, even to a testee that carries it out."""


class Link:
    def __init__(
        self,
        scene: Scene,
        dialect: Dialect,
        reader: asyncio.StreamReader,
        close: Callable[[], None],
        write: Callable[[bytes], None],
    ) -> None:
        self.scene = scene
        self.dialect = dialect
        self.role = scene.stage.settings.role
        """The testee's."""
        self.number = scene.transcript.next_connection()
        self.requests: Inbox[Message] = Inbox()
        """The testee's, if their method is in `held`."""
        self.notifications: Inbox[Message] = Inbox()
        self.responses: Inbox[Message] = Inbox()
        self.held = {"initialize"}
        self.received: list[Message] = []
        self.is_initialized = False
        """Whether `initialize` has had a result."""
        self.may_initialize_again = False
        """Whether that result was invalid."""
        self.stray_rule: str | None = "RPC-ANSWER"
        """What a response to no request breaks. None puts errors with a null id in `responses`."""
        self.state: object = None
        """The profile's."""
        self._reader = reader
        self._close = close
        self._write = write
        self._waiting: list[bytes] | None = None
        """What waits for the end of a frame that is going out in pieces."""
        self._frames = FrameReader()
        self._ours: dict[Id, str] = {}
        self._theirs: set[Id] = set()
        self._last_id = 100
        self._is_abandoned = False

    @property
    def ended(self) -> str | None:
        """How the testee's side of the stream has ended, if it has."""
        return self.responses.ended

    # Sending

    def note(self, text: str) -> None:
        self.scene.transcript.add(transcript.NOTE, text, self.number)

    def write(self, data: bytes, shown: str | None = None) -> None:
        self.scene.transcript.add(transcript.SENT, shown or repr(data), self.number)
        if self._waiting is None:
            self._write(data)
        else:
            self._waiting.append(data)

    def send_text(self, body: str) -> None:
        self.write(frame(body), body)

    def send(self, message: Message) -> None:
        self.send_text(dumps(message))

    async def send_slowly(self, body: str) -> None:
        self.scene.transcript.add(transcript.SENT, f"(in pieces) {body}", self.number)
        self._waiting = []
        for byte in frame(body):
            self._write(bytes([byte]))
            await asyncio.sleep(0.002)
        waiting, self._waiting = self._waiting, None
        self._write(b"".join(waiting))

    def notify(self, method: str, params: Any) -> None:
        self.send(notification(method, params))

    def prepare(self, method: str, params: Any, id: Id | None = None) -> Message:
        """A request that counts as open, for the case to send as it likes."""
        self._last_id += 1
        id = self._last_id if id is None else id
        self._ours[id] = method
        return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}

    def prepare_probe(self, id: Id | None = None, **members: Any) -> Message:
        """A plugin gives it a result. A host need serve nothing, so it gets an unknown request."""
        method, params = self.dialect.probe if self.role == "plugin" else (UNKNOWN_METHOD, {})
        return self.prepare(method, params | members, id)

    def begin(self, method: str, params: Any) -> Id:
        request = self.prepare(method, params)
        self.send(request)
        id: Id = request["id"]
        return id

    def conclude(self, request: Message, **members: Any) -> None:
        """Answers one of the testee's requests, unless that has been done."""
        if request["id"] in self._theirs:
            self._theirs.remove(request["id"])
            self.is_initialized |= request["method"] == "initialize" and "result" in members
            self.send({"jsonrpc": "2.0", "id": request["id"], **members})

    def respond(self, request: Message, result: Any) -> None:
        self.conclude(request, result=result)

    def refuse(self, request: Message, code: int, message: str, data: Any = None) -> None:
        error = {"code": code, "message": message} | ({} if data is None else {"data": data})
        self.conclude(request, error=error)

    def close(self) -> None:
        self.note("the runner closes its side of the stream")
        self._close()

    def abandon(self) -> None:
        """The runner ends the other process, so what is cut short now is no fault."""
        self._is_abandoned = True

    # Expecting

    async def response(
        self, id: Id | None, rule: str, expected: str, seconds: float = PATIENCE
    ) -> Message:
        found = await self.responses.take(seconds, lambda each: strict_json.same(each["id"], id))
        if found is None:
            raise self.absence(rule, expected, self.responses.silence(seconds))
        return found

    async def until(self, seconds: float, holds: Callable[[], object]) -> bool:
        """Waits for a condition, but not beyond the end of the stream."""
        await comes_true(lambda: holds() or self.ended, seconds)
        return bool(holds())

    def absence(self, rule: str, expected: str, silence: str) -> Broken:
        """What was waited for may be stuck in a frame whose length is wrong."""
        if stuck := self._frames.unfinished:
            return Broken("RPC-FRAMES", "a whole frame", f"{stuck}, and then {silence}")
        return Broken(rule, expected, silence)

    async def result(self, id: Id, rule: str, seconds: float = PATIENCE) -> Any:
        expected = f"a result for request {dumps(id)}"
        response = await self.response(id, rule, expected, seconds)
        if "error" in response:
            raise Broken(rule, expected, f"the error {dumps(response['error'])}")
        return response["result"]

    async def call(self, method: str, params: Any, rule: str, seconds: float = PATIENCE) -> Any:
        return await self.result(self.begin(method, params), rule, seconds)

    async def error(self, id: Id | None, name: str, rule: str) -> Message:
        expected = f"the error {code_of(name)} ({name}) with the id {dumps(id)}"
        response = await self.response(id, rule, expected)
        if error_code(response) != code_of(name):
            raise Broken(rule, expected, dumps(response))
        return response

    async def probe_is_answered(self, request: Mapping[str, Any], rule: str) -> None:
        if self.role == "plugin":
            await self.result(request["id"], rule)
            return
        expected = f"a response to request {dumps(request['id'])}"
        response = await self.response(request["id"], rule, expected)
        if error_code(response) in (code_of("parse_error"), code_of("invalid_request")):
            raise Broken(rule, "the request is read", dumps(response))

    async def still_answers(self, rule: str) -> None:
        request = self.prepare_probe()
        self.send(request)
        await self.probe_is_answered(request, rule)

    async def request(self, method: str, rule: str, seconds: float = PATIENCE) -> Message:
        """The testee's next request of a method that is `held`."""
        found = await self.requests.take(seconds, lambda each: each["method"] == method)
        if found is None:
            raise self.absence(rule, f"the request {method}", self.requests.silence(seconds))
        return found

    # Receiving

    async def run(self) -> None:
        ending = "the stream ended"
        try:
            while data := await self._read():
                self._frames.feed(data)
                while (body := self._frames.next()) is not None and self.scene.count("messages"):
                    self._take(body)
            if (stuck := self._frames.unfinished) and not self._is_abandoned:
                raise BadFrame(f"{stuck}, and then the stream ended")
        except BadFrame as fault:
            self.scene.transcript.add(transcript.RECEIVED, str(fault), self.number)
            self.scene.report("RPC-FRAMES", "nothing but frames", str(fault))
        finally:
            self.note(ending)
            for inbox in (self.requests, self.notifications, self.responses):
                inbox.end(ending)

    async def _read(self) -> bytes:
        # A full buffer never suspends, and a flooding testee would starve the other cases.
        await asyncio.sleep(0)
        try:
            data = await self._reader.read(1 << 16)
        except OSError:
            return b""
        if data and not self._is_abandoned:
            self.scene.hear()
        return data if self.scene.count("bytes", len(data)) else b""

    def _take(self, body: bytes) -> None:
        self.scene.transcript.add(transcript.RECEIVED, body.decode(errors="replace"), self.number)
        try:
            message = read_body(body)
            check_envelope(message)
            self.received.append(message)
            if "method" in message:
                self._take_call(message)
            else:
                self._take_response(message)
        except Broken as broken:
            finding = broken.finding
            self.scene.report(finding.requirement, finding.expected, finding.received)

    def _check_turn(self, method: str) -> None:
        if self.role == "plugin":
            if not self.is_initialized:
                raise Broken("RPC-READY", "the result of initialize first", method)
        elif method == "initialize":
            if self.is_initialized and not self.may_initialize_again:
                raise Broken("RPC-INITIALIZE", "one initialize", "another")
        elif not self.is_initialized and (method != CANCEL or len(self.received) == 1):
            raise Broken("RPC-INITIALIZE", "only initialize, until it has its result", method)

    def _take_call(self, message: Message) -> None:
        method = message["method"]
        is_declared = method in self.scene.protocol.messages and method != CANCEL
        self._check_turn(method)
        if is_declared:
            if not self.scene.protocol.sends(self.role, method):
                raise Broken("RPC-SCHEMA", f"only messages that a {self.role} sends", method)
            check_schema(self.scene.protocol, method, message)
            if "id" in message and "reply" not in self.scene.protocol.messages[method]:
                raise Broken("RPC-SCHEMA", f"{method} as a notification", "a request")
        if "id" not in message:
            self.notifications.put(message)
            return
        if message["id"] in self._theirs:
            raise Broken("RPC-ENVELOPE", "an id that is not open", dumps(message["id"]))
        self._theirs.add(message["id"])
        if method in self.held:
            self.requests.put(message)
        elif is_declared:
            self.dialect.serve(self, message)
        else:
            self.refuse(message, code_of("method_not_found"), "Method not found")

    def _take_response(self, message: Message) -> None:
        id = message["id"]
        method = self._ours.pop(
            int(id) if isinstance(id, Decimal) and abs(id) < 2**64 else id, None
        )
        if method is None and (id is not None or self.stray_rule):
            rule = self.stray_rule or "RPC-ANSWER"
            raise Broken(rule, "one response to each request, and no other", dumps(message))
        if "result" in message:
            check_schema(self.scene.protocol, f"{method}.reply", message)
            self.is_initialized |= method == "initialize"
        self.responses.put(message)
