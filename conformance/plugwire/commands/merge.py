"""plugwire merge"""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from plugwire.commands import outputs
from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import Exit, UsageError
from plugwire.reports import github, stored
from plugwire.reports.summary import OTHER_SHARD, Summary
from plugwire.reports.terminal import Terminal


def _plan(summary: Summary) -> object:
    """What all shards of one run have alike."""
    run = summary.run
    reasons = {case.id: why for case, why in summary.left_out.items() if why != OTHER_SHARD}
    cases = {each.case.id for each in summary.results if each.case.covers}
    cases |= {case.id for case in summary.left_out}
    return run.key, run.role, run.time_scale, run.shard and run.shard[1], reasons, cases


def _check(shards: Mapping[Path, Summary]) -> None:
    seen: dict[object, Path] = {}
    first = next(iter(shards))
    for path, summary in shards.items():
        if _plan(summary) != _plan(shards[first]):
            raise UsageError(
                f"{first} and {path} are not shards of one run: their profile, role, time scale, "
                "cases or number of shards differ"
            )
        if (other := seen.setdefault(summary.run.shard, path)) != path:
            raise UsageError(f"{other} and {path} are the same shard")


def run(arguments: Namespace) -> Exit:
    paths: list[Path] = arguments.reports
    if twice := next((each for each in paths if paths.count(each) > 1), None):
        raise UsageError(f"{twice} is given twice")
    shards = {path: stored.read(path) for path in paths}
    _check(shards)
    summaries = list(shards.values())
    first = summaries[0]
    results = {each.case.id: each for summary in summaries for each in summary.results}
    reruns = {
        each.case.id: summary.run.rerun(each.case)
        for summary in summaries
        for each in summary.results
    }
    missing = [
        Result(case, Outcome.ERROR, "the report of its shard is missing")
        for case, why in first.left_out.items()
        if why == OTHER_SHARD and case.id not in results
    ]
    merged = Summary(
        replace(
            first.run,
            rerun=lambda case: reruns.get(case.id, ""),
            shard=None,
            date=min(summary.run.date for summary in summaries),
        ),
        sorted([*results.values(), *missing], key=lambda each: each.case.id),
        {case: why for case, why in first.left_out.items() if why != OTHER_SHARD},
        max(summary.seconds for summary in summaries),
        any(summary.no_skips for summary in summaries),
    )
    outputs.check(arguments)
    with outputs.summary_written(arguments, merged), github.no_commands():
        Terminal().conclude(merged)
    github.annotate(merged)
    return merged.exit_code
