"""Meets the testee as a peer of some version, knowing only what protocol.json says."""

import asyncio
from dataclasses import dataclass
from typing import Any

from plugwire.bindings.envelopes.as_host import Plugin
from plugwire.bindings.envelopes.as_plugin import Host
from plugwire.bindings.envelopes.line import Line
from plugwire.engine.scene import PATIENCE, SETTLE, SLACK, Scene
from plugwire.engine.verdict import Broken
from plugwire.versions import samples
from plugwire.versions.meeting import (
    REACTION,
    RETRY_WATCH,
    Meeting,
    Offer,
    Version,
    driver_has,
    own_version,
    read_version,
)

PAGES = ("websocket.md", "json.md")

_INVALID_MESSAGE = "{"


def counterpart(scene: Scene) -> Host | Plugin:
    return Host(scene) if scene.case.role == "host" else Plugin(scene)


def _names(line: Line, start: int = 0) -> list[str]:
    return [str(line.scene.protocol.name_of(each)) for each in line.history[start:]]


def _handshake_name(line: Line) -> str:
    return (line.scene.protocol.handshake or {})["message"]


def _work(line: Line, start: int) -> list[str]:
    """The declared messages since then that ask for something."""
    protocol = line.scene.protocol
    return [
        name
        for each, name in zip(line.history[start:], _names(line, start), strict=True)
        if name in protocol.messages
        and name != _handshake_name(line)
        and not samples.is_heartbeat(protocol, each)
    ]


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


async def _stated(line: Line, seconds: float) -> Any:
    protocol = line.scene.protocol
    found = await line.messages.take(seconds, lambda each: bool(samples.stated_in(protocol, each)))
    return samples.stated_in(protocol, found)


async def _answer(line: Line, probe: samples.Probe | None) -> str | None:
    """The name of the probe's answer."""
    if probe is None or line.messages.ended:
        return None
    line.messages.items.clear()
    line.send(probe.message)
    return line.scene.protocol.name_of(
        await line.messages.take(PATIENCE, line.named(*probe.answers))
    )


async def _reaction(line: Line, message: Any) -> list[str]:
    """The declared messages that follow. An unknown one may have come by chance."""
    declared = line.scene.protocol.messages
    line.messages.items.clear()
    start = len(line.history)
    line.send(message)
    await line.messages.take(REACTION, line.named(*declared))
    await line.messages.ends_within(SETTLE)
    return [name for name in _names(line, start) if name in declared]


async def _await_agreed(scene: Scene) -> None:
    """The event has a socket of its own, and may come well after what the wire shows."""
    events = scene.driver.events
    seconds = PATIENCE if driver_has(scene, "version_agreed") else 0
    if found := await events.take(seconds, lambda each: each["event"] == "version_agreed"):
        events.items.insert(0, found)


def _fits(meeting: Meeting) -> bool:
    offered = read_version(meeting.offered)
    return offered is not None and offered.major == meeting.own.major


def _take_agreed(scene: Scene) -> str | None:
    events, scene.driver.events.items = scene.driver.events.items, []
    found = [str(each.get("version")) for each in events if each["event"] == "version_agreed"]
    return found[-1] if found else None


@dataclass
class _Usual:
    """What the testee does with its own version."""

    own: Version
    probe: samples.Probe | None
    answer: str | None
    reports: bool
    work: frozenset[str] = frozenset()
    """What a plugin sends once it is greeted, besides heartbeats."""


async def _learn(line: Line, own: Version, sender: str) -> _Usual:
    probe = samples.probe(line.scene.protocol, sender)
    answer = await _answer(line, probe)
    if await line.messages.ends_within(SETTLE):
        raise Broken("VER-SAME-MAJOR", f"with version {own} it goes on", str(line.messages.ended))
    await _await_agreed(line.scene)
    return _Usual(own, probe if answer else None, answer, _take_agreed(line.scene) is not None)


