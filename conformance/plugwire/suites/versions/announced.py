"""Meets the testee as a peer of some version, where each side announces its own in a message."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.protocol.versioning import Handshake
from plugwire.session.link import Link
from plugwire.session.peer import Peer
from plugwire.session.samples import is_heartbeat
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

_INVALID_MESSAGE = "{"


def _names(link: Link, start: int = 0) -> list[str]:
    return [str(link.protocol.name_of(each)) for each in link.history[start:]]


def _handshake_name(link: Link) -> str:
    assert link.protocol.handshake
    return link.protocol.handshake.message


def _state(link: Link, version: Any) -> None:
    """Unless it has been said, as it is at once to a testee that speaks only when asked."""
    name = _handshake_name(link)
    if not (link.peer.first_words and link.latest(link.peer.own_role, name)):
        link.ask(stating(link.peer, name, version))


def _work(link: Link, start: int) -> list[str]:
    """The declared messages since then that ask for something."""
    protocol = link.protocol
    return [
        name
        for each, name in zip(link.history[start:], _names(link, start), strict=True)
        if name in protocol.messages
        and name != _handshake_name(link)
        and not is_heartbeat(protocol, each)
    ]


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


async def _stated(link: Link, seconds: float) -> Any:
    await link.until(seconds, link.stated_version)
    return link.stated_version()


async def _answer(link: Link, probe: Any) -> str | None:
    """The name of the probe's answer."""
    if probe is None or link.ended:
        return None
    request = link.ask(probe)
    await link.until(PATIENCE, lambda: request.answer)
    if (answer := request.answer) is None:
        return None
    is_by_value = answer.is_failure and answer.name not in link.protocol.members.get("failures", ())
    return f"{request.name}.error" if is_by_value else answer.name or f"{request.name}.reply"


async def _reaction(link: Link, send: Callable[[], object]) -> list[str]:
    """The declared messages that follow. An unknown one may have come by chance."""
    declared = link.protocol.messages
    link.messages.items.clear()
    start = len(link.history)
    send()
    await link.messages.take(REACTION, link.named(*declared))
    await link.messages.ends_within(SETTLE)
    return [name for name in _names(link, start) if name in declared]


async def _await_agreed(scene: Scene) -> None:
    """The event has a socket of its own, and may come well after what the wire shows."""
    events = scene.driver.events
    seconds = PATIENCE if driver_has(scene, "version_agreed") else 0
    if found := await events.take(seconds, lambda each: each["event"] == "version_agreed"):
        events.items.insert(0, found)


def _take_agreed(scene: Scene) -> str | None:
    events, scene.driver.events.items = scene.driver.events.items, []
    found = [str(each.get("version")) for each in events if each["event"] == "version_agreed"]
    return found[-1] if found else None


@dataclass
class _Usual:
    """What the testee does with its own version."""

    probe: Any
    answer: str | None
    reports: bool
    work: frozenset[str] = frozenset()
    """What a plugin sends once it is greeted, besides heartbeats."""


async def _learn(link: Link) -> _Usual:
    probe = link.peer.probe()
    answer = await _answer(link, probe)
    if await link.messages.ends_within(SETTLE):
        raise Broken("VER-SAME-MAJOR", "with its own version it goes on", str(link.ended))
    await _await_agreed(link.scene)
    return _Usual(probe if answer else None, answer, _take_agreed(link.scene) is not None)


async def _meet_listener(host: Peer, offer: Offer) -> Meeting:
    scene, protocol = host.scene, host.protocol
    control = await host.arrive()
    _state(control, None)
    meeting = begin(host, await _stated(control, PATIENCE), offer)
    usual, is_malformed = await _learn(control), meeting.is_malformed
    greeting = set(_names(control))
    junk = partial(control.send_junk, _INVALID_MESSAGE)
    to_invalid = set(await _reaction(control, junk) if is_malformed else ()) - greeting
    closes_on_invalid = control.ended is not None

    await host.rejoin(0, greets=False)
    link = host.link
    if meeting.offered is not None:
        await _reaction(link, partial(_state, link, meeting.offered))
    reaction = _names(link)
    meeting.answered = await _stated(link, 0)
    if is_malformed:
        meeting.took_for_invalid = not to_invalid or bool(to_invalid & set(reaction))
        await _reaction(link, partial(_state, link, None))
    answer = await _answer(link, usual.probe)
    if usual.probe:
        meeting.went_on = answer == usual.answer
    else:
        closed = await link.messages.ends_within(REACTION)
        meeting.went_on = not closed and (is_malformed or set(reaction) <= greeting)
    steps = [f"sent {_listed(reaction)}" if reaction else "sent nothing"]
    steps += (
        [f"answered `{protocol.name_of(usual.probe)}`"] if usual.probe and meeting.went_on else []
    )
    steps += ["closed"] if link.ended else [] if meeting.went_on else ["served nothing"]
    if is_malformed and closes_on_invalid and link.ended:
        meeting.went_on = None
    meeting.story, meeting.explained = (
        ", ".join(steps),
        any(each not in greeting or each == _handshake_name(link) for each in _names(link)),
    )
    if meeting.fits and not link.ended:
        await _await_agreed(scene)
    meeting.agreed, meeting.sent = _take_agreed(scene), _names(link)
    return meeting


