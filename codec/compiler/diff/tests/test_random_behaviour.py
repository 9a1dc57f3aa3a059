"""Random state machines with random changes. The runner's monitor is the oracle."""

import random
from itertools import product

import pytest
from plugwire.protocol import Protocol
from plugwire.session.monitor import Monitor

from .test_behaviour import ANY, compare

ROLES = ("host", "plugin")
STATES = ("a", "b", "c")
MESSAGES = {
    "ask": {"from": "host", "result": True} | ANY,
    "tell": {"from": "host"} | ANY,
    "try": {"from": "plugin", "answered_by": ["done", "oops"]} | ANY,
    "done": {"from": "host"} | ANY,
    "oops": {"from": "host"} | ANY,
    "note": {"from": "both"} | ANY,
}
MOVES = {
    "host": ["*", "*", "ask", "tell", "done", "try.reply", "try.error", "note"],
    "plugin": ["*", "*", "try", "ask.reply", "note"],
}
NEEDS = ["ask.reply#/payload/a", "ask.reply#/payload/a/b", "note#/payload/a", "done#/payload"]
MEMBERS = ["", "/payload", "/payload/a", "/payload/a/b"]


def random_change(chance):
    name, role = chance.choice(list(MESSAGES)), chance.choice(ROLES)
    moves = {chance.choice(MOVES[role]): chance.choice(STATES) for _ in range(chance.randrange(4))}
    return chance.choice(
        [
            *[{f"states/{chance.choice(STATES)}/{role}": moves}] * 5,
            {f"messages/{name}/needs": chance.choice(NEEDS)},
            {
                f"messages/{name}/needs": {
                    chance.choice(MEMBERS): chance.choice(NEEDS) for _ in "ab"
                }
            },
            {f"messages/{name}/every_ms": chance.choice([400, 3000, None])},
            {f"messages/{name}/answer_within_ms": chance.choice([400, 3000, None])},
        ]
    )


def first_disagreement(chance, old, new):
    """In a random conversation: a message that only its sender's version allows."""
    for sides in ((old, new), (new, old)):
        monitors = dict(zip(ROLES, map(Monitor, sides), strict=True))
        for id in range(8):
            sender = chance.choice(ROLES)
            own = monitors[sender]
            choices = [{"type": name, "request_id": id} for name in own.may_send(sender)]
            for each in own.open:
                if each.name == "ask" and sender == "plugin":
                    choices += [{"request_id": each.id}]
            if not choices:
                continue
            value = chance.choice(choices) | {"payload": chance.choice([None, {"a": {}}])}
            faults = {
                role: monitor.take(monitor.protocol.envelope.read(sender, value), 0)
                for role, monitor in monitors.items()
            }
            if faults[sender]:
                break
            if any(faults.values()):
                return faults
    return None


@pytest.mark.parametrize(
    ("seed", "pairs"),
    [(0, 8), *(pytest.param(seed, 25, marks=pytest.mark.full) for seed in range(1, 11))],
)
def test_the_monitor_contradicts_no_verdict(tmp_path, seed, pairs):
    chance = random.Random(seed)
    verdicts = []
    for number in range(pairs):
        then = {"binding": "websocket", "handshake": ..., "failures": ["oops"]}
        then |= {"messages": MESSAGES, "states": {name: {} for name in STATES}}
        for state, role in product(STATES, ROLES):
            then[f"states/{state}/{role}"] = {"*": chance.choice([state, state, *STATES])}
        for _ in range(4):
            then |= random_change(chance)
        (folder := tmp_path / str(number)).mkdir()
        outcome = compare(folder, random_change(chance), then, is_always_shown=False)
        verdicts.append(outcome.verdict)
        assert all(each["broken"] for each in outcome.findings if "transcript" in each)
        if outcome.verdict == "compatible":
            sides = Protocol(folder / "old"), Protocol(folder / "new")
            assert not any(first_disagreement(chance, *sides) for _ in range(40)), folder
    assert {"compatible", "breaking"} <= set(verdicts)
