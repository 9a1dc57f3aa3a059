"""The cases of spec/messages.md, for each message that a role receives."""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from plugwire import ledger
from plugwire.bindings.stdio.rpc import code_of, error_code
from plugwire.derived.conversation import Conversation
from plugwire.engine.case import Body, Case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.transcript import shorten
from plugwire.engine.verdict import Broken, Skip
from plugwire.ledger import Message
from plugwire.protocol import Protocol
from plugwire.spec import OTHER_ROLE
from plugwire.strict_json import dumps

_WATCH = 2.0
"""Seconds in which the runner listens to a testee that is left to itself."""
_RETURNS_TO_SEE = 2
"""After these a plugin is started anew, since its pauses would add up."""
_TRIALS = (False, True, True, False, True, False)
"""Whether each round has an unknown message. No steady traffic keeps this rhythm."""
_BURST = 40
"""More unknown messages than steady traffic is likely to match while the runner waits."""


def _state(talk: Conversation) -> str:
    return talk.channel.ending.ended or "it stays connected, but no longer answers"


async def _start_working(talk: Conversation) -> None:
    """Shows that the testee does the ordinary thing, so that a later lapse has a cause."""
    await talk.start()
    await _expect_work(talk)


async def _expect_work(talk: Conversation) -> None:
    if await talk.serves():
        return
    if talk.channel.ending.ended and talk.channel.may_finish:
        raise Skip("needs a host that keeps its plugin until the case ends")
    probe = talk.probe()
    if probe is None:
        raise Broken("MSG-TAKES", "it goes on once it is connected", _state(talk))
    raise talk.unanswered(talk.ledger.open[-1] if talk.ledger.open else Message("", probe, None))


async def _anew(talk: Conversation, greeting: Any = None) -> None:
    if not (talk.channel.role == "host" and talk.channel.reconnects):
        await talk.start(greeting)
    else:
        await talk.rejoin(0, greeting)


def _need_version(talk: Conversation, name: str) -> None:
    if talk.stock.since(name) > talk.version:
        raise Skip(f"needs a testee of version {talk.stock.since(name)}")


async def _sends_valid_messages(talk: Conversation) -> None:
    """The testee is greeted and left to itself. Its requests are answered."""
    await talk.start()
    await talk.channel.ending.ends_within(_WATCH)
    if not talk.channel.ending.ended:
        await _expect_work(talk)


def _check_id(talk: Conversation, request: Message) -> None:
    answer, id_of = request.answer, talk.ledger.correlation_id
    if answer and answer.name and talk.stock.has_id(answer.name):
        lacks_it = id_of(request) is not None and id_of(answer) is None
        if lacks_it and talk.stock.has_id(request.name or ""):
            talk.scene.report("MSG-ANSWER-ID", f"the id {dumps(id_of(request))}", str(answer))


async def _lead_up_to(talk: Conversation, name: str) -> None:
    if prelude := talk.stock.prelude(name):
        await talk.is_answered(talk.send(prelude))


async def _offer(talk: Conversation, name: str, value: Any, pause: float) -> bool:
    """False if the connection has ended."""
    if name == talk.stock.greeting or (talk.stock.ends(name) and talk.history):
        await _anew(talk, value if name == talk.stock.greeting else None)
    if name != talk.stock.greeting:
        await _lead_up_to(talk, name)
        talk.refusals.clear()
        request = talk.send(value, keeps_id=True)
        if ledger.needs_answer(talk.protocol, name):
            await talk.until(talk.reply_seconds, lambda: request.answer or talk.refusals)
            is_cut = talk.channel.ending.ended and not talk.stock.ends(name)
            if not (request.answer or talk.refusals or is_cut):
                raise talk.unanswered(request)
            _check_id(talk, request)
        elif not talk.stock.ends(name):
            await talk.channel.catches_up()
    if talk.refusals:
        raise Broken("MSG-TAKES", f"it takes {shorten(dumps(value), 200)}", talk.refusals[0])
    return talk.stock.ends(name) or not await talk.channel.ending.ends_within(pause)


def _sendable(talk: Conversation, name: str) -> list[Any]:
    """Those that are still valid with what the binding adds."""
    asks = "reply" in talk.protocol.messages[name]
    values = [talk.stock.sample(name), *talk.stock.valid(name)]
    distinct = {dumps(each): each for each in values}.values()
    wrap = talk.channel.wrap
    return [each for each in distinct if talk.stock.is_valid(name, wrap(each, asks=asks).value)]


