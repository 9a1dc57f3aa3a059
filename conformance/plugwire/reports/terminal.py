"""Live progress, then the findings and the summary."""

import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from plugwire.engine.run import INTERRUPTED
from plugwire.engine.transcript import shorten
from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import Exit
from plugwire.reports.details import details
from plugwire.reports.summary import NOT_PICKED, OTHER_SHARD, Summary
from plugwire.reports.text import one_line

LABELS = {
    Outcome.PASSED: ("PASS", "green"),
    Outcome.FAILED: ("FAIL", "bold red"),
    Outcome.WARNED: ("WARN", "yellow"),
    Outcome.SKIPPED: ("SKIP", "dim"),
    Outcome.KNOWN: ("KNOWN", "cyan"),
    Outcome.ERROR: ("ERROR", "bold magenta"),
}
_VERDICTS = {
    Exit.FINE: ("no MUST is broken", "green"),
    Exit.FINDINGS: ("does not conform", "bold red"),
    Exit.NO_VERDICT: ("no verdict", "bold magenta"),
}


def verdict_of(summary: Summary) -> tuple[str, str]:
    """In words, and their style."""
    if summary.exit_code is Exit.FINE and summary.counts[Outcome.KNOWN]:
        return "no failure but the known ones", "cyan"
    failed = [each for each in summary.results if each.outcome is Outcome.FAILED]
    if failed and not any(each.findings for each in failed):
        return "the known failures are out of date", "bold red"
    return _VERDICTS[summary.exit_code]


def _heading(result: Result, rest: str = "") -> Text:
    return Text.assemble(LABELS[result.outcome], " ", one_line(result.case.id), (rest, "dim"))


class Terminal:
    def __init__(self) -> None:
        self._console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)

    @contextmanager
    def progress(self, total: int) -> Iterator[Callable[[Result], None]]:
        """Gives a function to call with each result as it comes."""
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        hidden = not self._console.is_terminal
        bar = Progress(*columns, console=self._console, transient=True, disable=hidden)
        task = bar.add_task("", total=total)

        errors_shown: set[str] = set()

        def show(result: Result) -> None:
            bar.advance(task)
            if result.outcome is Outcome.ERROR:
                if result.reason in errors_shown:
                    return
                errors_shown.add(result.reason)
            skipped = result.outcome is Outcome.SKIPPED
            rest = f": {one_line(result.reason)}" if skipped else f" ({result.seconds:.1f} s)"
            if result.doubted:
                first = one_line(shorten(result.doubted[0], 80))
                rest += f", run again since the runner stalled; at first: {first}"
            self._console.print(_heading(result, rest))

        with bar:
            yield show

    def _print_findings(self, summary: Summary) -> None:
        """One fault often fails many cases in the same way. It is told once."""
        groups: dict[tuple[Outcome, str], list[Result]] = {}
        for outcome in (Outcome.WARNED, Outcome.ERROR, Outcome.FAILED):
            for result in summary.results:
                if result.outcome is outcome and result.reason != INTERRUPTED:
                    cause = result.reason or _likeness(result)
                    groups.setdefault((outcome, cause), []).append(result)
        for group in groups.values():
            shown = next((each for each in group if each.stderr or each.stdout), group[0])
            self._console.print()
            self._console.print(_heading(shown))
            self._console.print("\n".join(details(summary.run, shown)))
            if others := [each.case.name for each in group if each is not shown]:
                listed = ", ".join(others[:3]) + (
                    f" and {len(others) - 3} more" if len(others) > 3 else ""
                )
                self._console.print(f"  likewise  {listed}")

    def _print_requirements(self, summary: Summary) -> None:
        console = self._console
        console.print(f"{len(summary.checked)} of {len(summary.applicable)} requirements checked")
        for obstacle, requirements in summary.unchecked.items() if summary.checked else ():
            if obstacle in (NOT_PICKED, OTHER_SHARD):
                console.print(f"  {len(requirements)} not checked, {obstacle}")
                continue
            line = (
                f"{len(requirements)} not checked, {one_line(obstacle)}: {', '.join(requirements)}"
            )
            console.print(
                textwrap.fill(
                    line, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
                )
            )

    def conclude(self, summary: Summary, *, with_requirements: bool = True) -> None:
        self._print_findings(summary)
        console = self._console
        console.print()
        if unfinished := sum(result.reason == INTERRUPTED for result in summary.results):
            console.print(f"Interrupted, with {unfinished} cases unfinished.")
        if with_requirements:
            self._print_requirements(summary)
        verdict, style = verdict_of(summary)
        subject = f"{summary.run.name} {summary.run.role}"
        console.print(
            Text.assemble(
                f"{subject}: ", (verdict, style), f" ({summary.tally} in {summary.seconds:.1f} s)"
            )
        )


def _likeness(result: Result) -> str:
    """Its findings, without the ids and ports that differ from case to case."""
    return re.sub(r"\d+", "", result.message)
