"""A JSON Schema with unions of messages, as zod, TypeBox, schemars and pydantic write it."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from plugwire import envelopes
from plugwire.errors import UsageError, suggestion
from plugwire.importing import tagged, tags
from plugwire.importing.draft import Draft, Gap, Wishes, role_names, roles_on, usual_binding
from plugwire.importing.shapes import Branch, Shapes, name_of, reference, words
from plugwire.spec import OTHER_ROLE, ROLES

_SIDES = {
    **dict.fromkeys(("host", "desktop", "backend", "daemon"), "host"),
    **dict.fromkeys(("plugin", "extension", "editor", "addon"), "plugin"),
}
_SIDE = "|".join((*_SIDES, "server", "client"))
_NOUN = "(?:message|msg|request|notification|event|response|result|reply|frame|packet)s?"
_END = "(?: (?:schema|type|union|adapter))?$"
_SENDER = re.compile(
    rf"(?:^| )(?:from ({_SIDE})\b|(?<!to )({_SIDE})(?: to \w+|(?: {_NOUN})+{_END}))"
)
_RECEIVER = re.compile(rf"(?:^| )to ({_SIDE})\b|(?:^| )({_SIDE}) ?bound\b")
_ROOT = "#"


def _side(label: str) -> tuple[str, bool] | None:
    """The side that a union's name speaks of, and whether that is the sender."""
    text = " ".join(words(label))
    if text in (*_SIDES, "server", "client"):
        return text, True
    for pattern in (_SENDER, _RECEIVER):
        if match := pattern.search(text):
            return match[1] or match[2], pattern is _SENDER
    return None


def _senders(labels: Iterable[str], wishes: Wishes, binding: str) -> set[str]:
    own = list(labels)
    if wished := {role for role in ROLES if {*own} & {*wishes.patterns(role)}}:
        return wished
    roles = _SIDES | roles_on(binding)
    # The innermost union knows best.
    for side, is_sender in filter(None, map(_side, reversed(own))):
        return {roles[side] if is_sender else OTHER_ROLE[roles[side]]}
    return set()


def _candidates(shapes: Shapes, wishes: Wishes) -> dict[str, Any]:
    """By their names, the schemas that may be of whole messages."""
    wished, root = {*wishes.from_host, *wishes.from_plugin}, shapes.root
    members = {} if shapes.is_union(root) else root.get("properties", {})
    is_index = any(_side(name) or name in wished for name in members)
    found = dict(members) if is_index else {_ROOT: root}
    inner = shapes.inner_names(with_root=not is_index)
    return found | {
        name: reference(name)
        for name in shapes.definitions
        if name in wished or name not in inner or (_side(name) and shapes.is_union(reference(name)))
    }


def _outer_unions(shapes: Shapes, schemas: Mapping[str, Any]) -> dict[str, Any]:
    """pydantic writes a member's union out in place, so only its branches show that it is one."""
    unions = {name: each for name, each in schemas.items() if shapes.is_union(each)}
    inner = shapes.inner_names(with_root=False)
    outer = {
        name: union
        for name, union in unions.items()
        if any(name_of(each.schema) not in inner for each in shapes.branches(union))
    }
    return outer or unions


def _chosen(shapes: Shapes, wishes: Wishes) -> tuple[dict[str, Any], dict[str, Any], str]:
    """The schemas that list the messages, the others that look like messages, and the tag."""
    wished = {*wishes.from_host, *wishes.from_plugin}
    every = {
        name: each
        for name, each in _candidates(shapes, wishes).items()
        if wishes.tag or tags.find(shapes, [each])
    }
    sure = {
        name: each
        for name, each in every.items()
        if name in wished or _side(name) or (name == _ROOT and shapes.is_union(each))
    }
    unions = _outer_unions(shapes, every)
    tag = wishes.tag or tags.find(shapes, [*(sure or unions or every).values()])
    fitting = {
        name: each for name, each in every.items() if tag and tags.has_names(shapes, each, tag)
    }
    if not fitting:
        where = f"at {tag}" if tag else "in a member such as `type`"
        raise UsageError(
            f"it has no messages: no object has its name as a constant string {where}. "
            "`plugwirec diff` compares such a file as it is"
        )
    is_whole = _ROOT in sure or len(sure) > 1
    listing = {
        name: each
        for name, each in fitting.items()
        if name in (sure if is_whole else sure | unions)
    }
    return listing or fitting, fitting, tag


def gather(
    shapes: Shapes, unions: Mapping[str, Any], tag: str, wishes: Wishes, binding: str
) -> tuple[dict[str, tags.Found], list[tuple[Branch, set[str]]]]:
    found: dict[str, tags.Found] = {}
    untagged: dict[str, tuple[Branch, set[str]]] = {}
    for label, union in unions.items():
        for name, branch in tags.split(shapes, union, tag):
            senders = _senders((label, *branch.unions), wishes, binding)
            if name is None:
                untagged.setdefault(repr(branch.schema), (branch, set()))[1].update(senders)
            else:
                tags.add(found, shapes, name, branch.schema).senders |= senders
    return found, [*untagged.values()]


def _envelope(shapes: Shapes, unions: Iterable[Any], tag: str) -> str:
    every = [*(each.schema for union in unions for each in shapes.branches(union))]
    every += map(reference, shapes.definitions)
    if tag == "/method" and any("jsonrpc" in shapes.members(each) for each in every):
        return "jsonrpc"
    return "socketio" if tagged.is_of_tuples(tag) else "tagged"


def _check_patterns(wishes: Wishes, names: Iterable[str], labels: Iterable[str]) -> None:
    known = [*names, *labels]
    for role in ROLES:
        for pattern in wishes.patterns(role):
            if not any(fnmatchcase(each, pattern) for each in names) and pattern not in known:
                hint = suggestion(pattern, known)
                raise UsageError(f"--from-{role} {pattern} names no union and no message{hint}")


def read(shapes: Shapes, wishes: Wishes, kind: str = "a JSON Schema") -> Draft:
    unions, fitting, tag = _chosen(shapes, wishes)
    envelope = _envelope(shapes, unions.values(), tag)
    binding = wishes.binding or usual_binding(envelope)
    found, untagged = gather(shapes, unions, tag, wishes, binding)
    inner = (
        name
        for each in unions.values()
        for branch in shapes.branches(each)
        for name in branch.unions
    )
    labels = [*unions, *inner]
    _check_patterns(wishes, found, labels)
    draft = Draft(kind, shapes)
    if any(side[0] not in _SIDES for side in map(_side, labels) if side):
        draft.members["roles"] = role_names(binding)
    has_no_choice = sum(envelope in each for each in envelopes.CARRIED.values()) == 1
    draft.travel_on(binding, envelope, is_known=wishes.binding or has_no_choice)
    if envelope == "jsonrpc":
        tagged.add_calls(draft, found, wishes)
    else:
        tagged.add_messages(draft, found, untagged, wishes, tag)
    others = (
        label
        for label, each in fitting.items()
        if label not in unions
        and any(name not in (None, *found) for name, _ in tags.split(shapes, each, tag))
    )
    if named := ", ".join(others):
        draft.gaps.append(Gap(f"These look like messages too, but are left out: {named}."))
    return draft
