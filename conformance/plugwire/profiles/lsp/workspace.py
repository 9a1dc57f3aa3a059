"""The user's sample files, copied into a case's folder."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plugwire import files
from plugwire.engine.scene import Scene
from plugwire.errors import UsageError

_LANGUAGES = {
    "bat": "bat cmd",
    "c": "c h",
    "clojure": "clj cljs",
    "cpp": "cc cpp cxx hh hpp",
    "csharp": "cs",
    "elixir": "ex exs",
    "erlang": "erl",
    "fsharp": "fs",
    "haskell": "hs",
    "html": "htm html",
    "javascript": "cjs js mjs",
    "javascriptreact": "jsx",
    "kotlin": "kt kts",
    "latex": "tex",
    "markdown": "md",
    "objective-c": "m",
    "ocaml": "ml mli",
    "perl": "pl pm",
    "plaintext": "txt",
    "powershell": "ps1",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "shellscript": "bash sh",
    "typescript": "cts mts ts",
    "typescriptreact": "tsx",
    "yaml": "yaml yml",
}
"""Any other ending is its language's id, as `go` and `json` are."""
_MOST_OPEN = 8


@dataclass(frozen=True)
class Sample:
    uri: str
    language: str
    content: str
    """With line feeds."""


def language_of(path: Path) -> str:
    ending = (path.suffix[1:] or path.name).lower()
    return next((name for name, endings in _LANGUAGES.items() if ending in endings.split()), ending)


def _paths(own: Mapping[str, Any]) -> list[Path]:
    """A link keeps its own name and place."""
    return [*dict.fromkeys(each.parent.resolve() / each.name for each in own.get("file", ()))]


def check(own: Mapping[str, Any]) -> None:
    """Raises UsageError for a sample that is not text, and for a first one without any."""
    paths = _paths(own)
    texts = [files.read_text(each) for each in paths if language_of(each) == language_of(paths[0])]
    if texts and not texts[0].strip():
        raise UsageError(f"--file {paths[0]} is empty; the first sample needs some code")


def fill(scene: Scene) -> list[Sample]:
    """Gives those in the first one's language. The others, such as a go.mod, are only there."""
    own = scene.stage.settings.own
    paths = _paths(own)
    found = []
    for path in paths:
        copy = Path(scene.workspace) / path.relative_to(os.path.commonpath(e.parent for e in paths))
        copy.parent.mkdir(parents=True, exist_ok=True)
        if language_of(path) == language_of(paths[0]):
            content = files.read_text(path).replace("\r\n", "\n").replace("\r", "\n")
            copy.write_bytes(content.encode())
            found.append(
                Sample(copy.as_uri(), own.get("language_id") or language_of(path), content)
            )
        else:
            shutil.copyfile(path, copy)
    return found[:_MOST_OPEN]
