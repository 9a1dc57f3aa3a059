"""What the fuzzer needs to know of the profile."""

from pathlib import Path
from typing import Any

from plugwire.engine.fuzz_hints import Hints
from plugwire.engine.scene import Scene
from plugwire.envelopes.jsonrpc import sample_request


def _samples(scene: Scene) -> dict[str, Any]:
    """The binary is missing, so that a fuzzed `startServer` starts no real agent."""
    binary = str(Path(scene.workspace, "no-agent"))
    version = f"{scene.protocol.major}.{scene.protocol.minor}"
    return {"initialize": sample_request("initialize", protocolVersion=version, binary=binary)}


HINTS = Hints(samples=_samples)
