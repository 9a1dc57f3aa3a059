"""The binding's own constants."""

from plugwire import protocol
from plugwire.engine.scene import Scene


def real_seconds(constant: str) -> float:
    return float(protocol.built_in("longpoll").constants[constant]) / 1000


def scaled(scene: Scene, seconds: float) -> float:
    return seconds / scene.stage.settings.time_scale
