"""What the fuzzer needs to know of the profile."""

from pathlib import Path
from typing import Any

from plugwire.bindings.stdio.rpc import notification, own_version_text
from plugwire.engine.fuzz_hints import Hints
from plugwire.engine.scene import Scene
from plugwire.profiles.agent.dialect import DIALECT


def _samples(scene: Scene) -> dict[str, Any]:
    """The binary is missing, so that a fuzzed `startServer` starts no real agent."""
    binary = str(Path(scene.workspace, "no-agent"))
    calls = [
        ("initialize", {"protocolVersion": own_version_text(scene), "binary": binary}),
        DIALECT.probe,
    ]
    return {name: notification(name, params) | {"id": 0} for name, params in calls}


HINTS = Hints(samples=_samples)
