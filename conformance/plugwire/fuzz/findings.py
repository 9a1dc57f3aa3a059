"""A campaign's findings, and how two are told apart."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from plugwire.fuzz.steps import CRASH, INVALID, Fault, Step
from plugwire.protocol import Protocol
from plugwire.strict_json import parsed

_SOURCE_PLACE = re.compile(r'([\w-]+\.\w{1,4})(?::|", line )(\d+)')
_VALUE = re.compile(r'"(?:[^"\\]|\\.)*"?|\d+')


@dataclass
class Found:
    fault: Fault
    steps: list[Step]
    length: int
    """Of the sequence before it was shrunk."""
    repeats: bool
    replay: str = ""


def signature(protocol: Protocol, fault: Fault, steps: list[Step]) -> Hashable:
    """Faults with the same one are taken to have the same cause."""
    finding = fault.finding
    if fault.kind == CRASH and (places := _SOURCE_PLACE.findall(fault.stderr)):
        # Some languages print the innermost call first, and others last.
        return CRASH, places[0], places[-1]
    if fault.kind == INVALID:
        place = re.findall(r"\bat (/\S*)", finding.received)[-1:]
        return finding.requirement, *(
            _VALUE.sub("", each) for each in (finding.expected[:40], *place)
        )
    last = steps[-1] if steps else Step("")
    name = last.type or protocol.name_of(parsed(last.text))
    return fault.kind, last.action, name if name in protocol.schemas else None
