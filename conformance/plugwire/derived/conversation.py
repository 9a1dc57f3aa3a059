"""The runner's side of a conversation in any protocol."""

import itertools
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from plugwire import ledger, pointer
from plugwire.derived.channel import channel_for
from plugwire.derived.stock import Stock
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.ledger import Ledger, Message
from plugwire.strict_json import dumps
from plugwire.versions import samples
from plugwire.versions.meeting import own_version

_TRIES_FOR_AN_ID = 8
_RETURN = 10
"""Seconds, as in MSG-RETURNS."""


def _ids_like(model: Any, number: int) -> list[Any]:
    """The usual shapes, and then the model's own, for a schema that is particular."""
    ids = [f"00000000-0000-4000-8000-{number:012}", f"plugwire-{number}", number, str(number)]
    if isinstance(model, str):
        ids.append(f"{model[: -len(str(number))]}{number}")
    return [*ids, model + number] if isinstance(model, int) else ids


class Conversation:
    """It greets the testee, answers its requests with samples, and checks all that it sends."""

    def __init__(
        self,
        scene: Scene,
        own_samples: Mapping[str, Any] | None = None,
        prepare: Callable[["Conversation"], Awaitable[None]] | None = None,
    ) -> None:
        self.scene = scene
        self.protocol = scene.protocol
        self.stock = Stock(scene.protocol, own_samples or {}, scene.confine)
        self.channel = channel_for(scene, self.stock)
        self.channel.on_message, self.channel.on_start = self._take, self._speak_first
        self.channel.on_refusal = lambda how: self.refusals.append(how)
        self.version = own_version(scene, None)
        """The testee's."""
        self.inbox: Inbox[Message] = Inbox()
        """What the testee sent, but for answers to the runner."""
        self.history: list[Message] = []
        self.refusals: list[str] = []
        self.held: set[str] = set()
        """The requests that the case answers itself."""
        self.ledger = Ledger(scene.protocol)
        self._prepare = prepare
        self._greeting: Any = None
        self._sent_greeting: Message | None = None
        self._ids: set[str] = set()
        self._numbers = itertools.count(1)

    # Connections

    async def start(self, greeting: Any = None) -> None:
        """Starts the testee, in place of any earlier one, and opens a conversation."""
        self._forget(greeting)
        await self.channel.launch()
        if self.channel.may_finish:
            self.scene.allow_exit()
        if not await self.channel.connect(self.scene.stage.settings.start_timeout):
            raise NoVerdict("the testee connected, but made no request")
        await self._open()

    async def rejoin(self, seconds: float, greeting: Any = None) -> bool:
        """Opens another conversation with the same testee. False if that does not come."""
        self.channel.close()
        self._forget(greeting)
        if not await self.channel.connect(seconds):
            return False
        await self._open()
        return True

    def _forget(self, greeting: Any) -> None:
        self.ledger, self._greeting, self._sent_greeting = Ledger(self.protocol), greeting, None
        self.inbox.items.clear()

    def _greet(self) -> None:
        name = self.stock.greeting
        if name and not self._sent_greeting and self.protocol.sends(self.channel.own_role, name):
            self._sent_greeting = self.send(self._greeting or self.stock.sample(name))

    def _speak_first(self) -> None:
        """For a testee that says nothing unasked."""
        self._greet()
        if not self._sent_greeting and (probe := self.probe()):
            self.send(probe)
        elif not self._sent_greeting:
            self.scene.spawn(self._nudge())

    async def _nudge(self) -> None:
        await self.channel.catches_up()

    async def _open(self) -> None:
        name, role = self.stock.greeting, self.channel.role
        if role == "host":
            self._greet()
        if name and self.protocol.sends(role, name):
            is_its_turn = not self.protocol.sends(self.channel.own_role, name)
            await self.until(
                PATIENCE if is_its_turn else 2 * SETTLE,
                lambda: any(each.name == name for each in self.inbox.items),
            )
        self._greet()
        if (sent := self._sent_greeting) and ledger.needs_answer(self.protocol, name):
            await self.answer_to(sent)
        if self._prepare:
            await self._prepare(self)

    # Sending

    def _with_fresh_id(self, name: str, value: Any, keeps_id: bool) -> Any:
        """A receiver may drop a request whose id it has seen, and we must tell answers apart."""
        needs_id = "reply" in self.protocol.messages[name]
        if not self.protocol.id or not (needs_id or self.stock.has_id(name)):
            return value
        id = pointer.get(value, self.protocol.id)
        if not keeps_id or (needs_id if id is None else dumps(id) in self._ids):
            for number in itertools.islice(self._numbers, _TRIES_FOR_AN_ID):
                unused = (each for each in _ids_like(id, number) if dumps(each) not in self._ids)
                if (changed := self.stock.with_id(name, value, *unused)) is not value:
                    return changed
        return value

    def send(self, value: Any, *, asks: bool | None = None, keeps_id: bool = False) -> Message:
        """A request gets an ordinary id, unless it `keeps_id` and that is new."""
        name = self.protocol.name_of(value)
        declared = self.protocol.messages.get(name or "", {})
        if name and self.protocol.binding != "stdio" and ledger.needs_answer(self.protocol, name):
            value = self._with_fresh_id(name, value, keeps_id)
        message = self.channel.wrap(value, asks="reply" in declared if asks is None else asks)
        message.is_judged = bool(name and declared and self.stock.is_valid(name, message.value))
        return self._write(message, dumps(message.value))

    def send_text(self, text: str) -> None:
        """As it is, however broken."""
        message = self.channel.wrap_text(text)
        message.is_judged = False
        self._write(message, text)

    def _write(self, message: Message, text: str) -> Message:
        if self.stock.ends(message.name):
            self.scene.allow_exit()
        self._ids.add(dumps(self.ledger.correlation_id(message)))
        self.ledger.lodge(message)
        self.channel.write(text, message.id)
        return message

    def answer(self, request: Message, value: Any) -> None:
        name = self.protocol.name_of(value)
        answers = self.protocol.messages[request.name or ""].get("answered_by", ())
        if name is None or name not in answers:
            self.ledger.lodge(self.channel.reply(request, value))
            return
        if (id := self.ledger.correlation_id(request)) is not None:
            value = self.stock.with_id(name, value, id)
        self._write(self.channel.wrap(value, asks=False), dumps(value))

    # Receiving

    def _take(self, message: Message) -> None:
        self.history.append(message)
        request = self.ledger.take(message)
        if message.name == self.stock.greeting or (request and request is self._sent_greeting):
            stated = samples.stated_in(self.protocol, message.value)
            stated = stated or pointer.get(message.value, "/result/protocolVersion")
            self.version = min(self.version, own_version(self.scene, stated))
        if message.name is None or (request and message.name != self.stock.greeting):
            return
        self.inbox.put(message)
        if self.protocol.rejects_unknown and ledger.is_undeclared(self.protocol, message.name):
            self.scene.report("MSG-DECLARED", "only declared messages", str(message))
        if message.name not in self.held and not request:
            self._serve(message, message.name)

    def _serve(self, request: Message, name: str) -> None:
        declared = self.protocol.messages.get(name, {})
        if "reply" in declared:
            self.answer(request, self.stock.sample(f"{name}.reply"))
        elif declined := self.channel.decline(request):
            self.ledger.lodge(declined)
        elif answers := ledger.successes(self.protocol, name):
            self.answer(request, self.stock.sample(answers[0]))
            if answers[0] == self.stock.greeting:
                self._sent_greeting = request.answer

    async def until(self, seconds: float, holds: Callable[[], object]) -> bool:
        """Waits for a condition, but not beyond the end of the connection."""
        await comes_true(lambda: holds() or self.channel.ending.ended, seconds, every=0.004)
        return bool(holds())

    @property
    def reply_seconds(self) -> float:
        scaled = ledger.reply_seconds(self.protocol) / self.scene.stage.settings.time_scale
        return max(scaled + SLACK, self.channel.patience)

    @property
    def return_seconds(self) -> float:
        return max(_RETURN / self.scene.stage.settings.time_scale + SLACK, PATIENCE)

    async def is_answered(self, request: Message) -> bool:
        return await self.until(self.reply_seconds, lambda: request.answer)

    def unanswered(self, request: Message, rule: str = "MSG-ANSWERS") -> Broken:
        since = self.history[-1:] if self.history and self.history[-1].name else []
        received = self.channel.ending.silence(self.reply_seconds)
        instead = f"no answer; its last message was {since[0]}" if since else received
        return Broken(rule, f"an answer to {request}", self.channel.ending.ended or instead)

    async def answer_to(self, request: Message, rule: str = "MSG-ANSWERS") -> Message:
        if not await self.is_answered(request) or request.answer is None:
            raise self.unanswered(request, rule)
        return request.answer

    def probe(self) -> Any:
        return self.stock.probe(self.channel.own_role, self.version)

    async def serves(self) -> bool:
        """Whether it has read all that was sent, and still answers, as far as that shows."""
        probe = self.probe()
        if probe is not None and not self.channel.ending.ended:
            return await self.is_answered(self.send(probe))
        is_there = not self.channel.ending.ended and await self.channel.catches_up()
        return is_there and not await self.channel.ending.ends_within(0.02)
