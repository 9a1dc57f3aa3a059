"""spec/stdio-lines.md: the binding `stdio`, with one message on each line."""

import sys

from plugwire.bindings import Binding
from plugwire.bindings.stdio import as_host, as_plugin, calling_cases, host_cases, plugin_cases
from plugwire.bindings.stdio.frame_cases import (
    Peer,
    bytes_that_are_no_text_are_survived,  # noqa: F401 - it is a case of this binding too
    is_read_in_pieces,
    works_and_stays,
)
from plugwire.engine.case import case
from plugwire.protocol import Protocol
from plugwire.session.conditions import can_be_probed
from plugwire.session.reading import Reader
from plugwire.wire.frames import LINES


class Plugin(as_host.Plugin):
    framing = LINES


class Host(as_plugin.Host):
    framing = LINES


class _Reader(Reader):
    frames_rule = LINES.rule


@case(covers=["LINE-FRAMES", "ENVELOPE", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"])
async def speaks_in_lines(peer: Peer) -> None:
    """The runner completes the handshake, gets an answer to a request, and expects the idle program
    to keep running."""
    await works_and_stays(peer)


@case(covers=["LINE-PIECES"], only=can_be_probed)
async def lines_ignore_reads(peer: Peer) -> None:
    """The runner sends a line that is split inside its characters, three lines in one write, and
    lines of various lengths."""
    await is_read_in_pieces(peer, "LINE-PIECES")


@case(covers=["LINE-PIECES"], only=can_be_probed)
async def long_line_is_read(peer: Peer) -> None:
    """The runner sends a request as one line of 1 MiB, and expects an answer."""
    link = await peer.meet_working()
    probe = link.prepare_probe()
    await link.is_taken(probe, "LINE-PIECES", probe.spaced(1 << 20))


@case(covers=["LINE-END"], only=can_be_probed)
async def only_a_line_feed_ends_a_line(peer: Peer) -> None:
    """The runner sends a line that ends in CRLF, and a message whose string holds U+0085, U+2028
    and U+2029, which some readers mistake for line ends."""
    link = await peer.meet_working()
    probe = link.prepare_probe()
    await link.is_taken(probe, "LINE-END", f"{probe.text}\r")
    await link.is_taken(link.prepare_probe(plugwireNote="a\x85b\u2028c\u2029d"), "LINE-END")


def describe(_: Protocol) -> Binding:
    own = sys.modules[__name__]
    return Binding(
        pages=("stdio-lines.md", "stdio.md"),
        peers={"plugin": Plugin, "host": Host},
        cases={"plugin": (own, plugin_cases), "host": (own, host_cases, calling_cases)},
        reader=_Reader,
        framing=LINES,
    )
