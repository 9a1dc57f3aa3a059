"""spec/codehydra.md"""

from plugwire import protocol
from plugwire.bindings import loopback_cases
from plugwire.bindings.socketio import host_cases, plugin_cases, polling_cases
from plugwire.bindings.socketio.as_host import Plugin
from plugwire.engine.case import Profile, Suite
from plugwire.profiles.codehydra import (
    host_commands,
    host_lifetime,
    host_workspaces,
    plugin_commands,
    plugin_joining,
    plugin_retries,
)
from plugwire.profiles.codehydra.dialect import DIALECT
from plugwire.profiles.codehydra.host import CommandHost

PROFILE = Profile(
    name="codehydra",
    protocol=protocol.built_in("codehydra"),
    pages=("codehydra.md", "socketio.md", "json.md", "loopback.md", "driver.md"),
    suites={
        "plugin": Suite(
            lambda scene: Plugin(scene, DIALECT),
            (plugin_joining, plugin_commands, plugin_retries, plugin_cases),
        ),
        "host": Suite(
            lambda scene: CommandHost(scene, DIALECT),
            (
                host_workspaces,
                host_commands,
                host_lifetime,
                host_cases,
                polling_cases,
                loopback_cases,
            ),
        ),
    },
    first_request={
        "action": "send_command",
        "workspace": "{workspace}",
        "command": "plugwire.echo",
    },
)
