"""The two matrices of `plugwire versions`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import Exit
from plugwire.protocol import Protocol
from plugwire.reports import details, machine
from plugwire.reports.summary import Summary
from plugwire.reports.terminal import LABELS, Console
from plugwire.reports.text import one_line
from plugwire.suites.versions.meeting import Meeting
from plugwire.suites.versions.pairs import Fit, Pair
from plugwire.suites.versions.rows import Row

_STYLES = {Exit.FINE: "green", Exit.FINDINGS: "bold red", Exit.NO_VERDICT: "bold magenta"}
_VERDICTS = {
    Exit.FINE: "every pair behaves correctly",
    Exit.FINDINGS: "some pairs do not behave correctly",
    Exit.NO_VERDICT: "some pairs have no verdict",
}
_JUNIT_OUTCOMES = {
    Exit.FINE: Outcome.PASSED,
    Exit.FINDINGS: Outcome.FAILED,
    Exit.NO_VERDICT: Outcome.ERROR,
}


def _console() -> Console:
    console = Console()
    if not console.is_terminal:
        console.width = 160
    return console


def _table(*columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(one_line(column)), overflow="fold")
    return table


def _row(result: Result, rows: Sequence[Row], meeting: Meeting | None) -> dict[str, Any]:
    duty = next((row.duty.value for row in rows if row.name == result.case.name), None)
    seen = result.findings[0].received if result.findings else result.reason
    return {
        "peer": result.case.name,
        "version": None if meeting is None or meeting.offered is None else str(meeting.offered),
        "required": duty or ", ".join(result.case.covers),
        "happened": meeting.story if meeting else seen.partition("\n")[0],
        "outcome": result.outcome.value,
        "requirements": [each.requirement for each in result.findings] or list(result.case.covers),
    }


def print_rows(summary: Summary, rows: Sequence[Row], meetings: Mapping[str, Meeting]) -> None:
    if (
        all(each.outcome in (Outcome.SKIPPED, Outcome.ERROR) for each in summary.results)
        and not meetings
    ):
        # Each row would say the same. Errors are told below, with their details.
        for reason, _ in summary.skips:
            _console().print(one_line(reason), soft_wrap=True)
        return
    table = _table("peer", "version", "required", "happened", "")
    for result in summary.results:
        row = _row(result, rows, meetings.get(result.case.name))
        cells = (
            row["peer"].replace("-", " "),
            row["version"] or "-",
            row["required"],
            row["happened"],
        )
        table.add_row(*(Text(one_line(cell)) for cell in cells), Text(*LABELS[result.outcome]))
    _console().print(table)


def rows_as_json(summary: Summary, rows: Sequence[Row], meetings: Mapping[str, Meeting]) -> str:
    shown = [_row(result, rows, meetings.get(result.case.name)) for result in summary.results]
    return machine.as_json(summary, rows=shown)


def exit_code(pairs: Sequence[Pair]) -> Exit:
    codes = {pair.exit_code for pair in pairs}
    return Exit.FINDINGS if Exit.FINDINGS in codes else max(codes)


def _name(pair: Pair) -> str:
    return f"{pair.plugin.label} with {pair.host.label}"


def _result(pair: Pair) -> Text:
    """A log has no colours, so the words must tell a failure."""
    is_wrong = pair.fit is Fit.REFUSED and pair.exit_code is not Exit.FINE
    return Text("wrongly refused" if is_wrong else pair.fit.value, _STYLES[pair.exit_code])


def _story(pair: Pair) -> list[str]:
    lines = details.field("reason", one_line(pair.message))
    if pair.versions:
        stated = ", ".join(f"{role} {version}" for role, version in sorted(pair.versions.items()))
        lines += details.field("versions", one_line(stated))
    lines += details.doubt_lines(pair.doubted)
    lines += details.transcript_lines(pair.transcript)
    for role, text in pair.stderr.items():
        lines += details.output(role, text)
    return lines


def print_pairs(pairs: Sequence[Pair]) -> None:
    hosts = list(dict.fromkeys(pair.host.label for pair in pairs))
    table = _table("plugin \\ host", *hosts)
    for start in range(0, len(pairs), len(hosts)):
        row = pairs[start : start + len(hosts)]
        table.add_row(Text(one_line(row[0].plugin.label)), *map(_result, row))
    console = _console()
    console.print(table)
    console.print()
    for pair in sorted(pairs, key=lambda each: each.exit_code is not Exit.FINE):
        heading = Text.assemble(_result(pair), f": {one_line(_name(pair))}")
        if pair.exit_code is Exit.FINE:
            heading.append(f" ({one_line(pair.message)})")
            console.print(heading, *details.doubt_lines(pair.doubted), sep="\n", soft_wrap=True)
        else:
            console.print(Text("\n") + heading, *_story(pair), sep="\n", soft_wrap=True)
    counts = Counter(_result(pair).plain for pair in pairs)
    tally = ", ".join(f"{result}: {count}" for result, count in counts.items())
    code = exit_code(pairs)
    console.print(Text.assemble("\n", (_VERDICTS[code], _STYLES[code]), f" ({tally})"))


def pairs_as_json(protocol: Protocol, pairs: Sequence[Pair]) -> str:
    report = {
        "format": machine.FORMAT,
        "profile": f"{protocol.name}@{protocol.major}",
        "exit_code": int(exit_code(pairs)),
        "pairs": [
            {
                "host": pair.host.label,
                "plugin": pair.plugin.label,
                "outcome": pair.fit.value,
                "exit_code": int(pair.exit_code),
                "message": pair.message,
                "versions": pair.versions,
                "doubted": pair.doubted,
                "seconds": round(pair.seconds, 3),
                "transcript": [asdict(line) for line in pair.transcript.lines()],
            }
            for pair in pairs
        ],
    }
    return json.dumps(report, indent=1) + "\n"


def pairs_as_junit(protocol: Protocol, pairs: Sequence[Pair]) -> str:
    entries = [
        machine.Entry(
            one_line(_name(pair)),
            _JUNIT_OUTCOMES[pair.exit_code],
            pair.message,
            _story(pair),
            pair.seconds,
            bool(pair.doubted),
        )
        for pair in pairs
    ]
    return machine.junit(f"{protocol.name}.pairs", entries, sum(pair.seconds for pair in pairs))
