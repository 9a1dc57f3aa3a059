"""Each case of a plugwire.toml's suites as a pytest item."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from plugwire.commands.plan import Plan
from plugwire.engine.case import Case
from plugwire.engine.run import INTERRUPTED
from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import UsageError
from plugwire.pytest_plugin import outcomes, settings
from plugwire.reports.text import harmless


class _Batch:
    """The selected cases of one suite run concurrently, when the first of them is due."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan = plan
        self._folder = folder
        self._results = {each.case.id: each for each in plan.expected.stale()}
        self.cases = [*plan.cases, *(each.case for each in self._results.values())]

    def result(self, item: "CaseItem") -> Result:
        if item.case.id not in self._results:
            # A worker of pytest-xdist sees every item, but is given only some.
            is_worker = hasattr(item.config, "workerinput")
            own = (each for each in item.session.items if getattr(each, "batch", None) is self)
            selected = {each.name for each in ([item] if is_worker else own)}
            self._run([case for case in self.plan.cases if case.id in selected])
        return self._results[item.case.id]

    def _run(self, cases: list[Case]) -> None:
        with settings.inside(self._folder), contextlib.ExitStack() as tidy:
            try:
                found = self.plan.run(cases, self.plan.settings(tidy), lambda _: None)
            except UsageError as error:
                found = [Result(case, Outcome.ERROR, str(error)) for case in cases]
        if any(each.reason == INTERRUPTED for each in found):
            raise KeyboardInterrupt
        self._results |= {each.case.id: self.plan.expected.judge(each) for each in found}


class CaseItem(pytest.Item):
    def __init__(self, *, batch: _Batch, case: Case, **more: Any) -> None:
        super().__init__(**more)
        self.batch = batch
        self.case = case
        self.add_marker("plugwire")
        self.extra_keyword_matches.update(case.covers)

    def setup(self) -> None:
        """pytest calls a failure here an error, which is what a case without a verdict is."""
        result = self.batch.result(self)
        if result.outcome is Outcome.ERROR:
            outcomes.tell(self.batch.plan, result)

    def runtest(self) -> None:
        outcomes.tell(self.batch.plan, self.batch.result(self))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class SettingsFile(pytest.File):
    def collect(self) -> Iterator[CaseItem]:
        try:
            plans = settings.plans(self.path, self.config)
        except UsageError as error:
            raise self.CollectError(harmless(str(error))) from None
        for plan in plans.values():
            batch = _Batch(plan, self.path.parent)
            for case in batch.cases:
                yield CaseItem.from_parent(self, name=case.id, batch=batch, case=case)
