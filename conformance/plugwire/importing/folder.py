"""Brings a draft into a protocol folder, and keeps what the user has written there."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from plugwire import envelopes, files, resources, saving
from plugwire.errors import UsageError, suggestion
from plugwire.importing.draft import SCHEMAS, Draft, Gap, Place
from plugwire.oracle import Schema
from plugwire.protocol import manifest
from plugwire.spec import ROLES
from plugwire.strict_json import same

RECORD = "imported.json"
FORMAT = 1

_MANIFEST = "protocol.json"
_ABSENT: Any = object()
_WIDTH = 100
_MOST_LISTED = 12
_OPTIONS = {
    "properties": {
        "binding": {"enum": list(envelopes.CARRIED)},
        "senders": {"additionalProperties": {"enum": ["host", "plugin", "both"]}},
        **{f"from_{role}": {"type": "array", "items": {"type": "string"}} for role in ROLES},
    },
    "additionalProperties": {"type": "string"},
}


def _line(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_line(name)}: {_line(each)}' for name, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_line, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def layout(value: Any, indent: str = "", head: str = "") -> str:
    """JSON with exact numbers, in which all that fits on a line is on one."""
    line, inner = f"{indent}{head}{_line(value)}", f"{indent}  "
    if not isinstance(value, dict | list) or not value or (indent and len(line) < _WIDTH):
        return line
    if isinstance(value, list):
        brackets, parts = "[]", [layout(each, inner) for each in value]
    else:
        brackets, parts = (
            "{}",
            [layout(each, inner, f"{_line(key)}: ") for key, each in value.items()],
        )
    return "\n".join((f"{indent}{head}{brackets[0]}", ",\n".join(parts), f"{indent}{brackets[1]}"))


def _digest(value: Any) -> str:
    """A formatter does not change it."""
    text = json.dumps(
        value, sort_keys=True, default=lambda each: int(each) if each == int(each) else float(each)
    )
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _at(value: Any, place: Place) -> Any:
    for step in place:
        value = value.get(step, _ABSENT) if isinstance(value, dict) else _ABSENT
    return value


def _merged(base: Any, own: Any, new: Any, place: Place, clashes: list[Place]) -> Any:
    """`own` is the user's change of `base`, and `new` the source's. The user's wins a clash."""
    if same(own, base) and own is not new:
        return new
    if same(new, base) or same(own, new):
        return own
    # The order of states matters, so the user's table is taken whole.
    if not (isinstance(own, dict) and isinstance(new, dict)) or place == ("states",):
        clashes += [place] * (base is not _ABSENT)
        return own
    every = {
        key: _merged(_at(base, (key,)), _at(own, (key,)), _at(new, (key,)), (*place, key), clashes)
        for key in (new | own if base is _ABSENT or place == ("messages",) else own | new)
    }
    if place == ():
        every["messages"] = every.pop("messages")
    return {key: each for key, each in every.items() if each is not _ABSENT}


def _references(members: Mapping[str, Any]) -> Iterator[tuple[Place, str]]:
    """The definitions of the imported schemas that protocol.json names."""
    stated: dict[Place, Any] = {
        ("types", name): each for name, each in members.get("types", {}).items()
    }
    for name, message in members["messages"].items():
        for key in message.keys() & {"schema", "payload", "reply", "result"}:
            stated["messages", name, key] = message[key]
    for place, text in stated.items():
        if isinstance(text, str) and text.startswith(f"{SCHEMAS}#/$defs/"):
            yield place, text.split("/")[2]


def listed(names: list[str]) -> str:
    rest = len(names) - _MOST_LISTED
    return ", ".join(names) if rest < 2 else f"{', '.join(names[:_MOST_LISTED])} and {rest} more"


