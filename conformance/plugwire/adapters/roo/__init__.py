"""--extension: the command that runs an extension's folder. The Node extension host lies here."""

import shutil
import sys
from pathlib import Path

from plugwire import files
from plugwire.errors import UsageError

FOLDER_VARIABLE = "PLUGWIRE_EXTENSION"
"""In a run's settings, so that the cases find the manifest."""

_NODE_HOST = Path(__file__).with_name("main.cjs")
_START_IN_FOLDER = (
    "import os, subprocess, sys; os.chdir(sys.argv[1]); words = sys.argv[2:]; "
    "sys.exit(subprocess.call(words)) if os.name == 'nt' else os.execv(words[0], words)"
)


def _node_command(folder: Path, main: str) -> list[str]:
    node = shutil.which("node")
    if node is None:
        raise UsageError("--extension needs Node.js, and there is no `node` on the PATH")
    if not any(Path(f"{folder / main}{each}").exists() for each in ("", ".js", ".cjs", ".mjs")):
        raise UsageError(f'{folder} is not built: its "main", {main}, does not exist')
    return [node, str(_NODE_HOST)]


def _own_command(folder: Path, words: list[str]) -> list[str]:
    program = shutil.which(str(folder.resolve() / words[0]) if "/" in words[0] else words[0])
    if program is None:
        raise UsageError(f'{folder}: its "command", {words[0]}, is not a program that can be run')
    return [program, *words[1:]]


def _is_word(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def command(folder: Path) -> list[str]:
    """The cases judge the manifest. This needs only enough of it to start the extension."""
    path = folder / "package.json"
    manifest = files.read_json(path)
    members = manifest if isinstance(manifest, dict) else {}
    main, words = members.get("main"), members.get("command")
    if main and _is_word(main):
        words = _node_command(folder, main)
    elif isinstance(words, list) and words and all(map(_is_word, words)):
        words = _own_command(folder, words)
    else:
        raise UsageError(f'{path} has no "main" or "command", so there is nothing to run')
    return [sys.executable, "-I", "-S", "-c", _START_IN_FOLDER, str(folder.resolve()), *words]
