"""Reads a plugwire.toml for pytest. Its paths are relative to its own folder."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import pytest

from plugwire import config
from plugwire.commands.plan import Plan


@contextlib.contextmanager
def inside(folder: Path) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def plans(path: Path, pytest_config: pytest.Config) -> dict[str, Plan]:
    """By role, for each testee of the file. Raises UsageError."""
    own = shlex.split(pytest_config.getoption("plugwire"))
    with inside(path.parent):
        return {each.role: Plan(each) for each in config.of_each_testee(path, own)}
