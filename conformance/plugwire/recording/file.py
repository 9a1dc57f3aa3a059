"""A transcript: JSON Lines, as schemas/transcript.schema.json describes them."""

import base64
import json
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plugwire import files, resources, strict_json
from plugwire.errors import UsageError
from plugwire.oracle import Schema
from plugwire.protocol import Protocol

FORMAT = 1


class Writer:
    """Each line is written at once, so that a recording which is killed loses nothing."""

    def __init__(self, path: Path, protocol: Protocol) -> None:
        self.counts: Counter[str] = Counter()
        self.failure: str | None = None
        """Why a line could not be written. The peers are not disturbed for that."""
        self._path = path
        self._began = time.monotonic()
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # Messages can hold source code and secrets.
            self._file = os.fdopen(
                os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb", 0
            )
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
        self._write({"format": FORMAT, "protocol": protocol.name, "binding": protocol.binding})
        if self.failure:
            raise UsageError(self.failure)

    def _write(self, line: dict[str, Any]) -> None:
        with self._lock:
            try:
                if not (self.failure or self._file.closed):
                    self._file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")
            except OSError as error:
                self.failure = f"cannot write {self._path}: {error.strerror}"

    def add(self, kind: str, body: str | bytes | None = None, **members: Any) -> None:
        """A body of bytes is kept as such."""
        self.counts[kind] += 1
        line = {"ms": round((time.monotonic() - self._began) * 1000), "kind": kind, **members}
        if isinstance(body, bytes):
            line["base64"] = base64.b64encode(body).decode()
        elif body is not None:
            line["text"] = body
        self._write(line)

    def close(self) -> None:
        self.add("end")
        with self._lock:
            self._file.close()


def text_or_bytes(body: bytes) -> str | bytes:
    try:
        return body.decode()
    except UnicodeDecodeError:
        return body


@dataclass(frozen=True)
class Entry:
    line: int
    seconds: float
    kind: str
    connection: int
    sender: str
    body: str | bytes
    method: str
    target: str
    status: int


def _lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, text in enumerate(files.read_text(path).split("\n"), 1):
        try:
            if text.strip():
                yield number, strict_json.loads(text)
        except strict_json.NotJson as error:
            raise UsageError(f"{path}:{number}:{error.column or 1}: {error}") from None


def read(path: Path, protocol: Protocol) -> Iterator[Entry]:
    schema = Schema(files.read_json(resources.SCHEMAS / "transcript.schema.json"))
    lines = _lines(path)
    number, head = next(lines, (1, None))
    if not isinstance(head, dict) or "format" not in head or "binding" not in head:
        raise UsageError(f"{path}:{number}: this is no transcript of `plugwire record`")
    if not strict_json.same(head["format"], FORMAT):
        raise UsageError(
            f"{path}: it has format {head['format']!r}, and this version reads {FORMAT}"
        )
    if head["binding"] != protocol.binding:
        own = f"{protocol.name} is on {protocol.binding}"
        raise UsageError(f"{path}: it was recorded on {head['binding']}, and {own}")
    for number, line in lines:
        if fault := schema.fault(line):
            raise UsageError(f"{path}:{number}: {fault[:200]}")
        yield Entry(
            number,
            float(line["ms"]) / 1000,
            line["kind"],
            int(line.get("connection", 0)),
            line.get("from", ""),
            base64.b64decode(line["base64"]) if "base64" in line else line.get("text", ""),
            line.get("method", ""),
            line.get("target", ""),
            int(line.get("status", 0)),
        )
