"""The few lines of a testee's output that a report shows."""

import re

_KEPT_LINES = 15
_CRASH_REPORT = re.compile(
    r"==\d+==ERROR: \w+Sanitizer|WARNING: \w+Sanitizer|thread '.*' .*panicked at |panic: "
    r"|Exception in thread \""
)
"""How the sanitizers, Rust, Go and Java begin a report. They put the cause first."""
_NODE_DETAIL = re.compile(r"\s|$|}$|Require stack:$|- |Node\.js v")
"""So does Node.js, with no fixed words. These lines follow it."""


def _start_of_report(lines: list[str]) -> int:
    """Of the last one, or -1."""
    starts = [at for at, line in enumerate(lines) if _CRASH_REPORT.match(line)]
    cause = max((at for at, line in enumerate(lines) if not _NODE_DETAIL.match(line)), default=-1)
    is_from_node = any(line.startswith("    at ") for line in lines[cause + 1 :])
    return max([*starts, cause if is_from_node else -1])


def excerpt(output: str) -> str:
    """The last lines; but of a crash report that is longer than those, the first."""
    lines = output.rstrip().splitlines()
    last = max(0, len(lines) - _KEPT_LINES)
    start = _start_of_report(lines)
    if not 0 <= start < last:
        return "\n".join(lines[last:])
    return "\n".join([*lines[start:][: _KEPT_LINES - 2], "...", lines[-1]])
