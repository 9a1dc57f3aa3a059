"""Meets the testee as a peer of some version, where the handshake is a request."""

from typing import Any

from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import code_of, error_code
from plugwire.protocol.versioning import Handshake
from plugwire.session.monitor import shown
from plugwire.session.peer import Peer
from plugwire.suites.versions.meeting import (
    REACTION,
    RETRY_WATCH,
    Meeting,
    Offer,
    begin,
    comes_back,
    driver_has,
    stating,
)


def _offer(peer: Peer, stated: Any, offer: Offer) -> Meeting:
    meeting = begin(peer, stated, offer)
    if meeting.offered is None:
        raise Skip("does not apply, since this protocol allows no message before the handshake")
    return meeting


async def _agreed(peer: Peer, seconds: float) -> str | None:
    wait = seconds if driver_has(peer.scene, "version_agreed") else 0
    event = await peer.scene.driver.events.take(
        wait, lambda each: each["event"] == "version_agreed"
    )
    return None if event is None else str(event.get("version"))


def _calls(peer: Peer) -> list[str]:
    spared = (None, *peer.protocol.opening, peer.protocol.cancel.get("message"))
    return [
        str(each.name)
        for each in peer.link.log
        if each.sender == peer.role and each.name not in spared
    ]


async def _answer(peer: Peer, request: Message) -> Message | None:
    await peer.link.until(PATIENCE, lambda: request.answer)
    return request.answer


async def _probe_outcome(peer: Peer) -> object:
    """None without an answer. Without a request to make, staying is all that shows."""
    link = peer.link
    if peer.probe() is None and not link.envelope.answers_unknown:
        return not await link.messages.ends_within(REACTION) or None
    link.write_text((probe := link.prepare_probe()).text, probe.id)
    answer = await _answer(peer, probe)
    return answer and (error_code(answer.value) or "failure" if answer.is_failure else "result")


async def _ask_anew(peer: Peer, name: str, version: Any) -> Message | None:
    peer.first_words = stating(peer, name, version)
    peer.may_finish = not peer.is_listened_to
    link = await peer.arrive()
    request = link.latest(peer.own_role, name) or link.ask(peer.first_words)
    if (
        (answer := await _answer(peer, request))
        and not answer.is_failure
        and request.is_sound
        and not link.ended
    ):
        await peer.greet(link)
    return answer


async def _meet_answerer(peer: Peer, handshake: Handshake, offer: Offer) -> Meeting:
    protocol, name = peer.protocol, handshake.message
    control = await _ask_anew(peer, name, None)
    meeting = _offer(peer, control and protocol.stated_by(control), offer)
    usual = await _probe_outcome(peer)
    if control is None or control.is_failure or usual is None:
        is_greeted = control and not control.is_failure
        received = (
            "no answer to a request" if is_greeted else shown(control) if control else "silence"
        )
        raise Broken("VER-SAME-MAJOR", "with the protocol's own version it goes on", received)
    await _agreed(peer, REACTION)

    answer = await _ask_anew(peer, name, meeting.offered)
    is_accepted = answer is not None and not answer.is_failure
    code = answer and error_code(answer.value)
    refusal = f"sent the error {code}" if code else "sent a failure" if answer else "sent nothing"
    steps = ["sent a result" if is_accepted else refusal]
    meeting.answered = protocol.stated_by(answer) if answer and is_accepted else None
    if meeting.is_malformed:
        has_codes = protocol.envelope.has_codes
        meeting.took_for_invalid = (
            code == code_of("invalid_params") if has_codes else not is_accepted
        )
        if not is_accepted:
            again = await _answer(peer, peer.link.ask(stating(peer, name, None)))
            if is_accepted := again is not None and not again.is_failure:
                await peer.greet(peer.link)
    serves = await _probe_outcome(peer) == usual
    # Where the usual outcome is an error, getting it again shows nothing.
    meeting.went_on = serves and (is_accepted or (meeting.is_other and usual == "result"))
    steps += ["answered a request" if meeting.went_on else "served nothing"]
    meeting.agreed = await _agreed(peer, PATIENCE if meeting.went_on else 0)
    meeting.story, meeting.sent, meeting.explained = (
        ", ".join(steps),
        _calls(peer),
        answer is not None,
    )
    return meeting


async def _meet_asker(peer: Peer, handshake: Handshake, offer: Offer) -> Meeting:
    scene, name = peer.scene, handshake.message
    peer.held.add(name)
    link = await peer.arrive()
    await link.until(PATIENCE, lambda: link.latest(peer.role, name))
    if (request := link.latest(peer.role, name)) is None:
        rule = peer.protocol.states.rule(peer.protocol.states.first, peer.role)
        raise link.absence(rule, f"`{name}`", link.messages.silence(PATIENCE))
    meeting = _offer(peer, peer.protocol.stated_by(request), offer)
    # A program that cannot do without its peer may end with a failure.
    scene.allow_exit(codes=(0, 1) if peer.may_finish and not meeting.fits else (0,))
    link.stray_rule, usual_rule = None, peer.rule_for
    if not meeting.fits:
        peer.rule_for = lambda breach: None if breach.kind == "order" else usual_rule(breach)
    reply = next(iter(peer.protocol.successes(name)), f"{name}.reply")
    answer = stating(peer, reply, meeting.offered)
    if handshake.stated_in(answer, reply) is None:
        raise Skip(f"`{reply}` states no version at {handshake.answer_place}")
    link.answer(request, answer)
    meeting.agreed = await _agreed(peer, REACTION)
    can_call = driver_has(scene, "call") and (
        action := scene.stage.profile.first_request_in(scene.workspace)
    )
    if can_call and not await link.messages.ends_within(SETTLE):
        scene.driver.begin(**action)
        await link.until(PATIENCE, lambda: _calls(peer))
    elif meeting.agreed is None:
        await link.until(REACTION, lambda: _calls(peer))
    closed = await link.messages.ends_within(SETTLE)
    meeting.agreed = meeting.agreed or await _agreed(peer, 0)
    meeting.sent = _calls(peer)
    went_on = bool(meeting.sent or (meeting.agreed and not closed))
    if meeting.is_malformed:
        meeting.took_for_invalid = not went_on
    else:
        meeting.went_on = went_on if went_on or closed or can_call else None
    steps = [f"sent `{each}`" for each in dict.fromkeys(meeting.sent)]
    steps += [f"agreed on {meeting.agreed}"] if meeting.agreed else []
    meeting.story = ", ".join([*steps, "closed" if closed else "stayed"])
    # Its request has stated its version, which is all that it can say.
    meeting.explained = True
    return meeting


async def _watch_for_retry(plugin: Peer, meeting: Meeting) -> None:
    if not plugin.link.ended:
        plugin.expect_loss()
    seconds = RETRY_WATCH / plugin.scene.stage.settings.time_scale + 2 * SETTLE
    meeting.retried = await comes_back(plugin, seconds)
    meeting.story += ", came back" if meeting.retried else ", did not come back"


async def meet(peer: Peer, handshake: Handshake, offer: Offer) -> Meeting:
    is_asker = peer.protocol.sends(peer.own_role, handshake.message)
    meeting = await (_meet_answerer if is_asker else _meet_asker)(peer, handshake, offer)
    may_retry = peer.reconnects and peer.has_connection and not peer.is_listened_to
    if peer.role == "plugin" and may_retry and meeting.is_other and not meeting.went_on:
        await _watch_for_retry(peer, meeting)
    return meeting
