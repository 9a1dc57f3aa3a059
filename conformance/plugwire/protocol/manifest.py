"""Reads a protocol.json of any format, and says where it is wrong."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plugwire import envelopes, files, pointer, resources, strict_json
from plugwire.errors import UsageError, suggestion
from plugwire.oracle import Schema
from plugwire.protocol import migration
from plugwire.spec import OTHER_ROLE, ROLES

FORMAT = 2

_BETWEEN = re.compile(r"[\s,:]*")

Place = Sequence[str | int]
Fault = tuple[Place, str]


def _offset_of(text: str, place: Place) -> int:
    """Of the value at that place, or of the nearest one around it that exists."""

    def skip(at: int) -> int:
        return at + len(match[0]) if (match := _BETWEEN.match(text, at)) else at

    at, read = skip(0), json.JSONDecoder(parse_int=str).raw_decode
    for step in place:
        inner, index, is_object = skip(at + 1), 0, text[at] == "{"
        while text[at] in "{[" and text[inner] not in "}]":
            key, inner = read(text, inner) if is_object else (index, inner)
            if key == step:
                break
            inner, index = skip(read(text, skip(inner))[1]), index + 1
        else:
            break
        at = skip(inner)
    return at


def located(path: Path, place: Place) -> str:
    text = files.read_text(path)
    before = text[: _offset_of(text, place)].split("\n")
    return f"{path}:{len(before)}:{len(before[-1]) + 1}"


def _dangling_names(manifest: Any) -> Iterator[Fault]:
    messages = manifest["messages"]
    cancel = manifest.get("cancel", {}).get("message")

    def check(
        place: Place, name: str, role: str = "", *, or_answer: bool = False
    ) -> Iterator[Fault]:
        request, _, ending = name.rpartition(".")
        if or_answer and name not in messages and ending in ("reply", "error"):
            name, role = request, role and OTHER_ROLE[role]
            if name in messages and not {"reply", "result", "answered_by"} & messages[name].keys():
                yield place, f"`{name}` is declared without an answer"
        if name not in messages and name != cancel:
            yield place, f"there is no message `{name}`{suggestion(name, messages)}"
        elif role and name in messages and messages[name]["from"] not in (role, "both"):
            yield place, f"`{name}` is not from the {role}"

    if "handshake" in manifest:
        yield from check(("handshake", "message"), manifest["handshake"]["message"])
    for at, failure in enumerate(manifest.get("failures", ())):
        yield from check(("failures", at), failure) if isinstance(failure, str) else ()
    for role in ROLES:
        for at, name in enumerate(manifest.get("probe", {}).get(role, ())):
            yield from check(("probe", role, at), name, role)
        for state, table in manifest.get("states", {}).items():
            for name, target in table.get(role, {}).items():
                place = ("states", state, role, name)
                yield from check(place, name, role, or_answer=True) if name != "*" else ()
                if target not in manifest["states"]:
                    yield (
                        place,
                        f"there is no state `{target}`{suggestion(target, manifest['states'])}",
                    )
    for name, message in messages.items():
        for at, answer in enumerate(message.get("answered_by", ())):
            yield from check(
                ("messages", name, "answered_by", at), answer, OTHER_ROLE.get(message["from"], "")
            )
        for key, sources in (("takes", message.get("takes", {})), ("needs", needs_of(message))):
            for member, source in sources.items():
                place = ("messages", name, key, member)
                yield from check(place, source.partition("#/")[0], or_answer=True)


def _contradictions(manifest: Any) -> Iterator[Fault]:
    kind = envelope_of(manifest)
    for binding in bindings_of(manifest):
        if kind not in envelopes.CARRIED[binding]:
            yield ("binding",), f"{binding} cannot carry the envelope {kind}"
    owners: dict[tuple[str, ...], Any] = {(): manifest}
    owners |= {("messages", name): each for name, each in manifest["messages"].items()}
    is_nested = any(manifest.get(each, "/").count("/") > 1 for each in ("tag", "id", "answer_id"))
    for place, members in owners.items():
        for timer in ("answer_within_ms", "every_ms"):
            constant = members.get(timer)
            value = manifest.get("constants", {}).get(constant, "")
            if isinstance(constant, str) and isinstance(value, str | bool):
                yield (*place, timer), f"there is no constant `{constant}` that is a number"
        for whole, part in (("schema", "payload"), ("reply", "result")):
            if whole in members and part in members:
                yield (*place, part), f"give `{whole}` or `{part}`, not both"
            elif part in members and is_nested:
                yield (*place, part), f"`{part}` needs a name and an id at the top of a message"


def faults(manifest: Any) -> list[Fault]:
    """Those of a file in today's format that its schema cannot find."""
    return [*_dangling_names(manifest), *_contradictions(manifest)]


def needs_of(message: Any) -> dict[str, str]:
    """By the pointer of the member, which is empty for the whole message."""
    stated = message.get("needs", {})
    return {"": stated} if isinstance(stated, str) else dict(stated)


def bindings_of(manifest: Any) -> list[str]:
    stated = manifest.get("binding", envelopes.USUAL_BINDING)
    return [stated] if isinstance(stated, str) else list(stated)


def envelope_of(manifest: Any) -> str:
    return str(manifest.get("envelope", envelopes.CARRIED[bindings_of(manifest)[0]][0]))


@dataclass(frozen=True)
class Manifest:
    members: dict[str, Any]
    """In today's format."""
    is_migrated: bool
    assumed: Sequence[str]
    """What the migration has guessed."""
    ignored: Sequence[Place]
    """The members that mean nothing, and are left out."""


def _known_members(place: Place) -> list[str]:
    """Of the object at that place, in today's format."""
    rules = whole = files.read_json(resources.SCHEMAS / "protocol.schema.json")
    for step in place:
        rules = rules.get("properties", {}).get(step) or rules["additionalProperties"]
        rules = pointer.get(whole, rules["$ref"][1:]) if "$ref" in rules else rules
    return list(rules.get("then", rules)["properties"])


def _ignore(path: Path, members: Any, place: Place, is_first: bool) -> None:
    """A misspelt `answered_by` would otherwise leave every answer unchecked, without a word."""
    *around, name = place
    for step in around:
        members = members[step]
    del members[name]
    known = _known_members(around)
    is_later = is_first and name in known
    hint = " in format 1; see `plugwire upgrade`" if is_later else suggestion(str(name), known)
    warning = f"{located(path, place)}: warning: {name!r} means nothing here{hint}"
    logging.getLogger("plugwire").warning(warning)


def read(path: Path) -> Manifest:
    members = files.read_json(path)
    format = members.get("format", 1) if isinstance(members, dict) else FORMAT
    is_first = strict_json.same(format, 1)
    if not is_first and not strict_json.same(format, FORMAT):
        raise UsageError(
            f"{located(path, ['format'])}: it has format {strict_json.dumps(format)}, "
            f"and this version reads 1 and {FORMAT}"
        )
    name = "protocol-1.schema.json" if is_first else "protocol.schema.json"
    surplus = []
    for violation in Schema.at(resources.SCHEMAS / name, name).violations(members):
        if not violation.surplus:
            raise UsageError(f"{located(path, violation.place)}: {violation}")
        surplus += [(*violation.place, each) for each in violation.surplus]
    for place in surplus:
        _ignore(path, members, place, is_first)
    if is_first:
        return Manifest(members, True, migration.upgrade(members, envelope_of(members)), surplus)
    for steps, fault in faults(members):
        raise UsageError(f"{located(path, steps)}: {fault}")
    return Manifest(members, False, (), surplus)
