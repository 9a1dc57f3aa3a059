"""What the fuzzer needs to know of the profile, in both its versions."""

from plugwire.engine.fuzz_hints import Hints
from plugwire.profiles.codehydra.dialect import DIALECT

HINTS = Hints(
    samples=lambda scene: {
        "auth": {"workspacePath": scene.workspace},
        "command": DIALECT.probe(""),
        "api:workspace:getMetadata": ["api:workspace:getMetadata"],
    },
    ends={"shutdown"},
)
