import json
import shutil
from pathlib import Path

import pytest
from mutants import mutate
from support import COMPILER, PLUGWIRE, ROOT, execute


def _add_confirm(folder):
    """The protocol of `plugwire init` has no request for a plugin to answer."""
    manifest = json.loads((folder / "protocol.json").read_text())
    for old, new in (("load", "confirm"), ("loaded", "confirmed")):
        text = (folder / f"{old}.json").read_text()
        (folder / f"{new}.json").write_text(text.replace(f'"{old}"', f'"{new}"'))
        if declared := manifest["messages"].get(old):
            manifest["messages"][new] = json.loads(json.dumps(declared).replace("load", "confirm"))
            manifest["messages"][new]["from"] = "host" if new == "confirm" else "plugin"
    return manifest


@pytest.fixture
def notes(tmp_path):
    """Makes a protocol folder. The members given replace those of its protocol.json."""

    def make(binding, **members):
        folder = tmp_path / "notes"
        assert execute(*PLUGWIRE, "init", folder, "--binding", binding).returncode == 0
        (folder / "protocol.json").write_text(json.dumps(_add_confirm(folder) | members))
        (folder / "vectors.jsonl").write_text(execute(COMPILER, "samples", folder).stdout)
        return folder

    return make


@pytest.fixture
def peer(tmp_path):
    """The command of a peer for that folder, with each (old, new) of `changes` made to a copy."""
    copy = shutil.copytree(Path(__file__).with_name("peers"), tmp_path / "peers")
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")

    def command(binding, role, *changes):
        for old, new in changes:
            shared = ["notes", "rpc", "streams"] if binding.startswith(("st", "dap")) else ["notes"]
            mutate([copy / f"{name}.js" for name in (*shared, binding)], old, new)
        return ["node", str(copy / f"{binding}.js"), role]

    return command
