"""Reads files as people save them: with a byte order mark, in UTF-16, with any line ends."""

import codecs
from pathlib import Path
from typing import Any

from plugwire.errors import MachineError, UsageError, is_of_the_machine


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data[:2].count(0) == 1 and len(data) > 1:
        return "utf-16-le" if data[0] else "utf-16-be"
    return "utf-8-sig"


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode(_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        kind = MachineError if is_of_the_machine(error) else UsageError
        raise kind(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UsageError(f"{path}:{line}: it is neither UTF-8 nor UTF-16") from None


def read_json(path: Path) -> Any:
    # Imported late, since scripts/fuzz uses this module without the runner's dependencies.
    from plugwire import strict_json

    try:
        return strict_json.loads(read_text(path))
    except strict_json.NotJson as error:
        place = f":{error.line}:{error.column}" if error.line else ""
        raise UsageError(f"{path}{place}: {error}") from None
