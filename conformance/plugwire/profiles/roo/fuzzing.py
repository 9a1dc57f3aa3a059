"""What the fuzzer needs to know of the profile."""

from plugwire.engine.fuzz_hints import Hints

HINTS = Hints(
    known={"extensionId": "first", "detectorId": "main"}, prepared_roles=("host", "plugin")
)
