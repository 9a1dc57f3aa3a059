"""Test vectors. The runner never makes values from a schema; `plugwirec samples` does."""

import json
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from plugwire import files, saving
from plugwire.errors import UsageError

FORMAT = 1


@dataclass(frozen=True)
class Vector:
    type: str
    valid: bool
    text: str
    rule: str | None
    pointer: str
    exact: bool
    """Whether a codec on doubles could get its verdict or its value wrong."""


def source_hash(path: Path) -> str:
    """64-bit FNV-1a of the text as UTF-8 with LF, so that a checkout's line ends do not matter."""
    digest = 0xCBF29CE484222325
    for byte in files.read_text(path).encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return f"{digest:016x}"


def _parse(text: str) -> tuple[list[Vector], dict[str, Any]]:
    lines = [json.loads(line) for line in text.split("\n") if line.strip()]
    vectors = [
        Vector(
            line["type"],
            line["valid"],
            line["text"],
            line["rule"],
            line.get("pointer", ""),
            line.get("exact", False),
        )
        for line in lines
    ]
    return vectors, lines[0]


def stored(folder: Path) -> list[Vector] | None:
    """Those of the folder's vectors.jsonl; None if that is missing, damaged or out of date."""
    try:
        vectors, first = _parse(files.read_text(folder / "vectors.jsonl"))
        fresh = first["format"] == FORMAT and all(
            source_hash(folder / name) == digest for name, digest in first["sources"].items()
        )
    except (UsageError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return vectors if fresh else None


def note_new_source(folder: Path, old_hash: str, new_hash: str) -> None:
    """For a source whose change leaves the vectors as they are."""
    first, end, rest = files.read_text(path := folder / "vectors.jsonl").partition("\n")
    saving.save(path, first.replace(f'"{old_hash}"', f'"{new_hash}"') + end + rest, saving.ANY)


def compiler() -> str | None:
    """On the PATH, or installed beside the runner."""
    return shutil.which("plugwirec") or shutil.which(
        "plugwirec", path=sysconfig.get_path("scripts")
    )


def advice(folder: Path) -> str:
    return (
        f"needs vectors, which are sample messages; make them with: plugwirec samples {folder} > "
        f"{folder / 'vectors.jsonl'}"
    )


def make(program: str, folder: Path) -> str:
    """The text of a vectors.jsonl, from the compiler. Raises UsageError."""
    made = subprocess.run([program, "samples", folder.absolute()], capture_output=True, check=False)
    if made.returncode:
        raise UsageError(f"{program} failed: {made.stderr.decode(errors='replace')}")
    return made.stdout.decode()


def load(folder: Path) -> list[Vector] | None:
    """The stored vectors, else new ones from plugwirec; None if that is not to be had."""
    return _load(folder.absolute())


@cache
def _load(folder: Path) -> list[Vector] | None:
    vectors = stored(folder)
    if vectors is not None or (program := compiler()) is None:
        return vectors
    try:
        text = make(program, folder)
    except UsageError:
        return None
    return _parse(text)[0] if text else None
