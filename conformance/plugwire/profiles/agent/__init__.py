"""spec/agent.md and spec/agent-opencode.md"""

from plugwire import protocol
from plugwire.bindings.stdio import (
    calling_cases,
    host_cases,
    plugin_cases,
    serving_cases,
    shared_cases,
)
from plugwire.bindings.stdio.as_plugin import Host
from plugwire.engine.case import Profile, Suite
from plugwire.profiles.agent import (
    host_workspaces,
    opencode_sessions,
    opencode_setup,
    opencode_status,
    opencode_versions,
    plugin_providers,
    plugin_servers,
    plugin_setup,
)
from plugwire.profiles.agent.adapter import Adapter
from plugwire.profiles.agent.dialect import DIALECT
from plugwire.versions.meetings import stdio as stdio_versions

_PROTOCOL = protocol.built_in("agent")
_ANY_AGENT = (plugin_setup, plugin_servers, plugin_providers)
_OPENCODE = (opencode_setup, opencode_sessions, opencode_status, opencode_versions)

PROFILE = Profile(
    name="agent",
    protocol=_PROTOCOL,
    pages=("agent.md", "agent-opencode.md", "stdio.md", "versioning.md", "json.md", "driver.md"),
    suites={
        "plugin": Suite(
            lambda scene: Adapter(scene, DIALECT),
            (*_ANY_AGENT, *_OPENCODE, plugin_cases, serving_cases, shared_cases),
            stdio_versions.cases(_PROTOCOL, "plugin"),
        ),
        "host": Suite(
            lambda scene: Host(scene, DIALECT),
            (host_workspaces, host_cases, calling_cases, shared_cases),
            stdio_versions.cases(_PROTOCOL, "host"),
        ),
    },
    first_request={"action": "call", "method": DIALECT.probe[0]},
)
