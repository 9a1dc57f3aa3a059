"""JSON Schema validation by a library that shares nothing with our C code."""

import posixpath
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import url2pathname

import jsonschema_rs

from plugwire import files
from plugwire.errors import UsageError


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
            raise UsageError(f"{uri} is a URL, and nothing is downloaded")
        schema = files.read_json(Path(url2pathname(address.path)))
        identifier = schema.get("$id", schema.get("id")) if isinstance(schema, dict) else None
        if isinstance(identifier, str):
            self._published[identifier] = place
        return schema


def _most_telling(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """In a union, the fault of the one branch whose constants the value has."""
    branches = getattr(error.kind, "context", [])
    meant = [
        each
        for each in branches
        if each and all(fault.schema_path[-1:] != ["const"] for fault in each)
    ]
    return _most_telling(meant[0][0]) if len(meant) == 1 else error


class Schema:
    def __init__(self, schema: Any) -> None:
        self._validator = jsonschema_rs.Draft202012Validator(
            schema, retriever=_Files().retrieve, validate_formats=False
        )

    @classmethod
    def at(cls, beside: Path, reference: str) -> "Schema":
        """The schema that `reference` names, read as a `$ref` in the file `beside`."""
        # A file's name may have a space or a letter that a URI may not.
        quoted = quote(reference, safe="%/:?#@!$&'()*+,;=")
        try:
            return cls({"$ref": urljoin(beside.absolute().as_uri(), quoted)})
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            # The library wraps the error of our own retriever, which names the place and the cause.
            reason = str(error).partition("\n")[0].split(f"{UsageError.__name__}: ", 1)[-1]
            raise UsageError(f"{beside}: the schema {reference} is unusable: {reason}") from None

    def fault(self, value: Any) -> str | None:
        """Where and why `value` is invalid; None if it is valid."""
        error = next(iter(self._validator.iter_errors(value)), None)
        if error is None:
            return None
        error = _most_telling(error)
        steps = (str(step).replace("~", "~0").replace("/", "~1") for step in error.instance_path)
        pointer = "".join(f"/{step}" for step in steps)
        return f"at {pointer}, {error.message}" if pointer else error.message
