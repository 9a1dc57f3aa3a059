"""The registry of profiles."""

import importlib
import importlib.util
from collections.abc import Callable
from pathlib import Path

from plugwire.engine.case import Profile
from plugwire.engine.fuzz_hints import Hints
from plugwire.errors import UsageError, suggestion
from plugwire.protocol import Protocol

_MODULES = {
    "agent@1": "agent",
    "codehydra@1": "codehydra",
    "codehydra@2": "codehydra.v2",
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
    """By name, or by a protocol folder. A variant of a shipped profile's gets that one's cases.

    `otherwise` makes the profile of any other folder, in place of the derived one.
    """
    key = wanted if "@" in wanted else f"{wanted}@1"
    if key in _MODULES:
        return _load(key)
    if not Path(wanted).is_dir():
        known = [each.removesuffix("@1") for each in _MODULES]
        hint = suggestion(wanted, known) or f"; there are: {', '.join(known)}"
        raise UsageError(f"there is no profile or protocol folder {wanted}{hint}")

    from plugwire.derived import profile as derived

    protocol = Protocol(Path(wanted))
    key = f"{protocol.name}@{protocol.major}"
    if key in _MODULES and _is_variant(protocol, _load(key).protocol, is_needed=not otherwise):
        return derived.variant(_load(key), protocol)
    return (otherwise or derived.of)(protocol)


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
                f"{', '.join(sorted(lacking))}; under another name it gets derived cases"
            )
    return True


def protocol_of(wanted: str) -> Protocol:
    """The same, for a command that runs no case."""
    is_folder = not exists(wanted) and Path(wanted).is_dir()
    return Protocol(Path(wanted)) if is_folder else find(wanted).protocol


def fuzz_hints(profile: Profile) -> Hints:
    name = f"{__name__}.{profile.protocol.name}.fuzzing"
    if not profile.pages or importlib.util.find_spec(name) is None:
        return Hints()
    hints: Hints = importlib.import_module(name).HINTS
    return hints


def exists(name: str) -> bool:
    return name in _MODULES or f"{name}@1" in _MODULES
