"""The JSON Schemas that a server gives for its tools."""

from contextlib import suppress
from typing import Any, NoReturn

import jsonschema_rs

from plugwire.engine.transcript import shorten

_USUAL = "https://json-schema.org/draft/2020-12/schema"
_DIALECTS = (
    _USUAL,
    "http://json-schema.org/draft-07/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-06/schema",
    "http://json-schema.org/draft-04/schema",
)
_UNUSABLE = (ValueError, jsonschema_rs.ReferencingError)


def _refuse(uri: str) -> NoReturn:
    raise ValueError(f"{uri} is not retrieved")


def _described(error: jsonschema_rs.ValidationError) -> str:
    place = "".join(f"/{step}" for step in error.instance_path)
    return f"at {place or 'its top'}, {shorten(error.message, 160)}"


class ToolSchema:
    def __init__(self, schema: dict[str, Any], revision: str) -> None:
        self.schema = schema
        self.own_fault: str | None = None
        """Why it is not a schema of its dialect."""
        self._validator: Any = None
        if "$schema" in schema:
            stated = str(schema["$schema"]).removesuffix("#").partition(":")[2]
            dialects = [each for each in _DIALECTS if each.partition(":")[2] == stated]
        else:
            # The earlier revisions name no dialect.
            dialects = [_USUAL] if revision >= "2025-11-25" else list(_DIALECTS)
        faults = [self._try(schema | {"$schema": each}) for each in dialects[:1]]
        if any(faults) and all(self._try(schema | {"$schema": each}) for each in dialects[1:]):
            self.own_fault = faults[0]

    def _try(self, schema: dict[str, Any]) -> str | None:
        try:
            jsonschema_rs.meta.validate(schema)
        except jsonschema_rs.ValidationError as error:
            return _described(error)
        with suppress(*_UNUSABLE):
            self._validator = jsonschema_rs.validator_for(
                schema, retriever=_refuse, validate_formats=False
            )
        return None

    @property
    def is_usable(self) -> bool:
        """Not so with an unknown dialect, or a reference to another document."""
        return self._validator is not None

    def fault(self, value: Any) -> str | None:
        """None also if that cannot be told."""
        errors = self._validator.iter_errors(value) if self.is_usable else ()
        return next(map(_described, errors), None)
