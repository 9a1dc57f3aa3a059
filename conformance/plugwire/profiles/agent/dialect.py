"""How the profile fits its binding."""

from pathlib import Path

from plugwire.bindings.stdio.link import Dialect
from plugwire.engine.scene import Scene
from plugwire.profiles.agent.played import serve
from plugwire.strict_json import dumps

_SAMPLE_PATH = "/plugwire-sample"
"""The schemas' example of a path."""


def new_workspace(scene: Scene, name: str) -> str:
    folder = Path(scene.workspace, name)
    folder.mkdir()
    return str(folder)


DIALECT = Dialect(
    initialize=lambda _: {},
    initialized=lambda _: {"agent": "plugwire-scripted"},
    probe=("getStartupCommands", {}),
    probe_result=lambda text: {"commands": [text]},
    serve=serve,
    call_timeout="call_timeout_ms",
    localize=lambda scene, text: text.replace(
        dumps(_SAMPLE_PATH), dumps(str(scene.folder / "sample"))
    ),
)
