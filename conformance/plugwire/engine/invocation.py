"""The command and the environment with which a testee is started."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from plugwire.engine import system
from plugwire.engine.stage import Stage


@dataclass(frozen=True)
class Invocation:
    port_text: str | None
    """None leaves the port's variables unset."""
    driver_port: int
    workspace: str
    plugin: str
    folder: Path

    def _fill(self, template: str) -> str:
        values = {"{port}": self.port_text or "0", "{workspace}": self.workspace}
        values |= {"{plugin}": self.plugin} if self.plugin else {}
        return re.sub(r"\{[a-z]+\}", lambda match: values.get(match[0], match[0]), template)

    def command(self, stage: Stage) -> list[str]:
        return stage.settings.command(self._fill)

    def variables(self, stage: Stage, of_case: Mapping[str, str] | None) -> dict[str, str]:
        settings, own_variable = stage.settings, stage.profile.protocol.discovery.get("port_env")
        ours = (own_variable, stage.port_variable, "PLUGWIRE_PORT", "PLUGWIRE_PLUGIN")
        variables = {name: value for name, value in os.environ.items() if name not in ours}
        if self.port_text is not None:
            variables |= dict.fromkeys(stage.port_variables, self.port_text)
        if self.plugin:
            variables["PLUGWIRE_PLUGIN"] = self.plugin
        return variables | {
            "PLUGWIRE_WORKSPACE": self.workspace,
            "PLUGWIRE_DRIVER_PORT": str(self.driver_port),
            "PLUGWIRE_TIME_SCALE": f"{settings.time_scale:g}",
            # A testee is killed, so it has no chance to remove them itself.
            **system.temporary_variables(self.folder / "tmp"),
            **{name: self._fill(value) for name, value in settings.env.items()},
            **(of_case or {}),
            system.MARK: stage.mark,
        }
