"""Annotations and a step summary, when the run is a step of GitHub Actions."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

from plugwire.engine.verdict import Outcome, Result
from plugwire.reports.details import details
from plugwire.reports.summary import Summary, by_cause
from plugwire.reports.terminal import LABELS, verdict_of
from plugwire.reports.text import harmless

_ERRORS = (Outcome.FAILED, Outcome.ERROR)
_MOST_ANNOTATIONS = 10
_MOST_SHOWN = 50
"""A step's summary may have 1 MiB."""


def _is_active() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@contextmanager
def no_commands() -> Iterator[None]:
    """GitHub obeys commands in a step's output, and a testee's text is shown there."""
    token = secrets.token_hex(16)
    if _is_active():
        print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        if _is_active():
            print(f"::{token}::", flush=True)


def _data(text: str) -> str:
    return harmless(text).replace("%", "%25").replace("\n", "%0A")


def _markup(text: str) -> str:
    """A blank line would end the HTML, and Markdown would be read after it."""
    return escape(harmless(text)).replace("\n", "&#10;")


def _section(summary: Summary, result: Result) -> str:
    title = _markup(f"{LABELS[result.outcome][0]} {result.case.id}")
    story = _markup("\n".join(details(summary.run, result)))
    return f"<details><summary>{title}</summary><pre>{story}</pre></details>"


def _step_summary(summary: Summary, notable: list[Result]) -> str:
    run = summary.run
    shard = f", shard {run.shard[0]} of {run.shard[1]}" if run.shard else ""
    parts = [
        f"<h3>{_markup(f'{run.subject}{shard}: {verdict_of(summary)[0]}')}</h3>",
        f"<p>{summary.tally}; {summary.coverage}.</p>",
        *(_section(summary, result) for result in notable[:_MOST_SHOWN]),
    ]
    if len(notable) > _MOST_SHOWN:
        parts.append(f"<p>The log has {len(notable) - _MOST_SHOWN} more.</p>")
    return "\n".join(parts) + "\n\n"


def _annotate(level: str, results: list[Result]) -> None:
    """GitHub drops all but ten of a level, so cases with one fault share an annotation."""
    groups = [
        (
            group[0].case.id + (f" and {len(group) - 1} more" if group[1:] else ""),
            "\n".join(filter(None, (group[0].message, *group[0].doubted))),
        )
        for group in by_cause(results)
    ]
    if len(groups) > _MOST_ANNOTATIONS:
        rest = [title for title, _ in groups[_MOST_ANNOTATIONS - 1 :]]
        groups[_MOST_ANNOTATIONS - 1 :] = [(f"{len(rest)} more findings", "\n".join(rest))]
    for title, text in groups:
        print(
            f"::{level} title={_data(title).replace(':', '%3A').replace(',', '%2C')}::{_data(text)}"
        )


def annotate(summary: Summary) -> None:
    if not _is_active():
        return
    results = summary.results
    errors = [each for outcome in _ERRORS for each in results if each.outcome is outcome]
    others = (each for each in results if each.outcome not in _ERRORS)
    warnings = [each for each in others if each.outcome is Outcome.WARNED or each.doubted]
    _annotate("error", errors)
    _annotate("warning", warnings)
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(name).open("a", encoding="utf-8") as file:
                file.write(_step_summary(summary, errors + warnings))
        except OSError as error:
            print(f"plugwire: cannot add to the step summary: {error.strerror}", file=sys.stderr)
