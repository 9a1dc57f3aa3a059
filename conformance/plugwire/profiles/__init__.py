"""The registry of profiles."""

import contextlib
import importlib
import importlib.util
from dataclasses import replace
from functools import cache
from pathlib import Path

from plugwire.engine.case import Profile
from plugwire.engine.fuzz_hints import Hints
from plugwire.errors import UsageError, suggestion
from plugwire.protocol import Protocol
from plugwire.suites import assembly

_MODULES = {
    "agent@1": "agent",
    "codehydra@1": "codehydra",
    "codehydra@2": "codehydra.v2",
    "hivesync@1": "hivesync",
    "roo@1": "roo",
    "wormhole@1": "wormhole",
}
PUBLISHED = ("mcp", "lsp")
"""Those of other people's specifications. Each needs the extra of its name."""


@cache
def _published(name: str, revision: str | None, binding: str | None) -> Profile:
    found: Profile = importlib.import_module(f"{__name__}.{name}").profile(revision, binding)
    return found


def installed() -> list[Profile]:
    """The published ones that have their extra, on each of their bindings."""
    found = []
    for name in PUBLISHED:
        with contextlib.suppress(UsageError):
            first = find(name)
            found += [first, *(find(name, each) for each in first.protocol.bindings[1:])]
    return found


@cache
def _load(key: str) -> Profile:
    return assembly.shipped(importlib.import_module(f"{__name__}.{_MODULES[key]}").PROFILE)


def every() -> list[Profile]:
    return [_load(key) for key in _MODULES]


def find(wanted: str, binding: str | None = None, *, with_cases: bool = True) -> Profile:
    """By name, or by a protocol folder. A variant of a shipped profile's gets that one's cases.

    Without cases, nothing of a folder's is run.
    """
    key = wanted if "@" in wanted else f"{wanted}@1"
    if key in _MODULES:
        return _load(key)
    name, _, revision = wanted.partition("@")
    if name in PUBLISHED:
        return _published(name, revision or None, binding)
    if Path(wanted).is_file():
        advice = (
            "give the folder that holds it"
            if Path(wanted).name == "protocol.json"
            else "`plugwire import` makes one from schemas or an API document"
        )
        raise UsageError(f"{wanted} is a file, not a protocol folder; {advice}")
    if not Path(wanted).is_dir():
        known = [*(each.removesuffix("@1") for each in _MODULES), *PUBLISHED]
        hint = suggestion(wanted, known) or f"; there are: {', '.join(known)}"
        raise UsageError(f"there is no profile or protocol folder {wanted}{hint}")

    protocol = Protocol(Path(wanted))
    protocol = protocol.over(binding) if binding in protocol.bindings else protocol
    key = f"{protocol.name}@{protocol.major}"
    if key in _MODULES and _is_variant(
        protocol, (ours := _load(key)).protocol, is_needed=with_cases
    ):
        protocol = protocol.like(ours.protocol)
        return (
            assembly.variant(ours, protocol)
            if with_cases
            else assembly.with_rules(replace(ours, protocol=protocol))
        )
    return assembly.of(protocol) if with_cases else assembly.bare(protocol)


def _is_variant(protocol: Protocol, shipped: Protocol, *, is_needed: bool) -> bool:
    """False for a protocol that only happens to have a shipped one's name.

    With `is_needed`, a variant that the shipped cases cannot run on is an error.
    """
    shared = protocol.messages.keys() & shipped.messages.keys()
    if protocol.binding != shipped.binding or 2 * len(shared) <= len(shipped.messages):
        return False
    for part in ("constants", "discovery", "schemas"):
        lacking = getattr(shipped, part).keys() - getattr(protocol, part).keys()
        if lacking and not is_needed:
            return False
        if lacking:
            raise UsageError(
                f"{protocol.folder} lacks {part} that the cases of {shipped.name} need: "
                f"{', '.join(sorted(lacking))}; give the protocol another `name` to test it with "
                "cases derived from its schemas"
            )
    return True


def protocol_of(wanted: str, binding: str | None = None) -> Protocol:
    protocol = find(wanted, with_cases=False).protocol
    return protocol.over(binding) if binding else protocol


def fuzz_hints(profile: Profile) -> Hints:
    name = f"{__name__}.{profile.protocol.name}.fuzzing"
    if not profile.pages or importlib.util.find_spec(name) is None:
        return Hints()
    hints: Hints = importlib.import_module(name).HINTS
    return hints


def exists(name: str) -> bool:
    return name in (*_MODULES, *PUBLISHED) or f"{name}@1" in _MODULES
