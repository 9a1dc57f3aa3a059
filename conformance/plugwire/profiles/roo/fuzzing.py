"""What the fuzzer needs to know of the profile."""

from plugwire.engine.fuzz_hints import Hints

HINTS = Hints(known={"extensionId": "first", "detectorId": "main"}, needs_own_peers=True)
