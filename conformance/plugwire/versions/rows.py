"""The peers that a testee is met as, and what spec/versioning.md requires of it with each."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from plugwire.engine.case import Case
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.protocol import Protocol
from plugwire.versions.meeting import Meeting, Offer, Version, meeter, read_version

UNDECIDED = "needs a driver with version_agreed, since the wire shows no reaction"


class Duty(Enum):
    AGREE = "goes on"
    REFUSE = "refuses"
    DISREGARD = "takes it for invalid, goes on"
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
            Duty.DISREGARD: ("VER-MALFORMED",),
            Duty.ASSUME: ("VER-UNSTATED",),
        }[self.duty]


def _older_minor(own: Version) -> str:
    if own.minor == 0:
        raise Skip(f"there is no minor below {own}")
    return f"{own.major}.{own.minor - 1}"


def _older_major(own: Version) -> str:
    if own.major == 0:
        raise Skip(f"there is no major below {own}")
    return f"{own.major - 1}.9"


ROWS = (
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


def _check_minor(scene: Scene, meeting: Meeting) -> None:
    common = min(meeting.own, read_version(meeting.offered) or meeting.own)
    if meeting.agreed is not None and read_version(meeting.agreed) != common:
        raise Broken("VER-LOWER-MINOR", f"version {common}", f"version {meeting.agreed}")
    for name in meeting.sent:
        since = read_version(scene.protocol.messages.get(name, {}).get("since"))
        if since and since > common:
            raise Broken("VER-LOWER-MINOR", f"only messages of {common}", f"`{name}`, of {since}")


def judge(scene: Scene, row: Row, meeting: Meeting) -> None:
    peer = f"version {meeting.offered}" if meeting.offered else "no handshake"
    rule = row.covers(scene.case.role)[0]
    if row.duty is not Duty.REFUSE:
        if meeting.went_on is False or not meeting.took_for_invalid:
            raise Broken(rule, f"with {peer} it {row.duty.value}", meeting.story)
        if row.duty is Duty.AGREE:
            _check_minor(scene, meeting)
    elif meeting.went_on:
        raise Broken(rule, f"a refusal of {peer}", meeting.story)
    elif meeting.retried:
        raise Broken("VER-NO-RETRY", f"no new connection after {peer}", meeting.story)
    elif meeting.went_on is None:
        raise Skip(UNDECIDED)
    elif scene.case.role == "host" and not meeting.explained:
        raise Broken("VER-SAYS-WHY", f"a message that refuses {peer}", meeting.story)


def case_of(
    row: Row, role: str, over: Sequence[str] = (), meetings: dict[str, Meeting] | None = None
) -> Case:
    """It leaves its meeting in `meetings`, under the row's name."""

    async def body(counterpart: Any) -> None:
        scene: Scene = counterpart.scene
        meeting = await meeter(scene.protocol.binding).meet(counterpart, row.offer)
        if meetings is not None:
            meetings[row.name] = meeting
        judge(scene, row, meeting)

    body.__doc__ = f"The peer has: {row.name.replace('-', ' ')}. The testee {row.duty.value}."
    waits = 12 if role == "plugin" else 0
    return Case(row.name, body, row.covers(role), (), waits, over=tuple(over))


def cases(protocol: Protocol, role: str, over: Sequence[str] = ()) -> list[Case]:
    """For a profile's suite. `over` is as for any case."""

    async def lower_minor_is_used(counterpart: Any) -> None:
        """The peer's minor is newer, and has two digits. The testee reports its own."""
        scene: Scene = counterpart.scene
        row = Row("", Duty.AGREE, lambda own: f"{own.major}.{own.minor + 10}")
        meeting = await meeter(scene.protocol.binding).meet(counterpart, row.offer)
        judge(scene, row, meeting)
        if meeting.agreed is None:
            raise Broken("VER-LOWER-MINOR", "the event version_agreed", "none")

    absent = {"older-minor": protocol.minor == 0, "older-major": protocol.major == 0}
    found = [case_of(row, role, over) for row in ROWS if not absent.get(row.name)]
    covers, needs = ("VER-LOWER-MINOR",), ("version_agreed",)
    return [
        *found,
        Case(
            "lower-minor-is-used",
            lower_minor_is_used,
            covers,
            needs,
            found[0].waits,
            over=tuple(over),
        ),
    ]
