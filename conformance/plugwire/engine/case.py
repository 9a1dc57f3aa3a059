"""Cases, and the profiles that they make up."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any

from plugwire import spec
from plugwire.protocol import Protocol

if TYPE_CHECKING:
    from plugwire.engine.scene import Scene

Body = Callable[[Any], Awaitable[None]]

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

    @property
    def id(self) -> str:
        return f"{self.profile}/{self.role}/{self.name}"

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.body) or "").split())


def case(
    *, covers: Sequence[str], needs: Sequence[str] = (), waits: float = 0
) -> Callable[[Body], Case]:
    """Makes a case of an async function, which gets the runner's side of the conversation.

    `needs` names the driver's actions and events that it cannot do without. `waits` is about how
    many seconds it spends on the protocol's timers.
    """

    def declare(body: Body) -> Case:
        return Case(body.__name__.replace("_", "-"), body, tuple(covers), tuple(needs), waits)

    return declare


@dataclass(frozen=True)
class Suite:
    """The cases for one role."""

    counterpart: Callable[["Scene"], Any]
    """Makes the argument of each case."""
    modules: Sequence[ModuleType]


@dataclass(frozen=True)
class Profile:
    name: str
    protocol: Protocol
    pages: Sequence[str]
    suites: Mapping[str, Suite]

    @cached_property
    def requirements(self) -> dict[str, spec.Requirement]:
        return spec.read_pages(self.pages)

    def cases(self, roles: Iterable[str] = spec.ROLES) -> list[Case]:
        return [
            replace(found, role=role, profile=self.name)
            for role in roles
            for module in self.suites[role].modules
            for found in vars(module).values()
            if isinstance(found, Case)
        ]
