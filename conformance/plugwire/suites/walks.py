"""Seeded walks, in which the rules are checked again on a testee that has a past.

A shipped profile with a port has its own cases as steps. Any other has those of moves.py.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from plugwire import bindings
from plugwire.engine.case import QUICK_SECONDS, Case, Profile, Walk, no_body
from plugwire.suites import moves
from plugwire.suites.messages import made

_MOST_CASES = 5
"""In one walk, besides the upset that it begins with."""
_BETWEEN = 2.5
"""Seconds that a step takes besides its timers: the cut, the pause after it, and its own work."""
_LONGEST_UPSET = 4
_PARTING = {"deactivate", "shutdown", "crash"}

_MOVES = 24
_MOST_LOSSES = 3
"""In a walk of moves. Each may cost a plugin's pause."""


def _cost(cases: Sequence[Case]) -> float:
    return sum(each.waits + _BETWEEN for each in cases)


def _hands(pool: Sequence[Case], count: int, seed: int) -> list[list[Case]]:
    """Each case is in one, and they take about as long as each other."""
    chance = Random(seed)
    hands: list[list[Case]] = [[] for _ in range(count)]
    for case in sorted(chance.sample(pool, len(pool)), key=lambda each: -(each.waits // 8)):
        open_hands = (each for each in hands if len(each) < _MOST_CASES)
        min(open_hands, key=_cost).append(case)
    return [chance.sample(each, len(each)) for each in hands]


def _deal_cases(pool: Sequence[Case], count: int, number: int, seed: int) -> tuple[Case, ...]:
    upsets = [e for e in pool if e.upsets and not e.needs and e.waits <= _LONGEST_UPSET] or pool[:1]
    first = Random(seed).sample(upsets, len(upsets))[number % len(upsets)]
    return (replace(first), *_hands(pool, count, seed)[number])


def _walk(
    case: Case, pool: Sequence[Case], deal: Callable[[int], tuple[Case, ...]], has_cases: bool
) -> Case:
    steps = deal(0)
    waits = _cost(steps) if has_cases else max(QUICK_SECONDS + 1, sum(each.waits for each in steps))
    return replace(case, waits=waits, walk=Walk(steps, tuple(pool), deal, has_cases))


def _of_cases(cases: Sequence[Case], transport: str) -> list[Case]:
    pool = [
        each
        for each in cases
        if each.transport in ("", transport)
        and each.in_walks
        and not (each.fresh or each.round_trips)
        and _PARTING.isdisjoint(each.needs)
    ]
    longest = max(each.waits for each in cases)
    slow = [each for each in pool if 2 * each.waits > longest]
    others = [each for each in pool if each not in slow]
    count = len(slow) + math.ceil(
        max(len(others) / _MOST_CASES, _cost(others) / (longest - _LONGEST_UPSET))
    )
    summary = (
        "The runner plays several of the other cases without restarting the program, "
        "and cuts the connection between them."
    )
    return [
        _walk(
            replace(
                made(f"walk-{number + 1}", summary, no_body, ["RUN-ALIVE"]),
                over=(transport,) * bool(transport),
            ),
            pool,
            partial(_deal_cases, pool, count, number),
            has_cases=True,
        )
        for number in range(count)
    ]


def _deal_moves(pool: Sequence[Case], number: int, seed: int) -> tuple[Case, ...]:
    chance = Random(f"{seed}/{number}")
    losses = [each for each in pool if each.upsets]
    others = [each for each in pool if not (each.upsets or each.waits)]
    steps = chance.sample(others, min(len(others), _MOVES))
    steps += chance.choices(others, k=_MOVES - len(steps))
    for loss in chance.choices(losses, k=_MOST_LOSSES) if losses else ():
        steps.insert(chance.randrange(1, len(steps) - 2), loss)
    return tuple(map(replace, steps))


def _deal_timers(pool: Sequence[Case], seed: int) -> tuple[Case, ...]:
    losses = Random(seed).choices([each for each in pool if each.upsets], k=2)
    return (*map(replace, losses), *(each for each in pool if each.waits and not each.upsets))


def _of_moves(profile: Profile, role: str) -> list[Case]:
    pool = moves.every(profile, role)
    summary = (
        "The runner sends valid, invalid and unknown messages in a seeded random order, "
        "and drops the connection in between where the program can reconnect."
    )
    deals: list[Callable[[int], tuple[Case, ...]]] = [
        partial(_deal_moves, pool, each) for each in range(2)
    ]
    if any(each.upsets for each in pool) and profile.protocol.periodic(role):
        deals.append(partial(_deal_timers, pool))
    return [
        _walk(
            made(f"walk-{number}", summary, moves.play, ["RUN-ALIVE"]), pool, deal, has_cases=False
        )
        for number, deal in enumerate(deals if moves.has_any(pool) else (), 1)
    ]


def every(profile: Profile, role: str) -> list[Case]:
    suite, binding = profile.suites[role], bindings.of(profile.protocol)
    can_outlive = suite.return_rule or (role == binding.listener and not binding.framing)
    if not (profile.is_shipped and can_outlive):
        return _of_moves(profile, role)
    cases = profile.cases([role])
    return [each for over in profile.transports or [""] for each in _of_cases(cases, over)]