async def _meet_host(host: Host, offer: Offer) -> Meeting:
    scene, protocol = host.scene, host.scene.protocol
    await host.start()
    control = await host.open()
    control.send(samples.handshake(protocol, str(own_version(scene, None))))
    usual = await _learn(control, own_version(scene, await _stated(control, PATIENCE)), "plugin")
    meeting = Meeting(usual.own, offer(usual.own))
    is_malformed = meeting.offered is not None and read_version(meeting.offered) is None
    greeting = set(_names(control))
    to_invalid = set(await _reaction(control, _INVALID_MESSAGE) if is_malformed else ()) - greeting
    closes_on_invalid = control.messages.ended is not None
    control.close()

    line = await host.open()
    if meeting.offered is not None:
        await _reaction(line, samples.handshake(protocol, meeting.offered))
    reaction = _names(line)
    if is_malformed:
        meeting.took_for_invalid = not to_invalid or bool(to_invalid & set(reaction))
        await _reaction(line, samples.handshake(protocol, str(usual.own)))
    answer = await _answer(line, usual.probe)
    if usual.probe:
        meeting.went_on = answer == usual.answer
    else:
        closed = await line.messages.ends_within(REACTION)
        meeting.went_on = not closed and (is_malformed or set(reaction) <= greeting)
    steps = [f"sent {_listed(reaction)}" if reaction else "sent nothing"]
    steps += [f"answered `{usual.probe.name}`"] if usual.probe and meeting.went_on else []
    steps += ["closed"] if line.messages.ended else [] if meeting.went_on else ["served nothing"]
    if is_malformed and closes_on_invalid and line.messages.ended:
        meeting.went_on = None
    meeting.story, meeting.explained = (
        ", ".join(steps),
        any(each not in greeting or each == _handshake_name(line) for each in _names(line)),
    )
    if _fits(meeting) and not line.messages.ended:
        await _await_agreed(scene)
    meeting.agreed, meeting.sent = _take_agreed(scene), _names(line)
    return meeting


async def _returns(plugin: Plugin, line: Line, seconds: float) -> bool:
    """Closes as a host would, unless the plugin has."""
    if not line.messages.ended:
        line.close()
    return await plugin.attempts.take(seconds) is not None


async def _hear_out(line: Line) -> Any:
    """What a plugin sends before it can know the host's version says nothing about that."""
    stated = await _stated(line, REACTION)
    await asyncio.sleep(SETTLE)
    line.messages.items.clear()
    return stated


async def _meet_plugin(plugin: Plugin, offer: Offer) -> Meeting:
    scene, protocol = plugin.scene, plugin.scene.protocol
    watch = RETRY_WATCH / scene.stage.settings.time_scale + 2 * SETTLE
    plugin.greets = False
    await plugin.launch()
    control = await plugin.first_line()
    stated = await _hear_out(control)
    start = len(control.history)
    control.send(samples.handshake(protocol, str(own_version(scene, stated))))
    own = own_version(scene, stated or await _stated(control, REACTION))
    usual = await _learn(control, own, "host")
    usual.work = frozenset(_work(control, start)) - {usual.answer}
    meeting = Meeting(own, offer(own))
    scene.allow_exit()
    control.close()
    began = asyncio.get_running_loop().time()
    line = await plugin.lines.take(watch)
    usual_pause = asyncio.get_running_loop().time() - began
    usually_returns = line is not None
    if line is None:
        await scene.retire_testee()
        plugin.lines.items.clear()
        await plugin.launch()
        line = await plugin.first_line()
    return await _make_offer(plugin, line, usual, meeting, usual_pause if usually_returns else None)


async def _make_offer(
    plugin: Plugin, line: Line, usual: _Usual, meeting: Meeting, pause: float | None
) -> Meeting:
    """`pause` is how long the plugin usually takes to come back; None if it does not."""
    scene, protocol = plugin.scene, plugin.scene.protocol
    await _hear_out(line)
    scene.allow_exit()
    _take_agreed(scene)
    start = len(line.history)
    if meeting.offered is not None:
        line.send(samples.handshake(protocol, meeting.offered))
    await line.messages.ends_within(REACTION)
    # A message that it never sends otherwise may be its way of refusing.
    requests = [
        name
        for name in _work(line, start)
        if name in usual.work or protocol.messages[name].get("answered_by")
    ]
    answered = usual.probe is not None and await _answer(line, usual.probe) == usual.answer
    closed = line.messages.ended is not None
    if _fits(meeting) and not line.messages.ended:
        await _await_agreed(scene)
    meeting.agreed, meeting.sent = _take_agreed(scene), _names(line, start)

    # A plugin that closed by itself may have been back already.
    plugin.attempts.items.clear()
    scaled = RETRY_WATCH / scene.stage.settings.time_scale
    meeting.retried = bool(plugin.lines.items) or await _returns(
        plugin, line, scaled + SETTLE if pause is None else 2 * pause + SLACK
    )
    is_version = read_version(meeting.offered) is not None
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
    steps += [f"answered `{usual.probe.name}`"] if usual.probe and answered else []
    steps += [f"agreed on {meeting.agreed}"] if meeting.agreed else []
    steps += [
        "closed" if closed else "stayed",
        "came back" if meeting.retried else "did not come back",
    ]
    meeting.story = ", ".join(steps) + ("" if closed else " after a close")
    return meeting


async def meet(counterpart: Host | Plugin, offer: Offer) -> Meeting:
    if isinstance(counterpart, Host):
        return await _meet_host(counterpart, offer)
    return await _meet_plugin(counterpart, offer)
