"""Cases, and the profiles that they make up."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any

from plugwire import spec
from plugwire.protocol import Protocol

if TYPE_CHECKING:
    from plugwire.engine.scene import Scene

Body = Callable[[Any], Awaitable[None]]

Condition = Callable[[Protocol, str], object]
"""Of a protocol and the testee's role."""

QUICK_SECONDS = 3


@dataclass(frozen=True)
class Case:
    name: str
    body: Body
    covers: tuple[str, ...]
    needs: tuple[str, ...]
    waits: float
    role: str = ""
    profile: str = ""
    over: tuple[str, ...] = ()
    transport: str = ""
    """The one of `over` that this copy of the case uses."""
    fresh: bool = False
    in_walks: bool = True
    only: Condition | None = None
    """Which protocols it is for."""
    needs_success: bool = False
    """It proves nothing if the testee refuses each valid request."""
    round_trips: bool = False
    """It is only for a peer that can show that a message has arrived whole."""
    upsets: bool = False
    """It brings a cut, a stall or a failure about, so a walk may begin with it."""
    walk: "Walk | None" = field(default=None, compare=False)

    @property
    def id(self) -> str:
        return f"{self.profile}/{self.role}/{self.name}"

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.body) or "").split())


@dataclass(frozen=True)
class Walk:
    """Steps that one testee is taken through, one after another."""

    steps: tuple[Case, ...]
    pool: tuple[Case, ...]
    """All that it could have had."""
    deal: Callable[[int], tuple[Case, ...]]
    """Gives its steps for a seed."""
    has_cases: bool
    """Each step is a case of the suite, with connections and a peer of its own."""


async def no_body(_: object) -> None:
    # For a case that only gives a scene its role, or a stored result its name. A docstring would
    # be shown as its summary.
    raise AssertionError("this case is not for playing")


def case(
    *,
    covers: Sequence[str],
    needs: Sequence[str] = (),
    waits: float = 0,
    over: Sequence[str] = (),
    fresh: bool = False,
    in_walks: bool = True,
    only: Condition | None = None,
    round_trips: bool = False,
    upsets: bool = False,
) -> Callable[[Body], Case]:
    """Makes a case of an async function, which gets the runner's side of the conversation.

    `needs` names the driver's actions and events that it cannot do without. `waits` is about how
    many seconds it spends on the protocol's timers. In a profile with several transports, it is run
    once for each of `over`. A `fresh` case needs a testee without a past, or changes it for good.
    One that chooses how the testee starts, or may send it away, is not `in_walks`.
    """

    def declare(body: Body) -> Case:
        name = body.__name__.replace("_", "-")
        plain = Case(name, body, tuple(covers), tuple(needs), waits, over=tuple(over))
        return replace(
            plain, fresh=fresh, in_walks=in_walks, only=only, round_trips=round_trips, upsets=upsets
        )

    return declare


@dataclass(frozen=True)
class Suite:
    """The cases for one role."""

    peer: Callable[["Scene"], Any]
    """Makes the argument of each case."""
    modules: Sequence[ModuleType] = ()
    extra: Sequence[Case] = ()
    """Cases that are made, not written out."""
    surveys: Sequence[Case] = ()
    """They are played first, one by one and for no verdict, to learn what the testee speaks."""
    return_rule: str = ""
    """What a plugin breaks by not coming back after a cut, if its profile demands that."""

    def declared(self) -> list[Case]:
        members = (each for module in self.modules for each in vars(module).values())
        return [*(each for each in members if isinstance(each, Case)), *self.extra]


@dataclass(frozen=True)
class Profile:
    name: str
    protocol: Protocol
    pages: Sequence[str]
    suites: Mapping[str, Suite]
    transports: Sequence[str] = ()
    """If it has several. Cases over any but the first have it in their name."""
    first_request: Mapping[str, Any] | None = None
    """A harmless driver action that makes one side send a request, for pairing real builds."""
    version_cases: Sequence[str] = ()
    """The names of its own cases that `plugwire versions` runs too."""
    further_rules: Mapping[str, spec.Requirement] = field(default_factory=dict)
    """Besides those of its pages."""
    samples: Callable[["Scene"], Mapping[str, Any]] = lambda _: {}
    """By the name of a message or type: values that a testee is known to take."""
    prepare: Callable[[Any], Awaitable[None]] | None = None
    """Is given the peer on each connection, after the greetings."""
    is_shipped: bool = False
    waived: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By requirement and role: why the protocol's author says that it does not hold."""
    options: Sequence[str] = ()
    """The names of the options that only it takes. Their values are in `Settings.own`."""
    check_options: Callable[[Mapping[str, Any]], None] = lambda _: None
    """Gets those values, and raises UsageError."""
    revision_in: Callable[[Iterable[Any]], str | None] | None = None
    """Of a profile that stands for several: the name of the one that these messages follow."""

    @cached_property
    def requirements(self) -> dict[str, spec.Requirement]:
        return spec.read_pages(self.pages) | dict(self.further_rules)

    def rule(self, id: str) -> spec.Requirement:
        return self.requirements[id]

    def excuses(self, id: str, role: str) -> bool:
        return (id, role) in self.waived

    def first_request_in(self, workspace: str) -> dict[str, Any]:
        members = (self.first_request or {}).items()
        return {name: workspace if value == "{workspace}" else value for name, value in members}

    def cases(self, roles: Iterable[str] = spec.ROLES) -> list[Case]:
        plain = ("", *self.transports[:1])
        return [
            replace(
                found,
                name=found.name if transport in plain else f"{found.name}-over-{transport}",
                transport=transport,
                role=role,
                profile=self.name,
            )
            for role in roles
            for found in self.suites[role].declared()
            for transport in found.over or ("",)
        ]
