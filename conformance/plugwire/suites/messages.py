"""The cases of spec/messages.md, for each message that a role receives."""

import asyncio
import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from plugwire import bindings
from plugwire.engine.case import Case
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK
from plugwire.engine.transcript import shorten
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import code_of, error_code
from plugwire.protocol import USUAL_ANSWER_SECONDS, Protocol
from plugwire.protocol.states import Move
from plugwire.session.monitor import shown
from plugwire.session.peer import Peer
from plugwire.spec import OTHER_ROLE
from plugwire.strict_json import dumps
from plugwire.suites import commands

_WATCH = 2.0
"""Seconds in which the runner listens to a testee that is left to itself."""
_RETURNS_TO_SEE = 2
"""After these a plugin is started anew, since its pauses would add up."""
_TRIALS = (False, True, True, False, True, False)
"""Whether each round has an unknown message. No steady traffic keeps this rhythm."""
_BURST = 40
"""More unknown messages than steady traffic is likely to match while the runner waits."""


async def anew(peer: Peer) -> None:
    await (peer.rejoin(0) if peer.is_listened_to else peer.meet())


def _way_to(protocol: Protocol, start: str, sender: str, name: str) -> Sequence[Move] | None:
    """To the last state that allows it, since that is the orderly way. None if there is none."""
    states = protocol.states
    if not states.names(sender, name):
        return []
    naming = (each.state for each in states.moves() if (each.role, each.name) == (sender, name))
    paths = (states.path(start, each, steerer=sender) for each in naming)
    return max((each for each in paths if each is not None), key=len, default=None)


def can_be_sent(protocol: Protocol, sender: str, name: str) -> bool:
    """Not so a message that would take the place of a greeting, such as a refusal."""
    working = protocol.states.working
    if not protocol.sends(sender, name) or name in protocol.opening:
        return protocol.sends(sender, name)
    if protocol.states.names(sender, name):
        return _way_to(protocol, working, sender, name) is not None
    return protocol.states.after(working, sender, name) is not None


async def lead_up_to(peer: Peer, name: str) -> None:
    link = peer.link
    for move in _way_to(peer.protocol, link.monitor.state, peer.own_role, name) or ():
        await peer.follow(link, move)
        if (sent := link.latest(peer.own_role, move.name)) and peer.protocol.needs_answer(
            move.name
        ):
            await link.is_answered(sent)


async def _start_for(peer: Peer, name: str) -> None:
    await peer.meet_working()
    if (since := peer.protocol.since(name)) > peer.version:
        raise Skip(f"needs a testee of version {since}")
    if place := peer.link.lacks(name):
        raise Skip(
            f"needs a conversation that has {place}, without which `{name}` may not be sent "
            "(`needs` in protocol.json)"
        )


async def _sends_valid_messages(peer: Peer) -> None:
    """The runner completes the handshake, answers requests, and checks every message that the
    program sends. If the program is an editor extension, the runner also runs its commands."""
    link = await peer.meet()
    if not await link.messages.ends_within(_WATCH):
        await peer.expect_work()
    await commands.run_each(peer)


def _check_id(peer: Peer, request: Message) -> None:
    answer, envelope = request.answer, peer.protocol.envelope
    if answer and answer.name and request.id is not None and envelope.chooses_ids:
        has_place = peer.samples.has_id(answer.name, envelope.answer_id)
        if has_place and envelope.repeated_id(answer) is None:
            peer.scene.report("MSG-ANSWER-ID", f"the id {dumps(request.id)}", shown(answer))


def _longest_wait(peer: Peer, name: str) -> float:
    """Where lateness breaks a rule of its own, a late answer must not pass for none."""
    is_apart = peer.protocol.rule("in_time", name) != peer.protocol.rule("answered", name)
    return peer.link.answer_seconds(name) + USUAL_ANSWER_SECONDS * is_apart


