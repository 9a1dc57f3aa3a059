"""Does this plugin work with that host? Both are real, and a relay listens in."""

import asyncio
import time
import typing
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum

from plugwire import bindings
from plugwire.engine import system, tasks
from plugwire.engine.case import Case, Profile, no_body
from plugwire.engine.doubts import Doubt, Watch, is_of_form
from plugwire.engine.run import INTERRUPTED
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.settings import Settings
from plugwire.engine.stage import Stage
from plugwire.engine.transcript import Transcript
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.errors import Exit
from plugwire.hiding import hidden
from plugwire.protocol.versioning import Version, read_version
from plugwire.session.samples import is_heartbeat
from plugwire.suites.versions.meeting import RETRY_WATCH, stating
from plugwire.suites.versions.onlooker import Onlooker

_OWN_REQUEST_WATCH = 17.0
"""Seconds, scaled, for a side to make a request by itself, such as a heartbeat."""
_RERUNS = 3
_MAJORS_TO_TRY = 12
_MINORS_TO_TRY = 30


class Fit(Enum):
    WORKS = "works"
    REFUSED = "refused cleanly"
    BROKEN = "broken"
    UNKNOWN = "no verdict"


@dataclass(frozen=True)
class Build:
    label: str
    settings: Settings


@dataclass
class Pair:
    host: Build
    plugin: Build
    fit: Fit = Fit.UNKNOWN
    message: str = INTERRUPTED
    versions: dict[str, str] = field(default_factory=dict)
    """By role, as far as they are known."""
    across_majors: bool = False
    seconds: float = 0.0
    transcript: Transcript = field(default_factory=Transcript)
    stderr: dict[str, str] = field(default_factory=dict)
    doubted: list[str] = field(default_factory=list)
    """What earlier trials found, while the relay itself was stalling."""

    @property
    def exit_code(self) -> Exit:
        if self.fit is Fit.BROKEN or (self.fit is Fit.REFUSED and not self.across_majors):
            return Exit.FINDINGS
        return Exit.NO_VERDICT if self.fit is Fit.UNKNOWN else Exit.FINE


