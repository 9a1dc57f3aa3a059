"""The peers that a testee is met as, and what spec/versioning.md requires of it with each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial

from plugwire.engine.case import Case
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.protocol import Protocol
from plugwire.protocol.versioning import Version, read_version
from plugwire.session.peer import Peer
from plugwire.spec import OTHER_ROLE
from plugwire.suites.versions import announced, asked
from plugwire.suites.versions.meeting import Meeting, Offer

_NOT_ASKED = ("VER-NO-RETRY", "VER-SAYS-WHY", "VER-UNSTATED")
"""A handshake that is a request on standard streams gives no occasion to break these."""
UNDECIDED = (
    "needs a driver with version_agreed, since the testee's messages do not show whether it "
    "accepted the version"
)


class Duty(Enum):
    AGREE = "goes on"
    REFUSE = "refuses"
    DISREGARD = "takes it for invalid, goes on"
    NEGOTIATE = "answers with a version that it has"
    ASSUME = "assumes minor 0, goes on"


@dataclass(frozen=True)
class Row:
    name: str
    duty: Duty
    offer: Offer

    def covers(self, role: str) -> tuple[str, ...]:
        refusing = ("VER-OTHER-MAJOR", "VER-SAYS-WHY" if role == "host" else "VER-NO-RETRY")
        return {
            Duty.AGREE: ("VER-SAME-MAJOR",),
            Duty.REFUSE: refusing,
            Duty.NEGOTIATE: ("VER-NEGOTIATES",),
            Duty.DISREGARD: ("VER-MALFORMED",),
            Duty.ASSUME: ("VER-UNSTATED",),
        }[self.duty]


def _older_minor(own: Version) -> str:
    if own.minor == 0:
        raise Skip(f"does not apply, since there is no minor version below {own}")
    return f"{own.major}.{own.minor - 1}"


def _older_major(own: Version) -> str:
    if own.major == 0:
        raise Skip(f"does not apply, since there is no major version below {own}")
    return f"{own.major - 1}.9"


_WITH_MINORS = (
    Row("same-version", Duty.AGREE, str),
    Row("older-minor", Duty.AGREE, _older_minor),
    Row("newer-minor", Duty.AGREE, lambda own: f"{own.major}.{own.minor + 1}"),
    Row("minor-ten", Duty.AGREE, lambda own: f"{own.major}.10"),
    Row("with-a-patch", Duty.AGREE, lambda own: f"{own}.7"),
    Row("newer-major", Duty.REFUSE, lambda own: f"{own.major + 1}.{own.minor}"),
    Row("older-major", Duty.REFUSE, _older_major),
    Row("major-with-two-digits", Duty.REFUSE, lambda own: f"{own.major or 1}0.{own.minor}"),
    Row("malformed-version", Duty.DISREGARD, lambda _: "one.two"),
    Row("no-handshake", Duty.ASSUME, lambda _: None),
)


def rows_of(protocol: Protocol, role: str) -> Sequence[Row]:
    handshake = protocol.handshake
    assert handshake
    rows: Sequence[Row] = _WITH_MINORS
    if not handshake.has_minors:
        own, known = handshake.own[0], handshake.known
        rows = [
            Row("same-version", Duty.AGREE, lambda _: own),
            Row("unknown-version", Duty.REFUSE, lambda _: _unknown(known) if known else own + 1),
        ]
    has_last_word = protocol.sends(OTHER_ROLE[role], handshake.message) and (
        role == "host" or not protocol.sends(role, handshake.message)
    )
    if not (handshake.negotiates and has_last_word):
        return rows
    older = [
        Row(f"version-{each}", Duty.NEGOTIATE, partial(_just, each)) for each in handshake.known[1:]
    ]
    return [
        *(
            replace(each, duty=Duty.NEGOTIATE) if each.duty is Duty.REFUSE else each
            for each in rows
        ),
        *older,
    ]


def _just(version: str, _: Version) -> str:
    return version


def _unknown(known: Sequence[str]) -> str:
    """It looks like the newest."""
    other = re.sub(r"\d+", lambda digits: "9" * len(digits[0]), known[0], count=1)
    return f"{known[0]}-plugwire" if other in known else other


def _check_negotiation(protocol: Protocol, meeting: Meeting) -> None:
    handshake = protocol.handshake
    assert handshake
    is_own = handshake.major_of(meeting.answered) == handshake.major_of(handshake.own[0])
    if not (is_own or meeting.answered in handshake.known):
        received = meeting.story if meeting.answered is None else f"version {meeting.answered}"
        raise Broken(
            "VER-NEGOTIATES", f"an answer to {meeting.offered} with a version that it has", received
        )


def _check_minor(scene: Scene, meeting: Meeting) -> None:
    common = min(meeting.own, read_version(meeting.offered) or meeting.own)
    if meeting.agreed is not None and read_version(meeting.agreed) != common:
        raise Broken("VER-LOWER-MINOR", f"version {common}", f"version {meeting.agreed}")
    for name in meeting.sent:
        if (since := scene.protocol.since(name)) > common:
            raise Broken("VER-LOWER-MINOR", f"only messages of {common}", f"`{name}`, of {since}")


def judge(scene: Scene, row: Row, meeting: Meeting) -> None:
    peer = f"version {meeting.offered}" if meeting.offered else "no handshake"
    rule = row.covers(scene.case.role)[0]
    if row.duty is Duty.NEGOTIATE:
        _check_negotiation(scene.protocol, meeting)
    elif row.duty is not Duty.REFUSE:
        if meeting.went_on is False or not meeting.took_for_invalid:
            raise Broken(rule, f"with {peer} it {row.duty.value}", meeting.story)
        if row.duty is Duty.AGREE and read_version(meeting.offered):
            _check_minor(scene, meeting)
    elif meeting.went_on:
        raise Broken(rule, f"a refusal of {peer}", meeting.story)
    elif meeting.retried:
        raise Broken("VER-NO-RETRY", f"no new connection after {peer}", meeting.story)
    elif meeting.went_on is None:
        raise Skip(UNDECIDED)
    elif scene.case.role == "host" and not meeting.explained:
        raise Broken("VER-SAYS-WHY", f"a message that refuses {peer}", meeting.story)


async def _meet(peer: Peer, offer: Offer) -> Meeting:
    handshake = peer.protocol.handshake
    assert handshake
    protocol, name = peer.protocol, handshake.message
    only_answers = protocol.needs_answer(name) and not protocol.sends(peer.own_role, name)
    style = asked if protocol.has_reply(name) or only_answers else announced
    meeting: Meeting = await style.meet(peer, handshake, offer)
    return meeting


def case_of(
    row: Row, role: str, over: Sequence[str] = (), meetings: dict[str, Meeting] | None = None
) -> Case:
    """It leaves its meeting in `meetings`, under the row's name."""

    async def body(peer: Peer) -> None:
        scene = peer.scene
        meeting = await _meet(peer, row.offer)
        if meetings is not None:
            meetings[row.name] = meeting
        judge(scene, row, meeting)

    body.__doc__ = (
        f'The runner plays a peer for the version check "{row.name.replace("-", " ")}", '
        f"and expects that the program {row.duty.value.replace(', ', ' and ')}."
    )
    waits = 12 if role == "plugin" else 0
    return Case(
        row.name, body, row.covers(role), (), waits, over=tuple(over), in_walks=role == "host"
    )


