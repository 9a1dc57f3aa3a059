"""The stdio binding on the standard library alone, which is all that a sandbox is sure to have."""

import json
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
NOT_INITIALIZED, VERSION_MISMATCH, REFUSED = -32002, -32010, -32020


class RpcError(Exception):
    def __init__(self, code: int, message: str, **data: str) -> None:
        super().__init__(message)
        self.members = {"code": code, "message": message, "data": data}


def check(value: Any, shape: Any, pointer: str = "/params") -> None:
    """A shape is a pattern, `[item]` or `{name: shape}`. An optional member's name ends in `?`."""
    if not isinstance(value, type(shape)) or (
        isinstance(shape, str) and not re.match(shape, value, re.ASCII)
    ):
        raise RpcError(INVALID_PARAMS, f"{pointer} is invalid", pointer=pointer)
    if isinstance(shape, list):
        for index, item in enumerate(value):
            check(item, shape[0], f"{pointer}/{index}")
    for key, inner in shape.items() if isinstance(shape, dict) else ():
        if (name := key.rstrip("?")) in value:
            check(value[name], inner, f"{pointer}/{name}")
        elif name == key:
            raise RpcError(INVALID_PARAMS, f"{pointer} lacks {name}", pointer=pointer)


def send(**members: Any) -> None:
    body = json.dumps({"jsonrpc": "2.0", **members}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def _read_body() -> bytes:
    size = None
    while (line := sys.stdin.buffer.readline()) != b"\r\n":
        if not line:
            sys.exit(0)
        if line.endswith(b"\n") and b":" not in line:
            size = None
            break
        if stated := re.fullmatch(rb"(?i)content-length:\s*(\d{1,9})\s*", line):
            size = int(stated[1])
    if size is None:
        send(id=None, error=RpcError(PARSE_ERROR, "Bad frame").members)
        sys.exit(1)
    body = sys.stdin.buffer.read(size)
    if len(body) < size:
        sys.exit(0)
    return body


def _take(body: bytes, serve: Callable[[str, Any], Any]) -> None:
    id = None
    try:
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            raise RpcError(PARSE_ERROR, "Parse error") from None
        members: Mapping[str, Any] = message if isinstance(message, dict) else {}
        if "method" not in members and members.keys() & {"result", "error"}:
            return
        id = members.get("id") if type(members.get("id")) in (int, str) else None
        is_call = members.get("jsonrpc") == "2.0" and isinstance(members.get("method"), str)
        if not is_call or ("id" in members and id is None):
            raise RpcError(INVALID_REQUEST, "Invalid request")
        if "id" in members:
            send(id=id, result=serve(members["method"], members.get("params")))
    except RpcError as error:
        send(id=id, error=error.members)


def run(serve: Callable[[str, Any], Any]) -> None:
    """Answers requests until the input ends. Notifications and responses are dropped."""
    while True:
        _take(_read_body(), serve)
