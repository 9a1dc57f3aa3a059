"""The registry of profiles."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from plugwire.engine.case import Profile
from plugwire.errors import UsageError, suggestion
from plugwire.protocol import Protocol

_MODULES = {
    "agent@1": "agent",
    "codehydra@1": "codehydra",
    "hivesync@1": "hivesync",
    "roo@1": "roo",
    "wormhole@1": "wormhole",
}


def _load(key: str) -> Profile:
    profile: Profile = importlib.import_module(f"{__name__}.{_MODULES[key]}").PROFILE
    return profile


def every() -> list[Profile]:
    return [_load(key) for key in _MODULES]


def find(wanted: str, otherwise: Callable[[Protocol], Profile] | None = None) -> Profile:
    """By name, or by a folder that holds a variant of a known profile's schemas and constants.

    `otherwise` makes a profile of any other protocol folder.
    """
    key = wanted if "@" in wanted else f"{wanted}@1"
    if key in _MODULES:
        return _load(key)
    known = [each.removesuffix("@1") for each in _MODULES]
    if not Path(wanted).is_dir():
        hint = suggestion(wanted, known) or f"; there are: {', '.join(known)}"
        raise UsageError(f"there is no profile or protocol folder {wanted}{hint}")

    protocol = Protocol(Path(wanted))
    key = f"{protocol.name}@{protocol.major}"
    if key not in _MODULES and otherwise:
        return otherwise(protocol)
    if key not in _MODULES:
        raise UsageError(
            f"{wanted} is the protocol {key}, and there are cases only for: {', '.join(known)}"
        )
    profile = _load(key)
    for part in ("constants", "discovery", "schemas"):
        lacking = getattr(profile.protocol, part).keys() - getattr(protocol, part).keys()
        if lacking and otherwise:
            return otherwise(protocol)
        if lacking:
            raise UsageError(
                f"{wanted} lacks {part} that the cases need: {', '.join(sorted(lacking))}"
            )
    return replace(profile, protocol=protocol)


def exists(name: str) -> bool:
    return name in _MODULES or f"{name}@1" in _MODULES
