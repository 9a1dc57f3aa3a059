"""spec/codehydra-2.md: all the cases of version 1, and those of what version 2 adds."""

from dataclasses import replace

from plugwire import protocol
from plugwire.engine.case import Suite
from plugwire.profiles.codehydra import PROFILE as FIRST
from plugwire.profiles.codehydra.v2 import (
    host_calls,
    host_requests,
    messages,
    plugin_calls,
    plugin_window,
    plugin_workspace,
)
from plugwire.profiles.codehydra.v2.host import ServingHost
from plugwire.profiles.codehydra.v2.plugin import CallingPlugin

PROFILE = replace(
    FIRST,
    name="codehydra@2",
    protocol=protocol.built_in("codehydra", 2),
    pages=("codehydra-2.md", *FIRST.pages),
    samples=messages.samples,
    suites={
        "plugin": Suite(
            CallingPlugin,
            (*FIRST.suites["plugin"].modules, plugin_workspace, plugin_window, plugin_calls),
            return_rule=FIRST.suites["plugin"].return_rule,
        ),
        "host": Suite(
            ServingHost,
            (*FIRST.suites["host"].modules, host_requests, host_calls),
        ),
    },
)
