"""What the fuzzer needs to know of the profile."""

import sys
from pathlib import Path
from typing import Any

from plugwire.bindings.stdio.rpc import notification
from plugwire.engine import system
from plugwire.engine.fuzz_hints import Hints
from plugwire.engine.scene import Scene
from plugwire.profiles.roo.assistant import Assistant
from plugwire.profiles.roo.extension import Extension
from plugwire.strict_json import dumps

_NAME = "first"


def _samples(scene: Scene) -> dict[str, Any]:
    if scene.case.role == "host":
        return {}
    extension = Extension(scene)
    calls = [("initialize", extension.initialize_params()), extension.dialect.probe]
    return {name: notification(name, params) | {"id": 0} for name, params in calls}


def _place_plugin(scene: Scene) -> Path:
    played = Assistant(scene).declare(_NAME, permissions=["secrets"])
    played.folder.mkdir(parents=True)
    manifest = {"command": ["./plugin.exe" if system.WINDOWS else "./plugin"]} | played.manifest
    (played.folder / "package.json").write_text(dumps(manifest), "utf-8")
    return played.folder / "plugin"


HINTS = Hints(
    samples=_samples,
    known={"extensionId": _NAME, "detectorId": "main"},
    place_plugin=_place_plugin,
    # The host is to store no secret in the user's home or keychain.
    host_env={
        "PLUGWIRE_EXTENSIONS": "{workspace}/../extensions",
        "PLUGWIRE_ALLOW": "secrets",
        "PLUGWIRE_RUNTIME": str(Path(sys.base_prefix).resolve()),
        "XDG_DATA_HOME": "{workspace}/../data",
        "DBUS_SESSION_BUS_ADDRESS": "unix:path={workspace}/no-bus",
    },
)
