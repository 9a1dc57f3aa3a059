"""One result as a complete bug report: rule, difference, transcript and how to run it again."""

import textwrap

from plugwire.engine.transcript import Transcript, shorten
from plugwire.engine.verdict import Result
from plugwire.reports.summary import Run
from plugwire.reports.text import harmless, one_line

_INDENT = " " * 12
_TRANSCRIPT_LINES = 30


def _field(label: str, text: str) -> list[str]:
    first, *rest = text.split("\n")
    return [f"  {label:<10}{first}", *(_INDENT + line for line in rest)]


def _transcript(record: Transcript) -> list[str]:
    lines = []
    for line in record.lines(_TRANSCRIPT_LINES):
        number = f"#{line.connection} " if line.connection and record.connections > 1 else ""
        lines.append(
            f"{line.ms:>6} ms   {line.direction:<16}  {number}{one_line(shorten(line.text, 200))}"
        )
    return lines


def details(run: Run, result: Result) -> list[str]:
    lines = _field("reason", harmless(result.reason)) if result.reason else []
    for finding in result.findings:
        rule = run.profile.requirements[finding.requirement]
        lines += _field("rule", textwrap.fill(f"{rule.id} ({rule.page}): {rule.text}", 88))
        lines += _field("expected", one_line(finding.expected))
        lines += _field("received", one_line(finding.received))
    if result.findings and result.case.waits and run.time_scale != 1:
        lines += _field("note", "with --time-scale, the testee must honour PLUGWIRE_TIME_SCALE")
    lines += _transcript(result.transcript)
    # Plugins log to either stream. Standard output only matters when it is all there is.
    label, output = ("stderr", result.stderr) if result.stderr else ("stdout", result.stdout)
    if output:
        lines += _field(
            label, "\n".join(harmless(shorten(line, 200)) for line in output.split("\n"))
        )
    return lines + _field("rerun", one_line(run.rerun(result.case)))
