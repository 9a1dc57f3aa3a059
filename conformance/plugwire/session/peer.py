"""The runner's side of a conversation: what every case gets. plugwire.cases is its public name."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from plugwire import pointer
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.spelling import Spelling
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.envelopes import Message
from plugwire.errors import suggestion
from plugwire.protocol import Protocol
from plugwire.protocol.states import Move
from plugwire.protocol.versioning import Version, read_version
from plugwire.session.conditions import can_be_probed
from plugwire.session.link import Link
from plugwire.session.monitor import Breach, shown
from plugwire.session.samples import Samples
from plugwire.spec import OTHER_ROLE
from plugwire.wire.spellings import WORDS

_RETURN = 10
"""Seconds, as in MSG-RETURNS."""


class Peer(ABC):
    """It starts and greets the testee, and answers its requests with samples.

    A binding says how a testee is started and reached. A profile may add what it knows.
    """

    reconnects = True
    """Whether the two can meet again after a connection has ended."""
    may_finish = False
    """Whether the testee may end the conversation and exit when it likes."""
    can_refuse = True
    """Whether the testee has a way to reject a message that it knows nothing of."""
    takes_anything = True
    """Whether it can be sent a message although the protocol has none for it."""
    has_connection = True
    """Whether there is anything whose end would show."""
    is_listened_to = False
    """Whether it is the runner that connects, and so can do so at any time."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.protocol = protocol = scene.protocol
        self.role = scene.case.role
        """The testee's."""
        self.own_role = OTHER_ROLE[self.role]
        self.link: Link
        """The present connection."""
        self.version = Version(protocol.major, protocol.minor)
        """The lower of the testee's and the protocol's."""
        way_in = protocol.states.way_in
        self.held = {
            each.name.removesuffix(".reply") for each in way_in if each.name.endswith(".reply")
        }
        """The requests that are not answered as they come, on each new connection."""
        self.greetings: dict[str, Any] = {}
        """Values in place of samples, for the opening of the next connection."""
        self.first_words: Any = None
        """In place of the usual ones, for a testee that must be spoken to as it starts."""
        self.address = ""
        """At which a testee with a port listens."""
        self.preface: str | None = None
        """A text in place of what the binding itself sends as the runner next connects."""
        self.rule = next(iter(scene.case.covers), "MSG-TAKES")
        """What a written case's own expectations stand for."""
        self.numbers = itertools.count(1)
        """For ids."""
        self.rule_for: Callable[[Breach], str | None] = self._rule_for
        self.on_message: Callable[[Message], None] = lambda _: None
        self.prepare: Callable[[Peer], Awaitable[None]] | None = scene.stage.profile.prepare
        self._taken: set[Message] = set()
        self._probe: Any = None

    @cached_property
    def samples(self) -> Samples:
        return Samples(
            self.protocol, self.scene.stage.profile.samples(self.scene), self.scene.confine
        )

    # What a binding supplies

    @abstractmethod
    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        """Starts the testee, in place of any earlier one."""

    @abstractmethod
    async def connect(self, seconds: float) -> Link | None:
        """Makes or awaits the next connection, on which the protocol has yet to say anything."""

    @property
    def patience(self) -> float:
        """The least that a testee is given for any reaction."""
        return PATIENCE

    @property
    def return_seconds(self) -> float:
        return max(_RETURN / self.scene.stage.settings.time_scale + SLACK, PATIENCE)

    @property
    def exit_codes(self) -> tuple[int, ...]:
        """Those that are lawful for a testee that ends now."""
        return tuple(self.protocol.states.exit_codes(self.link.monitor.state))

    # Meeting the testee

    async def arrive(self, env: Mapping[str, str] | None = None) -> Link:
        """Starts the testee, and gives its first connection as it is before any handshake."""
        await self.launch(env)
        if self.may_finish:
            self.scene.allow_exit()
        link = await self.connect(self.scene.stage.settings.start_timeout)
        if link is None:
            raise NoVerdict("the testee connected, but made no request")
        self.link = link
        return link

    async def meet(self, env: Mapping[str, str] | None = None) -> Link:
        """Starts the testee, in place of any earlier one, and opens a conversation."""
        await self.greet(link := await self.arrive(env))
        return link

    async def meet_working(self) -> Link:
        """Also shows that it does the ordinary thing, so that a later lapse has a cause."""
        link = await self.meet()
        await self.expect_work()
        return link

    async def expect_work(self) -> None:
        link = self.link
        try:
            await self._find_probe()
            if self.probe() is not None or link.envelope.answers_unknown:
                await link.still_answers()
            elif not await link.serves():
                raise Broken("MSG-TAKES", "it goes on once it is connected", link.lapse)
        except Broken:
            if link.ended and self.may_finish and not self.scene.stage.profile.is_shipped:
                raise Skip(
                    f"needs a {self.role} that stays connected until the case ends"
                ) from None
            raise

    def close_link(self) -> None:
        """Closes the present connection, if there is one."""
        if hasattr(self, "link"):
            self.link.close()

    async def rejoin(self, seconds: float, *, greets: bool = True) -> bool:
        """Opens another conversation with the same testee. False if that does not come."""
        self.close_link()
        if link := await self.connect(seconds):
            self.link = link
            if greets:
                await self.greet(link)
        return link is not None

    def expect_loss(self) -> None:
        """The connection is about to end. Only a shipped profile says that a plugin must stay."""
        self.link.closed_by_runner = True
        if not (self.is_listened_to or self.scene.stage.profile.is_shipped):
            self.scene.allow_any_end()

    async def meet_again(self) -> None:
        """After `expect_loss`: with the same testee if it comes back, and else with a new one."""
        stage = self.scene.stage
        may_return = self.reconnects and "stays away" not in stage.learned
        if self.is_listened_to:
            await self.rejoin(0)
        elif not (may_return and await self.rejoin(self.return_seconds)):
            stage.learned["stays away"] = "after a lost connection"
            await self.scene.let_testee_settle()
            await self.meet()
        elif not stage.profile.is_shipped:
            self.scene.allow_exit(codes=(0,) * self.may_finish)

    async def serves_a_newcomer(self) -> None:
        """Of a testee with a port, which is started if need be."""
        await (self.rejoin(0) if self.address else self.meet())
        await self.expect_work()

    # Round trips

    @classmethod
    def has_round_trip(cls, protocol: Protocol, role: str) -> bool:
        return can_be_probed(protocol, role)

    async def begin_round_trips(self) -> None:
        await self.meet_working()

    async def round_trip(self, rule: str) -> None:
        """Sends characters of several bytes, and sees as far as it can that they arrive whole."""
        link = self.link
        probe = link.compose_probe(plugwireNote=WORDS)
        if link.envelope.chooses_ids and probe.id is not None:
            worded = link.compose_probe(f"{WORDS}{next(self.numbers)}")
            probe = worded if link.allows(worded.value) else probe
        await link.is_taken(link.enter(probe), rule)

    async def round_trips_in(self, spellings: Iterable[Spelling], rule: str = "") -> None:
        """A plain one comes first, so that a lapse has its spelling for a cause."""
        await self.begin_round_trips()
        await self.round_trip("JSON-WHOLE-STRINGS")
        for spelling in spellings:
            with self.scene.speaking(spelling, rule or self.rule):
                await self.round_trip(rule or self.rule)

    # Greetings

    def greeting(self, name: str) -> Any:
        """A message of the runner's that no case has asked for."""
        if self.protocol.is_harmful(name) and name not in self.samples.given:
            raise Skip(
                f"needs a `{name}` in SAMPLES in the protocol's cases.py, since a made-up one "
                "could do harm"
            )
        return self.greetings.pop(name) if name in self.greetings else self.samples.sample(name)

    def defused(self, text: str) -> str | None:
        """A made-up text that names a `harmful` message, changed so that it is safe to send."""
        return None

    def speak_first(self, link: Link) -> None:
        """For a testee that says nothing unasked, and so gives no sign that it has started."""
        first = next(iter(self.protocol.opening), "")
        if self.first_words is not None:
            link.ask(self.first_words)
        elif self.protocol.sends(self.own_role, first):
            link.ask(self.greeting(first))
        elif (probe := self.probe()) is not None:
            link.ask(probe)
        elif link.envelope.answers_unknown:
            link.ask(self.samples.unknown(is_request=True), asks=True)

    async def _expect_welcome(self, link: Link, greeting: Message, rule: str = "") -> None:
        answer = await link.answer_to(greeting, rule)
        if answer.is_failure and greeting.is_sound:
            # A shipped profile knows that its greeting is a good one.
            if self.scene.stage.profile.is_shipped:
                raise Broken(rule or "MSG-TAKES", f"a result for `{greeting.name}`", shown(answer))
            advice = (
                f"put a `{greeting.name}` that it accepts into SAMPLES in the protocol's cases.py"
            )
            raise NoVerdict(
                f"the testee refused the runner's handshake with {shown(answer)}; {advice}"
            )

    async def follow(self, link: Link, move: Move, *, again: bool = False) -> None:
        """Makes one move between states, or waits for the testee to. Unless `again`, a message
        that has been sent before counts."""
        name, rule = (
            move.name.removesuffix(".reply"),
            self.protocol.states.rule(move.state, self.role),
        )
        if move.name not in self.protocol.messages:
            request = link.latest(OTHER_ROLE[move.role], name)
            assert request
            if move.role == self.role:
                await self._expect_welcome(link, request, rule)
            elif not request.answer:
                answers = self.protocol.successes(name)
                link.answer(request, self.greeting(answers[0] if answers else move.name))
        elif move.role == self.own_role:
            if again or not link.latest(move.role, name):
                link.ask(self.greeting(name))
        elif not await link.until(self.patience, lambda: link.latest(move.role, name)):
            raise link.absence(rule, f"`{name}`", link.messages.silence(self.patience))

    async def _exchange_handshakes(self, link: Link, name: str) -> None:
        """Where no states give their order. A plugin may wait for its host, or go first."""

        def greet() -> None:
            if self.protocol.sends(self.own_role, name) and not link.latest(self.own_role, name):
                link.ask(self.greeting(name))

        if self.role == "host":
            greet()
        if self.protocol.sends(self.role, name):
            is_its_turn = not self.protocol.sends(self.own_role, name)
            await link.until(
                PATIENCE if is_its_turn else 2 * SETTLE, lambda: link.latest(self.role, name)
            )
        greet()
        sent = link.latest(self.own_role, name)
        if sent and not sent.request and self.protocol.needs_answer(name):
            await self._expect_welcome(link, sent)

    async def greet(self, link: Link) -> None:
        protocol = self.protocol
        for move in protocol.states.way_in:
            await self.follow(link, move)
        if protocol.handshake and not protocol.states.way_in:
            await self._exchange_handshakes(link, protocol.handshake.message)
        link.on_open()
        if self.prepare:
            await self.prepare(self)

    # What the testee sends

    def _is_aside(self, breach: Breach) -> bool:
        """A bad message that asks, answers and opens nothing leaves the conversation as it was. If
        it ended each case, a testee that sends one as it starts would show no other fault."""
        message, protocol, profile = breach.message, self.protocol, self.scene.stage.profile
        if message is None or message.name is None or breach.kind not in ("order", "valid"):
            return False
        is_part = message.request or message.id is not None or protocol.needs_answer(message.name)
        is_move = message.name in protocol.opening or protocol.states.names(self.role, message.name)
        is_held = not (profile.is_shipped or profile.excuses(breach.rule, self.role))
        return is_held and not (is_part or is_move)

    def _rule_for(self, breach: Breach) -> str | None:
        """A case that is about time waits as it sees fit, since it knows of the time scale."""
        if self._is_aside(breach):
            self.scene.note(breach.rule, breach.expected, breach.received, is_timeless=True)
            return None
        return None if breach.is_of_time else breach.rule

    def note_link(self, link: Link) -> None:  # noqa: B027
        """A connection has come about, and is yet to be read."""

    def note_message(self, link: Link, message: Message, breaches: Sequence[Breach]) -> None:  # noqa: B027
        """The monitor has judged a message of either side."""

    def take_unreadable(self, link: Link, fault: Exception) -> None:
        raise fault

    def take(self, link: Link, message: Message) -> None:
        stated = read_version(self.protocol.stated_by(message))
        if stated and stated.major == self.version.major:
            self.version = min(self.version, stated)
        self.on_message(message)
        if message.name is not None and message.name not in link.held and not message.request:
            self.serve(link, message)

    def serve(self, link: Link, request: Message) -> None:
        name = request.name or ""
        if self.protocol.has_reply(name):
            link.answer(request, self.greeting(f"{name}.reply"))
        elif not link.decline(request) and (answers := self.protocol.successes(name)):
            link.answer(request, self.greeting(answers[0]))

    # Probes, and values from earlier answers

    def _probes(self) -> list[Any]:
        every = self.samples.probes(self.own_role, self.version)
        if not hasattr(self, "link"):
            return every
        link, name_of = self.link, self.protocol.name_of
        return [link.trimmed(each) for each in every if not link.lacks(name_of(each) or "")]

    def probe(self) -> Any:
        """The request that shows whether the testee serves. None if the protocol has none."""
        return self._probe if self._probe is not None else next(iter(self._probes()), None)

    async def _find_probe(self) -> None:
        """A request with made-up values may fail, and one that succeeds tells more."""
        probes = self._probes()
        for probe in probes if self._probe is None and len(probes) > 1 else ():
            if not (await self.link.answer_to(self.link.ask(probe))).is_failure:
                self._probe = probe
                return

    async def completed(self, value: Any) -> Any:
        """With what it `takes` from earlier messages. Those are asked for, if need be."""
        link = self.link
        unmet = link.monitor.unmet(self.protocol.name_of(value))
        for place, source in (
            self.protocol.declared(self.protocol.name_of(value)).get("takes", {}).items()
        ):
            if any(f"{place}/".startswith(f"{each}/") for each in unmet if each):
                continue
            name = source.partition("#/")[0].removesuffix(".reply")
            if link.monitor.value_at(source) is None and self.protocol.sends(self.own_role, name):
                request = link.ask(await self.completed(self.greeting(name)))
                if self.protocol.needs_answer(name):
                    await link.answer_to(request)
            await link.until(SETTLE, partial(link.monitor.value_at, source))
            if link.monitor.value_at(source) is None:
                raise Skip(f"needs a {self.role} that gives a value at {source}")
            value = pointer.put(value, place, link.monitor.value_at(source))
        return value

    # The members that docs/guides/own-protocol.md shows

    @property
    def workspace(self) -> str:
        """The testee's folder."""
        return self.scene.workspace

    def _declared(self, name: str) -> str:
        if name not in (known := self.protocol.schemas):
            raise NoVerdict(f"the protocol has no message or type {name}{suggestion(name, known)}")
        return name

    def sample(self, name: str) -> Any:
        """A valid value of a message or type, to change and send."""
        sample = self.samples.sample(self._declared(name))
        return self.link.lawful(sample) if hasattr(self, "link") else sample

    def send(self, message: Any) -> None:
        """A string is sent as the message's text, so it may be malformed."""
        if isinstance(message, str):
            self.link.send_junk(message)
        else:
            self.link.ask(message, trims=False)

    async def request(self, message: Any) -> Any:
        """Sends a valid request, with an id of its own, and returns its answer."""
        if (name := self.protocol.name_of(message)) is None:
            raise NoVerdict(
                f"request() needs a message with a name at {self.protocol.envelope.tag}"
            )
        self._declared(name)
        request = self.link.ask(message, trims=False)
        if fault := self.protocol.schemas[name].fault(request.value):
            raise NoVerdict(f"the case made an invalid request, {shown(request)}: {fault}")
        if not request.answer and request not in self.link.monitor.open:
            raise NoVerdict(f"`{name}` is declared without an answer, so use send()")
        return (
            await self.link.answer_to(
                request, "" if self.protocol.needs_answer(name) else self.rule
            )
        ).value

    async def expect(self, name: str, seconds: float = PATIENCE) -> Any:
        """The oldest message of that name that has not been taken, and answers no request()."""
        link, is_greeting = self.link, self._declared(name) in self.protocol.opening

        def oldest() -> Message | None:
            own = (each for each in link.log if (each.sender, each.name) == (self.role, name))
            return next(
                (
                    each
                    for each in own
                    if each not in self._taken and (is_greeting or not each.request)
                ),
                None,
            )

        await link.until(seconds, oldest)
        if (found := oldest()) is None:
            raise link.absence(self.rule, f"the message `{name}`", link.messages.silence(seconds))
        self._taken.add(found)
        return found.value

    def hold(self, name: str) -> None:
        """From now on the case answers these requests. The runner would send a sample."""
        for held in (self.held, self.link.held):
            held.add(self._declared(name))

    def answer(self, request: Any, answer: Any) -> None:
        """`request` is what expect() gave. The answer gets its id."""
        found = next((each for each in self.link.monitor.open if each.value is request), None)
        if found is None:
            raise NoVerdict(
                "answer() needs an unanswered request that expect() returned; call hold() with "
                "its name first, or the runner answers it by itself"
            )
        self.link.answer(found, answer, trims=False)

    async def reconnect(self) -> None:
        """Closes the connection, and opens or awaits the next."""
        seconds = self.scene.stage.settings.start_timeout
        if not await self.rejoin(seconds):
            raise Broken(self.rule, "a new connection", f"none for {seconds:g} s")

    async def act(self, action: str, **members: Any) -> dict[str, Any]:
        """Has the testee's driver do something, and returns its answer."""
        await self.scene.need(action)
        return await self.scene.act(action, **members)

    async def event(self, name: str, seconds: float = PATIENCE) -> dict[str, Any]:
        """The driver's next event of that name."""
        await self.scene.need(name)
        return await self.scene.driver.events.expect(
            self.rule, f"the event {name}", seconds, lambda each: each["event"] == name
        )
