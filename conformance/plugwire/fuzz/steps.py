"""What the fuzzer does to a testee, what it finds, and the file that keeps a sequence."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from plugwire import files
from plugwire.engine.transcript import Transcript
from plugwire.engine.verdict import Finding
from plugwire.errors import UsageError
from plugwire.oracle import Schema

FORMAT = 1

SEND = "send"
ANSWER = "answer"
"""Sent as the answer to a request of the testee's."""
PACKET = "packet"
"""A whole Engine.IO packet."""
CONNECT = "connect"
"""A new connection. A text takes the place of Socket.IO's auth."""
UNGREETED = "connect-ungreeted"
VALID = "valid"
"""The sample of the message in `type`, in its state and with its values from earlier answers.
A text is the seed of a mutation of that."""
LINE = "line"
"""For a codec."""

CRASH, HANG, INVALID = "crash", "hang", "invalid reply"
HASTE = 5
"""What patience is divided by while a hang is shrunk."""


@dataclass(frozen=True)
class Step:
    action: str
    text: str = ""
    type: str = ""
    """That a codec is started with, or that `valid` sends."""
    echoes: bool = False
    """Members take the values that the testee last gave to members of those names."""
    hurries: bool = False
    """The next step follows without a look at the testee."""

    def members(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}


@dataclass(frozen=True)
class Fault:
    kind: str
    finding: Finding
    transcript: Transcript = field(default_factory=Transcript)
    stderr: str = ""
    doubt: str = ""
    """What else may have caused it. It then counts only if it happens again."""
    is_of_timing: bool = False
    """A busy machine can cause it, as when a testee gives up on a connection."""

    @property
    def needs_repeating(self) -> bool:
        return self.kind == HANG or self.is_of_timing or bool(self.doubt)

    def is_like(self, other: "Fault") -> bool:
        same_rule = self.finding.requirement == other.finding.requirement
        return self.kind == other.kind and (same_rule or self.kind == HANG)


@dataclass(frozen=True)
class Trial:
    """One life of a testee."""

    played: int
    """How many steps it got. It may have left, as it is free to, before the last."""
    fault: Fault | None = None
    doubt: str = ""
    """Why there is no verdict."""
    stderr: str = ""
    """Of a testee that got no verdict."""


_FILE = {
    "type": "object",
    "properties": {
        "format": {"const": FORMAT},
        "protocol": {"type": "string"},
        "role": {"enum": ["plugin", "host", "codec"]},
        "steps": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "action": {"enum": [SEND, VALID, ANSWER, PACKET, CONNECT, UNGREETED, LINE]},
                    "text": {"type": "string"},
                    "type": {"type": "string"},
                    "echoes": {"type": "boolean"},
                    "hurries": {"type": "boolean"},
                },
                "required": ["action"],
                "additionalProperties": False,
            },
        },
    },
    "required": ["format", "protocol", "role", "steps"],
}


def as_file(protocol: str, role: str, steps: Sequence[Step]) -> str:
    head = json.dumps({"format": FORMAT, "protocol": protocol, "role": role})
    lines = ",\n".join(f"  {json.dumps(each.members())}" for each in steps)
    return f'{head[:-1]}, "steps": [\n{lines}\n]}}\n'


def read(path: Path, protocol: str, role: str) -> list[Step]:
    content = files.read_json(path)
    if fault := Schema(_FILE).fault(content):
        raise UsageError(f"{path} is not a saved fuzzing sequence of format {FORMAT}: {fault}")
    if (content["protocol"], content["role"]) != (protocol, role):
        raise UsageError(
            f"{path} is for a {content['role']} of {content['protocol']}, "
            f"not for a {role} of {protocol}"
        )
    return [Step(**each) for each in content["steps"]]
