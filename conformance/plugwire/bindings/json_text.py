"""Reads a JSON text that a testee has sent, on any binding."""

from typing import Any

from plugwire import strict_json
from plugwire.engine.verdict import Broken, NoVerdict


class Unreadable(NoVerdict):
    """The text is past the runner's own limits, and may be well-formed."""


def read_json(
    data: str | bytes, rule: str = "JSON-WELL-FORMED", expected: str = "well-formed JSON"
) -> Any:
    try:
        return strict_json.loads(data if isinstance(data, str) else data.decode())
    except strict_json.PastLimit as limit:
        raise Unreadable(f"the runner cannot read {data[:80]!r}: {limit}") from None
    except ValueError as fault:
        raise Broken(rule, expected, f"{fault}: {data[:300]!r}") from None
