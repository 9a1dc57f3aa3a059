"""Live progress, then the findings and the summary."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import rich.console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from plugwire.engine.case import Case
from plugwire.engine.run import INTERRUPTED
from plugwire.engine.tally import REFUSED, SEEN, SUCCEEDED
from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import Exit
from plugwire.reports.details import details, doubt_lines
from plugwire.reports.summary import NOT_PICKED, OTHER_SHARD, Summary, by_cause
from plugwire.reports.text import one_line

LABELS = {
    Outcome.PASSED: ("PASS", "green"),
    Outcome.FAILED: ("FAIL", "bold red"),
    Outcome.WARNED: ("WARN", "yellow"),
    Outcome.SKIPPED: ("SKIP", "dim"),
    Outcome.KNOWN: ("KNOWN", "cyan"),
    Outcome.ERROR: ("ERROR", "bold magenta"),
}
_MOST_DOUBTS = 3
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


class Console(rich.console.Console):
    def __init__(self, *, soft_wrap: bool = False) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, soft_wrap=soft_wrap)

    def on_broken_pipe(self) -> None:
        """The library would exit with 1, which means findings."""
        raise BrokenPipeError


class Terminal:
    def __init__(self) -> None:
        self._console = Console(soft_wrap=True)

    @contextmanager
    def progress(self, total: int) -> Iterator[Callable[[Result], None]]:
        """Gives a function to call with each result as it comes."""
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        hidden = not self._console.is_terminal
        bar = Progress(*columns, console=self._console, transient=True, disable=hidden)
        task = bar.add_task("", total=total)

        errors_shown: set[str] = set()
        seen: set[Case] = set()

        def show(result: Result) -> None:
            seen.add(result.case)
            bar.update(task, completed=len(seen))
            if result.outcome is Outcome.ERROR:
                if result.reason in errors_shown:
                    return
                errors_shown.add(result.reason)
            skipped = result.outcome is Outcome.SKIPPED
            rest = f": {one_line(result.reason)}" if skipped else f" ({result.seconds:.1f} s)"
            rest += ", in doubt" if result.doubted else ""
            # The run notices that by itself, and ends as at Ctrl-C.
            with suppress(BrokenPipeError):
                self._console.print(_heading(result, rest))

        with bar:
            yield show

    def _print_findings(self, summary: Summary) -> None:
        told = [each for each in summary.results if each.reason != INTERRUPTED]
        order = (Outcome.WARNED, Outcome.ERROR, Outcome.FAILED)
        for group in by_cause(each for kind in order for each in told if each.outcome is kind):
            shown = next((each for each in group if each.stderr or each.stdout), group[0])
            self._console.print()
            self._console.print(_heading(shown))
            self._console.print("\n".join(details(summary.run, shown)))
            if others := [each.case.name for each in group if each is not shown]:
                listed = ", ".join(others[:3]) + (
                    f" and {len(others) - 3} more" if len(others) > 3 else ""
                )
                self._console.print(f"  likewise  {listed}")

    def _print_doubts(self, summary: Summary) -> None:
        """Those of a case that did not pass are among its details."""
        quiet = (Outcome.PASSED, Outcome.SKIPPED, Outcome.KNOWN)
        doubted = [each for each in summary.results if each.doubted and each.outcome in quiet]
        for result in doubted[:_MOST_DOUBTS]:
            self._console.print()
            self._console.print(_heading(result, ", when it was run again"))
            self._console.print("\n".join(doubt_lines(result.doubted)))
        if others := [each.case.name for each in doubted[_MOST_DOUBTS:]]:
            self._console.print(f"  and {len(others)} more: {one_line(', '.join(others))}")

    def _print_requirements(self, summary: Summary) -> None:
        console = self._console
        console.print(summary.coverage)
        partly = set(summary.partly_checked)
        for obstacle, ids in (
            summary.unchecked.items() if summary.checked or partly or summary.refused else ()
        ):
            for word, listed in (
                ("partly", [each for each in ids if each in partly]),
                ("not", [each for each in ids if each not in partly]),
            ):
                names = "" if obstacle in (NOT_PICKED, OTHER_SHARD) else f": {', '.join(listed)}"
                if listed:
                    self._print_item(f"{len(listed)} {word} checked, {one_line(obstacle)}{names}")

    def _print_item(self, line: str) -> None:
        self._console.print(
            textwrap.fill(
                line, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
            )
        )

    def _print_messages(self, summary: Summary) -> None:
        """Of a run that has left cases out, those that were never seen say nothing."""
        counts, is_whole = summary.messages, NOT_PICKED not in summary.left_out.values()
        if not (is_whole and any(each[SEEN] for each in counts.values())) and not summary.refused:
            return
        self._console.print("Messages")
        for name, each in counts.items():
            ends = [f"{each[end]} {end}" for end in (SUCCEEDED, REFUSED) if each[end]]
            if each[SEEN]:
                self._print_item(f"{one_line(name)}: {', '.join([f'{each[SEEN]} sent', *ends])}")
        if unseen := [name for name, each in counts.items() if not each[SEEN]]:
            self._print_item(f"never seen: {one_line(', '.join(unseen))}")
        if summary.refused:
            self._console.print("No request succeeded, so the testee was not seen to work.")

    def conclude(self, summary: Summary, *, with_requirements: bool = True) -> None:
        self._print_doubts(summary)
        self._print_findings(summary)
        console = self._console
        console.print()
        if unfinished := sum(result.reason == INTERRUPTED for result in summary.results):
            console.print(f"Interrupted, with {unfinished} cases unfinished.")
        if summary.run.assumed:
            console.print(
                "protocol.json has format 1, so this was assumed (see `plugwire upgrade`)"
            )
            for each in summary.run.assumed:
                self._print_item(one_line(each))
        if summary.unsupported:
            console.print("Used, and doing nothing in the stand-in for the editor")
            self._print_item(one_line(", ".join(summary.unsupported)))
        if with_requirements:
            self._print_messages(summary)
            self._print_requirements(summary)
        verdict, style = verdict_of(summary)
        subject = f"{summary.run.name} {summary.run.role}"
        console.print(
            Text.assemble(
                f"{subject}: ", (verdict, style), f" ({summary.tally} in {summary.seconds:.1f} s)"
            )
        )
