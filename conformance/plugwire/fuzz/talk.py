"""A conversation in which the runner itself breaks the rules, and so expects less."""

import itertools
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from plugwire import ledger
from plugwire.bindings.socketio.packets import Kind, compose
from plugwire.derived.channels.sockets import SocketChannel
from plugwire.derived.conversation import Conversation
from plugwire.derived.stock import parsed
from plugwire.engine.fuzz_hints import Hints
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Broken
from plugwire.fuzz import texts
from plugwire.ledger import Message
from plugwire.strict_json import dumps

_FIRST_ID = 731_000_001
"""Of the runner's own requests, far from any that a mutation makes."""


class Talk(Conversation):
    def __init__(
        self,
        scene: Scene,
        hints: Hints,
        samples: Mapping[str, Any],
        prepare: Callable[[Conversation], Awaitable[None]] | None,
    ) -> None:
        super().__init__(scene, samples, prepare)
        self.hints = hints
        self.channel.ids = itertools.count(_FIRST_ID)
        self.greets = True
        self.heard = {name: dumps(value) for name, value in hints.known.items()}
        self.may_disagree = False
        """A handshake was left out or fuzzed, so the testee need serve no request."""
        self.may_leave = False
        """It may take the session for ended, so it need not even read."""
        self.was_told_to_end = False
        self.owed: list[Message] = []
        """Valid requests whose answers are due."""
        self._has_sent_junk = False
        self._owes_opener = False
        self._probe = self.stock.probe(self.channel.own_role, self.version)

    def _forget(self, greeting: Any) -> None:
        super()._forget(greeting)
        self.may_disagree, self.may_leave = not self.greets, False
        self.owed, self._has_sent_junk = [], False
        self._owes_opener = self.protocol.sends(self.channel.own_role, self.hints.opener)

    def _greet(self) -> None:
        if self.greets:
            super()._greet()

    async def _open(self) -> None:
        if self.greets:
            await super()._open()
        self._probe = super().probe()

    def send_opener(self) -> None:
        """Once, and as late as can be, since a testee may heed only the first that it gets."""
        if self._owes_opener:
            self._owes_opener = False
            self.send(self.stock.sample(self.hints.opener))

    def probe(self) -> Any:
        return self._probe

    def _take(self, message: Message) -> None:
        if self.hints.posts and self.channel.role == "host":
            return
        try:
            super()._take(message)
        except Broken as broken:
            finding = broken.finding
            rule = self.hints.lax.get(message.name or "")
            if rule and self.protocol.sends(message.sender, message.name):
                self.scene.report(rule, finding.expected, finding.received)
            # A lenient parser may have found a request in what we took for junk.
            elif not (self._has_sent_junk and finding.requirement == "MSG-ANSWERS"):
                raise
        texts.listen(message.value, self.heard)

    # Sending what the fuzzer has made

    def _prepared(self, text: str, echoes: bool, id: Any = None) -> str:
        tag, id_name = (each.rpartition("/")[2] for each in (self.protocol.tag, self.protocol.id))
        spared = (tag, "jsonrpc", "id")
        heard = {name: each for name, each in self.heard.items() if echoes and name not in spared}
        heard |= {id_name: dumps(id)} if id_name and id is not None else {}
        text = self.scene.confine(texts.echo(text, heard))

        words = texts.strings_in(text)
        self.may_disagree |= bool(words & self._greetings())
        if any(each in self.hints.ends or self.stock.ends(each) for each in words):
            self.may_leave = self.was_told_to_end = True
            self.scene.allow_exit()
        # These would become a part of the packet's head.
        is_ambiguous = self.protocol.binding == "socketio" and text[:1] in tuple("0123456789/")
        return " " + text if is_ambiguous else text

    def _greetings(self) -> set[str]:
        name = self.stock.greeting
        answers = self.protocol.messages.get(name or "", {}).get("answered_by", ())
        return {name, *answers} if name else set()

    def _send_junk(self, text: str) -> None:
        self._has_sent_junk = True
        self.send_text(text)
        # A receiver may drop a later request with an id that it has seen.
        self._ids |= {dumps(each) for each in texts.strings_in(text)}
        self._ids.add(dumps(ledger.envelope(self.protocol, "", parsed(text)).id))

    def _is_owed_an_answer(self, name: str) -> bool:
        """A shipped profile lets some requests take minutes, or wait for the user."""
        is_prompt = not self.scene.stage.profile.pages or name == self.protocol.name_of(self._probe)
        is_known = self.stock.since(name) <= self.version
        return is_prompt and is_known and ledger.needs_answer(self.protocol, name)

    def send_fuzzed(self, text: str, echoes: bool) -> None:
        text = self._prepared(text, echoes)
        value = parsed(text)
        name = self.protocol.name_of(value) or ""
        if name != self.hints.opener:
            self.send_opener()
        is_sound = (
            self.protocol.sends(self.channel.own_role, name)
            and texts.is_plain(text, value)
            and self.stock.is_valid(name, value)
            and self.stock.travels(name, value)
        )
        if not is_sound:
            self._send_junk(text)
        elif (request := self.send(value)).is_judged and self._is_owed_an_answer(name):
            self.owed.append(request)

    def send_packet(self, text: str) -> None:
        """It may end the session, or make the next packet pass for an attachment."""
        assert isinstance(self.channel, SocketChannel)
        self.may_leave = self._has_sent_junk = True
        self.channel.socket.send(self.scene.confine(text))

    def auth_of(self, text: str) -> str:
        return self._prepared(text, echoes=False)

    def waiting_requests(self) -> list[Message]:
        role = self.channel.role
        return [each for each in self.ledger.open if each.sender == role and not each.answer]

    def answer_fuzzed(self, text: str, echoes: bool) -> None:
        """To the oldest request that waits. Without one it is a stray answer."""
        request = next(iter(self.waiting_requests()), None)
        text = self._prepared(text, echoes, request and self.ledger.correlation_id(request))
        self.may_disagree |= request is not None and request.name == self.stock.greeting
        self._has_sent_junk = True
        if isinstance(self.channel, SocketChannel) and self.protocol.binding == "socketio":
            self.channel.socket.send(compose(Kind.ACK, text, id=(request and request.id) or 0))
        else:
            self.channel.write(text, self.channel.wrap_text(text).id)

    def release_requests(self) -> None:
        """A testee that could not read an answer may wait for it, and do nothing else."""
        self.held = set()
        for request in self.waiting_requests():
            self._serve(request, request.name or "")
