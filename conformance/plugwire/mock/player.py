"""The peer of a binding, changed to hold any number of conversations and to outlast faults."""

import asyncio
import copy
import math
from collections.abc import Sequence

from plugwire import bindings
from plugwire.engine.scene import PATIENCE
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.envelopes import Message
from plugwire.mock.conversation import TICK, Conversation
from plugwire.mock.lifelike import Lifelike
from plugwire.mock.scene import HANG_UP, OpenScene
from plugwire.protocol.states import Move
from plugwire.session.link import Link
from plugwire.session.monitor import Breach
from plugwire.session.peer import Peer

_RETRY = 1.0


class Player(Peer):
    """`player` mixes it into a binding's class, whose private names it must leave alone."""

    scene: OpenScene
    samples: Lifelike

    def __init__(self, scene: OpenScene, seed: int) -> None:
        super().__init__(scene)
        self.conversations: dict[Link, Conversation] = {}
        self.samples = Lifelike(self.protocol, scene.stage.profile.samples(scene), seed)
        self.rule_for = lambda _: None
        scene.waits_for_port = self.is_listened_to

    def conversation_on(self, link: Link) -> Conversation:
        if link not in self.conversations:
            view = copy.copy(self)
            view.link = link
            self.conversations[link] = Conversation(link, view, self.samples, self.scene.console)
        return self.conversations[link]

    # What a link tells its peer

    def note_link(self, link: Link) -> None:
        def hang_up() -> None:
            link.close(abruptly=True)
            link.end("the mock could read no further")

        self.scene.tallies.clear()
        if self.has_connection:
            HANG_UP.set(hang_up)

    def note_message(self, link: Link, message: Message, breaches: Sequence[Breach]) -> None:
        self.conversation_on(link).show(message, breaches)

    def take(self, link: Link, message: Message) -> None:
        self.conversation_on(link).take(message)

    def take_unreadable(self, link: Link, fault: Exception) -> None:
        self.scene.halt(fault)
        self.conversation_on(link).call_malformed("parse_error")

    # Greetings

    def speak_first(self, link: Link) -> None:
        """`greet` does that, since the mock needs no sign that the other side runs."""

    async def follow(self, link: Link, move: Move, *, again: bool = False) -> None:
        """The other side may take its time, and its requests are answered as they come."""
        way = self.protocol.states.way_in
        beyond = {each.target for each in way[way.index(move) :]}
        if move.role == self.own_role and move.name in self.protocol.messages:
            await super().follow(link, move)
        await comes_true(lambda: link.monitor.state in beyond, math.inf)


async def _hold(peer: Player, link: Link) -> None:
    await peer.conversation_on(link).hold()
    if link.ended:
        del peer.conversations[link]


async def _keep_connecting(peer: Player) -> None:
    last = ""
    while True:
        try:
            link = await peer.connect(math.inf)
        except Broken as fault:
            if last != (last := fault.finding.received):
                peer.scene.console.note(f"trying again, after {last}")
        else:
            assert link
            await _hold(peer, link)
            if link.is_dismissed:
                return
            last = ""
        await asyncio.sleep(_RETRY)


async def _keep_accepting(peer: Player) -> None:
    while True:
        try:
            link = await peer.connect(3600)
        except (Broken, NoVerdict) as fault:
            peer.scene.halt(fault)
            link = None
        if link is None:
            await asyncio.sleep(TICK)
        elif peer.has_connection:
            peer.scene.spawn(_hold(peer, link))
        else:
            await _hold(peer, link)


async def play(peer: Player) -> None:
    """Returns when no further conversation can come."""
    await peer.launch()
    if peer.is_listened_to:
        await _keep_connecting(peer)
    elif bindings.of(peer.protocol).framing and not (peer.scene.plugin and peer.scene.has_command):
        link = await peer.connect(math.inf)
        assert link
        peer.link = link
        await _hold(peer, link)
        # The relay exits once it has passed on our last answers.
        link.close()
        if relay := peer.scene.relay:
            await comes_true(lambda: relay.poll() is not None, PATIENCE)
    else:
        await _keep_accepting(peer)


def player(scene: OpenScene, seed: int) -> Player:
    usual = bindings.of(scene.protocol).peers[scene.case.role]
    made: Player = type(Player.__name__, (Player, usual), {})(scene, seed)
    return made
