"""What a host's response must be."""

from typing import Any

from plugwire.engine.transcript import shorten
from plugwire.engine.verdict import Broken
from plugwire.wire import http
from plugwire.wire.json_text import read_json


def expect_ok(response: http.Head, rule: str) -> None:
    if response.status != 200:
        raise Broken(rule, "status 200", describe(response))


def read_batch(response: http.Head, status_rule: str = "LP-BATCH") -> list[Any]:
    if response.status != 200:
        raise Broken(status_rule, "status 200 and a batch", describe(response))
    if not response.body.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"["):
        raise Broken("LP-BATCH", "a JSON array", describe(response))
    batch: list[Any] = read_json(response.body)
    return batch


def describe(response: http.Head) -> str:
    return f"{response.status} {shorten(response.body.decode(errors='replace'))}".rstrip()
