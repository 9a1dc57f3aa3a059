"""plugwire fuzz"""

import asyncio
import contextlib
import hashlib
import secrets
import time
from argparse import Namespace
from pathlib import Path

from plugwire import profiles, saving, spec
from plugwire.codec import cases as codec_cases
from plugwire.commands import outputs, testees
from plugwire.engine.case import Profile
from plugwire.errors import Exit, MachineError, UsageError
from plugwire.fuzz import corpus, report, steps
from plugwire.fuzz.campaign import Bounds, Campaign, Player
from plugwire.fuzz.codec import CodecPlayer
from plugwire.fuzz.rounds import CodecRounds, Rounds, WireRounds
from plugwire.fuzz.wire import WirePlayer
from plugwire.reports import github

_USUAL_SECONDS = 30
_MOST_USUAL_JOBS = 4


def _rounds(profile: Profile, arguments: Namespace, seed: int) -> Rounds:
    role, protocol = arguments.role, profile.protocol
    found = corpus.read(arguments.corpus, role) if arguments.corpus else []
    rounds: Rounds = (
        CodecRounds(protocol, seed, found)
        if role == codec_cases.ROLE
        else WireRounds(protocol, role, profiles.fuzz_hints(profile), seed, found, arguments.strict)
    )
    if found and not rounds.from_corpus:
        raise UsageError(
            f"--corpus {arguments.corpus} holds no type of {protocol.name}; give a folder with "
            "samples of that protocol's messages"
        )
    return rounds


def _sequence(profile: Profile, arguments: Namespace) -> list[steps.Step]:
    found = steps.read(arguments.replay, profile.protocol.name, arguments.role)
    for number, step in enumerate(found):
        is_codec = arguments.role == codec_cases.ROLE
        if (step.action == steps.LINE) != is_codec:
            raise UsageError(f"{arguments.replay}: /steps/{number} is not for a {arguments.role}")
        if step.action in (steps.LINE, steps.VALID) and step.type not in profile.protocol.schemas:
            raise UsageError(
                f"{arguments.replay}: /steps/{number} has the unknown type {step.type}"
            )
    return found


def _save(profile: Profile, arguments: Namespace, sequence: list[steps.Step]) -> Path:
    text = steps.as_file(profile.protocol.name, arguments.role, sequence)
    path: Path = arguments.save / f"fuzz-{hashlib.sha256(text.encode()).hexdigest()[:10]}.json"
    # The same steps may have been saved before, and then edited.
    if not (path.is_file() and path.read_bytes() == text.encode()):
        saving.save(path := saving.unused(path), text)
    return path


def _bounds(arguments: Namespace) -> Bounds:
    endless = float("inf") if arguments.rounds else _USUAL_SECONDS
    # A plugin is started anew whenever it has left, and each of its lives is mostly waiting.
    jobs = arguments.jobs or _MOST_USUAL_JOBS * (8 if arguments.role == "plugin" else 1)
    seconds = arguments.seconds or endless
    return Bounds(seconds, arguments.rounds, arguments.shrink_seconds, jobs, arguments.keep_going)


def run(arguments: Namespace) -> Exit:
    profile = testees.profile_of(arguments)
    is_codec = arguments.role == codec_cases.ROLE
    testees.check_combination(arguments, profile.protocol)
    if arguments.url:
        raise UsageError(
            "fuzz has to start the server, to see it crash and to start it anew; in the place of "
            "--url give `--transport streamable-http -- COMMAND...`"
        )
    searching = (arguments.corpus, arguments.seconds, arguments.rounds, arguments.seed)
    if arguments.replay and any(each is not None for each in searching):
        raise UsageError("--replay cannot be combined with --corpus, --seconds, --rounds or --seed")
    profile = testees.surveyed(profile, arguments)
    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    rounds = _rounds(profile, arguments, seed)
    sequence = _sequence(profile, arguments) if arguments.replay else None
    title = f"{profile.name} {profile.protocol.role_names.get(arguments.role, arguments.role)}"

    began = time.monotonic()
    with github.no_commands():
        with contextlib.ExitStack() as tidy:
            settings = testees.settings(arguments, tidy)
            player: Player = (
                CodecPlayer(profile, settings)
                if is_codec
                else WirePlayer(profile, settings, profiles.fuzz_hints(profile))
            )
            outputs.check(arguments)
            campaign = Campaign(player, lambda text: print(text, flush=True))
            if sequence is None:
                print(f"{title}: fuzzing with --seed {seed}", flush=True)
                work = campaign.fuzz(rounds, _bounds(arguments))
            else:
                work = campaign.replay(sequence)
            asyncio.run(campaign.run(work))

        tally, seconds = campaign.tally, time.monotonic() - began
        unsaved = None
        for found in tally.found:
            try:
                path = arguments.replay or _save(profile, arguments, found.steps)
                found.replay = testees.command_line(arguments, f"--replay={path}")
            except (UsageError, MachineError) as error:
                unsaved, found.replay = error, "the steps could not be saved"
        rules = spec.read_pages([codec_cases.PAGE]) if is_codec else player.profile.requirements
        about = {"profile": profile.name, "role": arguments.role, "seed": seed, "seconds": seconds}
        with outputs.written(arguments, lambda: report.as_json(tally, about)):
            print(*report.lines(tally, title, rules, seconds), sep="\n")
    if unsaved:
        raise unsaved
    return report.exit_code(tally)
