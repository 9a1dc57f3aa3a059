"""What the fuzzer needs to know of the profile, in both its versions."""

from plugwire.engine.fuzz_hints import Hints
from plugwire.profiles.codehydra.dialect import DIALECT
from plugwire.profiles.codehydra.v2.dialect import LOG, NO_AGENT

HINTS = Hints(
    samples=lambda scene: {
        "auth": {"workspacePath": scene.workspace},
        "command": DIALECT.probe(""),
        "api:workspace:getMetadata": ["api:workspace:getMetadata"],
        "config": ["config", NO_AGENT],
    },
    opener="config",
    lax={LOG: "CH-LOG"},
    ends={"shutdown"},
)
