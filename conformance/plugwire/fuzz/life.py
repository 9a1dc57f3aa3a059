"""Plays a sequence to one life of a plugin or host."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Sequence
from typing import Any

from plugwire.engine import system
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.fuzz.steps import (
    ANSWER,
    CONNECT,
    HASTE,
    PACKET,
    SEND,
    UNGREETED,
    VALID,
    Step,
)
from plugwire.fuzz.talk import Talk
from plugwire.session.monitor import shown
from plugwire.wire import http

_CONNECTING = (CONNECT, UNGREETED)


class Unanswered(Broken):
    pass


async def await_crash(scene: Scene, seconds: float) -> None:
    """A crash shows on the wire first. On a busy machine its exit code can take long to follow."""
    if testee := scene.testee:
        deadline, processes = time.monotonic() + PATIENCE, filter(None, [testee.process])
        idleness = [system.Idleness(each) for each in processes]
        while not await testee.exit.ends_within(seconds) and time.monotonic() < deadline:
            if all(each.holds() for each in idleness):
                return
            seconds = SETTLE / 8


class Life:
    def __init__(self, scene: Scene, talk: Talk, is_hasty: bool) -> None:
        self.scene = scene
        self.talk = talk
        self.peer = talk.peer
        self.played = 0
        self._haste = HASTE if is_hasty else 1

    @property
    def _is_over(self) -> bool:
        assert self.scene.testee
        return bool(self.talk.link.ended or self.scene.testee.exit.ended)

    @property
    def _can_return(self) -> bool:
        return self.peer.is_listened_to and not self.talk.was_told_to_end

    @property
    def _seconds(self) -> float:
        return self.talk.link.answer_seconds(self.peer.protocol.name_of(self.peer.probe()))

    async def _comes(self, sign: Awaitable[Any]) -> bool:
        """False if the time runs out, or the testee leaves, first."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._seconds / self._haste
        task = asyncio.ensure_future(sign)
        try:
            while not (task.done() or self._is_over) and clock() < deadline:
                await asyncio.wait([task], timeout=0.02)
            return task.done() and bool(task.result())
        finally:
            task.cancel()

    async def _look(self) -> bool:
        """Whether the testee goes on with this connection. Raises if it only seems to."""
        talk, link = self.talk, self.talk.link
        talk.release_requests()
        if talk.may_leave or (talk.may_disagree and not self.peer.has_connection):
            await asyncio.sleep(0.05)
            return False
        owed, talk.owed = [] if talk.may_disagree else talk.owed, []
        is_working = link.monitor.state == self.peer.protocol.states.working
        if (
            is_working
            and not (talk.may_disagree or self._is_over)
            and (probe := self.peer.probe()) is not None
        ):
            talk.send_opener()
            owed.append(link.ask(probe))
        for request in owed:
            if (
                not await self._comes(link.is_answered(request))
                and request.is_sound
                and not self._is_over
            ):
                rule = "MSG-SURVIVES" if owed[-1].answer is None else "MSG-ANSWERS"
                raise Unanswered(
                    rule, f"an answer to {shown(request)}", "none, on an open connection"
                )
        if not owed and not await self._comes(link.catches_up()) and not self._is_over:
            raise Broken("MSG-SURVIVES", "it reads on, or closes the connection", "it does neither")
        if link.is_stuck:
            raise Broken("MSG-SURVIVES", "a response, or a close", str(link.ended))
        return not self._is_over

    async def _connect(self, step: Step, is_first: bool) -> None:
        talk, peer, greets = self.talk, self.peer, step.action != UNGREETED
        if is_first:
            await talk.connect(is_first=True, greets=greets)
            # A testee with a port has no reason to end. The others may, once they are disconnected.
            if not peer.is_listened_to:
                self.scene.allow_exit(codes=peer.exit_codes)
            if not step.text:
                return
        if step.text and talk.binding.preface and peer.is_listened_to:
            peer.preface = talk.prepared(step.text, echoes=False)
            # Any refusal will do, and so will silence.
            with contextlib.suppress(Broken, NoVerdict, http.Silence):
                await http.in_time(talk.connect(is_first=False, greets=greets), SETTLE)
            peer.preface = None
        try:
            await talk.connect(is_first=False, greets=greets)
        except Broken as broken:
            finding = broken.finding
            raise Unanswered("MSG-SURVIVES", finding.expected, finding.received) from None

    async def _provoke(self) -> None:
        """Has the testee send a request, if its driver can."""
        scene, talk = self.scene, self.talk
        action = scene.stage.profile.first_request_in(scene.workspace)
        name = action.pop("action", None)
        if name and not (talk.link.waiting_requests() or talk.may_disagree):
            with contextlib.suppress(Skip):
                await scene.need(name)
                scene.driver.begin(name, **action)
                await talk.link.until(SETTLE, talk.link.waiting_requests)
        await talk.link.until(SETTLE if self.played <= 2 else 0, talk.link.waiting_requests)

    def _hold_for(self, rest: Sequence[Step]) -> bool:
        """The testee's requests wait if the next step is to answer one."""
        holds = bool(rest) and rest[0].action == ANSWER
        self.talk.hold_requests(holds)
        return holds

    async def _perform(self, step: Step) -> None:
        talk = self.talk
        if step.action in _CONNECTING:
            await self._connect(step, is_first=False)
        elif step.action == ANSWER:
            talk.hold_requests(True)
            await self._provoke()
            talk.answer_fuzzed(step.text, step.echoes)
        elif step.action == PACKET and talk.binding.packets:
            talk.send_packet(step.text)
        elif step.action == VALID:
            try:
                await talk.send_valid(step.type, step.text)
            except Broken as broken:
                if not self._is_over:
                    raise Unanswered(*vars(broken.finding).values()) from None
        elif step.action == SEND:
            talk.send_fuzzed(step.text, step.echoes)

    def _skips_look(self, step: Step, rest: Sequence[Step]) -> bool:
        if not rest or rest[0].action in _CONNECTING or self.talk.may_leave or self._is_over:
            return False
        return (step.action != ANSWER and self._hold_for(rest)) or step.hurries

    async def _begin(self, steps: Sequence[Step]) -> None:
        first = steps[0] if steps and steps[0].action in _CONNECTING else None
        self.played = int(first is not None)
        if first and first.action == UNGREETED:
            self._hold_for(steps[1:])
        await self._connect(first or Step(CONNECT), is_first=True)
        if not steps[self.played :] and not await self._look() and not steps:
            await self.scene.let_testee_settle()
            raise NoVerdict(
                "the testee exits or disconnects before any fuzzed input is sent; run "
                "`plugwire test` to find the cause"
            )

    async def _expect_return(self) -> None:
        talk, peer = self.talk, self.peer
        if talk.may_disagree or talk.may_leave or not (peer.reconnects and talk.link.ended):
            return
        seconds = peer.return_seconds
        if not await peer.connect(seconds / self._haste):
            raise Unanswered("MSG-RETURNS", "a new connection", f"none for {seconds:g} s")

    async def play(self, steps: Sequence[Step], deadline: float) -> None:
        await self._begin(steps)
        goes_on = True
        for step in steps[self.played :]:
            is_new = step.action in _CONNECTING
            if (is_new or not goes_on) and not self._can_return:
                break
            if not (goes_on or is_new):
                await self._connect(Step(CONNECT), is_first=False)
            self.played += 1
            await self._perform(step)
            goes_on = self._skips_look(step, steps[self.played :])
            if not goes_on:
                goes_on = await self._look()
                if time.monotonic() > deadline:
                    break
        if self._can_return and not goes_on:
            await self._connect(Step(CONNECT), is_first=False)
        elif not goes_on and self.scene.stage.settings.strict:
            await self._expect_return()
        await await_crash(self.scene, SETTLE / 4)
