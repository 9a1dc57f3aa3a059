"""What the fuzzer needs to know of the profile."""

from plugwire.engine.fuzz_hints import Hints
from plugwire.engine.scene import Scene
from plugwire.profiles.lsp import workspace
from plugwire.suites.published_rpc import has_unknown_member


def _first_sample(scene: Scene) -> dict[str, str]:
    samples = workspace.fill(scene)
    return {"uri": samples[0].uri} if samples else {}


HINTS = Hints(
    # A server exits if the process that a made-up `initialize` names is not there.
    ends={"processId", "shutdown"},
    known_in=_first_sample,
    may_drop=has_unknown_member,
    needs_own_peers=True,
)
