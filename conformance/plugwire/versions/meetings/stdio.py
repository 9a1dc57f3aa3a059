"""Meets the testee as a peer of some version."""

from dataclasses import replace
from typing import Any

from plugwire import strict_json, vectors
from plugwire.bindings.stdio.as_host import Plugin
from plugwire.bindings.stdio.as_plugin import Host
from plugwire.bindings.stdio.link import Dialect, Link
from plugwire.bindings.stdio.rpc import (
    CANCEL,
    UNKNOWN_METHOD,
    Message,
    code_of,
    error_code,
    error_data,
)
from plugwire.engine.case import Case
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.protocol import Protocol
from plugwire.versions import rows, samples
from plugwire.versions.meeting import (
    REACTION,
    Meeting,
    Offer,
    driver_has,
    own_version,
    read_version,
)

PAGES = ("stdio.md", "json.md")

_WAIVED = ("VER-NO-RETRY", "VER-SAYS-WHY", "VER-UNSTATED")


def cases(protocol: Protocol, role: str) -> list[Case]:
    """Those of spec/versioning.md that this binding can show, for a profile's suite."""
    kept = (
        replace(each, covers=tuple(name for name in each.covers if name not in _WAIVED), waits=0)
        for each in rows.cases(protocol, role)
    )
    return [each for each in kept if each.covers]


def _sample_result(protocol: Protocol, method: str) -> Any:
    replies = (
        strict_json.loads(each.text)
        for each in vectors.load(protocol.folder) or ()
        if each.type == f"{method}.reply" and each.valid
    )
    results = [each["result"] for each in replies if isinstance(each, dict) and "result" in each]
    return min(results, key=lambda each: len(strict_json.dumps(each)), default={})


def _without_version(members: Any) -> Message:
    given = members if isinstance(members, dict) else {}
    return {name: value for name, value in given.items() if name != "protocolVersion"}


def counterpart(scene: Scene) -> Host | Plugin:
    protocol = scene.protocol
    probe = samples.probe(protocol, "host")
    initialize = samples.handshake(protocol, f"{protocol.major}.{protocol.minor}")
    dialect = Dialect(
        initialize=lambda _: _without_version(initialize.get("params")),
        initialized=lambda _: _without_version(_sample_result(protocol, "initialize")),
        probe=(probe.name, probe.message.get("params", {})) if probe else (UNKNOWN_METHOD, {}),
        probe_result=lambda _: {},
        serve=lambda link, asked: link.respond(asked, _sample_result(protocol, asked["method"])),
        call_timeout="",
    )
    return Host(scene, dialect) if scene.case.role == "host" else Plugin(scene, dialect)


def _spelt(scene: Scene, version: object) -> str:
    """As the protocol's schema wants it."""
    protocol = scene.protocol
    return str(samples.stated_in(protocol, samples.handshake(protocol, str(version))))


def _offer(scene: Scene, stated: object, offer: Offer) -> tuple[Meeting, str]:
    own = own_version(scene, stated)
    if (offered := offer(own)) is None:
        raise Skip("no peer may speak before the handshake on this binding")
    return Meeting(own, offered), _spelt(scene, offered)


async def _agreed(scene: Scene, seconds: float) -> str | None:
    wait = seconds if driver_has(scene, "version_agreed") else 0
    event = await scene.driver.events.take(wait, lambda each: each["event"] == "version_agreed")
    return None if event is None else str(event.get("version"))


def _calls(link: Link) -> list[str]:
    methods = (each.get("method") for each in link.received)
    return [each for each in methods if each not in (None, "initialize", CANCEL)]


async def _response(link: Link, id: Any) -> Message | None:
    return await link.responses.take(PATIENCE, lambda each: each["id"] == id)


async def _probe_outcome(link: Link) -> object:
    response = await _response(link, link.begin(*link.dialect.probe))
    return response and ("result" if "result" in response else error_code(response))


async def _greet(plugin: Plugin, version: str) -> Message | None:
    params = plugin.initialize_params(version)
    id = await plugin.launch(lambda link: link.begin("initialize", params), may_exit=True)
    return await _response(plugin.link, id)


async def _meet_plugin(plugin: Plugin, offer: Offer) -> Meeting:
    scene = plugin.scene
    declared = _spelt(scene, own_version(scene, None))
    control = await _greet(plugin, declared) or {}
    about = control.get("result") if isinstance(control.get("result"), dict) else None
    meeting, offered = _offer(scene, (about or error_data(control)).get("protocolVersion"), offer)
    usual = await _probe_outcome(plugin.link)
    if about is None or usual is None:
        received = "no answer to a request" if about else strict_json.dumps(control or "silence")
        raise Broken("VER-SAME-MAJOR", f"with version {declared} it goes on", received)
    await _agreed(scene, REACTION)

    response = await _greet(plugin, offered)
    link = plugin.link
    code = error_code(response) if response else None
    steps = [f"sent the error {code}" if code else "sent a result" if response else "sent nothing"]
    is_accepted = response is not None and code is None
    if read_version(offered) is None:
        meeting.took_for_invalid = code == code_of("invalid_params")
        if not is_accepted:
            again = link.begin("initialize", plugin.initialize_params(declared))
            is_accepted = "result" in (await _response(link, again) or {})
    serves = await _probe_outcome(link) == usual
    version = read_version(offered)
    is_other = version is not None and version.major != meeting.own.major
    # Where the usual outcome is an error, getting it again shows nothing.
    meeting.went_on = serves and (is_accepted or (is_other and usual == "result"))
    steps += [f"answered `{link.dialect.probe[0]}`" if meeting.went_on else "served nothing"]
    meeting.agreed = await _agreed(scene, PATIENCE if meeting.went_on else 0)
    meeting.story, meeting.sent = ", ".join(steps), _calls(link)
    return meeting


async def _meet_host(host: Host, offer: Offer) -> Meeting:
    scene = host.scene
    initialize = await host.launch()
    link = host.link
    meeting, offered = _offer(scene, initialize["params"].get("protocolVersion"), offer)
    is_malformed = read_version(offered) is None
    scene.allow_exit()
    link.stray_rule = None
    link.may_initialize_again = is_malformed
    host.welcome(link, initialize, offered)
    meeting.agreed = await _agreed(scene, REACTION)
    if driver_has(scene, "call") and not await link.responses.ends_within(SETTLE):
        host.begin_call()
        await link.until(PATIENCE, lambda: _calls(link))
    elif meeting.agreed is None:
        await link.until(REACTION, lambda: _calls(link))
    closed = await link.responses.ends_within(SETTLE)
    meeting.agreed = meeting.agreed or await _agreed(scene, 0)
    meeting.sent = _calls(link)
    is_shown = closed or driver_has(scene, "call")
    went_on = bool(meeting.sent or (meeting.agreed and not closed))
    if is_malformed:
        meeting.took_for_invalid = not went_on
    else:
        meeting.went_on = went_on if went_on or is_shown else None
    steps = [f"sent `{name}`" for name in dict.fromkeys(meeting.sent)]
    steps += [f"agreed on {meeting.agreed}"] if meeting.agreed else []
    meeting.story = ", ".join([*steps, "closed" if closed else "stayed"])
    # Its `initialize` has stated its version, which is all that this binding lets it say.
    meeting.explained = True
    return meeting


async def meet(counterpart: Host | Plugin, offer: Offer) -> Meeting:
    if isinstance(counterpart, Host):
        return await _meet_host(counterpart, offer)
    return await _meet_plugin(counterpart, offer)
