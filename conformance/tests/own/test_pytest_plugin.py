"""A team's own pytest run."""

import json
import re
import sys

import pytest
from support import ROOT, execute

INVALID_LOAD = ("{ text: notes.get(asked.title) }", "{ text: notes.get(asked.title) ?? null }")


@pytest.fixture
def project(tmp_path, notes, peer):
    def run(*arguments, changes=(), more=""):
        notes("websocket")
        (tmp_path / "pytest.ini").write_text("[pytest]\n")
        commands = {
            "host": peer("websocket", "host", *changes),
            "plugin": peer("websocket", "plugin"),
        }
        tables = (f"[{role}]\ncommand = {json.dumps(words)}\n" for role, words in commands.items())
        (tmp_path / "plugwire.toml").write_text(f'profile = "./notes"\n{more}\n{"".join(tables)}')
        # From another folder, since the file's paths are relative to its own.
        done = execute(
            sys.executable, "-m", "pytest", "-v", "..", *arguments, cwd=tmp_path / "peers"
        )
        return dict(re.findall(r"::(\S+) ([A-Z]+)", done.stdout)), done

    return run


def test_the_cases_are_items_with_their_outcomes(tmp_path, project):
    (tmp_path / "known.txt").write_text("notes/host/unknown-message\nnotes/host/gone\n")
    picked = "takes-valid-load and not loaded or NOTE-IS-KEPT or takes-valid-saved or gone"
    outcomes, done = project(
        "-k", picked, changes=[INVALID_LOAD], more='known-failures = "known.txt"'
    )
    assert outcomes == {
        "notes/plugin/takes-valid-saved": "PASSED",
        "notes/host/takes-valid-load": "FAILED",
        "notes/host/saved-note-is-loaded": "PASSED",
        "notes/host/gone": "FAILED",
    }, done.stdout
    assert "a valid `loaded`" in done.stdout and "rerun" in done.stdout


@pytest.mark.parametrize(
    ("option", "outcome"), [("--known-failures known.txt", "XFAIL"), ("--port-env OTHER", "ERROR")]
)
def test_options_override_the_file(tmp_path, project, option, outcome):
    (tmp_path / "known.txt").write_text("notes/host/sends-valid-messages\n")
    options = f"--plugwire=--role host --start-timeout {2 if outcome == 'ERROR' else 20} {option}"
    outcomes, done = project("-k", "sends-valid", options, changes=[INVALID_LOAD])
    assert outcomes == {"notes/host/sends-valid-messages": outcome}, done.stdout


def test_a_bad_file_is_an_error_of_collection(project):
    _, done = project(more="quik = true")
    assert done.returncode == 2 and "did you mean quick?" in done.stdout


MORE_TESTS = """

def test_answers_by_hand(plugwire_plugin):
    assert plugwire_plugin.expect("save")["payload"]["title"] == "shopping"
    assert plugwire_plugin.request(plugwire_plugin.sample("confirm"))["payload"] == {"text": "yes"}


def test_does_not_look(plugwire_host):
    plugwire_host.send({"type": "load", "payload": {"title": "absent"}})


def test_wants_a_driver(plugwire_host):
    plugwire_host.act("shutdown")
"""


def test_the_fixtures_serve_the_manuals_test_and_judge_behind_its_back(tmp_path, project):
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/guides/pytest.md").read_text(), re.DOTALL
    )
    (tmp_path / "test_own.py").write_text(code + MORE_TESTS)
    outcomes, done = project("-m", "not plugwire", changes=[INVALID_LOAD])
    assert list(outcomes.values()) == [*["PASSED"] * 4, "FAILED", "SKIPPED"], done.stdout
    assert "a valid `loaded`" in done.stdout
