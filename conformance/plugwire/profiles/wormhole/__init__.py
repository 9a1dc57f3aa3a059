"""spec/wormhole.md"""

from plugwire import protocol
from plugwire.bindings.longpoll import host_cases, mailbox_cases
from plugwire.engine.case import Profile, Suite
from plugwire.profiles.wormhole import (
    host_clients,
    host_consumers,
    host_publishing,
    host_routing,
    host_stalls,
    plugin_files,
    plugin_intents,
    plugin_names,
)
from plugwire.profiles.wormhole.editor import Editor
from plugwire.profiles.wormhole.router import Router
from plugwire.suites import loopback

PROFILE = Profile(
    name="wormhole",
    protocol=protocol.built_in("wormhole"),
    pages=("wormhole.md", "longpoll.md", "http.md", "json.md", "loopback.md", "driver.md"),
    suites={
        "plugin": Suite(
            Editor, (plugin_names, plugin_intents, plugin_files), return_rule="LP-RETRY"
        ),
        "host": Suite(
            Router,
            (
                host_routing,
                host_consumers,
                host_clients,
                host_publishing,
                host_stalls,
                host_cases,
                mailbox_cases,
                loopback,
            ),
        ),
    },
)