def _check_time(peer: Peer, name: str, request: Message) -> None:
    """Unscaled, since a time scale makes no work faster."""
    limit = peer.protocol.answer_seconds(name)
    if limit and request.answer and (taken := request.answer.at - request.at) > limit + SLACK:
        expected = f"an answer to {shown(request)} within {limit:g} s"
        peer.scene.report(peer.protocol.rule("in_time", name), expected, f"one after {taken:.3g} s")


async def offer(peer: Peer, name: str, value: Any, pause: float) -> Message | None:
    """None if the connection has ended."""
    protocol, is_once = peer.protocol, peer.protocol.is_once(peer.own_role, name)
    if name in protocol.opening:
        peer.greetings[name] = value
        try:
            await anew(peer)
        except NoVerdict:
            sent = peer.link.latest(peer.own_role, name)
            # On standard streams, a silence after the greeting looks like a failure to start.
            if sent and not peer.link.history:
                raise peer.link.unanswered(sent) from None
            if not (sent and sent.answer and sent.answer.is_failure):
                raise
            if not peer.link.refusals:
                await anew(peer)
        sent = peer.link.latest(peer.own_role, name)
    else:
        if is_once and peer.link.latest(peer.own_role, name):
            await anew(peer)
        await lead_up_to(peer, name)
        link, value = peer.link, await peer.completed(value)
        link.refusals.clear()
        sent = request = link.ask(value)
        if protocol.needs_answer(name):
            await link.until(_longest_wait(peer, name), lambda: request.answer or link.refusals)
            if not (request.answer or link.refusals or (link.ended and not protocol.ends(name))):
                raise link.unanswered(request)
            _check_id(peer, request)
            _check_time(peer, name, request)
        elif not protocol.ends(name):
            await link.catches_up()
    if peer.link.refusals:
        raise Broken("MSG-TAKES", f"it takes {shorten(dumps(value), 200)}", peer.link.refusals[0])
    return sent if protocol.ends(name) or not await peer.link.messages.ends_within(pause) else None


def _has_unknown_member(value: Any, plain: Any) -> bool:
    """By the name that `plugwirec samples` gives such a member."""
    return '"unknown":' in dumps(value) and '"unknown":' not in dumps(plain)


def _without_unknown(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_unknown(each) for key, each in value.items() if key != "unknown"}
    return [*map(_without_unknown, value)] if isinstance(value, list) else value


def _sendable(peer: Peer, name: str) -> list[Any]:
    """Those that are still valid with what the envelope adds, the plainest first."""
    samples, link = peer.samples, peer.link
    made_up = [] if peer.protocol.is_harmful(name) else samples.valid(name)
    trimmed = filter(None, map(link.trimmed, (peer.greeting(name), *made_up)))
    distinct = {dumps(each): each for each in trimmed}.values()
    if found := [each for each in distinct if samples.is_valid(name, link.compose(each).value)]:
        return found
    raise Skip(
        f"needs a schema of `{name}` that allows the members which the envelope adds, such as "
        "the id"
    )


async def _takes(name: str, peer: Peer) -> None:
    peer.samples.vectors(name, valid=True)
    await _start_for(peer, name)
    plain, *others = _sendable(peer, name)
    values, sent = [plain, *(each for each in others if not _has_unknown_member(each, plain))], []
    for value in values:
        sent.append(await offer(peer, name, value, 0.01))
        if sent[-1] is None:
            break
    else:
        is_once = name not in peer.protocol.opening and peer.protocol.is_once(peer.own_role, name)
        if not (is_once or await peer.link.serves() or peer.link.ended):
            raise Broken("MSG-TAKES", f"it goes on after each valid `{name}`", peer.link.lapse)
    if peer.link.ended and not peer.protocol.ends(name):
        # A close can come late, or have another cause. So all are sent again, slowly.
        await anew(peer)
        if await peer.link.messages.ends_within(_WATCH):
            raise Skip(f"needs a {peer.role} that keeps an idle connection open")
        for value in values:
            sent.append(await offer(peer, name, value, SETTLE))
            if sent[-1] is None:
                expected = f"it takes {shorten(dumps(value), 200)}, which is not marked `ends`"
                raise Broken("MSG-TAKES", expected, peer.link.lapse)
    answers = [each.answer for each in sent if each and each.answer]
    if peer.protocol.needs_answer(name) and answers and all(each.is_failure for each in answers):
        raise Skip(
            f"the testee refused every valid `{name}`; put one that it accepts into SAMPLES in "
            "the protocol's cases.py"
        )


