"""The runner as long-poll clients, facing a host. rounds.py says why some findings are doubted."""

import asyncio
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from plugwire import strict_json
from plugwire.bindings.longpoll import timers
from plugwire.bindings.longpoll.client import Client
from plugwire.bindings.longpoll.responses import describe, expect_ok, read_batch
from plugwire.bindings.longpoll.session import JSON_BODY, Session
from plugwire.engine import transcript
from plugwire.engine.scene import PATIENCE, SLACK, Scene
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.session.peer import Peer
from plugwire.strict_json import dumps
from plugwire.wire import http, launch

__all__ = ["JSON_BODY", "PACES", "Doubt", "Host", "Poller"]

PACES = ((0.1, 1.0), (0.4, 2.0), (1.0, PATIENCE / 2), (2.0, PATIENCE))
"""For each round: seconds for a poll to reach the host, and for a message to come back."""


class Doubt(Exception):
    """What a slow machine could also explain. `outcome` stands if it happens in the last round."""

    def __init__(self, outcome: Exception) -> None:
        super().__init__()
        self.outcome = outcome


class Host(Peer):
    """The host under test. A profile says how a message gets into a mailbox."""

    is_listened_to = True
    takes_anything = False
    post_rule: str
    """What a host breaks if it does not accept `envelope`."""
    parameters: Mapping[str, str]
    """Those of an ordinary poll, besides its wait."""
    idle_seconds: float
    """How long a mailbox outlives its poll, scaled."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.round = 0
        self.posted_at: list[float] = []
        self._clients: list[Client] = []
        self._poster: Client | None = None

    @property
    @abstractmethod
    def path(self) -> str:
        """Of a mailbox that no earlier round has used."""

    @abstractmethod
    def message(self, number: int) -> Any: ...

    @abstractmethod
    def envelope(self, message: Any) -> str:
        """The body of a POST that delivers `message` to an ordinary poll."""

    @abstractmethod
    def essence(self, delivered: Any) -> Any:
        """The part of a message that must arrive. Raises Broken if it is not a message."""

    def unasked(self, batch: list[Any]) -> None:
        """For messages that came where a case expects none."""

    async def launch(self, env: Mapping[str, str] | None = None) -> None:
        if hasattr(self, "link"):
            self.link.close()
        self.address = await launch.launch_host(self.scene, env)

    async def connect(self, seconds: float) -> Session:
        return await Session.open(self, self.address)

    async def start(self) -> None:
        """Starts the host, and shows that it answers a poll."""
        if not self.address:
            await self.launch()
            await self.admits("LP-WAIT")

    def begin_round(self, number: int) -> None:
        self.round = number
        while self._clients:
            self._clients.pop().close()

    def client(self, address: str = "") -> Client:
        self._clients.append(Client(self.scene, address or self.address))
        return self._clients[-1]

    @property
    def _pauses(self) -> tuple[float, float]:
        return PACES[min(self.round, len(PACES) - 1)]

    @property
    def patience(self) -> float:
        return self._pauses[1]

    async def settle(self, longest: float = PATIENCE) -> None:
        await asyncio.sleep(min(self._pauses[0], longest))

    def poller(self, path: str = "", **parameters: str) -> "Poller":
        return Poller(self, path or self.path, {**self.parameters, **parameters})

    async def holding(self, *pollers: "Poller") -> None:
        """Opens a poll for each, and gives them time to arrive."""
        for poller in pollers:
            await poller.open_long()
        await self.settle()

    async def try_post(
        self, body: str, path: str = "", headers: Mapping[str, str] = JSON_BODY, rule: str = ""
    ) -> http.Head:
        self._poster = self._poster or Client(self.scene, self.address)
        self.posted_at.append(time.monotonic())
        await self._poster.send(rule or self.post_rule, "POST", path or self.path, headers, body)
        return await self._poster.response(rule or self.post_rule, "a response to the POST")

    async def post(
        self, body: str, path: str = "", headers: Mapping[str, str] = JSON_BODY, rule: str = ""
    ) -> None:
        expect_ok(await self.try_post(body, path, headers, rule), rule or self.post_rule)

    async def still_delivers(self, rule: str, path: str = "") -> None:
        poller = self.poller(path)
        await self.holding(poller)
        await self.post(self.envelope(self.message(0)), path, rule=rule)
        await poller.wakes(rule, self.message(0))
        poller.client.close()

    async def begin_round_trips(self) -> None:
        await self.start()

    async def round_trip(self, rule: str) -> None:
        """At ever slower paces, since nothing shows that the poll has arrived."""
        for pace in range(len(PACES)):
            self.begin_round(pace)
            try:
                return await self.still_delivers(rule)
            except Doubt as doubt:
                outcome = doubt.outcome
        raise outcome

    async def serves_a_newcomer(self) -> None:
        await self.start()
        await self.admits("LP-WAIT")

    # What the cases of spec/loopback.md need

    @property
    def _probe_target(self) -> str:
        return f"{self.path}-probe?{urlencode({**self.parameters, 'wait': 0})}"

    async def admits(
        self, rule: str, headers: Mapping[str, str] | None = None, address: str = ""
    ) -> None:
        client = self.client(address)
        await client.send(rule, "GET", self._probe_target, headers or {})
        response = await client.response(rule, "an answer to a poll with wait=0")
        expect_ok(response, "LP-BATCH" if rule == "LP-WAIT" else rule)
        client.close()

    async def refuses(self, rule: str, what: str, headers: Mapping[str, str]) -> None:
        post = ("POST", self.path, self.envelope(self.message(0)))
        for method, target, body in (("GET", self._probe_target, None), post):
            client = self.client()
            await client.send(rule, method, target, {**JSON_BODY, **headers}, body)
            expected = f"a refusal of a {method} with {what}"
            try:
                response = await client.try_response(rule)
            except http.Closed:
                continue
            except http.NoMessage as fault:
                raise Broken(rule, expected, str(fault)) from None
            if response.status < 400:
                raise Broken(rule, expected, describe(response))
        await self.admits(rule)


class Poller:
    """One client that polls one mailbox."""

    def __init__(self, host: Host, path: str, parameters: Mapping[str, str]) -> None:
        self.host = host
        self.client = host.client()
        self.path = path
        self.parameters = dict(parameters)
        self.opened_at = 0.0
        self.response: http.Head
        self._idle_since: float | None = None
        """The earliest that its last poll can have ended at the host."""
        self._may_have_expired = False

    def target(self, **more: str) -> str:
        query = urlencode(self.parameters | more, safe=":%")
        return f"{self.path}?{query}" if query else self.path

    async def open(self, headers: Mapping[str, str] | None = None, **more: str) -> None:
        self.opened_at = time.monotonic()
        await self.client.send("LP-MANY", "GET", self.target(**more), headers or {})

    async def open_long(self) -> None:
        """For 30 s at any time scale, or a host that delivers only at its end would pass."""
        wait = timers.real_seconds("default_wait_ms")
        await self.open(wait=f"{wait * max(1, self.host.scene.stage.settings.time_scale):.0f}")

    def leave(self) -> None:
        assert self.client.connection
        self.client.connection.record(transcript.NOTE, "the runner closes its open poll")
        self._idle_since = time.monotonic()
        self.client.close()

    async def batch(self, rule: str, expected: str, seconds: float = PATIENCE) -> list[Any]:
        self.response = await self.client.response(rule, expected, seconds)
        self._idle_since = self.opened_at
        return read_batch(self.response, "LP-BATCH" if rule == "LP-WAIT" else rule)

    def compare(self, rule: str, batch: Sequence[Any], messages: Sequence[Any]) -> Broken | None:
        essence = self.host.essence
        if strict_json.same([*map(essence, batch)], [*map(essence, messages)]):
            return None
        return Broken(rule, f"{dumps(messages)} for {self.target()}", dumps(batch))

    async def woken(self, rule: str, expected: str, seconds: float | None = None) -> list[Any]:
        """What its open poll brings. Without `seconds`, the poll may not have arrived in time."""
        try:
            self.response = await self.client.try_response(rule, seconds or self.host.patience)
        except http.NoMessage as fault:
            broken = Broken(rule, expected, str(fault))
            is_doubtful = isinstance(fault, http.Silence) and seconds is None
            raise (Doubt(broken) if is_doubtful else broken) from None
        posts = (at for at in self.host.posted_at if at >= self.opened_at)
        self._idle_since = next(posts, self.opened_at)
        if not (batch := read_batch(self.response, rule)):
            # A host may shorten the wait, and at a high time scale that can end first.
            raise Doubt(Broken(rule, expected, "[]"))
        return batch

    async def wakes(self, rule: str, message: Any, seconds: float | None = None) -> Any:
        """Its open poll brings this message and no other. Returns that as it was delivered."""
        batch = await self.woken(rule, f"{dumps([message])} for {self.target()}", seconds)
        if difference := self.compare(rule, batch, [message]):
            raise difference
        return batch[0]

    async def at_once(self) -> list[Any]:
        idle_since = self._idle_since
        await self.open(wait="0")
        batch = await self.batch("LP-WAIT", "an answer to a poll with wait=0")
        self.note_idleness(idle_since)
        return batch

    def note_idleness(self, since: float | None = None) -> None:
        since = since or self._idle_since
        if since and time.monotonic() - since > self.host.idle_seconds:
            self._may_have_expired = True

    async def drain(self, most: int) -> list[Any]:
        """Polls until nothing is left, or more than `most` have come."""
        found: list[Any] = []
        while len(found) <= most and (batch := await self.at_once()):
            found += batch
        return found

    def blame(self, broken: Exception) -> Exception:
        """For something that is missing, which it may be if the runner was late."""
        if not self._may_have_expired:
            return broken
        late = "the runner could not poll again in time; try a lower --time-scale, or fewer --jobs"
        return Doubt(NoVerdict(late))

    async def finds(self, rule: str, *messages: Any) -> None:
        """These wait for it, and no others."""
        if broken := self.compare(rule, await self.drain(len(messages)), messages):
            raise self.blame(broken)

    async def times_out(self, rule: str, wait: float) -> None:
        """Its open poll ends empty after `wait`, by the scaled clock or by the real one."""
        soonest = timers.scaled(self.host.scene, wait)
        expected = f"[] after {soonest:g} s" if wait else "[] at once"
        batch = await self.batch(rule, expected, max(wait, soonest) + SLACK)
        taken = time.monotonic() - self.opened_at
        if batch:
            self.host.unasked(batch)
        if batch or taken < 0.9 * soonest:
            raise Broken(rule, expected, f"{dumps(batch)} after {taken:.2f} s")
        self._idle_since = self.opened_at + (wait if taken >= wait > soonest else soonest)
