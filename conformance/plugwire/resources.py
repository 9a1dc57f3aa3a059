"""Where the specifications and schemas are: inside a wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]
SCHEMAS = ROOT / "schemas"
SPEC = ROOT / "spec"
