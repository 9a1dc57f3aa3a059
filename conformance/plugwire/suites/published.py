"""What the profiles of other people's specifications share: their peer, and their assembly."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NoReturn

from plugwire import spec
from plugwire.engine import system
from plugwire.engine.case import Profile
from plugwire.engine.scene import SLACK, Scene
from plugwire.engine.verdict import SILENT, Absent
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import error_code
from plugwire.session.link import Link
from plugwire.session.monitor import Breach, shown
from plugwire.session.peer import Peer
from plugwire.session.samples import UNKNOWN_NAME
from plugwire.suites import assembly

_QUIET = 20
"""Seconds for which a testee may neither answer nor work. No specification gives a limit."""
_LONGEST = 120
_AFTER_BARRIER = 2.0
_ELSEWHERE = "no case of this role, transport and revision can show it"


class Conversant(Peer):
    """Speaks JSON-RPC to a program whose faults are many, and so goes on after each."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.invalid: set[Message | None] = set()
        """The testee's messages that break their schema."""
        self.prefix = self.protocol.name.upper()
        """Of the ids of the rules that the profiles have in common."""

    @property
    def patience(self) -> float:
        return max(_QUIET / self.scene.stage.settings.time_scale, SLACK)

    async def meet(self, env: Mapping[str, str] | None = None) -> Link:
        link = await super().meet(env)
        # A slow start is not a silence, which would put each later finding in doubt.
        SILENT.set(False)
        return link

    def hears(self, breach: Breach) -> bool:
        """Whether it is for this case to report, so that one fault fails few."""
        return True

    def _rule_for(self, breach: Breach) -> str | None:
        if breach.kind in ("form", "stray") or breach.is_of_time:
            return super()._rule_for(breach)
        if breach.kind in ("valid", "reply"):
            self.invalid.add(breach.message)
        if self.hears(breach):
            self.scene.note(breach.rule, breach.expected, breach.received)
        return None

    def note(self, rule: str, expected: str, received: Message | str) -> None:
        self.scene.note(rule, expected, received if isinstance(received, str) else shown(received))

    def cannot_check(self, rule: str, reason: str) -> None:
        """The case goes on, but does not count as a check of this requirement."""
        if rule in self.scene.case.covers:
            self.scene.unmet[rule] = reason

    def lacks(self, rule: str, what: str) -> None:
        self.cannot_check(rule, str(Absent(what)))

    def message(self, method: str, params: Any = None) -> dict[str, Any]:
        return {"method": method} | ({} if params is None else {"params": params})

    def ask(self, method: str, params: Any = None) -> Message:
        return self.link.ask(self.message(method, params), asks=True, trims=False)

    def tell(self, method: str, params: Any = None) -> None:
        self.link.ask(self.message(method, params), asks=False, trims=False)

    def is_settled(self, request: Message) -> bool:
        return request.answer is not None

    async def await_answers(self, requests: Iterable[Message]) -> None:
        """Waits for as long as the testee answers any of them, or uses the processor."""
        link, waiting, began = self.link, list(requests), time.monotonic()
        last_sign, work, was_silent = began, None, SILENT.get()

        def count() -> int:
            return sum(not self.is_settled(each) for each in waiting)

        while (before := count()) and not link.ended:
            await link.until(1, lambda: count() < before)
            now = time.monotonic()
            if count() == before and self.scene.testee:
                earlier, work = work, system.processor_seconds(self.scene.testee.family())
                last_sign = now if earlier is not None and work - earlier > 0.025 else last_sign
            last_sign = now if count() < before else last_sign
            if now > min(last_sign + self.patience, began + _LONGEST):
                return
        # A slow answer is not a silence, which would put each later finding in doubt.
        SILENT.set(was_silent or bool(count()))

    async def answer_to(self, request: Message, rule: str = "") -> Message:
        await self.await_answers([request])
        return request.answer or self.give_up(request, rule)

    def give_up(self, request: Message, rule: str) -> NoReturn:
        silence = self.link.messages.silence(time.monotonic() - request.at)
        rule = rule or self.protocol.rule("answered")
        raise self.link.absence(rule, f"an answer to {shown(request)}", silence)

    async def fetch(self, method: str, params: Any = None, rule: str = "") -> Message:
        return await self.answer_to(self.ask(method, params), rule)

    def result_of(self, answer: Message | None) -> Any:
        """None unless it is a valid result."""
        return None if answer is None or answer in self.invalid else answer.value.get("result")

    def plain_request(self) -> Any:
        """The probe. Without one it is an unknown request, which has to get an error."""
        return self.probe() or self.message(UNKNOWN_NAME, {})

    async def goes_on(self, rule: str = "") -> None:
        """It answers a probe, and so has read all that came before."""
        await self.answer_to(self.link.ask(self.plain_request(), asks=True, trims=False), rule)

    async def reaction(self, *requests: Message) -> None:
        """Waits for answers that may never come, until a while after that to a later request."""
        link = self.link
        barrier = link.ask(self.plain_request(), asks=True, trims=False)
        await self.await_answers([barrier])
        await link.until(_AFTER_BARRIER, lambda: all(each.answer for each in requests))

    def expect_error(self, answer: Message, code: int, rule: str, cause: str) -> bool:
        if not (is_right := bool(error_code(answer.value) == code)):
            self.note(rule, f"the error {code} for {cause}", answer)
        return is_right

    async def linger(self, seconds: float) -> None:
        """Gives the testee time to say what it would of its own accord."""
        await asyncio.sleep(seconds)


def assembled(profile: Profile) -> Profile:
    """Its page calls the roles by their own names. Only what a case covers is counted."""
    profile, named = assembly.with_rules(profile), profile.protocol.role_named
    covered = {
        (id, role) for role in spec.ROLES for each in profile.cases([role]) for id in each.covers
    }
    rules = {}
    for id, rule in profile.requirements.items():
        roles = tuple(map(named, rule.roles))
        waivers = {role: _ELSEWHERE for role in roles if (id, role) not in covered}
        rules[id] = replace(rule, roles=roles, waivers=waivers)
    return replace(profile, further_rules=rules)
