"""A case's result, in pytest's terms."""

import warnings

import pytest

from plugwire.commands.plan import Plan
from plugwire.engine.verdict import Outcome, Result
from plugwire.reports.details import details
from plugwire.reports.text import one_line


class PlugwireWarning(UserWarning):
    """A SHOULD is broken, or an earlier run of the case found something."""


def tell(plan: Plan, result: Result) -> None:
    """Returns if the case passed or warned."""
    __tracebackhide__ = True
    for note in result.doubted:
        warnings.warn(PlugwireWarning(f"doubted: {one_line(note)}"), stacklevel=1)
    if result.outcome is Outcome.SKIPPED and not plan.arguments.no_skips:
        pytest.skip(one_line(result.reason))
    if result.outcome is Outcome.KNOWN:
        pytest.xfail(one_line(result.message))
    if result.outcome is Outcome.WARNED:
        warnings.warn(PlugwireWarning(one_line(result.message)), stacklevel=1)
    elif result.outcome is not Outcome.PASSED:
        heading = "does not conform" if result.outcome is Outcome.FAILED else "no verdict"
        report = [f"{heading}: {one_line(result.message)}", *details(plan.about, result)]
        pytest.fail("\n".join(report), pytrace=False)
