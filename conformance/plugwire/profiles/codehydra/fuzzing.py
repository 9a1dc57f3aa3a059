"""What the fuzzer needs to know of the profile, in both its versions."""

from plugwire.engine.fuzz_hints import Hints

HINTS = Hints(opener="config")