class _Trial:
    def __init__(self, profile: Profile, pair: Pair) -> None:
        self.profile = profile
        self.pair = pair
        self.is_beyond_doubt = False
        """It ended in a crash or an invalid message, which no lateness of the relay excuses."""
        self.scenes = {
            role: Scene(Stage(profile, build.settings), Case("pair", no_body, (), (), 0, role=role))
            for role, build in (("host", pair.host), ("plugin", pair.plugin))
        }
        self.scale = pair.host.settings.time_scale
        self.talk = Onlooker(self.scenes)

    def _version(self, role: str) -> Version | None:
        return read_version(self.talk.stated.get(role))

    def _majors_differ(self) -> bool:
        """Where versions are negotiated, the two may state different ones and fit all the same."""
        handshake, stated = self.profile.protocol.handshake, self.talk.stated
        if handshake is None or len(stated) < 2 or (handshake.negotiates and not self.talk.refusal):
            return False
        host, plugin = map(handshake.major_of, stated.values())
        return None not in (host, plugin) and host != plugin

    async def _ask_host_version(self) -> str | None:
        """Of a host that has refused without stating it. Other versions are tried."""
        protocol, scene = self.profile.protocol, self.scenes["host"]
        peer = bindings.of(protocol).peers["host"](scene)
        if not (peer.is_listened_to and protocol.handshake and protocol.handshake.has_minors):
            return None
        peer.address, name = self.talk.address, protocol.handshake.message
        major = (self._version("plugin") or Version(protocol.major, 0)).major
        tries = [f"{each}.0" for each in (major, *range(major + _MAJORS_TO_TRY))]
        tries.append(f"{protocol.major}.{protocol.minor}")
        for version in (*tries, *(f"{major}.{minor}" for minor in range(1, _MINORS_TO_TRY))):
            link = await peer.connect(0)
            assert link
            link.ask(stating(peer, name, version))
            await link.until(1, link.stated_version)
            link.close()
            if (stated := link.stated_version()) is not None:
                return str(stated)
        return None

    def _is_decided(self) -> bool:
        return bool(self.talk.exchanged or self.talk.refusal or self._majors_differ())

    def _provoke(self) -> None:
        for scene in self.scenes.values():
            wanted = self.profile.first_request_in(scene.workspace)
            if any(wanted.get("action") in offers for offers in scene.driver.hellos.items):
                scene.driver.begin(**wanted)

    async def _see_a_request(self) -> tuple[Fit, str] | None:
        """None unless it is clear that there will be none."""
        talk = self.talk
        if self._is_decided():
            return None
        self._provoke()
        await talk.until(
            _OWN_REQUEST_WATCH / self.scale, lambda: self._is_decided() or talk.open_requests
        )
        if await talk.until(PATIENCE if talk.open_requests else 0, self._is_decided):
            return None
        # A request may be one that gets an answer only if it fails.
        if not await talk.make_request():
            requests = filter(talk.protocol.needs_answer, talk.protocol.messages)
            if talk.open_requests or any(each not in talk.protocol.opening for each in requests):
                return Fit.UNKNOWN, "no request was answered, and the relay cannot make one"
            return Fit.WORKS, "the protocol has no request to try"
        if await talk.until(PATIENCE, self._is_decided):
            return None
        return (
            Fit.BROKEN,
            f"`{talk.open_requests[-1].name}` got no answer"
            if talk.open_requests
            else ("the plugin took no message"),
        )

    async def _see_a_heartbeat(self) -> tuple[Fit, str] | None:
        """A pair whose heartbeat fails would work only until the first is due."""
        talk = self.talk
        probe = talk.probe("plugin")
        if not probe or not is_heartbeat(talk.protocol, probe.value):
            return None
        if talk.exchanged in (None, probe.name) or talk.refusal or self._majors_differ():
            return None
        if await talk.make_request() and not await talk.until(
            PATIENCE,
            lambda: talk.refusal or all(each.name != probe.name for each in talk.open_requests),
        ):
            return Fit.BROKEN, f"`{probe.name}` got no answer"
        return None

    async def _judge_refusal(self) -> tuple[Fit, str]:
        talk = self.talk
        await talk.until(RETRY_WATCH / self.scale + 2 * SETTLE, lambda: talk.returned)
        if not talk.refusal and not talk.exchanged and await talk.make_request():
            await talk.until(PATIENCE / 2, lambda: talk.exchanged)
        if talk.protocol.handshake and "host" not in talk.stated:
            stated = await self._ask_host_version()
            talk.stated |= {"host": stated} if stated else {}
        if talk.protocol.handshake and "plugin" not in talk.stated:
            talk.stated["plugin"] = f"{talk.protocol.major}.0"
        self.pair.across_majors = self._majors_differ()
        how = talk.refusal or "neither side went on"
        if talk.exchanged and not talk.returned:
            what = "across major versions" if self.pair.across_majors else f"and then {how}"
            return Fit.BROKEN, f"`{talk.exchanged}` was answered {what}"
        if talk.returned:
            return Fit.BROKEN, f"{how}, and the plugin tried again"
        if talk.refusal and not talk.explained:
            return Fit.BROKEN, f"{how} without a word"
        if talk.protocol.handshake and "host" not in talk.stated:
            return Fit.UNKNOWN, f"{how}, and the host refused every version without stating its own"
        return Fit.REFUSED, how + ("" if self.pair.across_majors else ", within one major version")

    async def _play(self) -> tuple[Fit, str]:
        talk = self.talk
        for scene in self.scenes.values():
            await scene.open()
        self.scenes["plugin"].workspace = self.scenes["host"].workspace
        await talk.start()
        if not await talk.until(
            _OWN_REQUEST_WATCH / self.scale + PATIENCE, lambda: talk.connected or talk.refusal
        ):
            return Fit.BROKEN, "they never connected"
        if talk.protocol.handshake:
            await talk.until(PATIENCE, lambda: len(talk.stated) == 2 or talk.refusal)
            if not talk.refusal and (
                silent := [each for each in self.scenes if each not in talk.stated]
            ):
                return Fit.BROKEN, f"no version was stated by the {' or the '.join(silent)}"
        await talk.until(SETTLE, lambda: talk.refusal)
        if verdict := await self._see_a_request() or await self._see_a_heartbeat():
            return verdict
        await asyncio.sleep(2 * SETTLE)
        host_left = talk.refuser == "host"
        if not talk.exchanged or host_left or talk.returned or self._majors_differ():
            return await self._judge_refusal()
        versions = [*filter(None, map(self._version, self.scenes))]
        common = min(versions) if versions else next(reversed(talk.stated.values()), None)
        agreed = f"version {common}, " if talk.protocol.handshake else ""
        return Fit.WORKS, f"{agreed}`{talk.exchanged}` was answered"

    async def _outcome(self) -> tuple[Fit, str]:
        playing = asyncio.create_task(self._play())
        halts = {
            asyncio.create_task(scene.halts.take(3600)): role for role, scene in self.scenes.items()
        }
        racing: list[asyncio.Task[typing.Any]] = [playing, *halts]
        try:
            await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in racing:
                task.cancel()
        await asyncio.wait(racing)
        for role, scene in self.scenes.items():
            if death := scene.death():
                self.is_beyond_doubt = True
                return Fit.BROKEN, death.finding.received.replace("testee", role)
        cause = next((task.result() for task in halts if not task.cancelled()), None)
        cause = cause or playing.exception()
        if isinstance(cause, Broken):
            self.is_beyond_doubt = is_of_form(cause)
            return (
                Fit.BROKEN,
                f"expected {cause.finding.expected}; received {cause.finding.received}",
            )
        if isinstance(cause, NoVerdict):
            role = "plugin" if self.scenes["host"].stage.has_spoken else "host"
            return Fit.UNKNOWN, str(cause).replace("the testee", f"the {role}")
        if cause:
            raise cause
        return playing.result()

    def doubt(self, watch: Watch) -> Doubt | None:
        if self.pair.exit_code is Exit.FINE:
            return None
        lack = next(filter(None, map(watch.lack_in, self.scenes.values())), None)
        return lack or (None if self.is_beyond_doubt else watch.stall_in(self.scenes["host"]))

    async def run(self) -> None:
        began, pair = time.monotonic(), self.pair
        try:
            pair.fit, message = await self._outcome()
            pair.message = hidden(message, is_ours=True)
        finally:
            self.talk.transcript.freeze()
            for role, scene in reversed(self.scenes.items()):
                pair.stderr[role] = scene.testee.stderr if scene.testee else ""
                await scene.close()
                system.kill_marked(scene.stage.mark)
        pair.versions, pair.transcript = self.talk.stated, self.talk.transcript
        pair.seconds = time.monotonic() - began


