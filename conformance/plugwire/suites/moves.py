"""The steps of a walk that only protocol.json describes. The monitor judges what comes back."""

import math
from collections.abc import Sequence
from functools import partial

from plugwire import bindings, pointer
from plugwire.engine import transcript
from plugwire.engine.case import Case, Profile
from plugwire.engine.verdict import Broken, Skip
from plugwire.session.peer import Peer
from plugwire.session.samples import probe_names
from plugwire.spec import OTHER_ROLE
from plugwire.suites import behaviour, messages

_INVALID_TEXTS = 3


async def _back_to_work(peer: Peer) -> None:
    """From wherever the last step has left the conversation."""
    link, states = peer.link, peer.protocol.states
    if link.monitor.state != states.working and not link.ended:
        for move in states.path(link.monitor.state, states.working, steerer=peer.own_role) or ():
            await peer.follow(link, move, again=True)
    if link.ended or link.monitor.state != states.working:
        await peer.scene.let_testee_settle()
        await messages.anew(peer)


def _can_send(peer: Peer, name: str) -> bool:
    return peer.protocol.since(name) <= peer.version and not peer.link.lacks(name)


async def _send(name: str, peer: Peer) -> None:
    if _can_send(peer, name):
        await messages.offer(peer, name, peer.sample(name), 0.01)


async def _leave_open(name: str, peer: Peer) -> None:
    if _can_send(peer, name):
        peer.link.ask(await peer.completed(peer.sample(name)))


async def _withdraw(peer: Peer) -> None:
    link, cancel = peer.link, peer.protocol.cancel
    if (probe := peer.probe()) is not None:
        withdrawal = {"jsonrpc": "2.0", "method": cancel["message"]}
        link.send(pointer.put(withdrawal, cancel["id"], link.ask(probe).id))


async def _collect(peer: Peer) -> None:
    link = peer.link
    for request in [each for each in link.monitor.open if each.sender == peer.own_role]:
        is_due = request.is_sound and peer.protocol.needs_answer(request.name)
        if is_due and not (await link.is_answered(request) or link.ended):
            raise link.unanswered(request)


async def _send_invalid(name: str, peer: Peer) -> None:
    if _can_send(peer, name) and (texts := peer.samples.invalid(name)):
        # Without ids, its refusal could pass for the answer to an open request.
        await _collect(peer)
        recovery = messages.Recovery(peer, "MSG-SURVIVES", may_leave=False)
        # The same ones wherever the step comes, or a walk could not be shrunk.
        for text in texts[:: math.ceil(len(texts) / _INVALID_TEXTS)]:
            peer.link.send_junk(text)
            await recovery.after(text)


async def _send_unknown(peer: Peer) -> None:
    peer.link.stray_rule = None
    peer.link.ask(peer.samples.unknown(peer.probe()), asks=False)
    await peer.link.catches_up()


async def _lose(peer: Peer, *, abruptly: bool) -> None:
    if abruptly and (probe := peer.probe()) is not None:
        peer.link.ask(probe)
    peer.expect_loss()
    peer.link.close(abruptly=abruptly)
    await peer.meet_again()
    await peer.expect_work()


async def play(peer: Peer) -> None:
    scene = peer.scene
    assert scene.case.walk
    await peer.meet_working()
    for step in scene.case.walk.steps:
        scene.step = step
        scene.transcript.add(transcript.NOTE, f"step: {step.name}")
        try:
            await step.body(peer)
        except Skip as reason:
            scene.transcript.add(transcript.NOTE, f"left out, since it {reason}")
        await _back_to_work(peer)
    await _collect(peer)
    if not (await peer.link.serves() or peer.link.ended):
        raise Broken("MSG-TAKES", "it goes on after the walk", peer.link.lapse)


def _names(profile: Profile, sender: str) -> list[str]:
    """What a shipped profile's messages do is known, and only its probes are harmless."""
    protocol = profile.protocol
    if profile.is_shipped:
        return probe_names(protocol, sender)
    return [
        name
        for name in protocol.sent_by(sender)
        if not (name in protocol.opening or protocol.ends(name) or protocol.is_harmful(name))
        and messages.can_be_sent(protocol, sender, name)
    ]


def every(profile: Profile, role: str) -> list[Case]:
    protocol, sender = profile.protocol, OTHER_ROLE[role]
    kind = bindings.of(protocol).peers[role]
    plays = {}
    for name in _names(profile, sender):
        word = messages.label(name, list(protocol.messages))
        plays[f"send-{word}"] = partial(_send, name)
        if protocol.is_repeatable(sender, name):
            if not profile.excuses("MSG-SURVIVES", role):
                plays[f"invalid-{word}"] = partial(_send_invalid, name)
            plays |= (
                {f"open-{word}": partial(_leave_open, name)} if protocol.needs_answer(name) else {}
            )
    is_spared = profile.excuses("MSG-UNKNOWN", role) or messages.only_asks(protocol, sender)
    if kind.takes_anything and not (protocol.rejects_unknown(role) or is_spared):
        plays["unknown"] = partial(_send_unknown)
    if protocol.cancel and protocol.envelope.has_codes:
        plays["cancel"] = partial(_withdraw)
    found = [Case(name, each, (), (), 0) for name, each in plays.items()]
    if kind.reconnects and kind.has_connection:
        for name, abruptly in (("cut", True), ("close", False)):
            found.append(Case(name, partial(_lose, abruptly=abruptly), (), (), 0, upsets=True))
    if seconds := behaviour.timer_seconds(protocol, role):
        found.append(Case("idle", behaviour.watch_timers, (), (), seconds))
    return found


def has_any(pool: Sequence[Case]) -> bool:
    return any(not (each.upsets or each.waits) for each in pool)
