"""Calls a contestant's library. The types are those of contestants/contest.h."""

import ctypes as c
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.corpora import CODES, Json

LINE_PADDING = 64
# For each type, its payload's members and the field of a Message that holds each.
PAYLOADS = {
    "ping": {},
    "request_preview": {"project_id": "project_id", "file_path": "file_path", "context": "context"},
    "preview_ready": {
        "preview_token": "preview_token",
        "expires_at": "time",
        "project_id": "project_id",
    },
    "desktop_status": {"version": "version", "connected": "connected", "last_preview_time": "time"},
    "error": {"code": "code", "message": "reason", "details": "details"},
    "apply_refactor": {"changes": "changes"},
    "document": {"file_path": "file_path", "text": "body"},
}
TYPES = list(PAYLOADS)
TEXTS = "request_id project_id file_path context preview_token version reason details body"


class Text(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size", c.c_size_t))

    def read(self) -> str | None:
        return c.string_at(self.data, self.size).decode() if self.data else None


class Line(c.Structure):
    _fields_ = (("json", Text), ("type", c.c_size_t))


class Change(c.Structure):
    _fields_ = (("file", Text), ("start", c.c_uint64), ("end", c.c_uint64), ("replacement", Text))

    def read(self) -> Json:
        span = {"start": self.start, "end": self.end}
        return {"file": self.file.read(), "range": span, "replacement": self.replacement.read()}


class Message(c.Structure):
    _fields_ = (
        *(("type", c.c_int), ("code", c.c_int), ("connected", c.c_bool), ("time", c.c_uint64)),
        *((name, Text) for name in TEXTS.split()),
        *(("changes", c.POINTER(Change)), ("change_count", c.c_size_t)),
    )

    def field(self, name: str) -> Any:
        value = getattr(self, name)
        if name == "changes":
            return [each.read() for each in value[: self.change_count]]
        return (
            CODES[value] if name == "code" else value.read() if isinstance(value, Text) else value
        )

    def read(self) -> Json:
        kind = TYPES[self.type]
        payload = present({name: self.field(own) for name, own in PAYLOADS[kind].items()})
        return present(
            {"type": kind, "request_id": self.request_id.read(), "payload": payload or None}
        )


def present(members: Json) -> Json:
    return {name: value for name, value in members.items() if value is not None}


def declared(message: Json) -> Json:
    """Without the members that the schema does not know, which the peers drop."""
    kind = message["type"]
    payload = present({name: message["payload"].get(name) for name in PAYLOADS[kind]})
    if "changes" in payload:
        payload["changes"] = [
            {name: each[name] for name in ("file", "replacement")}
            | {"range": {name: each["range"][name] for name in ("start", "end")}}
            for each in payload["changes"]
        ]
    return present(
        {"type": kind, "request_id": message.get("request_id"), "payload": payload or None}
    )


class Texts:
    """Texts that lie one behind the other, as in a receive buffer."""

    def __init__(self, size: int) -> None:
        self.memory = c.create_string_buffer(size)
        self.used = 0

    def add(self, data: bytes, zeros: int = 1) -> Text:
        at = c.addressof(self.memory) + self.used
        self.memory[self.used : self.used + len(data)] = data  # type: ignore[call-overload]
        self.used += len(data) + zeros
        return Text(at, len(data))


class Lines:
    def __init__(self, lines: list[bytes], types: list[int] | None = None) -> None:
        self.texts = Texts(sum(map(len, lines)) + LINE_PADDING * len(lines))
        self.count = c.c_size_t(len(lines))
        pairs = zip(lines, types or [0] * len(lines), strict=True)
        self.array = (Line * len(lines))(
            *(Line(self.texts.add(line, LINE_PADDING), kind) for line, kind in pairs)
        )


class Messages:
    def __init__(self, values: list[Json], size: int) -> None:
        self.texts = Texts(size)
        self.array = (Message * len(values))()
        for message, value in zip(self.array, values, strict=True):
            message.type = TYPES.index(value["type"])
            if "request_id" in value:
                message.request_id = self.text(value["request_id"])
            for name, member in value.get("payload", {}).items():
                self.fill(message, PAYLOADS[value["type"]][name], member)

    def text(self, value: str) -> Text:
        return self.texts.add(value.encode())

    def change(self, value: Json) -> Change:
        start, end = value["range"]["start"], value["range"]["end"]
        return Change(self.text(value["file"]), start, end, self.text(value["replacement"]))

    def fill(self, message: Message, name: str, value: Any) -> None:
        if name == "changes":
            message.change_count = len(value)
            value = (Change * len(value))(*map(self.change, value))
        elif isinstance(value, str):
            value = CODES.index(value) if name == "code" else self.text(value)
        setattr(message, name, value)


SHOW_MESSAGE = c.CFUNCTYPE(None, c.POINTER(Message))
SHOW_TEXT = c.CFUNCTYPE(None, c.c_void_p, c.c_size_t)


class Library:
    def __init__(self, path: Path) -> None:
        self.functions = c.CDLL(str(path))

    def has(self, function: str) -> bool:
        return hasattr(self.functions, function)

    def call(self, function: str, *arguments: object) -> Any:
        return getattr(self.functions, function)(*arguments)

    def version(self) -> str:
        self.functions.version.restype = c.c_char_p
        return str(self.call("version").decode())

    def type_names(self) -> list[str]:
        self.functions.type_name.restype = c.c_char_p
        names: list[str] = []
        while name := self.functions.type_name(c.c_size_t(len(names))):
            names.append(name.decode())
        return names

    def results(self, function: str, *arguments: object) -> list[Any]:
        found: list[Any] = []
        show: Callable[..., None] = (
            SHOW_MESSAGE(lambda message: found.append(message.contents.read()))
            if function == "decode_all"
            else SHOW_TEXT(lambda data, size: found.append(json.loads(c.string_at(data, size))))
        )
        self.call(function, *arguments, show)
        return found
