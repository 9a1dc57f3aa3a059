"""spec/wormhole.md"""

from plugwire import protocol
from plugwire.bindings import loopback_cases
from plugwire.bindings.longpoll import host_cases, plugin_cases
from plugwire.engine.case import Profile, Suite
from plugwire.profiles.wormhole import (
    host_consumers,
    host_publishing,
    host_routing,
    plugin_files,
    plugin_intents,
    plugin_names,
)
from plugwire.profiles.wormhole.editor import Editor
from plugwire.profiles.wormhole.router import Router

PROFILE = Profile(
    name="wormhole",
    protocol=protocol.built_in("wormhole"),
    pages=("wormhole.md", "longpoll.md", "json.md", "loopback.md", "driver.md"),
    suites={
        "plugin": Suite(Editor, (plugin_names, plugin_intents, plugin_files, plugin_cases)),
        "host": Suite(
            Router, (host_routing, host_consumers, host_publishing, host_cases, loopback_cases)
        ),
    },
)
