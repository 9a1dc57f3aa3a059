"""spec/lsp.md"""

from pathlib import Path

from plugwire.bindings.stdio.as_plugin import Host
from plugwire.engine.case import Profile, Suite
from plugwire.errors import UsageError
from plugwire.profiles.lsp import definitions, features, life_cycle, relations, samples, workspace
from plugwire.profiles.lsp.server import Server
from plugwire.profiles.lsp.watcher import LspWatcher
from plugwire.protocol import derived
from plugwire.suites import published, published_rpc

_VERSION = "3.17"


def profile(version: str | None, _: str | None) -> Profile:
    if version not in (None, _VERSION):
        raise UsageError(f"lsp has no version {version}, only {_VERSION}")
    sources = [Path(definitions.__file__)]
    protocol = derived.Derived(derived.folder("lsp", "lsprotocol", sources, definitions.files))
    protocol.watcher = LspWatcher
    cases = Suite(Server, (life_cycle, features, relations), published_rpc.cases("LSP"))
    return published.assembled(
        Profile(
            name="lsp",
            protocol=protocol,
            pages=("lsp.md",),
            suites={"plugin": cases, "host": Suite(Host)},
            samples=lambda _: samples.GIVEN,
            version_cases=("unknown-capabilities-are-ignored", "keeps-to-a-minimal-client"),
            options=("file", "language_id", "init_options"),
            check_options=workspace.check,
        )
    )
