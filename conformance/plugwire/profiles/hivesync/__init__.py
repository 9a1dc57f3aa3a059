"""spec/hivesync.md"""

from plugwire import protocol
from plugwire.engine.case import Profile, Suite
from plugwire.profiles.hivesync import (
    host_conflicts,
    host_http,
    host_lifetime,
    host_messages,
    host_patching,
    host_work,
    plugin_http,
    plugin_lifetime,
    plugin_messages,
    plugin_reactions,
    plugin_requests,
)
from plugwire.profiles.hivesync.desktop import Desktop
from plugwire.profiles.hivesync.editor import Editor
from plugwire.profiles.hivesync.wire import BOTH, PROJECT, WEBSOCKET
from plugwire.suites import loopback
from plugwire.suites.versions import rows

_PROTOCOL = protocol.built_in("hivesync")

PROFILE = Profile(
    name="hivesync",
    protocol=_PROTOCOL,
    pages=(
        "hivesync.md",
        "websocket.md",
        "frames.md",
        "http.md",
        "versioning.md",
        "json.md",
        "loopback.md",
        "driver.md",
    ),
    suites={
        "plugin": Suite(
            Editor,
            (plugin_messages, plugin_requests, plugin_reactions, plugin_lifetime, plugin_http),
            rows.cases(_PROTOCOL, "plugin", BOTH),
            return_rule="HS-RECONNECT",
        ),
        "host": Suite(
            Desktop,
            (
                host_messages,
                host_lifetime,
                host_http,
                host_work,
                host_patching,
                host_conflicts,
                loopback,
            ),
            rows.cases(_PROTOCOL, "host", WEBSOCKET),
        ),
    },
    transports=BOTH,
    samples=lambda _: {"ping": {"type": "ping"}, "pong": {"type": "pong"}},
    first_request={
        "action": "apply_refactor",
        "payload": {
            "project_id": PROJECT,
            "changes": [
                {"file": "no-such-file", "range": {"start": 0, "end": 0}, "replacement": ""}
            ],
        },
    },
)
