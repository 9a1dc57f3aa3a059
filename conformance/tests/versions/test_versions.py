"""`plugwire versions`, mostly on a user's own protocol, of which it knows only protocol.json."""

import json
import os
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import CLIENT, CLIENT_PROGRAM, COMPILER, PLUGWIRE, SERVER, SERVER_PROGRAM, execute

NOTES = Path(__file__).with_name("notes")
PEER = [sys.executable, str(Path(__file__).with_name("notes_peer.py"))]
WITH_COMPILER = {"PATH": f"{COMPILER.parent}{os.pathsep}{os.environ['PATH']}"}
REFUSALS = ["newer-major", "older-major", "major-with-two-digits"]
OTHER_MINORS = ["older-minor", "newer-minor", "minor-ten", "with-a-patch"]
slow = pytest.mark.full


def versions(folder, profile, *arguments):
    report = folder / "report.json"
    options = ["--json", report, "--junit", folder / "report.xml", "--time-scale", "4"]
    done = execute(*PLUGWIRE, "versions", profile, *options, *arguments, env=WITH_COMPILER)
    assert "Traceback" not in done.stderr, done.stderr
    return done, json.loads(report.read_text())


def each(names, outcome, requirement):
    return dict.fromkeys(names, (outcome, requirement))


@pytest.mark.parametrize(
    ("role", "fault", "code", "expected"),
    [
        ("host", "", 0, {}),
        ("host", "exact", 1, each(OTHER_MINORS, "failed", "VER-SAME-MAJOR")),
        ("plugin", "", 0, {}),
        ("plugin", "any-major", 1, each(REFUSALS, "failed", "VER-OTHER-MAJOR")),
        *(
            pytest.param(*row, marks=slow)
            for row in [
                ("host", "any-major", 1, each(REFUSALS, "failed", "VER-OTHER-MAJOR")),
                ("host", "wordless", 0, each(REFUSALS, "warned", "VER-SAYS-WHY")),
                ("host", "tips", 0, each(["older-minor"], "warned", "VER-LOWER-MINOR")),
                ("host", "needs-hello", 0, each(["no-handshake"], "warned", "VER-UNSTATED")),
                ("plugin", "once", 0, {}),
                ("plugin", "leaks", 1, each(REFUSALS, "failed", "VER-OTHER-MAJOR")),
                ("plugin", "exact", 1, each(OTHER_MINORS, "failed", "VER-SAME-MAJOR")),
                ("plugin", "retries", 1, each(REFUSALS, "failed", "VER-NO-RETRY")),
            ]
        ),
    ],
)
def test_each_row_gets_its_verdict(tmp_path, role, fault, code, expected):
    done, report = versions(tmp_path, NOTES, "--role", role, "--", *PEER, role, "2.3", fault)
    rows = {row["peer"]: row for row in report["rows"]}
    found = {name: (row["outcome"], row["requirements"][0]) for name, row in rows.items()}
    assert {name: row for name, row in found.items() if row[0] != "passed"} == expected, done.stdout
    assert done.returncode == code
    offered = [rows[name]["version"] for name in (*OTHER_MINORS, *REFUSALS)]
    assert offered == ["2.2", "2.4", "2.10", "2.3.7", "3.3", "1.9", "20.3"]


def test_a_testee_of_another_major_gets_no_verdict(tmp_path):
    done, _ = versions(tmp_path, NOTES, "--", *PEER, "plugin", "3.0")
    assert done.returncode == 3 and "speaks version 3.0" in done.stdout


def builds(role, *peers):
    return [f"--{role}={peer.replace(' ', '-')}={shlex.join(PEER)} {role} {peer}" for peer in peers]


def cells(report):
    return [(pair["outcome"], pair["exit_code"]) for pair in report["pairs"]]


def test_other_majors_are_refused_cleanly_and_that_is_fine(tmp_path):
    done, report = versions(
        tmp_path, NOTES, *builds("host", "2.3"), *builds("plugin", "2.10", "2.0 idle", "1.9")
    )
    assert cells(report) == [("works", 0), ("works", 0), ("refused cleanly", 0)], done.stdout
    assert done.returncode == 0 and "version 2.3" in report["pairs"][0]["message"]
    assert report["pairs"][2]["versions"] == {"host": "2.3", "plugin": "1.9"}
    assert any("by the relay" in line["text"] for line in report["pairs"][1]["transcript"])


def test_a_broken_pair_or_a_refusal_within_a_major_is_a_finding(tmp_path):
    hosts = builds("host", "2.3 exact", "2.3 invalid-reply", "2.3 mute", "3.0 any-major")
    done, report = versions(tmp_path, NOTES, *hosts, *builds("plugin", "2.1 any-major"))
    assert cells(report) == [("refused cleanly", 1), *[("broken", 1)] * 3], done.stdout
    messages = [pair["message"] for pair in report["pairs"]]
    for message, part in zip(
        messages, ["within one", "at /size", "no answer", "across"], strict=True
    ):
        assert part in message
    assert done.returncode == 1
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//failure")) == 4


def test_an_answer_before_the_versions_are_agreed_counts_for_nothing(tmp_path):
    plugins = builds("plugin", "2.1 hasty", "2.1 unstated")
    done, report = versions(tmp_path, NOTES, *builds("host", "2.3"), *plugins)
    assert cells(report) == [("refused cleanly", 1), ("broken", 1)], done.stdout


def test_a_plugin_that_retries_after_a_refusal_is_broken(tmp_path):
    plugins = [*builds("plugin", "1.0 retries"), "--plugin", "gone=no-such-program"]
    done, report = versions(tmp_path, NOTES, *builds("host", "2.3"), *plugins)
    assert cells(report) == [("broken", 1), ("no verdict", 3)] and done.returncode == 1


@pytest.mark.parametrize(
    ("profile", "options"),
    [("hivesync", ""), ("hivesync", "--transport http"), ("codehydra", ""), ("wormhole", "")],
)
def test_the_references_pair_on_every_binding_with_a_port(tmp_path, profile, options):
    host, plugin = (
        f"{shlex.quote(program)} {profile}" for program in (SERVER_PROGRAM, CLIENT_PROGRAM)
    )
    done, report = versions(tmp_path, profile, "--host", host, "--plugin", f"{plugin} {options}")
    assert cells(report) == [("works", 0)] and done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["codehydra", "--", *CLIENT], "has no handshake"),
        (["hivesync"], "give the testee"),
        (["hivesync", "--host", "a"], "needs both"),
        (["hivesync", "--host", "a", "--plugin", "'b"], "No closing quotation"),
        (["hivesync", "--host", "a=x", "--host", "a=y", "--plugin", "b"], "given twice"),
        (["hivesync", "--host", "a", "--plugin", "b", "--", *SERVER], "go without"),
    ],
)
def test_wrong_usage_says_what_is_wrong(arguments, message):
    done = execute(*PLUGWIRE, "versions", *arguments)
    assert done.returncode == 2 and message in done.stderr
