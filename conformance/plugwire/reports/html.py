"""--html: one page that needs no other file and runs no script."""

from html import escape
from pathlib import Path

from plugwire.engine import transcript
from plugwire.engine.verdict import Outcome, Result
from plugwire.reports.summary import Summary
from plugwire.reports.terminal import LABELS, verdict_of
from plugwire.reports.text import harmless, one_line

_WORST_FIRST = (
    Outcome.FAILED,
    Outcome.ERROR,
    Outcome.WARNED,
    Outcome.KNOWN,
    Outcome.SKIPPED,
    Outcome.PASSED,
)
_ARROWS = {
    transcript.SENT: "wire right",
    transcript.RECEIVED: "wire left",
    transcript.ACTION: "driver left",
    transcript.REPORT: "driver right",
}
BEGINNING = """\
<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\
"""


def _text(text: str) -> str:
    return escape(harmless(text))


def _prose(text: str) -> str:
    """A requirement's text, which is Markdown with nothing but code spans."""
    parts = _text(text).split("`")
    return "".join(f"<code>{part}</code>" if at % 2 else part for at, part in enumerate(parts))


def _badge(outcome: Outcome) -> str:
    return f'<span class="badge {outcome.value}">{LABELS[outcome][0]}</span>'


def _diagram(result: Result, role: str) -> str:
    rows = []
    for line in result.transcript.lines():
        many = line.connection and result.transcript.connections > 1
        label = escape(f"#{line.connection} " * bool(many) + one_line(line.text))
        rows.append(
            f'<time>{line.ms} ms</time><p class="{_ARROWS.get(line.direction, "note")}">{label}</p>'
        )
    heads = f"<header><b>driver</b><b>runner</b><b>{_text(role)}</b></header>"
    return f'<div class="diagram">{heads}{"".join(rows)}</div>' if rows else ""


def _case(summary: Summary, number: int, result: Result) -> str:
    facts = [("about", _text(result.case.summary)), ("reason", _text(result.reason))]
    for finding in result.findings:
        rule = summary.run.requirements[finding.requirement]
        facts += [
            ("rule", f"<b>{_text(rule.id)}</b> {_prose(rule.text)}"),
            ("expected", _text(finding.expected)),
            ("received", _text(finding.received)),
        ]
    facts += [("doubted", _text(each)) for each in result.doubted]
    facts.append(("rerun", _text(summary.run.rerun(result.case)) if result.case.covers else ""))
    listed = "".join(f"<dt>{name}</dt><dd>{value}</dd>" for name, value in facts if value)
    output = result.stderr or result.stdout
    printed = f"<pre>{_text(output)}</pre>" if output else ""
    is_open = " open" * bool(result.doubted or result.outcome in (Outcome.FAILED, Outcome.ERROR))
    return (
        f"<details{is_open}><summary>{_badge(result.outcome)} {_text(result.case.name)} "
        f'<small>{result.seconds:.1f} s</small></summary><dl id="case-{number}">{listed}</dl>'
        f"{_diagram(result, summary.run.role)}{printed}</details>"
    )


def _requirement(summary: Summary, id: str, results: list[Result]) -> tuple[int, str]:
    """Its row, and how bad it is."""
    rule = summary.run.requirements[id]
    breaking = [each for each in results if any(found.requirement == id for found in each.findings)]
    outcome = Outcome.PASSED if id in summary.checked else Outcome.SKIPPED
    outcome = min((each.outcome for each in breaking), key=_WORST_FIRST.index, default=outcome)
    links = "".join(
        f'<a class="dot {each.outcome.value}" href="#case-{number}" '
        f'title="{_text(each.case.name)}: {each.outcome.value}">{LABELS[each.outcome][0][0]}</a>'
        for number, each in enumerate(results)
        if id in each.case.covers or any(each is other for other in breaking)
    )
    why = next((why for why, ids in summary.unchecked.items() if id in ids), "")
    extent = "Partly" if id in summary.partly_checked else "Not"
    note = f"<br><small>{extent} checked: {_text(why)}</small>" if why else ""
    return _WORST_FIRST.index(outcome), (
        f"<tr><td>{_badge(outcome)}</td><th>{_text(id)}<br><small>{_text(rule.level)}, "
        f"{_text(rule.origin)}</small></th><td>{_prose(rule.text)}{note}</td><td>{links}</td></tr>"
    )


def _messages(summary: Summary) -> list[str]:
    rows = [
        f"<tr><th>{_text(name)}</th>{''.join(f'<td>{each}</td>' for each in counts.values())}</tr>"
        for name, counts in summary.messages.items()
    ]
    head = (
        "<h2>Messages</h2><table><tr><td></td><th>sent</th><th>succeeded</th><th>refused</th></tr>"
    )
    return [head, *rows, "</table>"] if summary.traffic else []


def page(summary: Summary) -> str:
    results = sorted(summary.results, key=lambda each: _WORST_FIRST.index(each.outcome))
    rows = sorted(
        (_requirement(summary, id, results) for id in summary.applicable), key=lambda row: row[0]
    )
    title = _text(f"{summary.run.name} {summary.run.role}: {verdict_of(summary)[0]}")
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    return "\n".join(
        [
            BEGINNING,
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{style}</style><h1>{title}</h1>",
            f"<p>{summary.tally} in {summary.seconds:.1f} s. {len(summary.checked)} of "
            f'{len(summary.applicable)} <a href="#requirements">requirements</a> checked.</p>',
            *_messages(summary),
            f"<p>Used, and doing nothing in the stand-in for the editor: "
            f"{_text(', '.join(summary.unsupported))}</p>" * bool(summary.unsupported),
            "<h2>Cases</h2>",
            *(_case(summary, number, result) for number, result in enumerate(results)),
            '<h2 id="requirements">Requirements</h2><table>',
            *(row for _, row in rows),
            "</table></html>\n",
        ]
    )
