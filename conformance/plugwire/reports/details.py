"""One result as a complete bug report: rule, difference, transcript and how to run it again."""

import textwrap
from collections.abc import Container, Sequence
from dataclasses import replace

from plugwire.engine.transcript import Line, Transcript
from plugwire.engine.verdict import Finding, Result
from plugwire.reports import layout
from plugwire.reports.summary import Run
from plugwire.reports.text import cut, harmless, one_line
from plugwire.spec import Requirement

_INDENT = " " * 12
_LONGEST_LINE = 200
_WIDTH = 68
"""Beside the time and the direction, in 100 columns."""


def field(label: str, text: str) -> list[str]:
    first, *rest = text.split("\n")
    return [f"  {label:<10}{first}", *(_INDENT + line for line in rest)]


def finding_lines(rule: Requirement, finding: Finding) -> list[str]:
    text = f"{rule.id} ({rule.page}): {rule.text}"
    return [
        *field("rule", textwrap.fill(text, 88, break_long_words=False, break_on_hyphens=False)),
        *field("expected", one_line(finding.expected)),
        *field("received", one_line(finding.received)),
    ]


def _row(line: Line, is_numbered: bool) -> list[str]:
    """A marked line is shown whole."""
    text = f"#{line.connection} " * (is_numbered and bool(line.connection)) + line.text
    first, *rest = layout.json(text, _WIDTH) if line.breaks else [cut(text, _LONGEST_LINE)]
    mark = ">" if line.breaks else " "
    return [
        f"{mark}{line.ms:>5} ms   {line.direction:<16}  {one_line(first)}",
        *(f"{mark:<30}{one_line(each)}" for each in rest),
    ]


def transcript_lines(record: Transcript, rules: Container[str] | None = None) -> list[str]:
    """With `rules`, only their lines are marked."""
    shown = layout.excerpt(
        [
            each if rules is None or each.breaks in rules else replace(each, breaks="")
            for each in record.lines()
        ]
    )
    return [each for line in shown for each in _row(line, record.connections > 1)]


def output(label: str, text: str) -> list[str]:
    lines = (harmless(cut(line, _LONGEST_LINE)) for line in text.split("\n"))
    return field(label, "\n".join(lines)) if text else []


def doubt_lines(notes: Sequence[str]) -> list[str]:
    return [line for each in notes for line in field("doubted", one_line(each))]


def details(run: Run, result: Result) -> list[str]:
    lines = field("reason", harmless(result.reason)) if result.reason else []
    for finding in result.findings:
        lines += finding_lines(run.requirements[finding.requirement], finding)
    if result.findings and result.case.waits and run.time_scale != 1:
        lines += field("note", "with --time-scale, the testee must honour PLUGWIRE_TIME_SCALE")
    lines += doubt_lines(result.doubted)
    lines += transcript_lines(result.transcript, {each.requirement for each in result.findings})
    # Plugins log to either stream. Standard output only matters when it is all there is.
    lines += output("stderr", result.stderr) or output("stdout", result.stdout)
    rerun = run.rerun(result.case) if result.case.covers else ""
    return lines + (field("rerun", one_line(rerun)) if rerun else [])
