"""What the user asked of a run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from re import Pattern
from typing import Any

Fill = Callable[[str], str]
"""Replaces {port} and {workspace}."""


@dataclass(frozen=True)
class Attachment:
    """For a testee that the runner does not start. It picks the ports that are None."""

    port: int | None
    driver_port: int | None
    workspace: Path | None
    announce: Callable[[dict[str, str]], None]
    """Tells the user the variables to set."""
    listens: bool
    """Whether the port is the runner's."""


@dataclass(frozen=True)
class Settings:
    role: str
    command: Callable[[Fill], list[str]]
    env: Mapping[str, str] = field(default_factory=dict)
    advice: str = ""
    """Is added to the reason why a testee did not speak."""
    port_in_template: bool = False
    """Whether the testee gets its port through {port}."""
    port_env: str | None = None
    port_from: Pattern[str] | None = None
    start_timeout: float = 20
    time_scale: float = 1
    fake_clock: bool = False
    jobs: int | None = None
    strict: bool = False
    transport: str | None = None
    """The only one that the testee is said to speak."""
    attachment: Attachment | None = None
    own: Mapping[str, Any] = field(default_factory=dict)
    """The options that only some profiles take."""
