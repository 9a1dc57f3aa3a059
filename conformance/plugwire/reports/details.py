"""One result as a complete bug report: rule, difference, transcript and how to run it again."""

import textwrap
from collections.abc import Sequence

from plugwire.engine.transcript import Transcript, shorten
from plugwire.engine.verdict import Finding, Result
from plugwire.reports.summary import Run
from plugwire.reports.text import harmless, one_line
from plugwire.spec import Requirement

_INDENT = " " * 12
_TRANSCRIPT_LINES = 30


def field(label: str, text: str) -> list[str]:
    first, *rest = text.split("\n")
    return [f"  {label:<10}{first}", *(_INDENT + line for line in rest)]


def finding_lines(rule: Requirement, finding: Finding) -> list[str]:
    return [
        *field("rule", textwrap.fill(f"{rule.id} ({rule.page}): {rule.text}", 88)),
        *field("expected", one_line(finding.expected)),
        *field("received", one_line(finding.received)),
    ]


def transcript_lines(record: Transcript) -> list[str]:
    lines = []
    for line in record.lines(_TRANSCRIPT_LINES):
        number = f"#{line.connection} " if line.connection and record.connections > 1 else ""
        lines.append(
            f"{line.ms:>6} ms   {line.direction:<16}  {number}{one_line(shorten(line.text, 200))}"
        )
    return lines


def output(label: str, text: str) -> list[str]:
    lines = (harmless(shorten(line, 200)) for line in text.split("\n"))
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
    lines += transcript_lines(result.transcript)
    # Plugins log to either stream. Standard output only matters when it is all there is.
    lines += output("stderr", result.stderr) or output("stdout", result.stdout)
    rerun = run.rerun(result.case) if result.case.covers else ""
    return lines + (field("rerun", one_line(rerun)) if rerun else [])
