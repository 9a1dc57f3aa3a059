"""What the fuzzer needs to know of the profile."""

from plugwire.engine.fuzz_hints import Hints
from plugwire.profiles.mcp.definitions import STATELESS, VERSION_KEY
from plugwire.suites.published_rpc import has_unknown_member

HINTS = Hints(known={VERSION_KEY: STATELESS}, may_drop=has_unknown_member, needs_own_peers=True)
