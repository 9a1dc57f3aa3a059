"""What the fuzzer needs to know of the profile."""

from plugwire.engine.fuzz_hints import Hints
from plugwire.profiles.hivesync.wire import PROJECT

HINTS = Hints(
    ends={"version_mismatch"},
    known={"project_id": PROJECT},
)
