"""What hand-written cases import. docs/guides/own-protocol.md describes it."""

from plugwire.engine.verdict import Skip
from plugwire.session.peer import Peer
from plugwire.suites.written import case

__all__ = ["Peer", "Skip", "case"]
