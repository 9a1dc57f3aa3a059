"""Installs are tried in a folder of their own, with the checkout hidden."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual import GIT
from support import ROOT, execute


def _hiding():
    words = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", str(ROOT)]
    works = shutil.which("bwrap") and not subprocess.run([*words, "true"]).returncode
    return words if works else None


@pytest.fixture
def outside(tmp_path):
    """Runs a shell command in `tmp_path`. It must exit with `code`."""
    if not (hiding := _hiding()):
        pytest.skip("needs bubblewrap and user namespaces, to hide the checkout")
    path = (each for each in os.environ["PATH"].split(os.pathsep) if ROOT not in Path(each).parents)
    usual = {"PATH": os.pathsep.join(path), "PYTHON": str(Path(sys.executable).resolve()), **GIT}

    def run(command, code=0, **env):
        variables = usual | {name: str(value) for name, value in env.items()}
        script = f"exec 2>&1; {command}"
        done = execute(*hiding, "sh", "-ec", script, cwd=tmp_path, env=variables, timeout=1200)
        assert done.returncode == code, f"{command}\n{done.stdout[-4000:]}"
        return done.stdout

    return run


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree, as a user would fetch it."""
    folder = tmp_path_factory.mktemp("source") / "plugwire"
    listed = execute("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
    if listed.returncode:
        pytest.skip("needs a git checkout")
    for name in filter(lambda each: (ROOT / each).is_file(), listed.stdout.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name)
    script = "git init -qb main && git add . && git commit -qm All"
    assert execute("sh", "-c", script, cwd=folder, env=GIT).returncode == 0
    return folder
