"""What the fuzzer needs to know of the profile."""

from plugwire.engine.fuzz_hints import Hints
from plugwire.profiles.mcp.definitions import STATELESS, VERSION_KEY

HINTS = Hints(known={VERSION_KEY: STATELESS}, needs_own_peers=True)