def _ordinary(protocol: Protocol, role: str) -> list[str]:
    """What the testee can be sent again and again, or as its greeting."""
    sender = OTHER_ROLE[role]
    return [
        name
        for name in protocol.sent_by(sender)
        if not protocol.is_harmful(name)
        and (name in protocol.opening or not protocol.is_once(sender, name))
    ]


async def _takes_unknown_members(peer: Peer) -> None:
    """The runner sends each message as it is, and then with a member that its schema does not
    declare."""
    await peer.meet_working()
    count = 0
    for name in _ordinary(peer.protocol, peer.role):
        if peer.protocol.since(name) > peer.version or peer.link.lacks(name):
            continue
        plain, *others = _sendable(peer, name)
        odd = [each for each in others if _has_unknown_member(each, plain)]
        for value in odd:
            # It may differ from the plainest one in more than that member.
            known = _without_unknown(value)
            known = known if peer.samples.is_valid(name, known) else plain
            if await offer(peer, name, known, 0.01) is None:
                raise Skip(f"needs a {peer.role} that stays connected after a plain `{name}`")
            expected, count = f"it takes {shorten(dumps(value), 200)}", count + 1
            try:
                if await offer(peer, name, value, 0.01) is None and not peer.may_finish:
                    raise Broken("MSG-TAKES", expected, peer.link.lapse)
            except Broken as broken:
                raise Broken("JSON-UNKNOWN-MEMBERS", expected, broken.finding.received) from None
    if not count:
        raise Skip("needs a message whose schema allows further members")
    await peer.expect_work()


class Recovery:
    def __init__(self, peer: Peer, rule: str, may_leave: bool) -> None:
        self.peer = peer
        self.rule = rule
        self.may_leave = may_leave or peer.may_finish
        """Whether the testee is free to give up for good."""
        self.returns = 0
        self._blame_exit()

    def _blame_exit(self) -> None:
        self.peer.scene.allow_exit(self.rule, codes=self.peer.exit_codes * self.may_leave)

    async def _plugin_returns(self) -> bool:
        peer = self.peer
        if self.may_leave or self.returns >= _RETURNS_TO_SEE:
            return False
        if await peer.rejoin(peer.return_seconds):
            self.returns += 1
            return True
        if death := peer.scene.death():
            raise death
        peer.scene.report("MSG-RETURNS", "a new connection", f"none for {peer.return_seconds:g} s")
        self.returns = _RETURNS_TO_SEE
        return False

    async def after(self, text: str) -> None:
        """Sees that the testee goes on, if need be on a new connection."""
        peer, expected = self.peer, f"it goes on after {shorten(text, 200)}"
        is_ordinary = peer.link.monitor.state == peer.protocol.states.working
        if is_ordinary and await peer.link.serves():
            return
        if is_ordinary and not (peer.link.ended and (peer.reconnects or self.may_leave)):
            raise peer.link.absence(self.rule, expected, peer.link.lapse)
        if peer.is_listened_to and not self.may_leave:
            try:
                await peer.rejoin(0)
            except Broken as broken:
                raise Broken(self.rule, expected, broken.finding.received) from None
        elif not (peer.reconnects and await self._plugin_returns()):
            await peer.scene.let_testee_settle()
            await peer.meet()
            self._blame_exit()


async def _survives(name: str, peer: Peer) -> None:
    texts = peer.samples.invalid(name)
    await _start_for(peer, name)
    # A broken handshake may pass for another version, and a broken goodbye for a goodbye.
    may_leave = name in peer.protocol.opening or peer.protocol.is_once(peer.own_role, name)
    recovery = Recovery(peer, "MSG-SURVIVES", may_leave)
    for text in texts:
        if name not in peer.protocol.opening:
            await lead_up_to(peer, name)
        peer.link.send_junk(text)
        await recovery.after(text)
    await asyncio.sleep(SETTLE)
    await recovery.after(f"the invalid vectors of `{name}`")


