"""How a host serves its plugins' calls."""

import asyncio
import json
import os
from typing import Any

from plugwire.bindings.socketio.as_plugin import HostLink
from plugwire.bindings.socketio.packets import Kind, compose
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.host import WORKSPACE, failure, success
from plugwire.profiles.codehydra.messages import wrong_arguments
from plugwire.profiles.codehydra.v2.host import Line, ServingHost
from plugwire.profiles.codehydra.v2.messages import (
    CALLS,
    CREATE,
    DELETE,
    EXECUTE,
    GET_METADATA,
    GET_STATUS,
    LIFECYCLE,
    LOG,
    OPEN_PATH,
    RELAYED_CALLS,
    SET_METADATA,
)
from plugwire.strict_json import dumps, same

_APPLICATION = ["api_call", "answer_call"]
_WITH_ARGUMENT = [each for each in CALLS if each.request is not None]


@case(covers=["CH-SERVE"])
async def every_valid_call_is_acked(host: ServingHost) -> None:
    """The runner sends each valid sample of each `api:` call, and expects one valid ack, whether a
    success or a failure."""
    by_call = [host.scene.vectors(each.name, valid=True) for each in CALLS]
    usual = await host.start_acking()
    used: set[HostLink] = set()
    for vectors in by_call:
        links = [await host.link_for(each.type, usual) for each in vectors]
        ids = [host.emit(link, each.text) for link, each in zip(links, vectors, strict=True)]
        for link, id, vector in zip(links, ids, vectors, strict=True):
            await host.ack(link, id, vector.type, "CH-SERVE", vector.text)
        used.update(links)
    await asyncio.sleep(SETTLE)
    for link in used:
        if extra := await link.packets.take(0, lambda each: each.kind is Kind.ACK):
            raise Broken("CH-SERVE", "one ack for each call", f"also {extra}")


async def _expect_report(host: ServingHost, event: list[Any]) -> Line:
    name, *request = event
    call = await host.reported.take(PATIENCE, lambda each: each.get("name") == name)
    wanted = {"name": name, "request": request[0] if request else None}
    if call is None or not same(call.get("request"), wanted["request"]):
        raise Broken(
            "CH-RELAY", f"an api_call with {dumps(wanted)}", dumps(call) if call else "none"
        )
    return call


async def _expect_ack(host: ServingHost, link: HostLink, id: int, name: str, result: Any) -> None:
    acked = await host.ack(link, id, name, "CH-SERVE")
    if not all(same(acked.get(member), value) for member, value in result.items()):
        raise Broken("CH-RELAY", f"the ack {dumps(result)} of event {id}", dumps(acked))


@case(covers=["CH-RELAY"], needs=_APPLICATION)
async def calls_reach_the_application(host: ServingHost) -> None:
    """The runner sends each `api:` event, and expects it to reach the host's application. The
    application answers each call once with a success and once with a failure."""
    link = await host.start_acking()
    for sample in RELAYED_CALLS:
        for result in (sample.result, failure("the disk is on fire")):
            host.results[sample.name] = result
            caller = await host.link_for(sample.name, link)
            id = host.emit(caller, sample.event)
            await _expect_report(host, sample.event)
            await _expect_ack(host, caller, id, sample.name, result)
    line = {"level": "warn", "message": "é", "context": {"count": 1}}
    for note in ([LIFECYCLE, {"event": "open"}], [LOG, line]):
        link.send(compose(Kind.EVENT, note))
        await _expect_report(host, note)


@case(covers=["CH-RELAY"], needs=_APPLICATION)
async def answers_find_their_callers(host: ServingHost) -> None:
    """Two plugins each have a call open with the same ack id, and the application answers the later
    one first. The runner expects each plugin to get its own answer."""
    await host.launch()
    host.results[EXECUTE.name] = None
    links = {name: await host.join(host.auth(name)) for name in ("one", "two")}
    calls = {}
    for name, link in links.items():
        await link.settled()
        link.send(compose(Kind.EVENT, EXECUTE.event, id=0))
        calls[name] = await _expect_report(host, EXECUTE.event)
        if not str(calls[name].get("workspace")).rstrip("/\\").endswith(name):
            raise Broken("CH-RELAY", f"an api_call of the workspace {name}", dumps(calls[name]))
    for name in reversed(calls):
        host.answer_call(calls[name], success(name))
        await _expect_ack(host, links[name], 0, EXECUTE.name, success(name))


