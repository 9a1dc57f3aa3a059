"""The cases as pytest items, and fixtures for a team's own tests: docs/guides/pytest.md.

pytest loads this in every project where Plugwire is installed, so the rest is imported on demand.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from plugwire.pytest_plugin.blocking import BlockingPeer

_SETTINGS = "plugwire.toml"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("plugwire").addoption(
        "--plugwire",
        metavar="OPTIONS",
        default="",
        help="options of `plugwire test` that override plugwire.toml, as in --plugwire='--quick'",
    )
    parser.addini("plugwire_config", "the settings of Plugwire's fixtures", default=_SETTINGS)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "plugwire: a case of a Plugwire suite")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != _SETTINGS and not file_path.name.endswith(f".{_SETTINGS}"):
        return None
    from plugwire.pytest_plugin.items import SettingsFile

    return SettingsFile.from_parent(parent, path=file_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    """What a testee did wrong behind a test's back fails that test, and not its teardown."""
    yield
    for name in ("plugwire_plugin", "plugwire_host"):
        if peer := getattr(item, "funcargs", {}).get(name):
            peer.conclude()


def _peer(request: pytest.FixtureRequest, role: str) -> Iterator["BlockingPeer"]:
    from plugwire.pytest_plugin import blocking

    with blocking.peer_for(request, role) as peer:
        yield peer


@pytest.fixture
def plugwire_plugin(request: pytest.FixtureRequest) -> Iterator["BlockingPeer"]:
    """The plugin of plugwire.toml, started and greeted. The test plays its host."""
    yield from _peer(request, "plugin")


@pytest.fixture
def plugwire_host(request: pytest.FixtureRequest) -> Iterator["BlockingPeer"]:
    """The host of plugwire.toml, started and greeted. The test plays its plugin."""
    yield from _peer(request, "host")