def _asks_to_reject(peer: Peer) -> bool:
    """An ack is how Socket.IO rejects, but some libraries ack what they ignore."""
    envelope = peer.protocol.envelope
    return (
        envelope.asks_by_id
        and not envelope.answers_unknown
        and peer.protocol.rejects_unknown(peer.role)
    )


async def _reactions(peer: Peer, unknown: Any) -> set[str]:
    """What comes in one round, by name. A close is the empty name."""
    link = peer.link
    start, link.refusals = len(link.log), []
    sent = None if unknown is None else link.ask(unknown, asks=_asks_to_reject(peer))
    await link.catches_up()
    await link.messages.ends_within(SETTLE)
    came = (each for each in link.log[start:] if each.sender == peer.role and each.value != [])
    seen = {
        f"`{each.name}`" if each.name else "an answer"
        for each in came
        if each.request in (None, sent)
    }
    return seen | set(link.refusals[:1]) | ({""} if link.ended else set())


async def _unknown_request(peer: Peer) -> None:
    link = peer.link
    answer = await link.answer_to(
        link.ask(peer.samples.unknown(is_request=True), asks=True), "MSG-UNKNOWN"
    )
    if link.envelope.has_codes and error_code(answer.value) != code_of("method_not_found"):
        raise Broken("MSG-UNKNOWN", f"the error {code_of('method_not_found')}", shown(answer))
    if not answer.is_failure:
        raise Broken("MSG-UNKNOWN", "a failure", shown(answer))


async def _expect_rejections(peer: Peer, unknown: Any) -> None:
    """For a testee that is slow to reject, or whose rejections look like its other traffic."""
    if not peer.can_refuse:
        raise Skip("needs a protocol in which the plugin sends something")
    link = peer.link
    start, link.refusals = len(link.history), []
    for _ in range(_BURST):
        link.ask(unknown, asks=_asks_to_reject(peer))

    def count() -> int:
        return len(link.refusals) + sum(each != [] for each in link.history[start:])

    await link.until(PATIENCE, lambda: count() >= _BURST)
    if count() < _BURST and not link.ended:
        received = f"{count()} messages after {_BURST} of them" if count() else "no reaction"
        raise Broken("MSG-UNKNOWN", f"it rejects {dumps(unknown)}", received)


def only_asks(protocol: Protocol, sender: str) -> bool:
    """A debugger's client sends no events, so an unknown one would not be part of the protocol."""
    has_kinds = protocol.envelope.answers_unknown and not protocol.envelope.has_codes
    return has_kinds and all(map(protocol.has_reply, protocol.sent_by(sender)))


async def _unknown_message(peer: Peer) -> None:
    """The runner sends a message whose name the protocol does not declare, and expects it to be
    treated as `unknown_messages` in protocol.json says."""
    link = await peer.meet_working()
    unknown, rejects = peer.samples.unknown(peer.probe()), peer.protocol.rejects_unknown(peer.role)
    peer.scene.allow_exit("MSG-UNKNOWN", codes=peer.exit_codes * (rejects or peer.may_finish))
    link.stray_rule = None if rejects else "MSG-UNKNOWN"
    if link.envelope.answers_unknown:
        await _unknown_request(peer)
    if only_asks(peer.protocol, peer.own_role):
        await link.still_answers("MSG-UNKNOWN")
        return
    rounds: dict[bool, list[set[str]]] = {True: [], False: []}
    for has_unknown in _TRIALS:
        rounds[has_unknown].append(seen := await _reactions(peer, unknown if has_unknown else None))
        if "" in seen and (not rounds[True] or peer.may_finish):
            raise Skip(f"needs a {peer.role} that keeps an idle connection open")
        if "" in seen and rejects:
            return
        if "" in seen:
            broken = Broken("MSG-UNKNOWN", f"it ignores {dumps(unknown)}", peer.link.lapse)
            lasted = time.monotonic() - link.log[0].at if link.log else _WATCH
            await peer.scene.let_testee_settle()
            await anew(peer)
            if await peer.link.messages.ends_within(lasted):
                raise Skip(f"needs a {peer.role} that keeps an idle connection open")
            raise broken
    caused = set.intersection(*rounds[True]) - set().union(*rounds[False])
    if caused and not rejects:
        raise Broken("MSG-UNKNOWN", f"it ignores {dumps(unknown)}", f"{min(caused)}, each time")
    if rejects and not caused and not link.envelope.answers_unknown:
        await _expect_rejections(peer, unknown)
    if not await link.serves() and not (rejects and link.ended):
        raise Broken("MSG-UNKNOWN", f"it goes on after {dumps(unknown)}", peer.link.lapse)