async def _hear_out(link: Link) -> Any:
    """What a plugin sends before it can know the host's version says nothing about that."""
    stated = await _stated(link, REACTION)
    await asyncio.sleep(SETTLE)
    link.messages.items.clear()
    return stated


async def _meet_caller(plugin: Peer, offer: Offer) -> Meeting:
    scene = plugin.scene
    watch = RETRY_WATCH / scene.stage.settings.time_scale + 2 * SETTLE
    control = await plugin.arrive()
    is_told_at_once = any(each.sender == plugin.own_role for each in control.log)
    stated = await _hear_out(control)
    start = len(control.history)
    if not is_told_at_once:
        begin(plugin, stated, offer)
        _state(control, stated)
    meeting = begin(plugin, stated or await _stated(control, REACTION), offer)
    usual = await _learn(control)
    usual.work = frozenset(_work(control, start)) - {usual.answer}
    if is_told_at_once and meeting.offered is None:
        raise Skip("does not apply, since this binding allows no message before the handshake")
    if is_told_at_once:
        plugin.first_words = stating(plugin, _handshake_name(control), meeting.offered)
    scene.allow_exit()
    began = asyncio.get_running_loop().time()
    usually_returns = await comes_back(plugin, watch)
    usual_pause = asyncio.get_running_loop().time() - began
    if not usually_returns:
        plugin.may_finish = True
        await plugin.arrive()
    return await _make_offer(
        plugin, plugin.link, usual, meeting, usual_pause if usually_returns else None
    )


async def _make_offer(
    plugin: Peer, link: Link, usual: _Usual, meeting: Meeting, pause: float | None
) -> Meeting:
    """`pause` is how long the plugin usually takes to come back; None if it does not."""
    scene, protocol = plugin.scene, plugin.scene.protocol
    await _hear_out(link)
    scene.allow_exit()
    _take_agreed(scene)
    start = len(link.history)
    if meeting.offered is not None:
        _state(link, meeting.offered)
    await link.messages.ends_within(REACTION)
    # A message that it never sends otherwise may be its way of refusing.
    requests = [
        name for name in _work(link, start) if name in usual.work or protocol.needs_answer(name)
    ]
    answered = usual.probe is not None and await _answer(link, usual.probe) == usual.answer
    closed = link.ended is not None
    if meeting.fits and not link.ended:
        await _await_agreed(scene)
    meeting.agreed, meeting.sent = _take_agreed(scene), _names(link, start)

    scaled = RETRY_WATCH / scene.stage.settings.time_scale
    meeting.retried = await comes_back(
        plugin, scaled + SETTLE if pause is None else 2 * pause + SLACK
    )
    is_version = meeting.offered is not None and not meeting.is_malformed
    if answered or requests:
        meeting.went_on = True
    elif meeting.agreed is not None:
        meeting.went_on = not closed
    elif closed or usual.probe:
        meeting.went_on = False
    elif pause is not None:
        meeting.went_on = meeting.retried
    elif is_version and (usual.reports or usual.work):
        meeting.went_on = False
    steps = [f"sent {_listed(requests)}"] if requests else []
    steps += [f"answered `{protocol.name_of(usual.probe)}`"] if usual.probe and answered else []
    steps += [f"agreed on {meeting.agreed}"] if meeting.agreed else []
    steps += [
        "closed" if closed else "stayed",
        "came back" if meeting.retried else "did not come back",
    ]
    meeting.story = ", ".join(steps) + ("" if closed else " after a close")
    return meeting


async def meet(peer: Peer, handshake: Handshake, offer: Offer) -> Meeting:
    peer.held.add(handshake.message)
    return await (_meet_listener if peer.is_listened_to else _meet_caller)(peer, offer)
