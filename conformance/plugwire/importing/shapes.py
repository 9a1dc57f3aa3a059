"""Questions about the schemas of a bundle, in which each reference leads into `$defs`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

_PREFIX = "#/$defs/"
_UNIONS = ("oneOf", "anyOf")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_OF_ITEMS = ("items", "contains", "unevaluatedItems")
_OF_MEMBERS = ("additionalProperties", "propertyNames", "unevaluatedProperties")
_PROSE = {"title", "description", "$schema", "$defs", "$comment", "markdownDescription"}


def words(name: str) -> tuple[str, ...]:
    """Of a name in any of the usual spellings, in lower case."""
    return tuple(each.lower() for each in _WORDS.findall(name))


def reference(name: str) -> dict[str, Any]:
    return {"$ref": _PREFIX + name}


def name_of(schema: Any) -> str:
    """Of the definition that it is no more than a reference to. Else empty."""
    is_plain = isinstance(schema, dict) and schema.keys() - _PROSE == {"$ref"}
    return schema["$ref"].removeprefix(_PREFIX) if is_plain else ""


def any_of(schemas: Iterable[Any]) -> Any:
    return _joined("anyOf", schemas)


def all_of(schemas: Iterable[Any]) -> Any:
    return _joined("allOf", schemas)


def _joined(keyword: str, schemas: Iterable[Any]) -> Any:
    distinct = [*{repr(each): each for each in schemas}.values()]
    return distinct[0] if len(distinct) == 1 else {keyword: distinct} if distinct else None


def _in_place(schema: dict[str, Any]) -> Iterator[Any]:
    for keyword in ("allOf", *_UNIONS):
        yield from schema.get(keyword, ())
    yield from (schema[each] for each in ("not", "if", "then", "else") if each in schema)
    yield from schema.get("dependentSchemas", {}).values()


def _inside(schema: dict[str, Any]) -> Iterator[Any]:
    yield from (schema[each] for each in (*_OF_ITEMS, *_OF_MEMBERS) if each in schema)
    yield from schema.get("prefixItems", ())
    for keyword in ("properties", "patternProperties"):
        yield from schema.get(keyword, {}).values()


def subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    """The schema and all that are written in it."""
    if isinstance(schema, dict):
        yield schema
        for each in (*_in_place(schema), *_inside(schema)):
            yield from subschemas(each)


def _referred(schemas: Iterable[Any]) -> Iterator[str]:
    every = (each for schema in schemas for each in subschemas(schema))
    return (each["$ref"].removeprefix(_PREFIX) for each in every if "$ref" in each)


@dataclass(frozen=True)
class Branch:
    schema: Any
    unions: tuple[str, ...] = ()
    """The names and titles of those that it is in."""


class Shapes:
    def __init__(self, bundle: dict[str, Any]) -> None:
        self.definitions: dict[str, Any] = dict(bundle.get("$defs", {}))
        self.root = {key: each for key, each in bundle.items() if key not in ("$defs", "$schema")}
        # A bundle spells a constant string for generators, but this is for people.
        for each in (
            each for whole in (self.root, *self.definitions.values()) for each in subschemas(whole)
        ):
            if len(each.get("enum", ())) == 1 and "const" not in each:
                each["const"] = each.pop("enum")[0]
        self._taken = {name.lower() for name in self.definitions}

    def define(self, label: str, schema: Any) -> str:
        """Gives the name that it gets."""
        wanted = name = (
            "".join(map(str.capitalize, words(label))).encode("ascii", "ignore").decode()
        )
        number = 1
        while not name or name.lower() in self._taken:
            name = f"{wanted or 'Type'}{(number := number + 1)}"
        self._taken.add(name.lower())
        self.definitions[name] = schema
        return name

    def named(self, *names: str) -> dict[str, Any] | None:
        """A reference to the first of these that is defined."""
        return next((reference(each) for each in names if each in self.definitions), None)

    def reached_from(self, names: Iterable[str]) -> set[str]:
        found, waiting = set(), [*names]
        while waiting:
            if (name := waiting.pop()) not in found and name in self.definitions:
                found.add(name)
                waiting += _referred([self.definitions[name]])
        return found

    def needed_by(self, schema: Any) -> dict[str, Any]:
        return {name: self.definitions[name] for name in self.reached_from(_referred([schema]))}

    def inner_names(self, *, with_root: bool) -> set[str]:
        """The definitions that describe a member or an item of another."""
        wholes = (*self.definitions.values(), *[self.root] * with_root)
        every = (each for whole in wholes for each in subschemas(whole))
        return self.reached_from(_referred(part for each in every for part in _inside(each)))

    def parts(self, schema: Any) -> Iterator[dict[str, Any]]:
        """The schema, and all that `$ref` and `allOf` add to it."""
        if isinstance(schema, dict):
            yield schema
            if "$ref" in schema:
                yield from self.parts(self.definitions[schema["$ref"].removeprefix(_PREFIX)])
            for each in schema.get("allOf", ()):
                yield from self.parts(each)

    def annotation(self, schema: Any, keyword: str) -> Any:
        return next((each[keyword] for each in self.parts(schema) if keyword in each), None)

    def labels(self, schema: Any) -> tuple[str, ...]:
        """Its own names and titles, the outermost first."""
        own = (schema.get("title"), name_of(schema)) if isinstance(schema, dict) else ()
        inner = self.labels(self.definitions[name]) if (name := name_of(schema)) else ()
        return (*filter(None, own), *inner)

    def _unions(self, schema: Any) -> Iterator[list[Any]]:
        return (each[key] for each in self.parts(schema) for key in _UNIONS if key in each)

    def is_union(self, schema: Any) -> bool:
        return any(self._unions(schema))

    def members(self, schema: Any) -> list[str]:
        """The names that every branch declares. Those of a tuple's items are their indices."""
        found = [
            name
            for each in self.parts(schema)
            for name in (
                *each.get("properties", ()),
                *map(str, range(len(each.get("prefixItems", ())))),
            )
        ]
        for first, *others in (map(self.members, each) for each in self._unions(schema)):
            found += (name for name in first if all(name in each for each in others))
        return [*dict.fromkeys(found)]

    def member(self, schema: Any, name: str) -> Any:
        """None unless every branch declares it."""
        found: list[Any] = []
        for part in self.parts(schema):
            items = {str(at): each for at, each in enumerate(part.get("prefixItems", ()))}
            found += (each[name] for each in (part.get("properties", {}), items) if name in each)
        for union in self._unions(schema):
            own = [self.member(each, name) for each in union]
            found += [any_of(own)] * (None not in own)
        return all_of(found)

    def at(self, schema: Any, steps: Iterable[str]) -> Any:
        for step in steps:
            schema = self.member(schema, step)
        return schema

    def requires(self, schema: Any, name: str) -> bool:
        return any(name in each.get("required", ()) for each in self.parts(schema)) or any(
            all(self.requires(each, name) for each in union) for union in self._unions(schema)
        )

    def values(self, schema: Any) -> list[Any] | None:
        """All that it allows, if it lists them."""
        lists = [
            [part["const"]] if "const" in part else part["enum"]
            for part in self.parts(schema)
            if part.keys() & {"const", "enum"}
        ]
        for union in self._unions(schema):
            if None not in (own := [self.values(each) for each in union]):
                lists.append([value for each in own for value in each or ()])
        if not lists:
            return None
        shared = (value for value in lists[0] if all(value in each for each in lists[1:]))
        return [*{repr(each): each for each in shared}.values()]

    def texts(self, schema: Any) -> list[str]:
        """The same if they are all strings, and else none."""
        found = self.values(schema) or []
        return found if all(isinstance(each, str) for each in found) else []

    def _split(self, schema: Any) -> list[Any] | None:
        """The branches of its first union, each with what stands beside that."""
        if not isinstance(schema, dict):
            return None
        rest = {key: each for key, each in schema.items() if key not in _PROSE}
        if key := next((each for each in _UNIONS if each in rest), None):
            branches = rest.pop(key)
        elif "$ref" in rest:
            branches = self._split(self.definitions[rest.pop("$ref").removeprefix(_PREFIX)])
        else:
            branches = None
        if branches is None:
            parts = schema.get("allOf", [])
            at = next((at for at, each in enumerate(parts) if self.is_union(each)), None)
            if at is None:
                return None
            others = [*parts[:at], *parts[at + 1 :]]
            rest = {key: each for key, each in schema.items() if key not in (*_PROSE, "allOf")}
            rest |= {"allOf": others} if others else {}
            branches = self._split(parts[at]) or []
        if all(
            key.startswith("x-") or (key, each) == ("type", "object") for key, each in rest.items()
        ):
            return list(branches)
        # Beside them, and not in a part of its own, `unevaluatedProperties` still sees the branch.
        return [rest | {"allOf": [*rest.get("allOf", ()), each]} for each in branches]

    def branches(
        self, schema: Any, is_whole: Callable[[Any], object] = lambda _: False
    ) -> Iterator[Branch]:
        """Takes unions apart, down to the schemas that are none or that are whole."""
        split = None if is_whole(schema) else self._split(schema)
        if split is None:
            yield Branch(schema)
        for each in (each for part in split or () for each in self.branches(part, is_whole)):
            yield Branch(each.schema, (*self.labels(schema), *each.unions))
