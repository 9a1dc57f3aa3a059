"""What the cases of both roles share."""

from plugwire.engine.scene import Scene

PERMISSIONS = ("workspace:read", "workspace:write", "network", "secrets")


def constant(scene: Scene, name: str) -> int:
    return int(scene.protocol.constants[name])
