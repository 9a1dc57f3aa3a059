"""OpenRPC and AsyncAPI. The compiler has read them, and lists their messages in `x-document`."""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import urlsplit

from plugwire import envelopes
from plugwire.errors import UsageError, suggestion
from plugwire.importing import tagged, tags
from plugwire.importing.draft import (
    Draft,
    Gap,
    Wishes,
    role_names,
    roles_on,
    sender_of,
    usual_binding,
)
from plugwire.importing.shapes import Branch, Shapes, any_of
from plugwire.oracle import Schema
from plugwire.spec import OTHER_ROLE

_WEBSOCKET = ("ws", "wss")
_IN_PAYLOAD = "$message.payload#"


def _start(kind: str, shapes: Shapes, about: dict[str, Any]) -> Draft:
    draft = Draft(kind, shapes)
    if match := re.match(
        r"v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?![\d.]|-\d\d-)", str(about.get("version"))
    ):
        draft.members["version"] = ".".join(str(int(each or 0)) for each in match.groups())
    return draft


def _words(message: dict[str, Any]) -> dict[str, Any]:
    own = {"description": message["summary"]} if isinstance(message.get("summary"), str) else {}
    return own | ({"deprecated": True} if message.get("deprecated") is True else {})


def _schemes(about: dict[str, Any]) -> list[str]:
    stated = (
        each.get("protocol") or str(each.get("url")).partition("://")[0]
        for each in about["servers"]
    )
    return [*dict.fromkeys(str(each).lower() for each in stated)]


