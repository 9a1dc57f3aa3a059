"""The cases that the states and timers of protocol.json give."""

import time
from collections.abc import Sequence
from functools import partial

from plugwire.engine.case import Case
from plugwire.engine.scene import SETTLE, SLACK, UNSCALED
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import error_code
from plugwire.protocol import Protocol
from plugwire.protocol.states import Move
from plugwire.session.monitor import shown
from plugwire.session.peer import Peer
from plugwire.spec import OTHER_ROLE
from plugwire.suites.messages import label, made

_PERIODS_WATCHED = 2.3


async def _waits_for_its_turn(peer: Peer) -> None:
    """The runner delays each of its opening messages, and expects the program to send only what the
    connection's state allows meanwhile."""
    link = await peer.arrive()
    for move in peer.protocol.states.way_in:
        if move.role == peer.own_role:
            await link.messages.ends_within(2 * SETTLE)
        await peer.follow(link, move)
    await peer.greet(link)
    await link.messages.ends_within(2 * SETTLE)


def _forbidden(protocol: Protocol, state: str, sender: str) -> list[str]:
    """Those that would do no harm if the testee carried them out all the same."""
    return [
        name
        for name in protocol.sent_by(sender)
        if protocol.states.after(state, sender, name) is None
        and not (protocol.ends(name) or protocol.is_harmful(name))
        and name != protocol.cancel.get("message")
    ]


def _check_refusal(peer: Peer, state: str, request: Message, rule: str) -> None:
    code = peer.protocol.states.table[state]["otherwise"].get("error")
    answer = request.answer
    if answer and not (answer.is_failure and code in (None, error_code(answer.value))):
        what = "a failure" if code is None else f"the error {code}"
        raise Broken(rule, f"{what} for `{request.name}` in the state {state}", shown(answer))


async def _out_of_turn(state: str, way: Sequence[Move], rule: str, peer: Peer) -> None:
    protocol = peer.protocol
    names = sorted(
        _forbidden(protocol, state, peer.own_role), key=lambda each: not protocol.needs_answer(each)
    )
    must_refuse = "otherwise" in protocol.states.table[state]
    peer.first_words = None if way else peer.sample(names[0])
    usual = peer.rule_for
    # The testee may carry out what comes out of turn, and so be in another state.
    peer.rule_for = lambda breach: None if breach.kind in ("order", "needs") else usual(breach)
    link = await peer.arrive()
    for move in way:
        await peer.follow(link, move)
    # Unless the protocol says what it does, it may take that for the end.
    peer.scene.allow_exit(rule, codes=peer.exit_codes if not must_refuse or way else ())
    link.stray_rule = None
    for name in names:
        early = link.latest(peer.own_role, name) if not way else None
        request = early or link.ask(peer.sample(name))
        if must_refuse and protocol.needs_answer(name):
            await link.answer_to(request, rule)
            _check_refusal(peer, state, request, rule)
    await link.messages.ends_within(SETTLE)
    await peer.scene.let_testee_settle()


async def _keeps_its_timers(peer: Peer) -> None:
    """The runner waits until each message that the program has to send periodically has been due
    twice."""
    await peer.meet()
    await watch_timers(peer)


def timer_seconds(protocol: Protocol, role: str) -> float:
    return _PERIODS_WATCHED * max(protocol.periodic(role).values(), default=0)


async def watch_timers(peer: Peer) -> None:
    link, scale = peer.link, peer.scene.stage.settings.time_scale
    longest = max(peer.protocol.periodic(peer.role).values())
    end = time.monotonic() + _PERIODS_WATCHED * longest / scale + SLACK
    while time.monotonic() < end:
        if await link.messages.ends_within(0.05):
            raise Skip(f"needs a {peer.role} that keeps an idle connection open")
        overdue = link.missed_beats + link.monitor.expire(time.monotonic())
        late = [each for each in overdue if each.role == peer.role]
        count = len(link.history)
        if late and scale > 1 and await link.until(longest, lambda: len(link.history) > count):  # noqa: B023
            raise Skip(UNSCALED)
        for breach in late:
            raise Broken(breach.rule, breach.expected, breach.received)


def _way_to(protocol: Protocol, state: str, role: str) -> Sequence[Move] | None:
    """None unless the runner can bring a conversation there, and keep it there."""
    states = protocol.states
    way = states.path(states.first, state, steerer=OTHER_ROLE[role])
    leaves = any(
        each.state == state != each.target and each.role == role for each in states.moves()
    )
    is_working = state == states.working
    is_over = (
        any(protocol.ends(each.name) for each in way or ())
        and "otherwise" not in states.table[state]
    )
    return way if not is_over and (is_working or not leaves) else None


def every(protocol: Protocol, role: str) -> list[Case]:
    states, found = protocol.states, []
    if states.way_in:
        rules = [
            states.rule(each, role)
            for each in (*(move.state for move in states.way_in), states.working)
        ]
        found.append(
            made(
                "waits-for-its-turn", _waits_for_its_turn.__doc__ or "", _waits_for_its_turn, rules
            )
        )
    for state, table in states.table.items():
        way = _way_to(protocol, state, role)
        if way is not None and _forbidden(protocol, state, OTHER_ROLE[role]):
            rule = (
                table["otherwise"].get("rule", "MSG-OUT-OF-TURN")
                if "otherwise" in table
                else "MSG-SURVIVES"
            )
            summary = f"The runner sends each message that the state `{state}` does not allow."
            name = f"out-of-turn-in-{label(state, list(states.table))}"
            found.append(made(name, summary, partial(_out_of_turn, state, way, rule), [rule]))
    if periods := protocol.periodic(role):
        rules, waits = (
            [protocol.rule("every", each) for each in periods],
            timer_seconds(protocol, role),
        )
        found.append(
            made(
                "keeps-its-timers", _keeps_its_timers.__doc__ or "", _keeps_its_timers, rules, waits
            )
        )
    return found