async def _takes(name: str, talk: Conversation) -> None:
    values = _sendable(talk, name)
    if not values:
        raise Skip(f"needs a schema of `{name}` that allows a whole message of the binding")
    await _start_working(talk)
    _need_version(talk, name)
    for value in values:
        if not await _offer(talk, name, value, 0.01):
            break
    else:
        if talk.stock.ends(name) or await talk.serves():
            return
        if not talk.channel.ending.ended:
            raise Broken("MSG-TAKES", f"it goes on after each valid `{name}`", _state(talk))

    # A close can come late, or have another cause. So all are sent again, slowly.
    await _anew(talk)
    if await talk.channel.ending.ends_within(_WATCH):
        raise Skip(f"needs a {talk.channel.role} that keeps an idle connection")
    for value in values:
        if not await _offer(talk, name, value, SETTLE):
            expected = f"it takes {shorten(dumps(value), 200)}, which is not marked `ends`"
            raise Broken("MSG-TAKES", expected, _state(talk))


class _Recovery:
    def __init__(self, talk: Conversation, rule: str, may_leave: bool) -> None:
        self.talk = talk
        self.rule = rule
        self.may_leave = may_leave or talk.channel.may_finish
        """Whether the testee is free to give up for good."""
        self.returns = 0
        self._blame_exit()

    def _blame_exit(self) -> None:
        scene = self.talk.scene
        (scene.allow_exit if self.may_leave else scene.forbid_exit)(self.rule)

    async def _plugin_returns(self) -> bool:
        talk = self.talk
        if self.may_leave or self.returns >= _RETURNS_TO_SEE:
            return False
        seconds = talk.return_seconds
        if await talk.rejoin(seconds):
            self.returns += 1
            return True
        talk.scene.report("MSG-RETURNS", "a new connection", f"none for {seconds:g} s")
        self.returns = _RETURNS_TO_SEE
        return False

    async def after(self, text: str) -> None:
        """Sees that the testee goes on, if need be on a new connection."""
        talk, channel = self.talk, self.talk.channel
        expected = f"it goes on after {shorten(text, 200)}"
        if await talk.serves():
            return
        if not channel.ending.ended or not (channel.reconnects or self.may_leave):
            raise Broken(self.rule, expected, _state(talk))
        if channel.role == "host" and channel.reconnects and not self.may_leave:
            try:
                await talk.rejoin(0)
            except Broken as broken:
                raise Broken(self.rule, expected, broken.finding.received) from None
        elif not (channel.reconnects and await self._plugin_returns()):
            await talk.scene.let_testee_settle()
            await talk.start()
            self._blame_exit()


async def _survives(name: str, talk: Conversation) -> None:
    texts = talk.stock.invalid(name)
    await _start_working(talk)
    # A broken handshake may pass for another version, and a broken goodbye for a goodbye.
    recovery = _Recovery(talk, "MSG-SURVIVES", name == talk.stock.greeting or talk.stock.ends(name))
    for text in texts:
        await _lead_up_to(talk, name)
        talk.send_text(text)
        await recovery.after(text)
    await asyncio.sleep(SETTLE)
    await recovery.after(f"the invalid vectors of `{name}`")


async def _reactions(talk: Conversation, unknown: Any) -> set[str]:
    """What comes in one round, by name. A close is the empty name."""
    start, talk.refusals = len(talk.history), []
    # An ack is how Socket.IO rejects, but some libraries ack what they ignore.
    asks = talk.protocol.binding == "socketio" and talk.protocol.rejects_unknown
    if unknown is not None:
        talk.send(unknown, asks=asks)
    await talk.channel.catches_up()
    await talk.channel.ending.ends_within(SETTLE)
    seen = {
        f"`{each.name}`" if each.name else "an answer"
        for each in talk.history[start:]
        if each.value != []
    }
    return seen | set(talk.refusals[:1]) | ({""} if talk.channel.ending.ended else set())


async def _unknown_request(talk: Conversation) -> None:
    request = talk.send(talk.stock.unknown({"params": {}}), asks=True)
    answer = await talk.answer_to(request, "MSG-UNKNOWN")
    if error_code(answer.value) != code_of("method_not_found"):
        raise Broken("MSG-UNKNOWN", f"the error {code_of('method_not_found')}", str(answer))