def _listed(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _with_examples(shapes: Shapes, schema: Any, examples: Sequence[Any]) -> Any:
    """The document's own are the most realistic values that there are, where they are valid."""
    if not examples or not isinstance(schema, dict):
        return schema
    try:
        check = Schema({"allOf": [schema], "$defs": shapes.needed_by(schema)})
    except ValueError:
        return schema
    valid = [each for each in examples if check.fault(each) is None]
    return schema | {"examples": valid} if valid else schema


# OpenRPC


def _params(shapes: Shapes, method: dict[str, Any]) -> tuple[Any, bool]:
    """Their schema, and whether one of them is required."""
    named, structure = method["schema"], method.get("paramStructure", "either")
    names = shapes.members(named)
    needed = [at + 1 for at, name in enumerate(names) if shapes.requires(named, name)]
    listed: dict[str, Any] = {"type": "array"}
    listed |= {"prefixItems": [shapes.member(named, each) for each in names]} if names else {}
    listed |= {"minItems": max(needed)} if needed else {}
    given = [_listed(each.get("params")) for each in _listed(method.get("examples"))]
    given = [each for each in given if all("value" in param for param in each)]
    by_position = _with_examples(
        shapes, listed | {"items": False}, [[param["value"] for param in each] for each in given]
    )
    by_name = _with_examples(
        shapes,
        named,
        [dict(zip(names, (param["value"] for param in each), strict=False)) for each in given],
    )
    forms = {"by-name": [by_name], "by-position": [by_position]}
    return any_of(forms.get(structure, [by_position, by_name])), bool(needed)


def read_openrpc(shapes: Shapes, about: dict[str, Any], wishes: Wishes) -> Draft:
    draft = _start("an OpenRPC document", shapes, about)
    has_socket = any(each in _WEBSOCKET for each in _schemes(about))
    binding = wishes.binding or (
        envelopes.USUAL_BINDING if has_socket else usual_binding("jsonrpc")
    )
    draft.members["roles"] = role_names(binding)
    draft.travel_on(binding, "jsonrpc", is_known=wishes.binding or has_socket)
    client = OTHER_ROLE[wishes.describes or roles_on(binding)["server"]]
    for method in about["messages"]:
        name, (params, is_needed) = method["name"], _params(shapes, method)
        own: dict[str, Any] = {"from": client, "payload": draft.reference(params, f"{name} params")}
        own |= {} if is_needed else {"payload_optional": True}
        if "result" in method:
            results = (each.get("result") for each in _listed(method.get("examples")))
            values = [each["value"] for each in _listed([*results]) if "value" in each]
            result = _with_examples(shapes, method["result"], values)
            own["result"] = draft.reference(result, f"{name} result")
        draft.messages[name] = own | _words(method)
    return draft


# AsyncAPI


def _on_one_channel(messages: Iterable[dict[str, Any]], wanted: str) -> list[dict[str, Any]]:
    own = [each for each in messages if wanted in ("", each["channel"])]
    if not own and wanted:
        channels = [*dict.fromkeys(each["channel"] for each in messages)]
        hint = suggestion(wanted, channels) or f"; it has: {', '.join(channels)}"
        raise UsageError(f"it has no messages on the channel {wanted}{hint}")
    return own


def _path(about: dict[str, Any], channel: str) -> str:
    server: dict[str, Any] = next(iter(about["servers"]), {})
    url = str(server.get("url", ""))
    base = str(server.get("pathname") or urlsplit(url if "//" in url else f"//{url}").path)
    return "/" + "/".join(filter(None, (base.strip("/"), channel.strip("/"))))


def _add_events(
    draft: Draft, every: Sequence[dict[str, Any]], own: Sequence[dict[str, Any]]
) -> None:
    """On Socket.IO, a channel's address is the name of an event, and a reply is its ack."""
    acks = {at for each in own for at in each.get("answered_by", ())}
    found: dict[str, tags.Found] = {}
    results: dict[str, list[Any]] = {}
    is_alone = len({each["channel"] for each in own}) == 1
    for message in (each for at, each in enumerate(every) if at not in acks and each in own):
        name = (
            message["name"]
            if is_alone and message["channel"].startswith("/")
            else message["channel"]
        )
        event = tags.add(found, draft.shapes, name, message["schema"])
        event.senders.add(message["from"])
        event.words |= _words(message)
        answers = (every[at].get("schema", True) for at in message.get("answered_by", ()))
        results.setdefault(name, []).extend(answers)
    for name, event in found.items():
        members = {"from": sender_of(event.senders), "payload": draft.part(event.schema, name)}
        if results[name]:
            members["result"] = draft.part(any_of(results[name]), f"{name} ack")
        draft.messages[name] = members | event.words
    draft.members["only_declared"] = True


def _add_tagged(
    draft: Draft,
    every: Sequence[dict[str, Any]],
    own: Sequence[dict[str, Any]],
    wishes: Wishes,
    tag: str,
) -> None:
    shapes = draft.shapes
    found: dict[str, tags.Found] = {}
    names: dict[int, list[str]] = {}
    untagged: list[tuple[Branch, set[str]]] = []
    for message in own:
        for name, branch in tags.split(shapes, message["schema"], tag):
            if name is None:
                titled = {"title": message["name"], "allOf": [branch.schema]}
                untagged.append((Branch(titled), {message["from"]}))
                continue
            examples = [
                each["payload"] for each in _listed(message.get("examples")) if "payload" in each
            ]
            added = tags.add(found, shapes, name, _with_examples(shapes, branch.schema, examples))
            added.senders.add(message["from"])
            added.words |= _words(message)
            names.setdefault(id(message), []).append(name)
    for message in own:
        answers = [
            name for at in message.get("answered_by", ()) for name in names.get(id(every[at]), ())
        ]
        for request in (found[each] for each in names.get(id(message), ())):
            request.answers = [*dict.fromkeys((*request.answers, *answers))]
    places = (str(each.get("location")) for each in own)
    stated = next(
        (each.removeprefix(_IN_PAYLOAD) for each in places if each.startswith(f"{_IN_PAYLOAD}/")),
        "",
    )
    tagged.add_messages(draft, found, untagged, wishes, tag, stated)


def _tag(shapes: Shapes, own: Sequence[dict[str, Any]], wishes: Wishes) -> str:
    """Empty unless most payloads have their message's name there."""
    tag = wishes.tag or tags.find(shapes, [each["schema"] for each in own])
    named = [each for each in own if tag and tags.has_names(shapes, each["schema"], tag)]
    if wishes.tag and not named:
        raise UsageError(f"no payload has a constant string at {tag}")
    return tag if wishes.tag or 2 * len(named) > len(own) else ""


def _add_path(draft: Draft, about: dict[str, Any], channels: list[str]) -> None:
    path = _path(about, channels[0])
    if len(channels) == 1 and "{" not in path and channels[0].startswith("/"):
        draft.members["discovery"] = {"path": path}
    else:
        text = 'Which path serves {}? For now it is /. Pick one with --channel, or set "discovery".'
        draft.gaps.append(Gap(text, dict.fromkeys(channels, ("discovery",))))


def read_asyncapi(shapes: Shapes, about: dict[str, Any], wishes: Wishes) -> Draft:
    draft, every = _start("an AsyncAPI document", shapes, about), about["messages"]
    schemes = {each.replace(".", "") for each in _schemes(about)}
    for message in every if wishes.describes == "plugin" else ():
        message["from"] = OTHER_ROLE[message["from"]]
    wanted = _on_one_channel(every, wishes.channel)
    if not (own := [each for each in wanted if "schema" in each]):
        raise UsageError("it has no operation whose messages have a JSON Schema")
    carried = envelopes.CARRIED.get(wishes.binding)
    is_of_events = "socketio" in (carried or schemes)
    tag = "" if is_of_events else _tag(shapes, own, wishes)
    if not (tag or is_of_events):
        text = "No member of the payloads tells the messages apart"
        if wishes.binding:
            raise UsageError(
                f"{text.lower()}, and the binding {wishes.binding} needs such a member; "
                "if there is one, name it with --tag"
            )
        draft.gaps.append(Gap(f"{text}, so each channel is taken for an event of Socket.IO."))
    envelope = "tagged" if tag else "socketio"
    is_known = wishes.binding or is_of_events or (tag and schemes & {*_WEBSOCKET})
    draft.travel_on(
        binding := wishes.binding or usual_binding(envelope), envelope, is_known=is_known
    )
    if tag:
        _add_tagged(draft, every, own, wishes, tag)
    else:
        _add_events(draft, every, own)
    if tag and binding not in envelopes.ON_STREAMS:
        _add_path(draft, about, [*dict.fromkeys(each["channel"] for each in own)])
    if foreign := ", ".join(dict.fromkeys(each["name"] for each in wanted if "schema" not in each)):
        draft.gaps.append(Gap(f"These have no JSON Schema, and are left out: {foreign}."))
        draft.members.pop("only_declared", None)
    if not wishes.describes:
        draft.guesses.append(
            "the document describes the host; if it does not, give --describes plugin"
        )
    return draft
