"""The one judge of a conversation. It has no I/O or clock, and is told who sent what and when."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from plugwire import pointer
from plugwire.engine.tally import REFUSED, SEEN, SUCCEEDED
from plugwire.engine.transcript import shorten
from plugwire.envelopes import Message
from plugwire.errors import suggestion
from plugwire.protocol import GENERAL_RULES, USUAL_ANSWER_SECONDS, Protocol
from plugwire.protocol.manifest import needs_of
from plugwire.session.open_requests import OpenRequests
from plugwire.session.traits import Traits, traits_of
from plugwire.spec import OTHER_ROLE, ROLES
from plugwire.strict_json import dumps, same

_DRIFT = 1.1
"""A timer that is set anew after each message runs a little slow."""
_MOST_IDLE = 100
"""Of the messages that only a failure would answer, the last so many are kept open."""


def shown(message: Message) -> str:
    return shorten(message.text, 200)


def _has_null_id(message: Message, beside: str) -> bool:
    value = message.value
    return isinstance(value, dict) and beside in value and value.get("id", 0) is None


@dataclass(frozen=True)
class Breach:
    role: str
    kind: str
    """A key of GENERAL_RULES, or else `form`, `order`, `declared`, `number` or `watched`."""
    rule: str
    """The protocol's own, where it has one."""
    expected: str
    received: str
    message: Message | None = None
    follows_junk: bool = False
    """It is lawful if the other side has sent something unreadable."""

    @property
    def is_of_time(self) -> bool:
        return self.kind in ("in_time", "every")

    @property
    def general_rule(self) -> str:
        return (
            GENERAL_RULES[self.kind]
            if self.kind in ("valid", "reply", "answered", "stray")
            else self.rule
        )


class Watcher(ABC):
    """Adds what only code can say of a protocol. Like its monitor, it has no I/O or clock."""

    def __init__(self, monitor: "Monitor") -> None:
        self.monitor = monitor

    @abstractmethod
    def judge(self, message: Message, found: list[Breach]) -> list[Breach]:
        """Gets each message that has the envelope's form, and what is wrong with it so far."""