async def _expect_rejections(talk: Conversation, unknown: Any) -> None:
    """For a testee that is slow to reject, or whose rejections look like its other traffic."""
    if not talk.channel.can_refuse:
        raise Skip("needs a protocol in which the plugin sends something")
    start, talk.refusals = len(talk.history), []
    for _ in range(_BURST):
        talk.send(unknown, asks=talk.protocol.binding == "socketio")

    def count() -> int:
        return len(talk.refusals) + sum(each.value != [] for each in talk.history[start:])

    await talk.until(PATIENCE, lambda: count() >= _BURST)
    if count() < _BURST and not talk.channel.ending.ended:
        received = f"{count()} messages after {_BURST} of them" if count() else "no reaction"
        raise Broken("MSG-UNKNOWN", f"it rejects {dumps(unknown)}", received)


async def _unknown_message(talk: Conversation) -> None:
    """A message has a name that is not declared. The testee does as `unknown_messages` says."""
    protocol, channel = talk.protocol, talk.channel
    await _start_working(talk)
    unknown, rejects = talk.stock.unknown(talk.probe()), protocol.rejects_unknown
    (talk.scene.allow_exit if rejects or channel.may_finish else talk.scene.forbid_exit)(
        "MSG-UNKNOWN"
    )
    if protocol.binding == "stdio":
        await _unknown_request(talk)
    rounds: dict[bool, list[set[str]]] = {True: [], False: []}
    for has_unknown in _TRIALS:
        rounds[has_unknown].append(seen := await _reactions(talk, unknown if has_unknown else None))
        if "" in seen and (not rounds[True] or channel.may_finish):
            raise Skip(f"needs a {channel.role} that keeps an idle connection")
        if "" in seen and rejects:
            return
        if "" in seen:
            raise Broken("MSG-UNKNOWN", f"it ignores {dumps(unknown)}", _state(talk))
    caused = set.intersection(*rounds[True]) - set().union(*rounds[False])
    if caused and not rejects:
        raise Broken("MSG-UNKNOWN", f"it ignores {dumps(unknown)}", f"{min(caused)}, each time")
    if rejects and not caused and protocol.binding != "stdio":
        await _expect_rejections(talk, unknown)
    if not await talk.serves() and not (rejects and channel.ending.ended):
        raise Broken("MSG-UNKNOWN", f"it goes on after {dumps(unknown)}", _state(talk))


def _made(name: str, summary: str, play: Callable[[Any], Any], covers: Sequence[str]) -> Case:
    async def body(talk: Conversation) -> None:
        await play(talk)

    body.__doc__ = summary
    return Case(name, body, tuple(covers), (), 0)


def _label(protocol: Protocol, name: str) -> str:
    """A case's name is one word in a file of known failures."""
    label = re.sub(r"[\s#]", "_", name)
    is_taken = label != name and label in protocol.messages
    return f"{label}-{list(protocol.messages).index(name)}" if is_taken else label


def of_messages(protocol: Protocol, role: str, names: Iterable[str]) -> list[Case]:
    found = []
    can_return = role == "plugin" and protocol.binding in ("websocket", "socketio")
    for name in (each for each in names if protocol.sends(OTHER_ROLE[role], each)):
        label = _label(protocol, name)
        covers = ["MSG-TAKES", *["MSG-ANSWERS"] * ledger.needs_answer(protocol, name)]
        covers += ["MSG-ANSWER-ID"] * bool(protocol.id and ledger.successes(protocol, name))
        summary = f"Each valid vector of `{name}` is sent."
        found.append(_made(f"takes-valid-{label}", summary, partial(_takes, name), covers))
        covers = ["MSG-SURVIVES", *["MSG-RETURNS"] * can_return]
        summary = f"Each invalid vector of `{name}` is sent. The testee goes on."
        found.append(_made(f"survives-invalid-{label}", summary, partial(_survives, name), covers))
    return found


def every(protocol: Protocol, role: str) -> list[Case]:
    always = [
        "MSG-VALID",
        "JSON-WELL-FORMED",
        "RUN-ALIVE",
        *["MSG-DECLARED"] * protocol.rejects_unknown,
    ]
    written: list[tuple[Body, list[str]]] = [(_sends_valid_messages, always)]
    # On long-poll, a host gets messages only if the protocol has some for it.
    has_inbox = any(protocol.sends(OTHER_ROLE[role], each) for each in protocol.messages)
    if has_inbox or (protocol.binding, role) != ("longpoll", "host"):
        written.append((_unknown_message, ["MSG-UNKNOWN"]))
    return [
        *(
            _made(body.__name__[1:].replace("_", "-"), body.__doc__ or "", body, covers)
            for body, covers in written
        ),
        *of_messages(protocol, role, protocol.messages),
    ]
