"""plugwire test"""

import contextlib
import time
from argparse import Namespace

from plugwire.commands import outputs
from plugwire.commands.plan import Plan
from plugwire.errors import Exit
from plugwire.reports import github
from plugwire.reports.summary import Summary
from plugwire.reports.terminal import Terminal


def run(arguments: Namespace) -> Exit:
    plan, terminal = Plan(arguments), Terminal()
    expected = plan.expected
    began = time.monotonic()
    with github.no_commands():
        with contextlib.ExitStack() as tidy:
            settings = plan.settings(tidy)
            outputs.check(arguments)
            show = tidy.enter_context(terminal.progress(len(plan.cases)))
            found = plan.run(plan.cases, settings, lambda each: show(expected.judge(each)))
        results = [*map(expected.judge, found), *expected.stale()]
        seconds = time.monotonic() - began
        summary = Summary(plan.about, results, plan.left_out, seconds, arguments.no_skips)
        with outputs.summary_written(arguments, summary):
            terminal.conclude(summary)
            expected.save(found)
    github.annotate(summary)
    return summary.exit_code
