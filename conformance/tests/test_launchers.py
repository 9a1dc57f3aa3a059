"""The programs that the runner makes for a testee to start."""

import json
import sys

import pytest
from plugwire.engine import system
from support import succeed

GIVEN = ["4100", 'é "a" %PATH% $HOME']


@pytest.fixture
def script(tmp_path):
    text = "import json, sys\n"
    text += "if __name__ == '__main__': print(json.dumps([__file__, *sys.argv[1:]]))"
    (tmp_path / "script.py").write_text(text)
    (tmp_path / "a b").mkdir()
    return tmp_path / "script.py"


def test_a_launcher_passes_its_arguments_on(tmp_path, script):
    launcher = system.install_script(script, tmp_path / "a b/agent", *GIVEN)
    assert json.loads(succeed(launcher, "&")) == [str(tmp_path / "a b/agent.py"), *GIVEN, "&"]


def test_on_windows_it_is_a_real_program(tmp_path, script, monkeypatch):
    """Node.js starts no batch file. The program gives itself, as a zip file, to Python."""
    monkeypatch.setattr(system, "WINDOWS", True)
    launcher = system.install_script(script, tmp_path / "a b/agent", *GIVEN)
    assert launcher.name == "agent.exe" and launcher.read_bytes().startswith(b"MZ")
    assert b" -I -S\nPK\x03\x04" in launcher.read_bytes()
    printed = succeed(sys.executable, "-I", "-S", launcher, "&")
    assert json.loads(printed) == [str(tmp_path / "a b/agent.py"), *GIVEN, "&"]
