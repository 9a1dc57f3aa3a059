"""Exit codes, and the error that a user can mend."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    FINE = 0
    FINDINGS = 1
    USAGE = 2
    NO_VERDICT = 3


class UsageError(Exception):
    """Wrong usage or unreadable input. Its text is the whole message."""


def suggestion(wanted: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(wanted, list(known), n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]}?" if nearest else ""
