"""The few messages that the version checks send. They come from the protocol's vectors."""

from dataclasses import dataclass
from typing import Any

from plugwire import pointer, strict_json, vectors
from plugwire.engine.verdict import NoVerdict
from plugwire.protocol import Protocol

PROBE_ID = "plugwire-probe"


def _smallest(protocol: Protocol, name: str) -> Any:
    """Without vectors, a message that holds nothing but its name."""
    texts = [
        each.text
        for each in vectors.load(protocol.folder) or ()
        if each.type == name and each.valid
    ]
    return strict_json.loads(min(texts, key=len)) if texts else pointer.put({}, protocol.tag, name)


def check_version_place(protocol: Protocol, sample: Any) -> None:
    """If the schema has renamed the member, the testee would find a made-up value in it, and be
    blamed for what it does with that. `sample` is a handshake."""
    assert protocol.handshake
    name, place = protocol.handshake["message"], protocol.handshake["version"]
    is_open = not protocol.schemas[name].fault(pointer.put(sample, place, []))
    if is_open and pointer.get(sample, place) is None and not is_heartbeat(protocol, sample):
        raise NoVerdict(
            f"protocol.json has the handshake's version at {place}, "
            f"but the schema of `{name}` declares none there"
        )


def handshake(protocol: Protocol, version: str) -> Any:
    assert protocol.handshake
    name, place = protocol.handshake["message"], protocol.handshake["version"]
    sample = _smallest(protocol, name)
    check_version_place(protocol, sample)
    own = f"{protocol.major}.{protocol.minor}"
    schema = protocol.schemas[name]
    # A schema may insist on the patch.
    if schema.fault(pointer.put(sample, place, own)):
        if schema.fault(pointer.put(sample, place, f"{own}.0")):
            folder = protocol.folder
            raise NoVerdict(
                f"no valid `{name}` can be made with version {own}; if its schema allows one, run: "
                f"plugwirec samples {folder} > {folder / 'vectors.jsonl'}"
            )
        version += ".0" * (version.count(".") == 1)
    return pointer.put(sample, place, version)


def stated_in(protocol: Protocol, message: Any) -> Any:
    """The version of a handshake; None for any other message."""
    wanted = protocol.handshake
    if wanted is None or protocol.name_of(message) != wanted["message"]:
        return None
    return pointer.get(message, wanted["version"])


@dataclass(frozen=True)
class Probe:
    """A request whose answer shows that a peer is serving."""

    name: str
    message: Any
    answers: tuple[str, ...]
    """Empty if its reply has no name."""


def probe(protocol: Protocol, sender: str) -> Probe | None:
    """The one that the protocol names for the purpose, else the smallest that every minor has."""
    found = []
    named = protocol.constants.get(f"{sender}_probe")
    for name, declared in protocol.messages.items():
        if named not in (None, name):
            continue
        is_handshake = protocol.handshake and name == protocol.handshake["message"]
        is_request = declared.get("answered_by") or "reply" in declared
        is_later = declared.get("since", "0.0").split(".")[1] != "0"
        if protocol.sends(sender, name) and is_request and not is_handshake and not is_later:
            plain = _smallest(protocol, name)
            with_id = pointer.put(plain, protocol.id, PROBE_ID) if protocol.id else plain
            valid = (each for each in (with_id, plain) if not protocol.schemas[name].fault(each))
            if (message := next(valid, None)) is not None:
                found.append(Probe(name, message, tuple(declared.get("answered_by", ()))))
    return min(found, key=lambda each: len(strict_json.dumps(each.message)), default=None)


def _leaves(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_leaves, value.values() if isinstance(value, dict) else value))
    return 1


def is_heartbeat(protocol: Protocol, message: Any) -> bool:
    """It holds nothing but its name and id, so it asks for no work."""
    return _leaves(message) <= 1 + (pointer.get(message, protocol.id) is not None)
