"""spec/agent.md and spec/agent-opencode.md"""

from plugwire import protocol
from plugwire.engine.case import Profile, Suite
from plugwire.envelopes.jsonrpc import sample_reply, sample_request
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
from plugwire.profiles.agent.played import Desktop
from plugwire.suites.versions import rows

_PROTOCOL = protocol.built_in("agent")
_ANY_AGENT = (plugin_setup, plugin_servers, plugin_providers)
_OPENCODE = (opencode_setup, opencode_sessions, opencode_status, opencode_versions)
_VERSION = {"protocolVersion": f"{_PROTOCOL.major}.{_PROTOCOL.minor}"}
_SAMPLES = {
    "initialize": sample_request("initialize", **_VERSION),
    "initialize.reply": sample_reply(_VERSION | {"agent": "plugwire-scripted"}),
    "getStartupCommands": sample_request("getStartupCommands"),
}

PROFILE = Profile(
    name="agent",
    protocol=_PROTOCOL,
    pages=(
        "agent.md",
        "agent-opencode.md",
        "stdio.md",
        "jsonrpc.md",
        "versioning.md",
        "json.md",
        "driver.md",
    ),
    suites={
        "plugin": Suite(Adapter, (*_ANY_AGENT, *_OPENCODE), rows.cases(_PROTOCOL, "plugin")),
        "host": Suite(Desktop, (host_workspaces,), rows.cases(_PROTOCOL, "host")),
    },
    samples=lambda _: _SAMPLES,
    first_request={"action": "call", "method": "getStartupCommands"},
)
