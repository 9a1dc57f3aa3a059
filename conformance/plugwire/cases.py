"""What hand-written cases import. docs/own-protocol.md describes it."""

from plugwire.derived.peer import Peer, case
from plugwire.engine.verdict import Skip

__all__ = ["Peer", "Skip", "case"]
