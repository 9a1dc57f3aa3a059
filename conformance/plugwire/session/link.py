"""One connection with the testee. Whatever a case is about, the monitor sees all that is said."""

import asyncio
import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any

from plugwire import pointer
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SLACK
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes import Message
from plugwire.protocol import USUAL_ANSWER_SECONDS
from plugwire.session.monitor import Breach, Monitor, shown
from plugwire.strict_json import dumps, parsed, same
from plugwire.wire.json_text import Unreadable, read_json

if TYPE_CHECKING:
    from plugwire.session.peer import Peer

Wanted = Callable[[Any], bool]

FRESH = object()
"""In place of an id: an ordinary one that has not been used."""
_TRIES_FOR_AN_ID = 8
_KEPT = 5000


def _ids_like(model: Any, number: int) -> list[Any]:
    """The usual shapes, and then the model's own, for a schema that is particular."""
    ids = [number, f"00000000-0000-4000-8000-{number:012}", f"plugwire-{number}", str(number)]
    if isinstance(model, str):
        ids = [*ids[1:], f"{model[: -len(str(number))]}{number}", number]
    return [*ids, model + number] if isinstance(model, int) else ids


class Link(ABC):
    """A binding supplies the writing, and calls `receive` and `end` as it reads."""

    def __init__(self, peer: "Peer") -> None:
        self.peer = peer
        self.scene = scene = peer.scene
        self.protocol = scene.protocol
        self.envelope = scene.protocol.envelope
        self.role = peer.role
        """The testee's."""
        self.monitor = self._new_monitor()
        self.log: list[Message] = []
        """Of both sides."""
        self.history: list[Any] = []
        """The values that have come."""
        self.messages: Inbox[Any] = Inbox()
        """The same, for a case to take. It ends with the connection."""
        self.held = set(peer.held)
        """The requests that the case answers itself."""
        self.refusals: list[str] = []
        """Each time that the testee has called a message malformed, unknown or invalid."""
        self.missed_beats: list[Breach] = []
        """Those that came to light with a message of either side. The monitor tells each once."""
        self.stray_rule: str | None = ""
        """What an answer to no request breaks, if the case knows better than the protocol.
        None says that the runner has sent junk, which may get an answer without an id."""
        self.usual: Message | None = None
        """The answer to a plain probe."""
        self.closed_by_runner = False
        self.is_dismissed = False
        """The other side has ended it, and wants no other."""
        self.is_stuck = False
        """The connection's end was the runner's doing, after a silence."""
        self._used_ids: set[str] = set()
        self._sent = 0
        scene.tallies.append(self.monitor.tally)
        peer.note_link(self)

    @abstractmethod
    def write_text(self, text: str, id: Any = None) -> None:
        """Of one message. `id` is for a binding that carries it beside the text."""

    @abstractmethod
    def _close(self, abruptly: bool) -> None: ...

    async def catches_up(self) -> bool:
        """Waits for the best sign that there is that all has been read."""
        barrier = self.ask(self.peer.samples.unknown(is_request=True), asks=True)
        return await self.until(PATIENCE, lambda: barrier.answer)

    def on_open(self) -> None:
        """The greetings are over."""
        for name, seconds in self.protocol.periodic(self.peer.own_role).items():
            self.scene.spawn(
                self._keep_sending(name, seconds / self.scene.stage.settings.time_scale)
            )

    async def _keep_sending(self, name: str, seconds: float) -> None:
        while not await self.messages.ends_within(seconds / 2):
            if not self.lacks(name):
                self.ask(self.peer.samples.sample(name))

    @property
    def ended(self) -> str | None:
        """How the connection has ended, if it has."""
        return self.messages.ended

    @property
    def lapse(self) -> str:
        """For a report on a testee that no longer serves."""
        return self.ended or "it stays connected, but no longer answers"

    def end(self, how: str) -> None:
        self.messages.end(how)

    def close(self, *, abruptly: bool = False) -> None:
        self.closed_by_runner = True
        self._close(abruptly)

    def _judge(self, message: Message) -> list[Breach]:
        self.log.append(message)
        breaches = self.monitor.take(message, time.monotonic())
        self.missed_beats += (each for each in breaches if each.kind == "every")
        self.peer.note_message(self, message, breaches)
        return breaches

    # Sending

    def trimmed(self, value: Any) -> Any:
        """Without the members whose `needs` have not come. None if it cannot do without them."""
        name = self.protocol.name_of(value) or ""
        if not (early := self.monitor.early_members(name, value)):
            return value
        kept = reduce(pointer.without, early, value)
        return kept if self.peer.samples.is_valid(name, kept) else None

    def lawful(self, value: Any) -> Any:
        """The same, for a case that cannot do without the message."""
        if (kept := self.trimmed(value)) is None and value is not None:
            early = self.monitor.early_members(self.protocol.name_of(value), value)
            raise Skip(
                f"needs a conversation that has {min(early.values())}, without which a required "
                "member may not be sent (`needs` in protocol.json)"
            )
        return kept

    def lacks(self, name: str) -> str | None:
        """What has yet to come before the runner can send that message at all."""
        unmet = self.monitor.unmet(name)
        if not unmet or "" in unmet:
            return unmet.get("")
        sample = self.peer.samples.sample(name)
        early = self.monitor.early_members(name, sample)
        return min(early.values()) if self.trimmed(sample) is None else None

    def enter(self, message: Message) -> Message:
        """Counts as sent, for the case to write as it likes."""
        before, exit_codes = self.monitor.state, self.protocol.states.exit_codes
        self._used_ids.add(dumps(message.id))
        self._sent += 1
        self._judge(message)
        if self.protocol.ends(message.name):
            self.scene.allow_exit(
                codes=sorted({*exit_codes(before), *exit_codes(self.monitor.state)})
            )
        return message

    def fresh_number(self) -> int:
        return next(self.peer.numbers)

    def _fresh_id(self, name: str, value: Any) -> Any:
        """A receiver may drop a request whose id it has seen, and we must tell answers apart."""
        place = self.envelope.id
        for number in itertools.islice(self.peer.numbers, _TRIES_FOR_AN_ID):
            unused = [
                each
                for each in _ids_like(pointer.get(value, place), number)
                if dumps(each) not in self._used_ids
            ]
            if name not in self.protocol.messages:
                return unused[0]
            if (changed := self.peer.samples.with_id(name, value, place, *unused)) is not value:
                return pointer.get(changed, place)
        return None

    def compose(
        self, value: Any, *, asks: bool | None = None, id: Any = FRESH, trims: bool = True
    ) -> Message:
        """A message as it will travel. With `asks` it is to get an untagged answer."""
        value = self.lawful(value) if trims else value
        envelope, protocol, name = self.envelope, self.protocol, self.protocol.name_of(value)
        if name is None:
            return envelope.read(self.peer.own_role, value)
        asks = protocol.has_reply(name) if asks is None else asks
        if envelope.asks_by_id and not asks:
            id = None
        elif id is FRESH and not envelope.chooses_ids:
            id = self.fresh_number()
        elif id is FRESH:
            has_id = asks or (
                protocol.needs_answer(name) and self.peer.samples.has_id(name, envelope.id)
            )
            id = self._fresh_id(name, envelope.wrap(value, None, 0)) if has_id else None
            id = self.fresh_number() if id is None and envelope.asks_by_id else id
        if id is not None and not envelope.asks_by_id:
            value = pointer.put(value, envelope.id, id)
        message = envelope.read(self.peer.own_role, envelope.wrap(value, id, self._sent + 1))
        message.id = message.id if envelope.id else id
        return message

    def ask(
        self, value: Any, *, asks: bool | None = None, id: Any = FRESH, trims: bool = True
    ) -> Message:
        """Sends it in its envelope, and a request with an id."""
        message = self.enter(self.compose(value, asks=asks, id=id, trims=trims))
        self.write_text(message.text, message.id)
        return message

    def send(self, value: Any) -> None:
        """As it is. A string is the message's text, of which the monitor hears nothing."""
        if not isinstance(value, str):
            message = self.envelope.read(self.peer.own_role, value)
            if not (message.name and self.monitor.is_open(message.sender, message.id)):
                self.enter(message)
        self.write_text(value if isinstance(value, str) else dumps(value))

    def read_junk(self, text: str) -> Message:
        return self.envelope.read(self.peer.own_role, parsed(text))

    def _enter_junk(self, text: str) -> Message:
        message, self.stray_rule = self.read_junk(text), None
        message.is_junk = True
        return self.enter(message)

    def send_junk(self, text: str) -> None:
        """However broken. It may get any answer, or none."""
        self.write_text(text, self._enter_junk(text).id)

    def send_junk_answer(self, text: str, request: Message | None) -> None:
        """The testee may take it for the answer, and then use that request's id again."""
        self._enter_junk(text)
        if request:
            request.is_junk = True
        self.write_answer(text, request)

    def avoid_ids(self, ids: Iterable[Any]) -> None:
        """A receiver may drop a request with an id that it has seen."""
        self._used_ids.update(map(dumps, ids))

    def write_answer(self, text: str, request: Message | None) -> None:
        """Of an untagged answer."""
        self.write_text(text)

    def _send_reply(self, request: Message, value: Any) -> None:
        self.enter(Message(self.peer.own_role, value, None, request.id))
        self.write_answer(dumps(value), request)

    def answer(self, request: Message, value: Any, *, trims: bool = True) -> None:
        name, envelope = self.protocol.name_of(value), self.envelope
        if name is None or name not in self.protocol.declared(request.name).get("answered_by", ()):
            self._send_reply(request, envelope.reply(request, value, self._sent + 1))
            return
        value = self.lawful(value) if trims else value
        if request.id is not None and envelope.chooses_ids:
            value = self.peer.samples.with_id(name, value, envelope.answer_id, request.id)
        value = envelope.wrap(value, None, self._sent + 1)
        self.write_text(self.enter(envelope.read(self.peer.own_role, value)).text)

    def decline(self, request: Message) -> bool:
        """Answers a request that has no declared answer, where the envelope demands one."""
        if (value := self.envelope.decline(request, self._sent + 1)) is not None:
            self._send_reply(request, value)
        return value is not None

    def waiting_requests(self) -> list[Message]:
        return [each for each in self.monitor.open if each.sender == self.role and not each.answer]

    # Receiving

    def report(self, breach: Breach) -> None:
        """Raises Broken for a MUST."""
        if (breach.follows_junk and self.stray_rule is None) or (
            rule := self.peer.rule_for(breach)
        ) is None:
            return
        rule = (breach.kind == "stray" and self.stray_rule) or rule
        if self.scene.report(rule, breach.expected, breach.received):
            raise Broken(rule, breach.expected, breach.received)

    def receive(self, message: Message) -> None:
        self.history.append(message.value)
        for breach in self._judge(message):
            self.report(breach)
        request, code = message.request, self.envelope.calls_invalid(message.value)
        lawful = self.protocol.declared(request.name if request else None).get("errors", ())
        if (
            code is not None
            and code not in lawful
            and not (request and self.protocol.is_undeclared(request.name))
        ):
            self.refusals.append(shown(message))
        self.messages.put(message.value)
        self.peer.take(self, message)

    def receive_text(self, data: str | bytes) -> Any:
        try:
            value = read_json(data)
        except (Broken, Unreadable) as fault:
            self.peer.take_unreadable(self, fault)
            return None
        for each in self.protocol.unbatched(value):
            self.receive(self.envelope.read(self.role, each))
        return value

    def forget_the_past(self) -> None:
        """For a conversation without an end, in which no case will look back."""
        for each in (self.log, self.history, self.refusals, self.missed_beats, self._used_ids):
            each.clear()
        for name, each in vars(self).items():
            if isinstance(each, Inbox) and not name.startswith("_"):
                del each.items[: None if each is self.messages else -_KEPT]

    def begin_anew(self, how: str) -> None:
        """For a binding without connections, on which only a greeting shows a new conversation."""
        self.end(how)
        self.messages, self.monitor = Inbox(), self._new_monitor()

    def _new_monitor(self) -> Monitor:
        return Monitor(self.protocol, time.monotonic(), self.scene.stage.settings.time_scale, SLACK)

    # Waiting

    def latest(self, role: str, name: str) -> Message | None:
        return next(
            (each for each in reversed(self.log) if (each.sender, each.name) == (role, name)), None
        )

    def stated_version(self) -> Any:
        stated = (self.protocol.stated_by(each) for each in self.log if each.sender == self.role)
        return next((each for each in stated if each is not None), None)

    def named(self, *names: str) -> Wanted:
        return lambda value: self.protocol.name_of(value) in names

    async def until(self, seconds: float, holds: Callable[[], object]) -> bool:
        """Waits for a condition, but not beyond the end of the connection."""
        await comes_true(lambda: holds() or self.ended, seconds, every=0.004)
        return bool(holds())

    async def stays_open(self, rule: str, seconds: float) -> None:
        if await self.messages.ends_within(seconds):
            raise Broken(rule, "the connection stays open", str(self.ended))

    def answer_seconds(self, name: str | None) -> float:
        stated = self.protocol.answer_seconds(name)
        seconds = USUAL_ANSWER_SECONDS if stated in (None, float("inf")) else stated or 0
        return max(seconds / self.scene.stage.settings.time_scale + SLACK, self.peer.patience)

    def absence(self, rule: str, expected: str, silence: str) -> Broken:
        """For what has not come. A binding may know a deeper cause."""
        return Broken(rule, expected, silence)

    async def is_answered(self, request: Message) -> bool:
        return await self.until(self.answer_seconds(request.name), lambda: request.answer)

    def unanswered(self, request: Message, rule: str = "") -> Broken:
        last = next((each for each in reversed(self.log) if each.sender == self.role), None)
        silence = self.messages.silence(self.answer_seconds(request.name))
        if last and last.name and not self.ended:
            silence += f"; its last message was {shown(last)}"
        rule = rule or self.protocol.rule("answered", request.name)
        return self.absence(rule, f"an answer to {shown(request)}", silence)

    async def answer_to(self, request: Message, rule: str = "") -> Message:
        if not await self.is_answered(request) or request.answer is None:
            raise self.unanswered(request, rule)
        return request.answer

    # Probes

    def _probe_value(self) -> Any:
        probe = self.peer.probe()
        if probe is None and self.envelope.answers_unknown:
            return self.peer.samples.unknown(is_request=True)
        if probe is None:
            raise Skip(
                f"needs a harmless request that a {self.role} answers; name one as `probe` in "
                "protocol.json"
            )
        return probe

    def allows(self, value: Any) -> bool:
        """Whether a changed probe is still a valid one."""
        name = self.protocol.name_of(value) or ""
        return name not in self.protocol.messages or self.peer.samples.fits(name, value)

    def compose_probe(self, id: Any = FRESH, **members: Any) -> Message:
        """With those further members, if its schema leaves room for them."""
        value = self._probe_value()
        asks = self.protocol.has_reply(self.protocol.name_of(value)) or self.peer.probe() is None
        message = self.compose(value, asks=asks, id=id)
        if members and self.allows(padded := self.envelope.padded(message.value, members)):
            message.value = padded
        return message

    def prepare_probe(self, id: Any = FRESH, **members: Any) -> Message:
        return self.enter(self.compose_probe(id, **members))

    def _outcome(self, answer: Message) -> Any:
        return answer.is_failure, self.envelope.calls_invalid(answer.value)

    async def probe_is_answered(self, probe: Message, rule: str) -> None:
        """A probe may fail, but only as a plain one does."""
        answer = await self.answer_to(probe, rule)
        if (
            self.usual
            and answer.is_failure
            and not same([*self._outcome(answer)], [*self._outcome(self.usual)])
        ):
            raise Broken(
                rule, f"an answer like a plain request's, {shown(self.usual)}", shown(answer)
            )

    async def is_taken(self, probe: Message, rule: str, text: str | None = None) -> None:
        """Sends a prepared probe, as `text` if that is given."""
        self.stray_rule = rule
        self.write_text(probe.text if text is None else text, probe.id)
        await self.probe_is_answered(probe, rule)

    async def still_answers(self, rule: str = "") -> None:
        """Proves that the testee is alive, and has read all that was sent before."""
        probe = self.prepare_probe()
        self.write_text(probe.text, probe.id)
        await self.probe_is_answered(probe, rule)
        self.usual = self.usual or probe.answer

    async def serves(self) -> bool:
        """The same as far as it shows, also where the protocol has no probe."""
        if (probe := self.peer.probe()) is not None and not self.ended:
            return await self.is_answered(self.ask(probe))
        is_there = not self.ended and await self.catches_up()
        await asyncio.sleep(0.02)
        return is_there and not self.ended
