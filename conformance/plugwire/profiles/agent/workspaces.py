"""The folders that the cases of both roles open."""

from pathlib import Path

from plugwire.engine.scene import Scene


def new_workspace(scene: Scene, name: str) -> str:
    folder = Path(scene.workspace, name)
    folder.mkdir()
    return str(folder)