async def _refused(host: ServingHost, link: HostLink, name: str, text: str) -> str:
    """Returns the error."""
    result = await host.ack(link, host.emit(link, text), name, "CH-REFUSE", text)
    if result["success"]:
        raise Broken("CH-REFUSE", f"a failure ack for {text}", dumps(result))
    return str(result["error"])


async def _entries_named(host: ServingHost, link: HostLink, calls: list[str], rule: str) -> Line:
    """The metadata under the keys of those calls. The host's own entries may change at any time."""
    requests = [json.loads(text)[1] for text in calls]
    keys = [each["key"] for each in requests if isinstance(each, dict) and "key" in each]
    names = {key if isinstance(key, str) else json.dumps(key) for key in keys}
    result = await host.ask(link, GET_METADATA.event, rule)
    if not result["success"]:
        raise Broken(rule, "the metadata can still be read", dumps(result))
    return {key: value for key, value in result["data"].items() if key in names}


@case(covers=["CH-REFUSE"])
async def invalid_call_gets_a_failure(host: ServingHost) -> None:
    """The runner sends each `api:` call with each invalid sample of its argument, and expects a
    failure and no effect."""
    texts = {each.name: wrong_arguments(host.scene, each.name) for each in _WITH_ARGUMENT}
    await host.launch()
    link = await host.join_served(WORKSPACE)
    before = await _entries_named(host, link, texts[SET_METADATA.name], "CH-METADATA")
    for name, each in texts.items():
        for text in each:
            await _refused(host, link, name, text)
    after = await _entries_named(host, link, texts[SET_METADATA.name], "CH-REFUSE")
    if not same(before, after):
        raise Broken("CH-REFUSE", f"the entries that they name stay {dumps(before)}", dumps(after))
    if call := await host.reported.take(SETTLE, lambda each: each.get("name") in texts):
        raise Broken("CH-REFUSE", "no invalid call reaches the application", dumps(call))


@case(covers=["CH-POINTER"])
async def failure_names_the_place(host: ServingHost) -> None:
    """The runner sends `api:` calls in which one member is invalid, and expects that member's JSON
    Pointer in the error."""
    link = await host.start_acking()
    for sample, member, value in (
        (SET_METADATA, "key", "ends-in-"),
        (SET_METADATA, "value", 7),
        (EXECUTE, "args", "ab"),
        (OPEN_PATH, "app", "other"),
        (CREATE, "stealFocus", "no"),
        (GET_STATUS, "refresh", 1),
        (DELETE, "keepBranch", "true"),
    ):
        text = dumps([sample.name, sample.request | {member: value}])
        error = await _refused(host, link, sample.name, text)
        if f"/1/{member}" not in error:
            raise Broken("CH-POINTER", f"an error that holds /1/{member} for {text}", dumps(error))


@case(covers=["CH-ARITY"])
async def missing_argument_is_acked(host: ServingHost) -> None:
    """The runner sends each `api:` call without its argument, so that a Socket.IO library passes
    the ack callback in its place. It still expects an ack."""
    link = await host.start_acking()
    for sample in _WITH_ARGUMENT:
        result = await host.ask(await host.link_for(sample.name, link), [sample.name], "CH-ARITY")
        if result["success"] and sample not in (GET_STATUS, DELETE):
            raise Broken("CH-ARITY", f"a failure ack for {dumps([sample.name])}", dumps(result))


