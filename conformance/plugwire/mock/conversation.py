"""The mock's part in one conversation: it shows what is said, and answers it."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import code_of
from plugwire.mock.console import Console
from plugwire.mock.lifelike import Lifelike
from plugwire.session.link import Link
from plugwire.session.monitor import Breach, shown
from plugwire.session.peer import Peer

TICK = 0.25
_CODES = {"valid": "invalid_params", "needs": "method_not_found"}


def _detail(breach: Breach) -> str:
    """What is wrong, without the message itself, which the reader has just seen or sent."""
    known = shown(breach.message) if breach.message else ""
    return breach.received.removeprefix(known).lstrip(":; ")


class Conversation:
    def __init__(self, link: Link, peer: Peer, samples: Lifelike, console: Console) -> None:
        """`peer` has this link as its own."""
        self.link, self.peer, self.protocol = link, peer, link.protocol
        self.is_greeted = False
        self._samples, self._console = samples, console
        self._number = console.begin()
        self._fault: Breach | None = None
        """Of the message that has come last."""

    def note(self, text: str) -> None:
        self._console.note(text, self._number)

    def _show(self, breaches: Sequence[Breach]) -> None:
        for each in breaches:
            self._console.breach(each.role, each.rule, each.expected, _detail(each), self._number)

    def show(self, message: Message, breaches: Sequence[Breach]) -> None:
        link, is_theirs = self.link, message.sender == self.peer.role
        is_greeting = is_theirs and message.name in self.protocol.opening[:1]
        if is_greeting and self.is_greeted and not self.peer.has_connection:
            link.begin_anew("there is a new greeting")
            self.is_greeted, message.is_sound = False, True
            breaches = link.monitor.take(message, time.monotonic())
        self._console.message(message, self._number)
        self._show(breaches)
        self._fault = next(iter(breaches), None) if is_theirs else self._fault

    # Answers

    def call_malformed(self, code: str, id: Any = None) -> None:
        """JSON-RPC answers even what is not a message. The monitor would take that for a stray."""
        if (envelope := self.link.envelope).has_codes:
            refusal = envelope.refusal(code_of(code), code.replace("_", " ").capitalize())
            request = Message(self.peer.role, None, None, id if isinstance(id, str | int) else None)
            answer = Message(self.peer.own_role, envelope.reply(request, refusal, 0), None)
            self._console.message(answer, self._number)
            self.link.write_answer(answer.text, request)

    def _refuse(self, request: Message, name: str, fault: Breach) -> None:
        """With the protocol's own failure, if it has one for this request."""
        link, protocol = self.link, self.protocol
        otherwise = protocol.states.table[link.monitor.state].get("otherwise", {})
        code = otherwise.get("error") if fault.kind == "order" else None
        code = code or code_of(_CODES.get(fault.kind, "invalid_request"))
        reason = f"{fault.rule}: expected {fault.expected}; {_detail(fault)}".removesuffix("; ")
        own = None if request.id is None else link.envelope.refusal(code, reason)
        names = [f"{name}.reply"] * protocol.has_reply(name)
        names += protocol.declared(name).get("answered_by", ())
        made = (self._samples.made(each, request.value, fails=True) for each in names)
        if request in link.monitor.open and (failure := own or next(filter(None, made), None)):
            link.answer(request, failure)

    def _reject(self) -> None:
        failures = self.protocol.members.get("failures", ())
        own = (each for each in failures if self.protocol.sends(self.peer.own_role, each))
        if name := next(own, None):
            self.link.ask(self._samples.sample(name))
        else:
            self.link.close()

    def _serve(self, request: Message, name: str) -> None:
        link, protocol, samples = self.link, self.protocol, self._samples
        if name not in protocol.messages:
            rejects = protocol.is_undeclared(name) and protocol.rejects_unknown(self.peer.own_role)
            if not link.decline(request) and rejects:
                self._reject()
        elif self._fault and not request.is_sound:
            self._refuse(request, name, self._fault)
        elif protocol.has_reply(name):
            link.answer(request, samples.answer(f"{name}.reply", request.value))
        elif not link.decline(request) and (answers := protocol.successes(name)):
            given = (
                each for each in protocol.messages[name]["answered_by"] if each in samples.given
            )
            link.answer(request, samples.answer(next(given, answers[0]), request.value))

    def _is_last_word(self, name: str) -> bool:
        """One that `ends` may still lead to a state in which its sender has more to say."""
        states, role = self.protocol.states, self.peer.role
        goes_on = states.names(role, name) and states.table[self.link.monitor.state].get(role)
        return self.protocol.ends(name) and self.peer.has_connection and not goes_on

    def take(self, message: Message) -> None:
        if self._fault and self._fault.kind == "form":
            is_answer = isinstance(message.value, dict) and message.value.keys() & {
                "result",
                "error",
            }
            if not is_answer and (message.name is None or message.id is not None):
                self.call_malformed("invalid_request", message.id)
        elif message.name is not None and not message.request:
            try:
                self._serve(message, message.name)
            except (NoVerdict, Skip) as lack:
                self.note(f"not answered: {lack}")
            if message.is_sound and self._is_last_word(message.name):
                asyncio.get_running_loop().call_later(TICK, self.link.close)

    # From its greeting to its end

    async def _greet(self) -> None:
        try:
            await self.peer.greet(self.link)
        except (Broken, NoVerdict, Skip) as fault:
            self.link.scene.halt(fault)
        self.is_greeted = True

    async def hold(self) -> None:
        link, arrivals = self.link, self.link.messages
        greeting = link.scene.spawn(self._greet())
        while not await arrivals.ends_within(TICK):
            late = link.monitor.expire(time.monotonic())
            self._show([each for each in late if each.role == self.peer.role])
            if self.is_greeted:
                link.forget_the_past()
        greeting.cancel()
        self.note(f"the conversation is over: {arrivals.ended}")
