"""The report files that a command was asked for."""

import contextlib
import json
import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from plugwire import options, saving
from plugwire.errors import UsageError
from plugwire.reports import html, machine
from plugwire.reports.summary import Summary

_JUNIT = re.compile(r"(<\?xml[^>]*>)?\s*<testsuites?\b")


def _is_report(text: str) -> bool:
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        return bool(json.loads(text).keys() >= {"format", "exit_code"})
    return text.startswith(html.BEGINNING) or _JUNIT.match(text) is not None


_REPORT = saving.Kind("Plugwire report", _is_report)


def _paths(arguments: Namespace) -> dict[str, Path]:
    return {kind: path for kind in options.REPORTS if (path := getattr(arguments, kind, None))}


def check(arguments: Namespace) -> None:
    """Before a run, so that a bad path costs none."""
    kinds: dict[str, str] = {}
    for kind, path in _paths(arguments).items():
        saving.check(path, _REPORT)
        other = kinds.setdefault(os.path.realpath(path), kind)
        if other != kind and not saving.is_stream(path):
            raise UsageError(f"--{other} and --{kind} name the same file, {path}")


@contextlib.contextmanager
def written(arguments: Namespace, *renderers: Callable[[], str]) -> Iterator[None]:
    """Around telling the terminal, so that neither is lost because the other fails.

    `renderers` are for JSON, JUnit and HTML, as far as the command has them.
    """
    by_kind = dict(zip(options.REPORTS, renderers, strict=False))
    try:
        yield
    finally:
        for kind, path in _paths(arguments).items():
            saving.save(path, by_kind[kind](), _REPORT)


def summary_written(
    arguments: Namespace, summary: Summary
) -> contextlib.AbstractContextManager[None]:
    return written(
        arguments,
        lambda: machine.as_json(summary),
        lambda: machine.as_junit(summary),
        lambda: html.page(summary),
    )