async def try_pairs(
    profile: Profile, hosts: Sequence[Build], plugins: Sequence[Build], jobs: int | None
) -> list[Pair]:
    """An interrupt keeps those that are finished. As a case is, a pair that did not fit while the
    relay itself was stalled is tried again."""
    pairs = [Pair(host, plugin) for plugin in plugins for host in hosts]
    room = asyncio.Semaphore(max(1, (jobs or system.most_starting_at_once() * 2) // 2))

    watch = Watch()

    async def work(index: int) -> None:
        fits: set[Fit] = set()
        while True:
            async with room:
                trial = _Trial(profile, pair := pairs[index])
                await trial.run()
            fits.add(pair.fit)
            if (doubt := trial.doubt(watch)) is None:
                if len(fits) == 1 and pair.exit_code is not Exit.FINE:
                    pair.doubted = []  # This trial has confirmed them.
                return
            notes = [*pair.doubted, f"{pair.message} (but {doubt.cause})"]
            if len(notes) > _RERUNS:
                pair.doubted = notes
                if doubt.is_grave:
                    pair.fit, pair.message = Fit.UNKNOWN, doubt.cause
                return
            pairs[index] = Pair(pair.host, pair.plugin, doubted=notes)

    async def work_on_all() -> None:
        await tasks.join([asyncio.create_task(work(index)) for index in range(len(pairs))])

    watching = asyncio.create_task(watch.run())
    await tasks.until_interrupted(work_on_all())
    watching.cancel()
    return pairs
