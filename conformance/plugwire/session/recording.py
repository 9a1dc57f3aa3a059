"""A transcript: JSON Lines, as schemas/transcript.schema.json describes them."""

import base64
import contextlib
import itertools
import json
import os
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from plugwire import files, resources, saving, strict_json
from plugwire.engine.transcript import shorten
from plugwire.errors import MachineError, UsageError
from plugwire.oracle import Schema
from plugwire.protocol import Protocol

FORMAT = 1
_PLAIN_MEMBERS = ("kind", "connection", "method", "target", "status", "session")
_BATCH = 200
_BETWEEN = ",\n"
"""No string can run across a line feed."""
SPEECH = ("request", "response", "message")


@dataclass(slots=True)
class Entry:
    """What a proxy has seen."""

    kind: str
    connection: int = 0
    sender: str = ""
    body: str | bytes = ""
    method: str = ""
    target: str = ""
    status: int = 0
    """Of a response, or of a WebSocket's close."""
    session: str = ""
    """Stands for the value of the protocol's session header."""
    seconds: float = 0.0
    line: int = 0


def _as_line(members: dict[str, Any]) -> bytes:
    return json.dumps(members, separators=(",", ":")).encode() + b"\n"


def _is_head(line: Any) -> bool:
    return isinstance(line, dict) and line.keys() >= {"format", "binding"}


def _is_transcript(text: str) -> bool:
    with contextlib.suppress(strict_json.NotJson):
        return _is_head(strict_json.loads(text.lstrip().partition("\n")[0]))
    return False


_TRANSCRIPT = saving.Kind("Plugwire recording", _is_transcript)


class Writer:
    """Each line is written at once, so that a recording which is killed loses nothing.

    An earlier recording stays where it is until something is said. It then gets another name, and
    is removed only at the end of a recording in which both sides spoke.
    """

    def __init__(self, path: Path, protocol: Protocol) -> None:
        self.counts: Counter[str] = Counter()
        self.failure: UsageError | MachineError | None = None
        """Why a line could not be written. The peers are not disturbed for that."""
        self.earlier: Path | None = None
        """Where the earlier recording is, if it was moved."""
        self._path = path if saving.is_stream(path) else Path(os.path.realpath(path))
        self._head = {"format": FORMAT, "protocol": protocol.name, "binding": protocol.binding}
        self._began = time.monotonic()
        self._lock = threading.Lock()
        self._speakers: set[str] = set()
        self._file: BinaryIO | None = None
        self._is_closed = False
        saving.check(path, _TRANSCRIPT)
        if not self._has_earlier():
            self._open()

    def _has_earlier(self) -> bool:
        return (
            not saving.is_stream(self._path)
            and self._path.exists()
            and self._path.stat().st_size > 0
        )

    def _open(self) -> None:
        with saving.explained(self._path):
            if self._has_earlier():
                self.earlier = self._path.rename(
                    saving.unused(self._path.with_stem(f"{self._path.stem}-old"))
                )
            # Messages can hold source code and secrets.
            saving.save(self._path, _as_line(self._head), private=True)
            self._file = self._path.open("ab")

    def _write(self, line: dict[str, Any]) -> None:
        with self._lock:
            if self.failure or self._is_closed:
                return
            try:
                if self._file is None and line["kind"] not in ("close", "end"):
                    self._open()
                with saving.explained(self._path):
                    if self._file:
                        self._file.write(_as_line(line))
                        self._file.flush()
            except (UsageError, MachineError) as error:
                self.failure = error

    def add(self, entry: Entry) -> None:
        """A body of bytes is kept as such."""
        self.counts[entry.kind] += 1
        self._speakers |= {entry.sender} if entry.kind in SPEECH else set()
        members = {"from": entry.sender} | {name: getattr(entry, name) for name in _PLAIN_MEMBERS}
        line: dict[str, Any] = {"ms": round((time.monotonic() - self._began) * 1000)}
        line |= {name: value for name, value in members.items() if value}
        if isinstance(entry.body, bytes):
            line["base64"] = base64.b64encode(entry.body).decode()
        elif entry.body or entry.kind == "message":
            line["text"] = entry.body
        self._write(line)

    def close(self) -> None:
        self.add(Entry("end"))
        with self._lock, contextlib.suppress(OSError):
            self._is_closed = True
            if self._file:
                self._file.close()
            if self.earlier and len(self._speakers) == 2 and not self.failure:
                self.earlier.unlink()
                self.earlier = None


def text_or_bytes(body: bytes) -> str | bytes:
    try:
        return body.decode()
    except UnicodeDecodeError:
        return body


def _parse(path: Path, number: int, text: str) -> Any:
    try:
        return strict_json.loads(text)
    except strict_json.NotJson as error:
        raise UsageError(f"{path}:{number}:{error.column or 1}: {error}") from None


def read(path: Path, protocol: Protocol) -> tuple[Protocol, Iterator[Entry]]:
    """Also gives the protocol on the binding that was recorded."""
    texts = files.read_text(path).split("\n")
    number = next((at for at, each in enumerate(texts, 1) if each.strip()), 0)
    head = _parse(path, number, texts[number - 1]) if number else None
    if head is None or not _is_head(head):
        raise UsageError(f"{path}:{number or 1}: this is not a transcript of `plugwire record`")
    if not strict_json.same(head["format"], FORMAT):
        raise UsageError(
            f"{path}: it has format {head['format']!r}, and this version reads {FORMAT}"
        )
    if head["binding"] not in protocol.bindings:
        own = f"{protocol.name} is on {' and '.join(protocol.bindings)}"
        raise UsageError(f"{path}: it was recorded on {head['binding']}, and {own}")
    batches = _batches(path, texts, number)
    return protocol.over(head["binding"]), itertools.chain.from_iterable(map(_entries, batches))


def _batches(path: Path, texts: list[str], start: int) -> Iterator[Iterable[tuple[int, Any]]]:
    """Of valid lines, each with its number. Only a batch with a flaw is read line by line."""
    form = files.read_json(resources.SCHEMAS / "transcript.schema.json")
    of_one, of_many = Schema(form), Schema({"items": form})

    def one_by_one(batch: list[str], first: int) -> Iterator[tuple[int, Any]]:
        for number, text in enumerate(batch, first):
            if text.strip():
                if fault := of_one.fault(line := _parse(path, number, text)):
                    raise UsageError(f"{path}:{number}: {shorten(fault, 200)}")
                yield number, line

    for at in range(start, len(texts), _BATCH):
        batch = texts[at : at + _BATCH]
        lines = strict_json.parsed(f"[{_BETWEEN.join(batch)}]")
        is_sound = lines and len(lines) == len(batch) and not of_many.fault(lines)
        yield enumerate(lines, at + 1) if is_sound else one_by_one(batch, at + 1)


def _entries(lines: Iterable[tuple[int, Any]]) -> list[Entry]:
    return [
        Entry(
            line["kind"],
            line.get("connection", 0),
            line.get("from", ""),
            base64.b64decode(line["base64"]) if "base64" in line else line.get("text", ""),
            line.get("method", ""),
            line.get("target", ""),
            line.get("status", 0),
            line.get("session", ""),
            float(line["ms"]) / 1000,
            number,
        )
        for number, line in lines
    ]
