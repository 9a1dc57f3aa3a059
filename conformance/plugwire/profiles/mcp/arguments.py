"""Makes arguments from a tool's `inputSchema`. A tool's schema is known only as the server runs,
and `plugwire test` needs no compiler, so they are not vectors. The validator judges each."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from plugwire import pointer
from plugwire.profiles.mcp.schemas import ToolSchema
from plugwire.session.samples import FORMATS
from plugwire.strict_json import dumps

_DEEPEST = 6
_LONGEST = 1000
_MOST_INVALID = 8
_EXAMPLE = re.compile(r"(?:e\.g\.|[Ee]xample|such as)[,:]?\s*['\"`]([^'\"`]{1,80})['\"`]")
_UNLIKE = {
    "string": {"plugwire": [1]},
    "number": "plugwire",
    "integer": "plugwire",
    "boolean": {"plugwire": [1]},
    "array": {"plugwire": [1]},
    "object": 7,
}
"""For each type, a value that no lenient server converts to it."""

Arguments = dict[str, Any]


def _number(schema: dict[str, Any], is_whole: bool) -> Any:
    def bound(*keys: str) -> Any:
        found = (schema.get(each) for each in keys)
        return next((each for each in found if type(each) in (int, Decimal)), None)

    least, most = bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum")
    step, value = bound("multipleOf") or 1, bound("multipleOf") or 1
    if least is not None and value <= least:
        is_open = "minimum" not in schema or schema.get("exclusiveMinimum") is True
        value = step * (math.floor(least / step) + 1 if is_open else math.ceil(least / step))
    if most is not None and value >= most:
        if "maximum" in schema:
            return step * math.floor(most / step) if is_whole else most
        return most - step if is_whole or least is None else Decimal(least + most) / 2
    return value


class _Maker:
    def __init__(self, root: Any, confine: Callable[[str, str], str], is_full: bool) -> None:
        self._root, self._confine, self._is_full = root, confine, is_full
        self._budget = _LONGEST

    def flat(self, schema: Any, depth: int = 0) -> dict[str, Any]:
        """With its reference followed, its `allOf` merged, and its first choice that is no null."""
        self._budget -= 1
        if not isinstance(schema, dict) or depth > _DEEPEST or self._budget < 0:
            return {}
        choices = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
        parts = [*schema.get("allOf", ())]
        parts += [each for each in choices if pointer.get(each, "/type") != "null"][:1]
        if str(schema.get("$ref")).startswith("#"):
            parts.append(pointer.get(self._root, schema["$ref"][1:]))
        merged: dict[str, Any] = {}
        for part in (*(self.flat(each, depth + 1) for each in parts), schema):
            merged |= part | {
                "properties": merged.get("properties", {}) | part.get("properties", {}),
                "required": [*merged.get("required", ()), *part.get("required", ())],
            }
        return merged

    def type_of(self, schema: dict[str, Any]) -> str:
        stated = schema.get("type", "object" if schema.get("properties") else "string")
        kinds = [stated] if isinstance(stated, str) else stated
        return str(next((each for each in kinds if each != "null"), "null"))

    def _text(self, schema: dict[str, Any], name: str) -> str:
        quoted = _EXAMPLE.search(str(schema.get("description"))) if self._is_full else None
        text = quoted[1] if quoted else FORMATS.get(schema.get("format", ""), "plugwire")
        least, most = (min(int(schema.get(k, d)), _LONGEST) for k, d in _LENGTHS)
        return self._confine(name, text.ljust(least, "e")[:most])

    def value(self, schema: Any, name: str = "", depth: int = 0) -> Any:
        schema = self.flat(schema) if depth <= _DEEPEST else {}
        if "const" in schema:
            return schema["const"]
        if choices := schema.get("enum"):
            return choices[-1 if self._is_full else 0]
        given = [*schema.get("examples", ()), schema.get("default")][0]
        if given is not None and depth:
            return self._confine(name, given) if isinstance(given, str) else given
        kind = self.type_of(schema)
        if kind == "object":
            members = schema.get("properties", {})
            names = [*schema.get("required", ()), *(members if self._is_full and depth < 3 else ())]
            return {each: self.value(members.get(each), each, depth + 1) for each in names}
        if kind == "array":
            rest = schema.get("items")
            first = schema.get("prefixItems", rest if isinstance(rest, list) else [])
            count = min(int(schema.get("minItems", 1)), int(schema.get("maxItems", 99)), 99)
            items = [*first, *[rest] * (count - len(first))]
            return [self.value(each, name, depth + 1) for each in items]
        if kind in ("integer", "number"):
            return _number(schema, kind == "integer")
        return {"boolean": self._is_full, "null": None}.get(kind, self._text(schema, name))


_LENGTHS = (("minLength", 0), ("maxLength", _LONGEST))


def valid(schema: ToolSchema, confine: Callable[[str, str], str]) -> list[Arguments]:
    """With only the required members, and with all. `confine` gets a string's name and text."""
    found = {}
    for is_full in (False, True) if schema.is_usable else ():
        # A keyword that its dialect does not know may hold anything.
        with contextlib.suppress(TypeError, ValueError, LookupError, ArithmeticError):
            made = _Maker(schema.schema, confine, is_full).value(schema.schema)
            if isinstance(made, dict) and schema.fault(made) is None:
                found[dumps(made)] = made
    return list(found.values())


def _spoilt(schema: ToolSchema, good: Arguments) -> Iterator[Arguments]:
    maker = _Maker(schema.schema, lambda _, text: text, False)
    whole = maker.flat(schema.schema)
    for name, own in whole["properties"].items():
        own = maker.flat(own)
        # A server may well fill in a default that it has stated.
        if name in whole["required"] and "default" not in own:
            yield {key: each for key, each in good.items() if key != name}
        yield good | {name: _UNLIKE.get(maker.type_of(own), 7)}
        if "enum" in own:
            yield good | {name: "plugwire-is-none-of-them"}


def invalid(schema: ToolSchema, good: Arguments) -> list[Arguments]:
    """Each differs from `good` in one member."""
    found: list[Arguments] = []
    with contextlib.suppress(TypeError, LookupError):
        found += (each for each in _spoilt(schema, good) if schema.fault(each))
    return found[:_MOST_INVALID]