@dataclass
class Update:
    files: dict[str, Any]
    """The values that the folder is to have."""
    changes: list[str]
    """In words. There are none if it has them already."""
    members: dict[str, Any]
    gaps: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._values = {name: self._read(name) for name in (SCHEMAS, _MANIFEST, RECORD)}
        record = self._values[RECORD]
        if record is not _ABSENT and not same(_at(record, ("format",)), FORMAT):
            raise UsageError(f"{path / RECORD} is not a record of an import in format {FORMAT}")
        self._own, self._base = self._values[_MANIFEST], _at(record, ("protocol",))
        if self._own is _ABSENT:
            self._base = _ABSENT
        elif not same(self._own.get("format", manifest.FORMAT), manifest.FORMAT):
            raise UsageError(f"{path / _MANIFEST} has another format; see `plugwire upgrade`")

    def _read(self, name: str) -> Any:
        if not (self.path / name).exists():
            return _ABSENT
        if not isinstance(value := files.read_json(self.path / name), dict):
            raise UsageError(f"{self.path / name}: an object is expected")
        return value

    @property
    def is_new(self) -> bool:
        return self._base is _ABSENT

    def own(self, *place: str) -> Any:
        """What the user has put at that place of protocol.json, or None."""
        value = _at(self._own, place)
        return None if value is _ABSENT or same(value, _at(self._base, place)) else value

    def options(self) -> dict[str, Any]:
        """Those of the last import, and the user's changes that decide how a source is read."""
        stored = _at(self._values[RECORD], ("options",))
        found = dict(stored) if isinstance(stored, dict) else {}
        if (binding := self.own("binding")) and isinstance(binding, str | list):
            found["binding"] = binding if isinstance(binding, str) else binding[0]
        messages = _at(self._own, ("messages",))
        for name in messages if isinstance(messages, dict) else ():
            if sender := self.own("messages", name, "from"):
                found["senders"] = found.get("senders", {}) | {name: sender}
        for violation in Schema(_OPTIONS).violations(found):
            raise UsageError(f"{self.path}: {_MANIFEST} or {RECORD} has a wrong value: {violation}")
        return found

    def _refuse(self, place: manifest.Place, fault: str) -> UsageError:
        path = self.path / _MANIFEST
        where = manifest.located(path, place) if path.exists() else path
        return UsageError(f"nothing was written: {where}: {fault}")

    def _check(self, members: dict[str, Any], draft: Draft) -> None:
        stated = members.get("messages")
        for name, message in stated.items() if isinstance(stated, dict) else ():
            if name in draft.messages or not isinstance(message, dict):
                continue
            if not any(self.own("messages", name, key) for key in ("schema", "payload")):
                fault = f"move or remove your rules for `{name}`, which the source has not"
                fault += suggestion(name, draft.messages)
                raise self._refuse(("messages", name), fault)
        name = "protocol.schema.json"
        for violation in Schema.at(resources.SCHEMAS / name, name).violations(members):
            if not violation.surplus:
                raise self._refuse(violation.place, str(violation))
        for steps, fault in manifest.faults(members):
            raise self._refuse(steps, fault)
        for place, name in _references(members):
            if name not in (known := draft.shapes.definitions):
                raise self._refuse(place, f"the source has no `{name}`{suggestion(name, known)}")

    def _check_schemas_are_ours(self, new: Any) -> None:
        old, digest = self._values[SCHEMAS], _at(self._values[RECORD], ("schemas",))
        if old is not _ABSENT and _digest(old) not in (digest, _digest(new)):
            raise UsageError(
                f"{self.path / SCHEMAS} was edited after the last import, and those changes "
                "would be lost. Make them in the source and delete that file; nothing was written"
            )

    def _open(self, gap: Gap) -> str | None:
        def is_settled(place: Place) -> bool:
            return any(self.own(*place[:-1], key) is not None for key in place[-1].split("|"))

        labels = [label for label, place in gap.places.items() if not is_settled(place)]
        if not gap.places:
            return gap.text
        return gap.text.replace("{}", listed(labels)) if labels else None

    def _changes(self, wanted: Mapping[str, Any], draft: Draft) -> Iterator[str]:
        stale = [
            name
            for name, each in wanted.items()
            if _digest(each) != (self._values[name] is not _ABSENT and _digest(self._values[name]))
        ]
        if self.is_new:
            yield from ["there has been no import yet"] * bool(stale)
            return
        old, new = (_at(each, ("messages",)) for each in (self._base, wanted[RECORD]["protocol"]))
        old, before = old if isinstance(old, dict) else {}, _at(self._values[SCHEMAS], ("$defs",))
        now = wanted[SCHEMAS]["$defs"]
        touched = {name for name in now if not same(_at(before, (name,)), now[name])}
        changed = {name for name in new.keys() & old if not same(old[name], new[name])}
        for place, name in _references(wanted[_MANIFEST]) if touched else ():
            changed |= {place[1]} if draft.shapes.reached_from([name]) & touched else set()
        kinds = {
            "new": [name for name in new if name not in old],
            "gone": [name for name in old if name not in new],
            "changed": [name for name in new if name in old and name in changed],
        }
        told = [f"{kind}: {listed(names)}" for kind, names in kinds.items() if names]
        yield from told or [f"changed: {name}" for name in stale]

    def plan(self, draft: Draft, options: Mapping[str, Any], forced: Mapping[str, Any]) -> Update:
        """`forced` are members that take the place of the user's too."""
        usual = {"format": manifest.FORMAT, "name": options.get("name"), "version": "1.0.0"}
        new = usual | draft.members | dict(forced) | {"messages": draft.messages}
        clashes: list[Place] = []
        own = self._own if self._own is _ABSENT else self._own | dict(forced)
        members = _merged(self._base, own, new, (), clashes)
        self._check(members, draft)
        used = draft.shapes.reached_from(name for _, name in _references(members))
        schemas = {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "$comment": "Written by `plugwire import`. Change the source, and not this file.",
            "$defs": {
                name: each for name, each in draft.shapes.definitions.items() if name in used
            },
        }
        self._check_schemas_are_ours(schemas)
        record = {
            "format": FORMAT,
            "options": options,
            "schemas": _digest(schemas),
            "protocol": new,
        }
        # In this order, an import that is cut short can be made again.
        wanted = {SCHEMAS: schemas, _MANIFEST: members, RECORD: record}
        gaps = [text for text in map(self._open, draft.gaps) if text]
        return Update(
            wanted,
            [*self._changes(wanted, draft)],
            members,
            gaps,
            [".".join(each) for each in clashes],
        )

    def write(self, update: Update) -> None:
        stale = {
            name: each for name, each in update.files.items() if not same(each, self._values[name])
        }
        for name in stale:
            saving.check(self.path / name, saving.ANY)
        for name, value in stale.items():
            saving.save(self.path / name, f"{layout(value)}\n", saving.ANY)
