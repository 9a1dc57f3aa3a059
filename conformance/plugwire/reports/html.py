"""--html: one page that needs no other file and runs no script."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from plugwire.engine import transcript
from plugwire.engine.tally import REFUSED, SEEN, SUCCEEDED
from plugwire.engine.transcript import Line
from plugwire.engine.verdict import Finding, Outcome, Result
from plugwire.reports import layout
from plugwire.reports.summary import WORST_FIRST, Summary, by_cause, counted
from plugwire.reports.terminal import LABELS, UNSUPPORTED, verdict_of
from plugwire.reports.text import harmless, one_line

BEGINNING = """\
<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\
"""
_SOURCE = re.compile(r" See (https://\S+)$")
_WIDTH = 90
_LEAD_IN = 8
_MOST_LINKS = 4
_MOST_UNSEEN = 8


def _text(text: str) -> str:
    return escape(harmless(text))


def _prose(text: str) -> str:
    """A requirement's text, which is Markdown with nothing but code spans."""
    parts = _text(text).split("`")
    return "".join(f"<code>{part}</code>" if at % 2 else part for at, part in enumerate(parts))


def _rule_text(text: str) -> str:
    """Only a specification's text gets a link, and never a testee's."""
    words, url = _SOURCE.split(text)[:2] if _SOURCE.search(text) else (text, "")
    return _prose(words) + f' <a href="{_text(url)}">See the specification.</a>' * bool(url)


def _badge(outcome: Outcome) -> str:
    return f'<span class="badge {outcome.value}">{LABELS[outcome][0]}</span>'