@case(covers=["CH-ARITY"])
async def extra_argument_is_acked(host: ServingHost) -> None:
    """The runner sends each `api:` call with an extra argument, where a Socket.IO library would
    pass the ack callback. It still expects an ack."""
    link = await host.start_acking()
    for sample in CALLS:
        await host.ask(await host.link_for(sample.name, link), [*sample.event, {}], "CH-ARITY")


@case(covers=["CH-STRAY-CALL"])
async def call_without_an_ack_id_is_harmless(host: ServingHost) -> None:
    """The runner sends valid and invalid `api:` calls without an ack id, and invalid log and
    lifecycle events. It expects the connection to stay open."""
    notes = [text for name in (LOG, LIFECYCLE) for text in wrong_arguments(host.scene, name)]
    link = await host.start_acking()
    events: list[Any] = [GET_METADATA.event, GET_STATUS.event, [LOG], [LIFECYCLE], *notes]
    events += [[each.name, *wrong] for each in _WITH_ARGUMENT for wrong in ([], [7])]
    events.remove([DELETE.name])
    (await host.link_for(DELETE.name, link)).send(compose(Kind.EVENT, [DELETE.name]))
    link.send(*(compose(Kind.EVENT, each) for each in events))
    await link.stays("CH-STRAY-CALL")
    await host.ask(link, GET_METADATA.event, "CH-STRAY-CALL")


def _key(host: ServingHost) -> str:
    """How the keys of this case start. A host may keep other entries."""
    return f"plugwire{host.scene.suffix}"


async def _set(host: ServingHost, link: HostLink, key: str, value: str | None) -> None:
    event = [SET_METADATA.name, {"key": key, "value": value}]
    if not (result := await host.ask(link, event))["success"]:
        raise Broken("CH-METADATA", f"a success for {dumps(event)}", dumps(result))


async def _expect_metadata(host: ServingHost, link: HostLink, rule: str, wanted: Line) -> None:
    result = await host.ask(link, GET_METADATA.event)
    entries = result["data"].items() if result["success"] else ()
    ours = {key: value for key, value in entries if key.startswith(_key(host))}
    if not result["success"] or ours != wanted:
        raise Broken(rule, f"metadata with {dumps(wanted)}", dumps(result))


@case(covers=["CH-METADATA"])
async def metadata_is_set_changed_and_removed(host: ServingHost) -> None:
    """The runner sets metadata entries, replaces one with an empty string, and removes it twice. It
    reads the metadata back after each step."""
    await host.launch()
    link = await host.join_served(host.scene.workspace)
    short = _key(host)
    wanted: Line = {}
    for key, value in (
        (short, "first"),
        (f"{short}.tags.in-review", 'é🔌 "\\ two'),
        (short.ljust(64, "x"), "longest key"),
        (short, ""),
        (short, None),
        (short, None),
    ):
        await _set(host, link, key, value)
        wanted = {name: text for name, text in (wanted | {key: value}).items() if text is not None}
        await _expect_metadata(host, link, "CH-METADATA", wanted)


@case(covers=["CH-METADATA-OWN"])
async def metadata_belongs_to_the_workspace(host: ServingHost) -> None:
    """Two workspaces set the same metadata key, and one's plugin reconnects with another spelling
    of its path. The runner expects each workspace to keep its own value."""
    key, sibling = _key(host), host.scene.folder / "sibling"
    sibling.mkdir()
    await host.launch()
    first = await host.join_served(host.scene.workspace)
    second = await host.join_served(str(sibling))
    await _set(host, first, key, "first")
    await _expect_metadata(host, first, "CH-METADATA", {key: "first"})
    await _expect_metadata(host, second, "CH-METADATA-OWN", {})
    await _set(host, second, key, "second")
    first.socket.wire.cut()
    await second.stays("CH-METADATA-OWN")
    first = await host.join_served(host.scene.workspace + os.sep)
    await _expect_metadata(host, first, "CH-METADATA-OWN", {key: "first"})
    await _expect_metadata(host, second, "CH-METADATA-OWN", {key: "second"})
