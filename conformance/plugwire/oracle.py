"""JSON Schema validation by a library that shares nothing with our C code."""

import json
import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

import jsonschema_rs

from plugwire import files, pointer
from plugwire.errors import UsageError

_LONGEST_REASON = 120


def _widen_nullable(schema: Any, *, is_map: bool = False) -> None:
    """OpenAPI 3.0's `nullable`, as plugwirec reads it. A map's keys are names, not keywords."""
    if isinstance(schema, list):
        for each in schema:
            _widen_nullable(each)
    elif isinstance(schema, dict):
        if schema.get("nullable") is True and isinstance(types := schema.get("type"), str | list):
            schema["type"] = [
                *dict.fromkeys([*([types] if isinstance(types, str) else types), "null"])
            ]
        for key, each in schema.items():
            if is_map or key not in ("const", "enum", "default", "examples"):
                _widen_nullable(
                    each, is_map=not is_map and key in ("properties", "$defs", "definitions")
                )


class _Files:
    """Reads what references lead to. Files that are published together lie together."""

    def __init__(self) -> None:
        self._published: dict[str, str] = {}
        """The URI of each file that has an identifier, by that identifier."""

    def _place_of(self, uri: str) -> str:
        wanted = urlsplit(uri)
        for identifier, place in self._published.items() if wanted.scheme != "file" else ():
            known = urlsplit(identifier)
            if known[:2] == wanted[:2] and known.path.startswith("/"):
                return urljoin(place, posixpath.relpath(wanted.path, posixpath.dirname(known.path)))
        return uri

    def retrieve(self, uri: str) -> Any:
        place = self._place_of(uri)
        address = urlsplit(place)
        if address.scheme != "file":
            raise UsageError(
                f"{uri} is a URL, and nothing is downloaded; save that schema as a file, and "
                "refer to the file"
            )
        schema = files.read_json(Path(url2pathname(address.path)))
        _widen_nullable(schema)
        identifier = schema.get("$id", schema.get("id")) if isinstance(schema, dict) else None
        if isinstance(identifier, str):
            self._published[identifier] = place
        return schema


class Shelf:
    """The files of one protocol, each read and indexed once however many schemas lie in it."""

    def __init__(self) -> None:
        self.retrieve = cache(_Files().retrieve)
        self._registries: dict[str, jsonschema_rs.Registry] = {}

    def registry(self, uri: str) -> jsonschema_rs.Registry:
        """With that file, and all that it refers to."""
        file = urldefrag(uri).url
        if file not in self._registries:
            start = [("urn:plugwire:start", {"$ref": file})] * bool(file)
            self._registries[file] = jsonschema_rs.Registry(start, retriever=self.retrieve)
        return self._registries[file]


def _distance(faults: Sequence[jsonschema_rs.ValidationError], depth: int) -> tuple[int, int, int]:
    """How far a value is from one branch of a union: first by its type and constants, which say
    what it is meant to be, then by how soon it goes wrong, and then by how often."""
    wrong = [(each.schema_path[-1:], len(each.instance_path) - depth) for each in faults]
    is_other = any(
        (keyword == ["type"] and not below) or (keyword in (["const"], ["enum"]) and below <= 1)
        for keyword, below in wrong
    )
    return is_other, -min(below for _, below in wrong), len(wrong)


def _most_telling(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """In a union, the fault of the closest branch."""
    branches = [[*map(_most_telling, each)] for each in getattr(error.kind, "context", [])]
    if not branches or not all(branches):
        return error
    depth = len(error.instance_path)
    closest = min(branches, key=lambda each: _distance(each, depth))
    is_meant = len(branches) == 1 or not _distance(closest, depth)[0]
    return max(closest, key=lambda each: len(each.instance_path)) if is_meant else error


@dataclass(frozen=True)
class Violation:
    place: Sequence[str | int]
    reason: str
    surplus: Sequence[str]
    """The members that a closed object must not have, if that is the fault."""
    format: str
    """The one that a string lacks, likewise."""

    @property
    def pointer(self) -> str:
        return "".join(f"/{pointer.escaped(str(step))}" for step in self.place)

    def __str__(self) -> str:
        return f"at {self.pointer}, {self.reason}" if self.place else self.reason


def _violation(error: jsonschema_rs.ValidationError) -> Violation:
    error = _most_telling(error)
    reason = error.message
    # It begins with the value, and a long one would crowd the reason out of a report.
    if len(reason) > _LONGEST_REASON and isinstance(error.instance, dict | list | str):
        reason = f"the value{reason[_end_of_value(reason) :]}" if reason[0] in '{["' else reason
    is_closed = error.schema_path[-1:] == ["additionalProperties"]
    surplus = getattr(error.kind, "unexpected", ()) if is_closed else ()
    return Violation(error.instance_path, reason, surplus, getattr(error.kind, "format", ""))


def _end_of_value(text: str) -> int:
    return json.JSONDecoder(parse_int=str).raw_decode(text)[1]


def uri_of(beside: Path, reference: str) -> str:
    """`reference`, read as a `$ref` in the file `beside`."""
    # A file's name may have a space or a letter that a URI may not.
    return urljoin(beside.absolute().as_uri(), quote(reference, safe="%/:?#@!$&'()*+,;="))


class Schema:
    def __init__(self, schema: Any, shelf: Shelf | None = None, uri: str = "") -> None:
        """`uri` is what it refers to."""
        self._schema, self._shelf, self._uri = schema, shelf or Shelf(), uri
        self._prepare()

    def _prepare(self) -> None:
        self._validator = self._compile(formats=False)

    def _compile(self, *, formats: bool) -> jsonschema_rs.Draft202012Validator:
        shelf = self._shelf
        return jsonschema_rs.Draft202012Validator(
            self._schema,
            registry=shelf.registry(self._uri),
            retriever=shelf.retrieve,
            validate_formats=formats,
        )

    @classmethod
    def at(
        cls,
        beside: Path,
        reference: str,
        around: Callable[[Any], Any] = lambda each: each,
        shelf: Shelf | None = None,
    ) -> "Schema":
        """The one that `reference` names in the file `beside`, or one that is made `around` it."""
        try:
            uri = uri_of(beside, reference)
            return cls(around({"$ref": uri}), shelf, uri)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            # The library wraps the error of our own retriever, which names the place and the cause.
            reason = str(error).partition("\n")[0].split(f"{UsageError.__name__}: ", 1)[-1]
            raise UsageError(f"{beside}: the schema {reference} is unusable: {reason}") from None

    def violations(self, value: Any) -> Iterator[Violation]:
        return map(_violation, self._validator.iter_errors(value))

    def fault(self, value: Any) -> str | None:
        """Where and why `value` is invalid; None if it is valid."""
        return None if self._validator.is_valid(value) else str(next(self.violations(value)))

    @cached_property
    def _with_formats(self) -> jsonschema_rs.Draft202012Validator:
        return self._compile(formats=True)

    def misformed(self, value: Any) -> list[Violation]:
        """The faults that a valid value has for a receiver which checks `format`."""
        return [*map(_violation, self._with_formats.iter_errors(value))]
