import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from plugwire import cli
from support import ROOT, WITH_COMPILER


@dataclass
class Imported:
    code: int
    output: str
    folder: Path

    @property
    def members(self):
        return json.loads((self.folder / "protocol.json").read_text())

    def each(self, key):
        return {name: own[key] for name, own in self.members["messages"].items() if key in own}


@pytest.fixture
def imported(tmp_path, monkeypatch, capsys):
    """Imports a file, or a value as source.json, into the folder `out`."""
    monkeypatch.setenv("PATH", f"{ROOT / '.venv' / 'bin'}:{WITH_COMPILER['PATH']}")
    monkeypatch.chdir(tmp_path)

    def run(source, *options):
        if isinstance(source, dict):
            Path("source.json").write_text(json.dumps(source))
            source = "source.json"
        code = cli.main(["import", str(source), "-o", "out", *options])
        return Imported(code, " ".join("".join(capsys.readouterr()).split()), tmp_path / "out")

    return run
