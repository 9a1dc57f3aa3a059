"""spec/roo.md"""

from plugwire import protocol
from plugwire.engine.case import Profile, Suite
from plugwire.envelopes.jsonrpc import sample_reply, sample_request
from plugwire.profiles.roo import (
    host_containment,
    host_detecting,
    host_lifecycle,
    host_services,
    plugin_detecting,
    plugin_lifecycle,
)
from plugwire.profiles.roo.assistant import Assistant
from plugwire.profiles.roo.extension import Extension
from plugwire.suites.versions import rows

_PROTOCOL = protocol.built_in("roo")
_HOST = (host_lifecycle, host_detecting, host_services, host_containment)
_SAMPLES = {
    "initialize.reply": sample_reply({"protocolVersion": f"{_PROTOCOL.major}.{_PROTOCOL.minor}"}),
    "status": sample_request("status"),
    "status.reply": sample_reply({"detectors": []}),
    "detect.reply": sample_reply(None),
}

PROFILE = Profile(
    name="roo",
    protocol=_PROTOCOL,
    pages=("roo.md", "stdio.md", "jsonrpc.md", "versioning.md", "json.md", "driver.md"),
    suites={
        "plugin": Suite(
            Extension, (plugin_lifecycle, plugin_detecting), rows.cases(_PROTOCOL, "plugin")
        ),
        "host": Suite(Assistant, _HOST, rows.cases(_PROTOCOL, "host")),
    },
    samples=lambda _: _SAMPLES,
    first_request={"action": "call", "method": "status"},
    version_cases=("engine-range-includes-the-api", "unfit-extensions-stay-off"),
)
