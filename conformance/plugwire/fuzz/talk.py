"""A conversation in which the runner itself breaks the rules, and so expects less."""

import itertools
from random import Random
from typing import Any

from plugwire import bindings
from plugwire.engine.fuzz_hints import Hints
from plugwire.engine.verdict import NoVerdict, Skip
from plugwire.envelopes import Message
from plugwire.fuzz import texts
from plugwire.fuzz.mutations import Mutator
from plugwire.session.link import Link
from plugwire.session.monitor import Breach
from plugwire.session.peer import Peer
from plugwire.strict_json import dumps, parsed
from plugwire.suites.assembly import general_rule
from plugwire.suites.messages import lead_up_to

_FIRST_ID = 731_000_001
"""Of the runner's own requests, far from any that a mutation makes."""


class Talk:
    def __init__(self, peer: Peer, hints: Hints) -> None:
        self.peer = peer
        self.scene, self.protocol = peer.scene, peer.protocol
        self.binding = bindings.of(self.protocol)
        self.hints = hints
        known = {**hints.known, **hints.known_in(self.scene)}
        self.heard = {name: dumps(value) for name, value in known.items()}
        self.may_disagree = False
        """A handshake was left out or fuzzed, so the testee need serve no request."""
        self.may_leave = False
        """It may take the session for ended, so it need not even read."""
        self.was_told_to_end = False
        self.owed: list[Message] = []
        """Valid requests whose answers are due."""
        self._has_sent_junk = False
        self._owes_opener = False
        self._usually_held = set(peer.held)
        peer.numbers = itertools.count(_FIRST_ID)
        peer.rule_for = self._rule_for
        peer.on_message = lambda message: texts.listen(message.value, self.heard)

    @property
    def link(self) -> Link:
        return self.peer.link

    async def connect(self, *, is_first: bool, greets: bool) -> None:
        peer = self.peer
        self.may_disagree, self.may_leave = not greets, False
        self.owed, self._has_sent_junk = [], False
        self._owes_opener = self.protocol.sends(peer.own_role, self.hints.opener)
        if not is_first:
            await peer.rejoin(0, greets=greets)
        elif greets:
            await peer.meet()
        else:
            peer.first_words = peer.probe()
            await peer.arrive()

    def _rule_for(self, breach: Breach) -> str | None:
        # A lenient parser may have found a request, or a move between states, in our junk.
        is_ours = (self._has_sent_junk or self.may_disagree) and breach.kind in (
            "stray",
            "order",
            "needs",
        )
        # A watcher's rules presume messages that make sense, and not only valid ones.
        is_ours |= breach.kind == "watched"
        if is_ours or breach.is_of_time or (self.hints.posts and breach.role == "host"):
            return None
        return general_rule(self.scene.stage.profile, breach)

    def hold_requests(self, holds: bool) -> None:
        self.peer.held = set(self.protocol.messages) if holds else set(self._usually_held)
        if hasattr(self.peer, "link"):
            self.link.held = set(self.protocol.messages) if holds else set()

    def release_requests(self) -> None:
        """A testee that could not read an answer may wait for it, and do nothing else."""
        self.hold_requests(False)
        for request in self.link.waiting_requests():
            self.peer.serve(self.link, request)

    def send_opener(self) -> None:
        """Once, and as late as can be, since a testee may heed only the first that it gets."""
        if self._owes_opener:
            self._owes_opener = False
            self.link.ask(self.peer.sample(self.hints.opener))

    # Sending what the fuzzer has made

    def prepared(self, text: str, echoes: bool, id: Any = None) -> str:
        envelope = self.protocol.envelope
        tag, id_name = (each.rpartition("/")[2] for each in (envelope.tag, envelope.answer_id))
        spared = (tag, "jsonrpc", "id")
        heard = {name: each for name, each in self.heard.items() if echoes and name not in spared}
        heard |= {id_name: dumps(id)} if id_name and id is not None else {}
        text = self.scene.confine(texts.echo(text, heard))

        words = texts.strings_in(text)
        self.may_disagree |= bool(words & self._moves())
        if any(each in self.hints.ends or self.protocol.ends(each) for each in words):
            self.may_leave = self.was_told_to_end = True
            self.scene.allow_exit(codes=self.protocol.states.every_exit_code)
        # These would become a part of the packet's head.
        is_ambiguous = self.binding.packets and text[:1] in tuple("0123456789/")
        return " " + text if is_ambiguous else text

    def _moves(self) -> set[str]:
        """The names after which the two sides may be in different states."""
        protocol = self.protocol
        moving = {each.name for each in protocol.states.moves() if each.target != each.state}
        answers = (protocol.declared(name).get("answered_by", ()) for name in protocol.opening)
        return moving.union(protocol.opening, *answers)

    def _is_owed_an_answer(self, name: str) -> bool:
        """A shipped profile lets some requests take minutes, or wait for the user."""
        protocol = self.protocol
        is_prompt = not self.scene.stage.profile.is_shipped or name == protocol.name_of(
            self.peer.probe()
        )
        has_limit = protocol.answer_seconds(name) != float("inf")
        return (
            is_prompt
            and has_limit
            and protocol.since(name) <= self.peer.version
            and protocol.needs_answer(name)
        )

    def _may_do_harm(self, text: str) -> bool:
        return any(map(self.protocol.is_harmful, texts.strings_in(text)))

    def send_fuzzed(self, text: str, echoes: bool) -> None:
        text = self.prepared(text, echoes)
        if self._may_do_harm(text) and not (text := self.peer.defused(text) or ""):
            return
        value, samples = parsed(text), self.peer.samples
        name = self.protocol.name_of(value) or ""
        if name != self.hints.opener:
            self.send_opener()
        is_sound = (
            self.protocol.sends(self.peer.own_role, name)
            and texts.is_plain(text, value)
            and samples.is_valid(name, value)
            and samples.travels(name, value)
            and not self.link.monitor.early_members(name, value)
            and (self.scene.stage.settings.strict or not self.hints.may_drop(value))
        )
        if not is_sound:
            self._has_sent_junk = True
            self.link.send_junk(text)
            self.link.avoid_ids(texts.strings_in(text))
        elif (request := self.link.ask(value)).is_sound and self._is_owed_an_answer(name):
            self.owed.append(request)

    async def send_valid(self, name: str, seed: str) -> None:
        peer, link, protocol = self.peer, self.link, self.protocol
        is_for_now = not (self.may_disagree or protocol.is_harmful(name) or link.lacks(name))
        if not (is_for_now and protocol.since(name) <= peer.version):
            return
        self.send_opener()
        try:
            await lead_up_to(peer, name)
            value = await peer.completed(peer.sample(name))
        except (Skip, NoVerdict):
            return
        if seed or protocol.ends(name) or name in self.hints.ends:
            text = dumps(value)
            mutator = Mutator([text], goes_deep=False)
            self.send_fuzzed(
                mutator.mutate(text, Random(seed), dumps(name)) if seed else text, False
            )
        elif (request := link.ask(value)).is_sound and self._is_owed_an_answer(name):
            self.owed.append(request)

    def send_packet(self, text: str) -> None:
        """It may end the session, or make the next packet pass for an attachment."""
        self.may_leave = self._has_sent_junk = True
        self.link.send(self.scene.confine(text))

    def answer_fuzzed(self, text: str, echoes: bool) -> None:
        """To the oldest request that waits. Without one it is a stray answer."""
        request = next(iter(self.link.waiting_requests()), None)
        text = self.prepared(text, echoes, request and request.id)
        if self._may_do_harm(text):
            return
        self.may_disagree |= request is not None and request.name in self.protocol.opening
        self._has_sent_junk = True
        self.link.send_junk_answer(text, request)
