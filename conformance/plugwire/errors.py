"""Exit codes, and the errors that end a command."""

import difflib
import errno
import traceback
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path

_LACKS = {
    errno.EAGAIN,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EIO,
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOBUFS,
    errno.ENOMEM,
    errno.ENOSPC,
}


class Exit(IntEnum):
    FINE = 0
    FINDINGS = 1
    USAGE = 2
    NO_VERDICT = 3


class UsageError(Exception):
    """Wrong usage or unreadable input. Its text is the whole message."""


class MachineError(Exception):
    """The machine lacks something. Its text is the whole message."""


def is_of_the_machine(error: BaseException | None) -> bool:
    return isinstance(error, MachineError | MemoryError) or (
        isinstance(error, OSError) and error.errno in _LACKS
    )


def unexpected(error: BaseException) -> str:
    """The cause of an error that nobody has caught, in one line."""
    if isinstance(error, MachineError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the runner is out of memory"
    if isinstance(error, OSError) and error.strerror:
        name = f"{error.filename}: " if error.filename else ""
        advice = "; raise `ulimit -n`" * (error.errno == errno.EMFILE)
        return f"the system failed the runner: {name}{error.strerror}{advice}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if Path(each.filename).is_relative_to(Path(__file__).parent)]
    place = "".join(f" at {Path(each.filename).name}:{each.lineno}" for each in own[-1:])
    return f"a fault in the runner itself{place}: {type(error).__name__}: {error}"


def suggestion(wanted: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(wanted, list(known), n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]}?" if nearest else ""
