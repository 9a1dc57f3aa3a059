"""The report files that a command was asked for."""

from argparse import Namespace
from collections.abc import Callable

from plugwire import files
from plugwire.reports import html, machine
from plugwire.reports.summary import Summary

_KINDS = ("json", "junit", "html")


def write(arguments: Namespace, *renderers: Callable[[], str]) -> None:
    """`renderers` are for JSON, JUnit and HTML, as far as the command has them."""
    for kind, render in zip(_KINDS, renderers, strict=False):
        if path := getattr(arguments, kind, None):
            files.write_text(path, render())


def clear(arguments: Namespace) -> None:
    """Before a run, so that a bad path costs none, and an old report cannot pass for its own."""
    write(arguments, str, str, str)


def write_summary(arguments: Namespace, summary: Summary) -> None:
    write(
        arguments,
        lambda: machine.as_json(summary),
        lambda: machine.as_junit(summary),
        lambda: html.page(summary),
    )
