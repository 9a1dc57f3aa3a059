"""spec/codehydra.md"""

from plugwire import protocol
from plugwire.bindings import stall_cases
from plugwire.engine.case import Profile, Suite
from plugwire.profiles.codehydra import (
    host_commands,
    host_lifetime,
    host_workspaces,
    messages,
    plugin_commands,
    plugin_joining,
    plugin_retries,
)
from plugwire.profiles.codehydra.host import CommandHost
from plugwire.profiles.codehydra.plugin import CommandPlugin
from plugwire.suites import loopback

PROFILE = Profile(
    name="codehydra",
    protocol=protocol.built_in("codehydra"),
    pages=(
        "codehydra.md",
        "socketio.md",
        "frames.md",
        "http.md",
        "json.md",
        "loopback.md",
        "driver.md",
    ),
    suites={
        "plugin": Suite(
            CommandPlugin,
            (plugin_joining, plugin_commands, plugin_retries, stall_cases),
            return_rule="CH-RECONNECT",
        ),
        "host": Suite(CommandHost, (host_workspaces, host_commands, host_lifetime, loopback)),
    },
    samples=messages.samples,
    first_request={
        "action": "send_command",
        "workspace": "{workspace}",
        "command": "plugwire.echo",
    },
)