class Monitor:
    def __init__(
        self, protocol: Protocol, now: float = 0, scale: float = 1, slack: float = 0
    ) -> None:
        """The protocol's timers are divided by `scale`, and then get `slack` seconds more."""
        self.protocol = protocol
        self.state = protocol.states.first
        self._envelope, self._traits = protocol.envelope, traits_of(protocol)
        self._has_failures = bool(protocol.members.get("failures"))
        self._has_states = bool(protocol.members.get("states"))
        self._cancellation = protocol.cancel.get("message")
        self.open = OpenRequests(has_tagged_answers=self._traits.has_tagged_answers)
        self.tally: dict[tuple[str, str, str], int] = defaultdict(int)
        """As a Tally, which is slower to count in."""
        self.latest: dict[str, Any] = {}
        """The last value of each message, and of each request's `NAME.reply`."""
        self.answer_seconds: float | None = None
        """In place of the protocol's."""
        self._scale, self._slack = scale, slack
        self._behind: dict[str, list[tuple[str, int]]] = {role: [] for role in ROLES}
        """The states that a role may believe in, each with the index of the message that left."""
        self._last_sent: dict[tuple[str, str], float] = {}
        self._numbers = dict.fromkeys(ROLES, 0)
        self._idle: deque[Message] = deque()
        self._answered: deque[tuple[str, Any]] = deque(maxlen=_MOST_IDLE)
        self._junk = 0
        """How many broken messages may yet get an answer whose id cannot be foreseen."""
        self._junk_senders: set[str] = set()
        self._null_ids = 0
        """How many of those had the id null, which JSON-RPC itself lets a result repeat."""
        self._count = 0
        self._periods = {
            (role, name): seconds
            for role in ROLES
            for name, seconds in protocol.periodic(role).items()
        }
        self._has_beats_with_needs = any(self._traits[name].has_needs for _, name in self._periods)
        self._enter(self.state, now)
        self.watcher: Watcher | None = protocol.watcher(self) if protocol.watcher else None

    # Questions

    def value_at(self, place: str) -> Any:
        """`place` is a message's name, `#`, and a pointer."""
        name, _, rest = place.partition("#/")
        return pointer.get(self.latest.get(name), f"/{rest}")

    def unmet(self, name: str | None) -> dict[str, str]:
        """The `needs` of a message that have not come, by the pointer of what has to wait."""
        return {
            member: place
            for member, place in needs_of(self.protocol.declared(name)).items()
            if any(self.value_at(place) is each for each in (None, False))
        }

    def has_what_it_needs(self, name: str | None) -> bool:
        return "" not in self.unmet(name)

    def early_members(self, name: str | None, value: Any) -> dict[str, str]:
        """Those of `unmet` that are members of this value."""
        unmet = self.unmet(name).items()
        return {member: place for member, place in unmet if member and pointer.has(value, member)}

    def _may_send(self, role: str, name: str) -> bool:
        is_in_turn = self.protocol.states.after(self.state, role, name) is not None
        return is_in_turn and self.has_what_it_needs(name)

    def may_send(self, role: str) -> list[str]:
        return [name for name in self.protocol.sent_by(role) if self._may_send(role, name)]

    def is_open(self, role: str, id: Any) -> bool:
        alike = () if id is None else self.open.like(role, id)
        return bool(alike) and any(same(each.id, id) and not each.is_junk for each in alike)

    # Time

    def _scaled(self, seconds: float) -> float:
        return seconds / self._scale + self._slack

    def _limit(self, request: Message) -> float:
        stated = self._traits[request.name].answer_seconds
        return self.answer_seconds or self._scaled(stated or USUAL_ANSWER_SECONDS)

    def due(self, request: Message) -> float:
        if not (
            request.is_sound and request.answer is None and self.protocol.needs_answer(request.name)
        ):
            return math.inf
        return request.at + self._limit(request)

    def _next_beats(self) -> dict[tuple[str, str], float]:
        return {
            (role, name): last + self._scaled(_DRIFT * self._periods[role, name])
            for (role, name), last in self._last_sent.items()
        }

    def deadline(self) -> float:
        """When `expire` will next have something to say, unless a message comes first."""
        return min([*map(self.due, self.open), *self._next_beats().values()], default=math.inf)

    def expire(self, now: float) -> list[Breach]:
        """What is overdue. Each is told once."""
        found = self._missed_beats(now)
        for request in (each for each in self.open if self.due(each) < now):
            request.is_sound, rule = False, self.protocol.rule("answered", request.name)
            waited = f"none for {now - request.at:.3g} s"
            expected = f"an answer to {shown(request)}"
            found.append(
                Breach(OTHER_ROLE[request.sender], "answered", rule, expected, waited, request)
            )
        return found

    def _missed_beats(self, now: float) -> list[Breach]:
        found = []
        for (role, name), due in self._next_beats().items():
            if due < now:
                expected = f"`{name}` every {self._periods[role, name] / self._scale:g} s"
                received = f"none for {now - self._last_sent.pop((role, name)):.3g} s"
                found.append(
                    Breach(role, "every", self.protocol.rule("every", name), expected, received)
                )
        return found

    # Matching answers with requests

    def _takes_untagged(self, message: Message) -> bool:
        if self._envelope.asks_by_id or message.is_junk:
            return message.id is not None
        return self._traits[message.name].reply is not None

    def _request_of_untagged(self, answer: Message) -> Message | None:
        for each in self.open.like(OTHER_ROLE[answer.sender], answer.id):
            if self._takes_untagged(each) and same(each.id, answer.id):
                return each
        return None

    def _request_of_tagged(self, answer: Message, names: Sequence[str]) -> Message | None:
        """Without ids to tell, a failure is for a request that waits, before one that does not."""
        # Whatever is declared, a failure can refuse what should not have been sent.
        is_failure = self._has_failures and self.protocol.is_failure(answer)
        if not (names or is_failure):
            return None
        id = self._envelope.repeated_id(answer) if self._envelope.chooses_ids else None
        best, best_rank = None, (True, math.inf)
        for queue in self.open.queues(OTHER_ROLE[answer.sender], None if is_failure else names, id):
            for each in queue:
                fits = each.name in names or (is_failure and not each.is_sound)
                has_ids = id is not None and each.id is not None
                if each.answer or each.is_junk or not fits or (has_ids and not same(each.id, id)):
                    continue
                is_sure = has_ids or (each.is_sound and self._traits[each.name].needs_answer)
                if (rank := (not is_sure, each.index)) < best_rank:
                    best, best_rank = each, rank
                if is_sure:
                    break
        return best

    def _close(self, request: Message, answer: Message) -> None:
        request.answer, answer.request = answer, request
        answer.is_failure = self.protocol.is_failure(answer)
        if request.is_sound and request.name in self.protocol.messages:
            self.tally[
                request.sender, request.name, REFUSED if answer.is_failure else SUCCEEDED
            ] += 1
        # An event that a message answers may still get the ack that it asked for.
        if answer.name is None or request.id is None or self._envelope.chooses_ids:
            self.open.remove(request)
            self._answered.append((answer.sender, request.id))
        # Its sender has read the request, and so all that came before.
        if behind := self._behind[answer.sender]:
            behind[:] = [each for each in behind if each[1] > request.index]

    def _keep_open(self, message: Message, traits: Traits) -> None:
        if message.request is not None and message.request.name == message.name:
            return
        if self._takes_untagged(message):
            self.open.add(message)
        elif traits.answered_by is not None:
            self.open.add(message)
            if not traits.needs_answer:
                self._idle.append(message)
            if len(self._idle) > _MOST_IDLE and (oldest := self._idle.popleft()) in self.open:
                self.open.remove(oldest)

    def _withdraw(self, cancellation: Message) -> None:
        if not self.protocol.cancel.get("answered", True):
            id = pointer.get(cancellation.value, self.protocol.cancel["id"])
            for each in self.open.like(cancellation.sender, id):
                if same(each.id, id):
                    each.is_sound, each.holds_reply = False, each.is_sound or each.holds_reply

    # States

    def _enter(self, state: str, now: float) -> None:
        self.state = state
        allowed = (each for each in self._periods if self._may_send(*each))
        self._last_sent = {each: self._last_sent.get(each, now) for each in allowed}

    def _move(self, message: Message, target: str | None) -> None:
        if target is not None and target != self.state:
            self._behind[OTHER_ROLE[message.sender]].append((self.state, message.index))
            self._enter(target, message.at)

    def _check_turn(self, message: Message, name: str, found: list[Breach]) -> None:
        """The two sides do not wait for each other, so a message may have been sent in a state that
        was left while it was on its way. An answer is always in turn."""
        states, role = self.protocol.states, message.sender
        if target := states.after(self.state, role, name):
            if self._behind[role] and states.names(role, name):
                self._behind[role].clear()
            if target != self.state:
                self._move(message, target)
        elif message.request is None and not any(
            states.after(state, role, name) for state, _ in self._behind[role]
        ):
            allowed = ", ".join(f"`{each}`" for each in self.may_send(role)[:6]) or "nothing"
            expected = f"what a {role} may send in the state {self.state}: {allowed}"
            rule, has_read_junk = (
                states.rule(self.state, role),
                OTHER_ROLE[role] in self._junk_senders,
            )
            found.append(
                Breach(role, "order", rule, expected, shown(message), message, has_read_junk)
            )
        if self._traits[name].has_needs and not self.has_what_it_needs(name):
            expected = f"`{name}` only with {self.unmet(name)['']}"
            found.append(self._breach("needs", message, name, expected, shown(message)))

    def heed_greeting(self, message: Message) -> None:
        """For a watcher whose peers commonly accept an invalid greeting. Without its move and its
        capabilities, all that follows would seem out of turn."""
        name = message.name or ""
        target = self.protocol.states.after(self.state, message.sender, name)
        if target and name in self.protocol.opening:
            self.latest[name] = message.value
            self._move(message, target)

    def _follow_answer(self, answer: Message, request: Message) -> None:
        outcome = f"{request.name}.{'error' if answer.is_failure else 'reply'}"
        self.latest[outcome] = answer.value
        if self._has_states and self.protocol.states.names(answer.sender, outcome):
            self._move(answer, self.protocol.states.after(self.state, answer.sender, outcome))

    # Judging

    def _breach(
        self, kind: str, message: Message, name: str | None, expected: str, received: str
    ) -> Breach:
        return Breach(
            message.sender, kind, self.protocol.rule(kind, name), expected, received, message
        )

    def _check_form(self, message: Message, request: Message | None) -> Breach | None:
        envelope, role, value = self._envelope, message.sender, message.value
        # An answer to junk may repeat whatever that had for an id or a name.
        is_echo = request is not None and request.is_junk
        fault = envelope.fault(value | envelope.echoed if is_echo else value)
        if not fault and message.name and envelope.has_codes and self.is_open(role, message.id):
            fault = "an id that is not open", dumps(message.id)
        if not fault:
            return None
        # A report marks the line that a finding quotes.
        received = shown(message) + f": {fault[1]}" * (fault[1] != message.text)
        return Breach(role, "form", envelope.rule, fault[0], received, message)

    def _check_number(self, message: Message, found: list[Breach]) -> None:
        role, number = message.sender, self._envelope.number_of(message.value)
        if number is None:
            return
        expected, self._numbers[role] = self._numbers[role] + 1, number
        if number != expected:
            texts = f"the number {expected}", f"{number} in {shown(message)}"
            found.append(Breach(role, "number", "DAP-SEQ", *texts, message))

    def _check_undeclared(self, message: Message, name: str) -> list[Breach]:
        protocol, role = self.protocol, message.sender
        if not (protocol.is_undeclared(name) and (rule := protocol.rule_against_unknown(role))):
            return []
        received = shown(message) + suggestion(name, protocol.sent_by(role))
        return [Breach(role, "declared", rule, "only declared messages", received, message)]

    def _check_call(self, message: Message, name: str, traits: Traits) -> list[Breach]:
        if traits.schema is None:
            return self._check_undeclared(message, name)
        if message.sender not in traits.senders:
            expected, received = f"a message that a {message.sender} may send", shown(message)
        elif fault := traits.schema.fault(message.value):
            expected, received = f"a valid `{name}`", f"{shown(message)}: {fault}"
        elif message.id is None and self._envelope.asks_by_id and traits.reply:
            expected, received = f"an id on `{name}`, for its reply", shown(message)
        elif not traits.has_needs:
            return []
        else:
            early = self.early_members(name, message.value).items()
            texts = (f"{member} in `{name}` only with {place}" for member, place in early)
            return [self._breach("needs", message, name, each, shown(message)) for each in texts]
        return [self._breach("valid", message, name, expected, received)]

    def _may_answer_junk(self, message: Message) -> bool:
        """A lenient receiver finds an id in a text that we cannot parse, or converts a bad one."""
        protocol = self.protocol
        if message.id is None and protocol.envelope.is_failure(message.value):
            return True
        replies = (protocol.schemas.get(f"{name}.reply") for name in protocol.messages)
        fits = bool(self._junk and protocol.envelope.id) and any(
            each and (message.id is not None or each.fault(message.value) is None)
            for each in replies
        )
        self._junk -= fits
        return fits

    def _stray(self, message: Message) -> Breach:
        protocol, role = self.protocol, message.sender
        is_excusable = self._may_answer_junk(message)
        has_replies = protocol.envelope.asks_by_id or any(
            map(protocol.has_reply, protocol.messages)
        )
        if not is_excusable and (message.id is None or not has_replies):
            expected = f"a message with a name at {protocol.envelope.tag}"
            return self._breach("valid", message, None, expected, shown(message))
        is_second = any(sender == role and same(id, message.id) for sender, id in self._answered)
        what = "a second one" if is_second else "an answer"
        received = f"{what} with the id {dumps(message.id)}: {shown(message)}"
        expected, rule = "one answer to each request, and no other", protocol.rule("stray")
        return Breach(role, "stray", rule, expected, received, message, is_excusable)

    def _check_answer(self, answer: Message, request: Message, found: list[Breach]) -> None:
        traits, name = self._traits[request.name], request.name
        is_held = (request.is_sound or request.holds_reply) and answer.name is None
        if (
            is_held
            and traits.reply
            and not (answer.is_failure and self._envelope.is_failure(answer.value))
            and (fault := traits.reply.fault(answer.value))
        ):
            expected, received = f"a valid `{name}.reply`", f"{shown(answer)}: {fault}"
            found.append(self._breach("reply", answer, name, expected, received))
        stated, taken = traits.answer_seconds, answer.at - request.at
        is_slow = taken > (self.answer_seconds or self._slack)
        if is_slow and stated and request.is_sound and taken > self._limit(request):
            limit = self.answer_seconds or stated / self._scale
            expected = f"an answer to {shown(request)} within {limit:g} s"
            found.append(
                self._breach("in_time", answer, name, expected, f"one after {taken:.3g} s")
            )

    def _take_junk(self, message: Message) -> None:
        message.is_sound, self._junk, role = False, self._junk + 1, message.sender
        self._junk_senders.add(role)
        self._null_ids += self._envelope.has_codes and _has_null_id(message, "method")
        self._numbers[role] = self._envelope.number_of(message.value) or self._numbers[role]
        self._keep_open(message, self._traits[message.name])

    def _take_call(self, message: Message, name: str, traits: Traits, found: list[Breach]) -> None:
        role = message.sender
        if name == self._cancellation:
            self._withdraw(message)
        elif not found or all(each.kind != "valid" for each in found):
            is_bound = self._has_states or traits.has_needs
            if is_bound and (message.request is None or self.protocol.states.names(role, name)):
                self._check_turn(message, name, found)
        if found and any(each.kind in ("valid", "order", "needs") for each in found):
            message.is_sound = False
        if message.is_sound:
            self.latest[name] = message.value
            self.tally[role, name, SEEN] += 1
            if self._periods and (role, name) in self._periods:
                found += self._missed_beats(message.at)
                self._last_sent[role, name] = message.at

    def take(self, message: Message, now: float) -> list[Breach]:
        """Notes a message of either side, and returns what is wrong with it.

        `check` spends most of its time here, so a sound message meets no generator or scan.
        """
        message.at, name = now, message.name
        message.index = self._count = self._count + 1
        if message.is_junk:
            self._take_junk(message)
            return []
        if self._null_ids and _has_null_id(message, "result"):
            self._null_ids -= 1
            return []
        traits = self._traits[name]
        if name is None:
            request = self._request_of_untagged(message)
        elif traits.answers or self._has_failures:
            request = self._request_of_tagged(message, traits.answers)
        else:
            request = None
        if self._envelope.has_forms and (malformed := self._check_form(message, request)):
            message.is_sound = False
            return [malformed]
        found = [] if name is None else self._check_call(message, name, traits)
        if request:
            self._close(request, message)
            self._check_answer(message, request, found)
            self._follow_answer(message, request)
        elif name is None:
            found.append(stray := self._stray(message))
            message.is_sound &= stray.kind != "valid"
        if name is not None:
            self._take_call(message, name, traits, found)
            self._keep_open(message, traits)
        # What a repeated message needs may have come, or gone, just now.
        if self._has_beats_with_needs:
            self._enter(self.state, now)
        if self._envelope.is_numbered:
            self._check_number(message, found)
        return self.watcher.judge(message, found) if self.watcher else found
