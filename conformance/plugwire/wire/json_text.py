"""Reads a JSON text that a testee has sent, on any binding."""

from typing import Any

from plugwire import strict_json
from plugwire.engine.transcript import quoted
from plugwire.engine.verdict import Broken, NoVerdict


class Unreadable(NoVerdict):
    """The text is past the runner's own limits, and may be well-formed."""


def read_json(
    data: str | bytes, rule: str = "JSON-WELL-FORMED", expected: str = "well-formed JSON"
) -> Any:
    try:
        return strict_json.loads(data if isinstance(data, str) else data.decode())
    except strict_json.PastLimit as limit:
        raise Unreadable(f"the runner cannot read {quoted(data)}: {limit}") from None
    except ValueError as fault:
        raise Broken(rule, expected, f"{fault}: {quoted(data)}") from None