def cases(protocol: Protocol, role: str, over: Sequence[str] = ()) -> list[Case]:
    """For a profile's suite. `over` is as for any case."""

    async def lower_minor_is_used(peer: Peer) -> None:
        """The runner states a newer minor version, with two digits, and expects the program to
        report that it uses its own, lower one."""
        scene = peer.scene
        row = Row("", Duty.AGREE, lambda own: f"{own.major}.{own.minor + 10}")
        meeting = await _meet(peer, row.offer)
        judge(scene, row, meeting)
        if meeting.agreed is None:
            raise Broken("VER-LOWER-MINOR", "the event version_agreed", "none")

    absent = {"older-minor": protocol.minor == 0, "older-major": protocol.major == 0}
    found = [case_of(row, role, over) for row in _WITH_MINORS if not absent.get(row.name)]
    covers, needs = ("VER-LOWER-MINOR",), ("version_agreed",)
    found.append(
        Case(
            "lower-minor-is-used",
            lower_minor_is_used,
            covers,
            needs,
            found[0].waits,
            over=tuple(over),
            in_walks=found[0].in_walks,
        )
    )
    if protocol.handshake and protocol.has_reply(protocol.handshake.message):
        kept = (
            replace(each, covers=tuple(id for id in each.covers if id not in _NOT_ASKED), waits=0)
            for each in found
        )
        return [each for each in kept if each.covers]
    return found
