"""spec/roo.md"""

from plugwire import protocol
from plugwire.bindings.stdio import (
    calling_cases,
    host_cases,
    plugin_cases,
    serving_cases,
    shared_cases,
)
from plugwire.engine.case import Profile, Suite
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
from plugwire.versions.meetings import stdio as stdio_versions

_PROTOCOL = protocol.built_in("roo")
_HOST = (host_lifecycle, host_detecting, host_services, host_containment)

PROFILE = Profile(
    name="roo",
    protocol=_PROTOCOL,
    pages=("roo.md", "stdio.md", "versioning.md", "json.md", "driver.md"),
    suites={
        "plugin": Suite(
            Extension,
            (plugin_lifecycle, plugin_detecting, plugin_cases, serving_cases, shared_cases),
            stdio_versions.cases(_PROTOCOL, "plugin"),
        ),
        "host": Suite(
            Assistant,
            (*_HOST, host_cases, calling_cases, serving_cases, shared_cases),
            stdio_versions.cases(_PROTOCOL, "host"),
        ),
    },
    first_request={"action": "call", "method": "status"},
    version_cases=("engine-range-includes-the-api", "unfit-extensions-stay-off"),
)
