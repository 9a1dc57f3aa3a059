"""spec/stdio.md"""

from plugwire.bindings import Binding
from plugwire.bindings.stdio import (
    as_host,
    as_plugin,
    calling_cases,
    frame_cases,
    host_cases,
    plugin_cases,
)
from plugwire.protocol import Protocol
from plugwire.session.reading import Reader
from plugwire.wire.frames import HEADS


class _Reader(Reader):
    frames_rule = HEADS.rule


def describe(_: Protocol) -> Binding:
    return Binding(
        pages=("stdio.md",),
        peers={"plugin": as_host.Plugin, "host": as_plugin.Host},
        cases={
            "plugin": (frame_cases, plugin_cases),
            "host": (frame_cases, host_cases, calling_cases),
        },
        reader=_Reader,
        framing=HEADS,
    )
