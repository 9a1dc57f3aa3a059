"""What each command takes from plugwire.toml. test_adoption.py runs `test` with one."""

import re
import shlex
from pathlib import Path

import pytest
from plugwire import cli, config
from plugwire.commands import testees
from plugwire.errors import UsageError

SETTINGS = """
profile = "./notes"
strict = true
json = "test.json"
k = ["takes-"]
env = { TOKEN = "secret" }
[plugin]
command = ["plugin"]
[host]
command = ["host"]
env = { LEVEL = "1" }
[test]
quick = true
[fuzz]
role = "host"
seconds = 5
[mock]
port = 4455
[record]
output = "session.jsonl"
[import]
source = "messages.py"
[merge]
html = "all.html"
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plugwire.toml").write_text(SETTINGS)

    def arguments(line):
        words, command = (shlex.split(each) for each in line.partition(" -- ")[::2])
        given = cli._parser().parse_args(words)
        given.command = command
        return config.apply(
            given, words[1:], {name: each[1] for name, each in cli._COMMANDS.items()}
        )

    return arguments


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("test", {"command": ["plugin"], "quick": True, "json": Path("test.json")}),
        ("versions", {"profile": "./notes", "command": ["plugin"], "strict": True, "json": None}),
        ("versions --host a --plugin b", {"profile": "./notes", "command": [], "role": None}),
        ("fuzz", {"command": ["host"], "seconds": 5, "env": [("TOKEN", "secret"), ("LEVEL", "1")]}),
        ("fuzz --role plugin --seconds 1", {"command": ["plugin"], "seconds": 1}),
        ("fuzz hivesync -- other", {"role": "plugin", "seconds": None, "env": [], "strict": False}),
        ("fuzz hivesync --config plugwire.toml", {"profile": "hivesync", "command": ["host"]}),
        ("mock", {"profile": "./notes", "port": 4455, "command": [], "role": None}),
        ("record -- real", {"profile": "./notes", "output": "session.jsonl", "command": ["real"]}),
        ("check session.jsonl", {"profile": "./notes", "strict": True, "json": None}),
        ("import --check", {"source": Path("messages.py"), "output": Path("notes"), "check": True}),
        ("import -o other", {"source": None}),
        ("merge a.json", {"html": Path("all.html"), "json": None}),
        ("upgrade", {"own_profile": "./notes"}),
        ("explain X --no-config", {"own_profile": None}),
    ],
)
def test_what_a_command_takes(read, line, expected):
    arguments = read(line)
    assert {name: getattr(arguments, name) for name in expected} == expected


def test_a_rerun_of_fuzz_gets_its_values_from_the_file_and_shows_none(read):
    rerun = testees.command_line(read("fuzz")).removeprefix("plugwire ")
    assert "secret" not in rerun
    assert (read(rerun).env, read(rerun).command) == (read("fuzz").env, ["host"])


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[fuzz]\nsecond = 1", "no setting second; did you mean seconds?"),
        ("[fuz]\nseconds = 1", "no setting fuz; did you mean fuzz?"),
        ("[check]\ncommand = []", "no setting command"),
        ("mock = true", "mock: a table of settings is expected"),
    ],
)
def test_a_wrong_key_is_told_by_every_command(read, text, told):
    Path("plugwire.toml").write_text(text)
    with pytest.raises(UsageError, match=re.escape(told)):
        read("test")
