"""Live progress, then the findings and the summary."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import rich.console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from plugwire.engine.case import Case
from plugwire.engine.run import INTERRUPTED
from plugwire.engine.tally import REFUSED, SEEN, SUCCEEDED
from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import Exit
from plugwire.reports.details import details, doubt_lines, field
from plugwire.reports.summary import (
    NOT_PICKED,
    OTHER_SHARD,
    WORST_FIRST,
    Summary,
    by_cause,
    counted,
    general_reason,
)
from plugwire.reports.text import cut, one_line
from plugwire.spec import Requirement

LABELS = {
    Outcome.PASSED: ("PASS", "green"),
    Outcome.FAILED: ("FAIL", "bold red"),
    Outcome.WARNED: ("WARN", "yellow"),
    Outcome.SKIPPED: ("SKIP", "dim"),
    Outcome.KNOWN: ("KNOWN", "cyan"),
    Outcome.ERROR: ("ERROR", "bold magenta"),
}
UNSUPPORTED = "Used, and doing nothing in the stand-in for the editor"
_TOLD = (Outcome.FAILED, Outcome.ERROR, Outcome.WARNED)
_UNJUDGED = (Outcome.SKIPPED, Outcome.ERROR)
_MOST_DOUBTS = 3
_MOST_NAMES = 3
_MOST_CAUSES = 5
_MANY = 3
_END_OF_SENTENCE = re.compile(r"\.(?= [A-Z])")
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


def _names(results: Sequence[Result]) -> str:
    named = one_line(", ".join(each.case.name for each in results[:_MOST_NAMES]))
    return named + f" and {len(results) - _MOST_NAMES} more" * (len(results) > _MOST_NAMES)


def _gist(rule: Requirement) -> str:
    """Up to its last MUST or SHOULD, in whole sentences. Reasons and links follow those."""
    last = max(map(rule.text.rfind, ("MUST", "SHOULD")))
    end = _END_OF_SENTENCE.search(rule.text, last) if last >= 0 else None
    return rule.text[: end.end()] if end else rule.text


def _without_background(results: Sequence[Result]) -> list[Result]:
    """A rule that many cases break by itself is left out where a case breaks another too."""
    rules = [{each.requirement for each in result.findings} for result in results]
    alone = Counter(id for each in rules if len(each) == 1 for id in each)
    return [
        replace(each, findings=rest)
        if (rest := [one for one in each.findings if alone[one.requirement] < _MANY])
        else each
        for each in results
    ]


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
        """Gives a function to call with each result as it comes.

        A terminal shows a bar that goes away, so that the report is the first thing on it.
        A log gets a line for each case, but only one for each reason to skip or give up.
        """
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}"
        is_live = self._console.is_terminal
        bar = Progress(*columns, console=self._console, transient=True, disable=not is_live)
        task = bar.add_task("", total=total)
        reasons: set[str] = set()
        outcomes: dict[Case, Outcome] = {}

        def show(result: Result) -> None:
            outcomes[result.case] = result.outcome
            counts = Counter(outcomes.values()).items()
            so_far = ", ".join(f"{count} {each.value}" for each, count in counts)
            bar.update(task, completed=len(outcomes), description=so_far)
            if is_live or (general_reason(result) in reasons and result.outcome in _UNJUDGED):
                return
            reasons.add(general_reason(result))
            skipped = result.outcome is Outcome.SKIPPED
            rest = f": {one_line(result.reason)}" if skipped else f" ({result.seconds:.1f} s)"
            rest += ", in doubt" if result.doubted else ""
            # The run notices that by itself, and ends as at Ctrl-C.
            with suppress(BrokenPipeError):
                self._console.print(_heading(result, rest))

        with bar:
            yield show

    def _print_title(self, title: str) -> None:
        self._console.print()
        self._console.print(title, style="bold")

    def _print_broken(self, summary: Summary) -> None:
        if summary.broken:
            self._print_title("Broken rules")
        for id, results in summary.broken.items():
            label, style = LABELS[summary.outcome_of(id, results)]
            count = counted(len(results), "case")
            row = "  ", (f"{label:<5}", style), f" {one_line(id)}  ", (count, "dim")
            self._console.print(Text.assemble(*row))
            self._print_wrapped(_gist(summary.run.requirements[id]), 8, 8)

    def _print_story(self, summary: Summary, first: Result, others: Sequence[Result]) -> None:
        self._console.print()
        self._console.print(_heading(first))
        for line in details(summary.run, first):
            self._console.print(line, style=LABELS[first.outcome][1] if line[:1] == ">" else None)
        groups = by_cause([first, *others])
        if alike := groups[0][1:]:
            self._console.print(f"  likewise  {_names(alike)}")
        for group in groups[1:_MOST_CAUSES]:
            told = (cut(one_line(each), 200) for each in group[0].message.split("\n"))
            self._console.print("\n".join(field("also", "\n".join([_names(group), *told]))))
        if rest := [each for group in groups[_MOST_CAUSES:] for each in group]:
            self._console.print(f"  also      {_names(rest)}")

    def _print_findings(self, summary: Summary) -> None:
        """Each rule is told once, with the first case that breaks it. The worst come last."""
        results = _without_background(
            [each for each in summary.worst_first if each.reason != INTERRUPTED]
        )
        stories = by_cause(each for each in results if each.outcome in _TOLD and not each.findings)
        by_rule: dict[str, list[Result]] = {}
        for result in (each for each in results if each.outcome in _TOLD and each.findings):
            ids = [each.requirement for each in result.findings]
            if all(id in by_rule for id in ids):
                by_rule[ids[0]].append(result)
            else:
                stories.append([result])
                by_rule = dict.fromkeys(ids, stories[-1]) | by_rule
        for story in sorted(stories, key=lambda each: -WORST_FIRST.index(each[0].outcome)):
            alike = by_cause(story)[0]
            first = next((each for each in alike if each.stderr or each.stdout), story[0])
            self._print_story(summary, first, [each for each in story if each is not first])

    def _print_doubts(self, summary: Summary) -> None:
        """Those of a case that did not pass are among its details."""
        doubted = [each for each in summary.results if each.doubted and each.outcome not in _TOLD]
        for result in doubted[:_MOST_DOUBTS]:
            self._console.print()
            self._console.print(_heading(result, ", with a finding in doubt"))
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
                names = "" if obstacle in (NOT_PICKED, OTHER_SHARD) else ", ".join(listed)
                if listed:
                    self._print_item(f"{len(listed)} {word} checked, {obstacle}", names)

    def _print_wrapped(self, text: str, first_indent: int, indent: int) -> None:
        self._console.print(
            textwrap.fill(
                one_line(text),
                100,
                initial_indent=" " * first_indent,
                subsequent_indent=" " * indent,
                break_on_hyphens=False,
            )
        )

    def _print_item(self, line: str, names: str = "") -> None:
        """The names get lines of their own, since a reason may end in a list too."""
        self._print_wrapped(line, 2, 4)
        if names:
            self._print_wrapped(names, 6, 6)

    def _print_messages(self, summary: Summary) -> None:
        """Of a run that has left cases out, those that were never seen say nothing."""
        seen = {name: each for name, each in summary.messages.items() if each[SEEN]}
        if not (seen and NOT_PICKED not in summary.left_out.values()) and not summary.refused:
            return
        width = max(len(one_line(name)) for name in ("Messages", *seen))
        self._print_title(f"{'Messages':<{width + 2}}    sent  succeeded  refused")
        for name, each in seen.items():
            succeeded, refused = each[SUCCEEDED] or "-", each[REFUSED] or "-"
            row = f"  {one_line(name):<{width}}{each[SEEN]:>8}{succeeded:>11}{refused:>9}"
            is_refused = each[REFUSED] and not each[SUCCEEDED]
            self._console.print(row, style="yellow" if is_refused else None)
        if unseen := [name for name in summary.messages if name not in seen]:
            self._print_item(f"never seen: {', '.join(unseen)}")
        if summary.refused:
            self._console.print("No request succeeded, so the testee was not seen to work.")

    def _print_skips(self, summary: Summary) -> None:
        if summary.skips:
            self._console.print(f"{counted(summary.counts[Outcome.SKIPPED], 'case')} skipped")
        for reason, group in summary.skips:
            self._print_item(reason, _names(group))

    def conclude(self, summary: Summary, *, with_requirements: bool = True) -> None:
        self._print_broken(summary)
        if with_requirements:
            self._print_messages(summary)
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
                self._print_item(each)
        for each in summary.clocks:
            console.print(f"--fake-clock: {one_line(each)}")
        if summary.unsupported:
            console.print(UNSUPPORTED)
            self._print_item(", ".join(summary.unsupported))
        if with_requirements:
            self._print_skips(summary)
            self._print_requirements(summary)
        if summary.broken:
            console.print(f"Broken: {one_line(', '.join(summary.broken))}")
        verdict, style = verdict_of(summary)
        subject = one_line(summary.run.subject)
        console.print(
            Text.assemble(
                f"{subject}: ", (verdict, style), f" ({summary.tally} in {summary.seconds:.1f} s)"
            )
        )