def _fold(title: str, parts: Iterable[str], *, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{title}</summary>{''.join(parts)}</details>"


def _facts(facts: Iterable[tuple[str, str]], id: str = "") -> str:
    listed = "".join(f"<dt>{name}</dt><dd>{value}</dd>" for name, value in facts if value)
    return f'<dl id="{id}">{listed}</dl>' if id else f"<dl>{listed}</dl>"


def _code(text: str) -> str:
    return f"<code>{_text(text)}</code>" if text else ""


def _difference(finding: Finding) -> list[tuple[str, str]]:
    return [("expected", _code(finding.expected)), ("received", _code(finding.received))]


def _line(line: Line, role: str, is_numbered: bool) -> str:
    kind, who = {
        transcript.SENT: ("sent", f"to {role}"),
        transcript.RECEIVED: ("received", f"from {role}"),
        transcript.ACTION: ("driver", "to driver"),
        transcript.REPORT: ("driver", "from driver"),
    }.get(line.direction, ("note", ""))
    number = f" #{line.connection}" * (is_numbered and bool(line.connection))
    text = escape("\n".join(map(one_line, layout.json(line.text, _WIDTH))))
    mark = f"<mark>{_text(line.breaks)}</mark>" * bool(line.breaks)
    return (
        f'<div class="line {kind}{" offending" * bool(mark)}"><time>{line.ms} ms</time>'
        f"<b>{_text(who + number)}</b><pre>{text}{mark}</pre></div>"
    )


def _transcript(result: Result, role: str) -> str:
    is_numbered = result.transcript.connections > 1
    parts = list(layout.folded(result.transcript.lines()))
    rows = [
        _line(part, role, is_numbered)
        if isinstance(part, Line)
        else _fold(
            f"{counted(len(part), 'line')} of the driver's",
            (_line(each, role, is_numbered) for each in part),
        )
        for part in parts
    ]
    marks = (at for at, part in enumerate(parts) if isinstance(part, Line) and part.breaks)
    if (early := next(marks, 0) - _LEAD_IN) > 1:
        rows[:early] = [_fold("earlier lines", rows[:early])]
    return f'<div class="transcript">{"".join(rows)}</div>'


class _Page:
    def __init__(self, summary: Summary) -> None:
        self.summary, self.run = summary, summary.run
        self.anchors = {id(each): f"case-{at}" for at, each in enumerate(summary.worst_first)}
        self.examples = {id(results[0]) for results in summary.broken.values()}

    def head(self, title: str) -> str:
        summary = self.summary
        counts = " ".join(
            f'<span class="badge {each.value}">{summary.counts[each]} {each.value}</span>'
            for each in WORST_FIRST
            if summary.counts[each]
        )
        date = self.run.date.replace("T", " ").replace("Z", " UTC")
        facts = [
            ("testee", _code(self.run.testee)),
            ("date", _text(date)),
            ("cases", f"{counts} in {summary.seconds:.1f} s"),
            ("clock", _text("; ".join(summary.clocks))),
            ("rules", f'<a href="#requirements">{summary.coverage}</a>'),
        ]
        kind = summary.exit_code.name.lower()
        return f'<header class="{kind}"><h1>{title}</h1>{_facts(facts)}</header>'

    def links(self, results: Sequence[Result]) -> str:
        links = [
            f'<a href="#{self.anchors[id(each)]}">{_text(each.case.name)}</a>' for each in results
        ]
        rest = links[_MOST_LINKS:]
        return ", ".join(links[:_MOST_LINKS]) + _fold(f"{len(rest)} more", ", ".join(rest)) * bool(
            rest
        )

    def broken(self) -> list[str]:
        cards = []
        for rule_id, results in self.summary.broken.items():
            rule, outcome = (
                self.run.requirements[rule_id],
                self.summary.outcome_of(rule_id, results),
            )
            finding = next(each for each in results[0].findings if each.requirement == rule_id)
            facts = [*_difference(finding), (counted(len(results), "case"), self.links(results))]
            cards.append(
                f"<article><h3>{_badge(outcome)} {_text(rule_id)} "
                f"<small>{_text(rule.level)}, {_text(rule.page)}</small></h3>"
                f"<p>{_rule_text(rule.text)}</p>{_facts(facts)}</article>"
            )
        return ["<h2>Broken rules</h2>", *cards] if cards else []

    def unjudged(self) -> list[str]:
        errors = (each for each in self.summary.results if each.outcome is Outcome.ERROR)
        cards = [
            f"<article><p>{_badge(Outcome.ERROR)} {_prose(group[0].reason)}</p>"
            f"{_facts([(counted(len(group), 'case'), self.links(group))])}</article>"
            for group in by_cause(errors)
        ]
        return ["<h2>Without a verdict</h2>", *cards] if cards else []

    def messages(self) -> list[str]:
        seen, unseen = [], []
        for name, counts in self.summary.messages.items():
            sender = self.run.called(self.run.messages[name])
            start = f"<tr><th>{_code(name)}</th><td>{_text(sender)}</td>"
            cells = "".join(f"<td>{counts[end] or '-'}</td>" for end in (SEEN, SUCCEEDED, REFUSED))
            if not counts[SEEN]:
                unseen.append((name, f'{start}<td colspan="3" class="lack">never seen</td></tr>'))
            elif counts[REFUSED] and not counts[SUCCEEDED]:
                seen.append(start.replace("<tr>", '<tr class="lack">') + f"{cells}</tr>")
            else:
                seen.append(f"{start}{cells}</tr>")
        is_long = len(unseen) > _MOST_UNSEEN
        heads = "".join(f"<th>{each}</th>" for each in ("", "from", "sent", SUCCEEDED, REFUSED))
        rows = "".join([*seen, *(row for _, row in unseen if not is_long)])
        names = ", ".join(_code(name) for name, _ in unseen)
        return [
            f'<h2>Messages</h2><table class="messages"><tr>{heads}</tr>{rows}</table>',
            _fold(f"{len(unseen)} never seen", [names]) * is_long,
            "<p>No request succeeded, so the testee was not seen to work.</p>"
            * bool(self.summary.refused),
        ] * bool(seen)

    def case(self, result: Result) -> str:
        facts = [("about", _prose(result.case.summary)), ("reason", _prose(result.reason))]
        for finding in result.findings:
            facts += [("breaks", f"<b>{_text(finding.requirement)}</b>"), *_difference(finding)]
        facts += [("doubted", _code(each)) for each in result.doubted]
        facts.append(("rerun", _code(self.run.rerun(result.case)) if result.case.covers else ""))
        output = result.stderr or result.stdout
        parts = [
            _facts(facts, self.anchors[id(result)]),
            _transcript(result, self.run.called(self.run.role)),
            _fold("What it printed", [f"<pre>{_text(output)}</pre>"], is_open=not result.completed)
            * bool(output),
        ]
        doubt = ", in doubt" * bool(result.doubted)
        title = f"{_text(result.case.name)} <small>{result.seconds:.1f} s{doubt}</small>"
        is_open = id(result) in self.examples and result.outcome is Outcome.FAILED
        return _fold(f"{_badge(result.outcome)} {title}", parts, is_open=is_open)

    def cases(self) -> list[str]:
        results = [each for each in self.summary.worst_first if each.outcome is not Outcome.SKIPPED]
        passed = [each for each in results if each.outcome is Outcome.PASSED and not each.doubted]
        groups = [(group, f": {_prose(reason)}") for reason, group in self.summary.skips]
        return [
            "<h2>Cases</h2>",
            *(
                self.case(each)
                for each in results
                if each.outcome is not Outcome.PASSED or each.doubted
            ),
            *(
                _fold(
                    f"{_badge(group[0].outcome)} {counted(len(group), 'case')}{why}",
                    map(self.case, group),
                )
                for group, why in [*groups, (passed, "")]
                if group
            ),
        ]

    def requirements(self) -> list[str]:
        summary, rows = self.summary, []
        obstacles = {each: why for why, ids in summary.unchecked.items() for each in ids}
        covering: dict[str, list[Result]] = {}
        for result in summary.worst_first:
            for rule_id in result.case.covers:
                covering.setdefault(rule_id, []).append(result)
        for rule_id in (each for each in summary.applicable if each not in summary.broken):
            rule, why = self.run.requirements[rule_id], obstacles.get(rule_id)
            extent = "partly" if rule_id in summary.partly_checked else "not"
            facts = [(f"{extent} checked", _prose(why or ""))]
            facts.append(("cases", self.links(covering.get(rule_id, []))))
            title = f"{_badge(Outcome.SKIPPED if why else Outcome.PASSED)} {_text(rule_id)}"
            title += f" <small>{_text(rule.level)}, {_text(rule.origin)}</small>"
            rows.append((not why, _fold(title, [f"<p>{_rule_text(rule.text)}</p>", _facts(facts)])))
        kept = [row for is_kept, row in rows if is_kept]
        others = [row for is_kept, row in rows if not is_kept]
        return [
            '<h2 id="requirements">The other requirements</h2>',
            _fold(f"{_badge(Outcome.SKIPPED)} {len(others)} not wholly checked", others)
            * bool(others),
            _fold(f"{_badge(Outcome.PASSED)} {len(kept)} kept", kept) * bool(kept),
        ]


def page(summary: Summary) -> str:
    parts = _Page(summary)
    title = _text(f"{summary.run.subject}: {verdict_of(summary)[0]}")
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    unsupported = ", ".join(map(_code, summary.unsupported))
    return "\n".join(
        [
            BEGINNING,
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{style}</style>",
            parts.head(title),
            *parts.broken(),
            *parts.unjudged(),
            *parts.messages(),
            f"<p>{UNSUPPORTED}: {unsupported}</p>" * bool(unsupported),
            *parts.cases(),
            *parts.requirements(),
            "</html>\n",
        ]
    )
