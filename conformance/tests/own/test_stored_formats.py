"""What the first release stored still opens. The files in format-1/ are never changed."""

import shutil
from pathlib import Path

import pytest
from support import COMPILER, PLUGWIRE, execute, succeed

FAULT = ("notes.get(asked.title) }", "notes.get(asked.title)?.length }")
"""The one that the stored report, known failure and finding are about."""


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path, dirs_exist_ok=True)


def test_options_known_failures_cases_and_vectors(stored, peer):
    peer("websocket", "host", FAULT)
    said = succeed(*PLUGWIRE, "test", "-k", "takes-valid-load", "-k", "saved-note", cwd=stored)
    assert "1 passed, 1 known" in said


def test_a_report(stored):
    reports = ["--junit", stored / "report.xml", "--html", stored / "report.html"]
    done = execute(*PLUGWIRE, "merge", stored / "report.json", *reports)
    assert (done.returncode, "1 failed" in done.stdout) == (1, True), done.stderr
    assert "MSG-VALID" in (stored / "report.xml").read_text()
    assert "<mark>MSG-VALID</mark>" in (stored / "report.html").read_text()


def test_a_transcript(stored):
    said = succeed(*PLUGWIRE, "check", stored / "notes", stored / "transcript.jsonl")
    assert "4 valid messages" in said


def test_a_finding(stored, peer):
    replay = ["--role", "host", "--replay", "finding.json", "--", *peer("websocket", "host", FAULT)]
    done = execute(*PLUGWIRE, "fuzz", "./notes", *replay, cwd=stored)
    assert (done.returncode, "MSG-VALID" in done.stdout) == (1, True), done.stdout + done.stderr


def test_the_gate_s_exceptions(stored):
    load = shutil.copytree(stored / "notes", stored / "new") / "load.json"
    load.write_text(load.read_text().replace('["title"]', '["title", "folder"]'))
    gate = [COMPILER, "diff", stored / "notes", stored / "new"]
    assert execute(*gate).returncode == 1
    succeed(*gate, "--accept", stored / "exceptions.json")
