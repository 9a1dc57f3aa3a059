"""What both roles' cases know of how the profile fits its binding."""

from collections.abc import Callable

from plugwire.bindings.stdio.link import Dialect, Link
from plugwire.bindings.stdio.rpc import Message
from plugwire.engine.scene import Scene

PERMISSIONS = ("workspace:read", "workspace:write", "network", "secrets")


def dialect(
    initialize: Callable[[Scene], Message], serve: Callable[[Link, Message], None]
) -> Dialect:
    return Dialect(
        initialize=initialize,
        initialized=lambda _: {},
        probe=("status", {}),
        probe_result=lambda text: {"detectors": [text]},
        serve=serve,
        call_timeout="detect_timeout_ms",
    )


def constant(scene: Scene, name: str) -> int:
    return int(scene.protocol.constants[name])
