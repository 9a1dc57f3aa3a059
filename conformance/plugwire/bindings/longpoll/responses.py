"""What a host's response must be."""

from typing import Any

from plugwire import strict_json
from plugwire.bindings import http
from plugwire.engine.verdict import Broken


def expect_ok(response: http.Head, rule: str) -> None:
    if response.status != 200:
        raise Broken(rule, "status 200", describe(response))


def read_json(response: http.Head, rule: str, expected: str) -> Any:
    try:
        return strict_json.loads(response.body.decode())
    except ValueError as error:
        raise Broken(rule, expected, f"{describe(response)}: {error}") from None


def read_batch(response: http.Head, status_rule: str = "LP-BATCH") -> list[Any]:
    if response.status != 200:
        raise Broken(status_rule, "status 200 and a batch", describe(response))
    if not response.body.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"["):
        raise Broken("LP-BATCH", "a JSON array", describe(response))
    batch: list[Any] = read_json(response, "JSON-WELL-FORMED", "well-formed JSON")
    return batch


def describe(response: http.Head) -> str:
    return f"{response.status} {response.body[:500].decode(errors='replace')}".rstrip()