def made(
    name: str, summary: str, play: Callable[[Any], Any], covers: Iterable[str], waits: float = 0
) -> Case:
    async def body(peer: Peer) -> None:
        await play(peer)

    body.__doc__ = summary
    return Case(name, body, tuple(dict.fromkeys(covers)), (), waits)


def label(name: str, others: Sequence[str]) -> str:
    """A case's name is one word in a file of known failures."""
    word = re.sub(r"[\s#]", "_", name)
    return f"{word}-{others.index(name)}" if word != name and word in others else word


def of_messages(protocol: Protocol, role: str, names: Iterable[str]) -> list[Case]:
    found, kind = [], bindings.of(protocol).peers[role]
    can_return = kind.reconnects and kind.has_connection and not kind.is_listened_to
    for name in (each for each in names if can_be_sent(protocol, OTHER_ROLE[role], each)):
        word, is_answered = label(name, list(protocol.messages)), protocol.needs_answer(name)
        covers = ["MSG-TAKES", *[protocol.rule("answered", name)] * is_answered]
        covers += [protocol.rule("reply", name)] * (
            protocol.rule("reply", name) != "MSG-VALID" and is_answered
        )
        covers += [protocol.rule("stray")] * is_answered
        covers += [protocol.rule("in_time", name)] * bool(
            is_answered and protocol.answer_seconds(name)
        )
        covers += ["MSG-ANSWER-ID"] * bool(
            protocol.envelope.chooses_ids and protocol.successes(name)
        )
        summary = f"The runner sends each valid sample of `{name}`, and expects it to be accepted."
        found.append(made(f"takes-valid-{word}", summary, partial(_takes, name), covers))
        if not protocol.is_harmful(name):
            covers = ["MSG-SURVIVES", *["MSG-RETURNS"] * can_return]
            summary = (
                f"The runner sends each invalid sample of `{name}`, "
                "and expects the program to keep working."
            )
            found.append(
                made(f"survives-invalid-{word}", summary, partial(_survives, name), covers)
            )
    return found


def every(protocol: Protocol, role: str) -> list[Case]:
    own = protocol.sent_by(role)
    always = [
        "MSG-VALID",
        *(protocol.rule("valid", each) for each in own),
        "JSON-WELL-FORMED",
        "RUN-ALIVE",
        "DAP-SEQ",
    ]
    always += [protocol.rule("needs", each) for each in own if "needs" in protocol.messages[each]]
    always += filter(None, [protocol.rule_against_unknown(role)])
    found = [
        made(
            "sends-valid-messages",
            _sends_valid_messages.__doc__ or "",
            _sends_valid_messages,
            always,
        )
    ]
    if protocol.sent_by(OTHER_ROLE[role]) or bindings.of(protocol).peers[role].takes_anything:
        found.append(
            made(
                "unknown-message", _unknown_message.__doc__ or "", _unknown_message, ["MSG-UNKNOWN"]
            )
        )
    if _ordinary(protocol, role):
        summary = _takes_unknown_members.__doc__ or ""
        found.append(
            made("takes-unknown-members", summary, _takes_unknown_members, ["JSON-UNKNOWN-MEMBERS"])
        )
    return [*found, *of_messages(protocol, role, protocol.messages)]
