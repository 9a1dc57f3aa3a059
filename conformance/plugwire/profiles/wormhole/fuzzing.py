"""What the fuzzer needs to know of the profile."""

from plugwire.engine.fuzz_hints import Hints

HINTS = Hints(ends={"editor/close"}, known={"target": "editor"}, posts=["publish"])
