"""A peer for tests that are not async. Its case runs in a thread, so heartbeats go on."""

import asyncio
import concurrent.futures as futures
import contextlib
import inspect
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pytest

from plugwire import bindings
from plugwire.cases import Peer
from plugwire.commands.plan import Plan
from plugwire.engine.case import Case, Suite
from plugwire.engine.inbox import Inbox
from plugwire.engine.settings import Settings
from plugwire.engine.stage import Stage
from plugwire.engine.trial import run_case
from plugwire.engine.verdict import Result
from plugwire.errors import UsageError
from plugwire.pytest_plugin import outcomes, settings
from plugwire.reports.text import harmless
from plugwire.spec import Requirement

_RULE = "TEST"

Job = tuple[Callable[[Peer], Any], "futures.Future[Any]"]


class BlockingPeer:
    """It has the members of `plugwire.cases.Peer`, and none of them needs `await`."""

    def __init__(self, plan: Plan, given: Settings, test: pytest.Item) -> None:
        role, profile = plan.arguments.role, plan.profile
        own = Requirement(_RULE, "MUST", (role,), "ours", "What this test expects.", test.nodeid)
        # A test of a shipped profile gets the plain peer, which the manual describes.
        suites = {role: Suite(bindings.of(profile.protocol).peers[role])}
        plan.profile = replace(
            profile, further_rules={**profile.further_rules, _RULE: own}, suites=suites
        )
        self._plan = plan
        self._jobs: Inbox[Job] = Inbox()
        self._loop = asyncio.new_event_loop()
        self._result: futures.Future[Result] = futures.Future()
        self._is_told = False
        case = Case(test.name, self._serve, (), (), 0, role, profile.name)
        self._thread = threading.Thread(target=self._play, args=(given, case), daemon=True)
        self._thread.start()

    async def _serve(self, peer: Peer) -> None:
        await peer.meet()
        peer.rule = _RULE
        while not self._jobs.ended:
            if job := await self._jobs.take(3600):
                try:
                    value = job[0](peer)
                except (AttributeError, TypeError) as misuse:
                    job[1].set_exception(misuse)
                else:
                    job[1].set_result(await value if inspect.isawaitable(value) else value)

    def _play(self, given: Settings, case: Case) -> None:
        async def play() -> Result:
            async with Stage(self._plan.profile, given).opened() as stage:
                return (await run_case(stage, case)).last_word()

        try:
            self._result.set_result(self._loop.run_until_complete(play()))
        except Exception as error:
            self._result.set_exception(error)

    def _do(self, job: Callable[[Peer], Any]) -> Any:
        __tracebackhide__ = True
        done: futures.Future[Any] = futures.Future()
        self._loop.call_soon_threadsafe(self._jobs.put, (job, done))
        either: list[futures.Future[Any]] = [done, self._result]
        futures.wait(either, return_when=futures.FIRST_COMPLETED)
        if not done.done():
            self.conclude()
            pytest.skip("the case cannot go on after a broken SHOULD")
        return done.result()

    def __getattr__(self, name: str) -> Any:
        if not callable(getattr(Peer, name, None)):
            return self._do(lambda peer: getattr(peer, name))

        def call(*arguments: Any, **named: Any) -> Any:
            __tracebackhide__ = True
            return self._do(lambda peer: getattr(peer, name)(*arguments, **named))

        return call

    def _end(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._jobs.end, "the test has ended")
            self._thread.join()

    def conclude(self) -> None:
        """Ends the testee, and fails the test for anything that it broke."""
        __tracebackhide__ = True
        self._end()
        if not self._is_told:
            self._is_told = True
            outcomes.tell(self._plan, self._result.result())

    @contextlib.contextmanager
    def running(self) -> Iterator["BlockingPeer"]:
        try:
            self._do(lambda _: None)
            yield self
        finally:
            self._end()
            self._loop.close()


@contextlib.contextmanager
def peer_for(request: pytest.FixtureRequest, role: str) -> Iterator[BlockingPeer]:
    path = request.config.rootpath / request.config.getini("plugwire_config")
    with contextlib.ExitStack() as tidy:
        with settings.inside(path.parent):
            try:
                plan = settings.plans(path, request.config).get(role)
                if plan is None:
                    raise UsageError(f"{path} names no {role} to test")
                given = plan.settings(tidy)
            except UsageError as error:
                raise pytest.fail.Exception(harmless(str(error)), pytrace=False) from None
            peer = tidy.enter_context(BlockingPeer(plan, given, request.node).running())
        yield peer
