"""Protocol folders that are made from a publisher's Python package, and kept in the cache."""

import atexit
import hashlib
import importlib.metadata
import json
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from plugwire.errors import UsageError
from plugwire.oracle import Schema
from plugwire.protocol import Protocol

DIALECT = "https://json-schema.org/draft/2020-12/schema"


class _LazySchema(Schema):
    def _prepare(self) -> None:
        pass

    @cached_property
    def _validator(self) -> Any:  # type: ignore[override]
        return self._compile(formats=False)


class Derived(Protocol):
    """Its schemas are known to compile, and a run uses few of them."""

    schema_kind = _LazySchema


def _version(extra: str, package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        python = " and Python 3.11 or later" if extra == "mcp" else ""
        raise UsageError(
            f"the profile {extra} needs the package {package}{python}: install plugwire[{extra}], "
            f"by giving `pip install` or `pipx install --force` either '.[{extra}]' in a checkout "
            f"or 'plugwire[{extra}] @ git+URL'"
        ) from None


def _write(parent: Path, name: str, files: Mapping[str, Any]) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as drafts:
        (draft := Path(drafts) / name).mkdir()
        for file, content in files.items():
            (draft / file).write_text(json.dumps(content, separators=(",", ":")) + "\n", "utf-8")
        try:
            draft.rename(parent / name)
        except OSError:
            # Another run may have been faster.
            if not (parent / name / "protocol.json").exists():
                raise
    return parent / name


def folder(
    name: str, package: str, sources: Sequence[Path], make: Callable[[], Mapping[str, Any]]
) -> Path:
    """`name` is a profile's, with any revision. `make` gives the JSON files by their names, and
    `sources` are the files of its code."""
    extra = name.partition("@")[0]
    digest = hashlib.sha256(_version(extra, package).encode())
    for each in sources:
        digest.update(each.read_bytes())
    _version(extra, "platformdirs")
    import platformdirs

    kept = platformdirs.user_cache_path("plugwire") / f"{name}-{digest.hexdigest()[:12]}"
    try:
        return kept if (kept / "protocol.json").exists() else _write(kept.parent, kept.name, make())
    except OSError:
        # A container may have no home that can be written to.
        passing = Path(tempfile.mkdtemp(prefix="plugwire-"))
        atexit.register(shutil.rmtree, passing, ignore_errors=True)
        return _write(passing, kept.name, make())
